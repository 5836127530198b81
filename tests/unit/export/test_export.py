"""The layout, quotas, columns and card of an export."""

import json
from datetime import datetime
from decimal import Decimal
from itertools import pairwise

import datasets
import numpy as np
import pyarrow as pa
import pytest

from mixclimb.api.export_findings import DataSet, Taken
from mixclimb.errors import BadInputError
from mixclimb.export import picks, schemas
from mixclimb.export.card import descriptions
from mixclimb.export.contents import Card, ExportFile, Inventory
from mixclimb.export.formats import group_folder, token_type
from mixclimb.export.layout import row_group_starts, write_file
from mixclimb.export.picks import Demand, Depths
from mixclimb.export.spool import Spool


def card_of(kind, taken=(), **contents):
    taken = dict.fromkeys(taken, Taken(wanted=1, tokens=1, documents=1, distinct_documents=1))
    data_set = DataSet(format=kind, weights=dict.fromkeys(taken, 1), general_share=0, taken=taken)
    return Card(data_set=data_set, contents=Inventory(**contents), keywords={}, seed=0)


def candidates(lengths, ranks=None):
    rows = np.zeros(len(lengths), picks.CANDIDATE)
    rows["position"], rows["tokens"] = np.arange(len(rows)), lengths
    rows["rank"] = (1 + rows["position"]) / len(rows) if ranks is None else ranks
    return rows


def load(folder, tmp_path):
    return datasets.load_dataset(str(folder), cache_dir=str(tmp_path / "cache"))


@pytest.mark.parametrize("ranks", [1, 8, 64])
@pytest.mark.parametrize("documents", [128, 129, 5000, 80_001])
def test_every_rank_gets_as_many_row_groups_from_every_shard(ranks, documents):
    tokens = np.random.default_rng(documents).lognormal(6.2, 1.2, documents).astype(int) + 1
    spans = [slice(*span) for span in pairwise(row_group_starts("train", tokens, ranks))]
    assert (spans[0].start, spans[-1].stop) == (0, documents)
    assert all(span.stop > span.start for span in spans)
    assert len(spans) % ranks == 0
    assert len(spans) >= 2 * ranks
    loads = [sum(tokens[span].sum() for span in spans[rank::ranks]) for rank in range(ranks)]
    assert documents < 80_000 or max(loads) < 1.1 * min(loads)


@pytest.mark.parametrize(
    ("lengths", "quota", "expected"),
    [
        ([40, 900, 30, 800, 30, 30], 100, [0, 2, 4]),
        ([40, 900, 70, 65], 100, [0, 3]),
        ([900, 800], 100, []),
        ([900, 150], 100, [1]),
    ],
)
def test_a_quota_is_met_as_nearly_as_whole_documents_allow(lengths, quota, expected):
    totals = picks.totals_of(documents := candidates(lengths))
    filled = picks.fill_quota(totals, Demand(name="books", tokens=quota, max_epochs=1), whole=True)
    assert np.flatnonzero(picks.times_taken(documents, [picks.fit_quota(totals, filled, quota)])).tolist() == expected


@pytest.mark.parametrize("seed", range(12))
def test_an_export_meets_its_quota_within_one_document_and_repeats_only_if_allowed(seed):
    random = np.random.default_rng(seed)
    documents = candidates(random.integers(1, 500, 200), 1 - random.random(200))
    order, totals = np.argsort(documents["rank"]), picks.totals_of(documents)
    quota = int(random.integers(1, 2 * (supply := documents["tokens"].sum())))
    cut = picks.fill_quota(totals, Demand(name="c01", tokens=quota, max_epochs=2), whole=True)
    taken = np.tile(order, 2)[: cut.documents]
    assert documents["tokens"][taken[:-1]].sum() < quota <= documents["tokens"][taken].sum() == cut.tokens
    assert picks.times_taken(documents, [cut]).tolist() == np.bincount(taken, minlength=200).tolist()
    with pytest.raises(BadInputError, match="tokens of c01"):
        picks.fill_quota(totals, Demand(name="c01", tokens=supply + 1, max_epochs=1), whole=True)


def test_a_large_groups_totals_stay_few_and_meet_the_quota_within_a_thousandth():
    lengths = np.random.default_rng(0).lognormal(6, 1, 400_000).astype(int) + 1
    found = picks.within(
        candidates(lengths, np.random.default_rng(1).random(400_000)), Depths(ranks=[0.7], rounded=[True])
    )
    totals = picks.totals_of(np.concatenate([picks.totals_of(part) for part in np.array_split(found, 7)]))
    cut = picks.fill_quota(totals, Demand(name="web", tokens=180_000_000, max_epochs=1), whole=False)
    assert len(totals) == 1024
    assert 180_000_000 <= picks.times_taken(found, [cut]) @ found["tokens"] == cut.tokens < 180_250_000


@pytest.mark.parametrize("apart", [False, True], ids=["in one part", "in two"])
@pytest.mark.parametrize("kind", ["parquet", "jsonl"])
@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (None, "late", [None, "late"]),
        (None, [{"a": [1.5]}], [None, [{"a": [1.5]}]]),
        (2**63, -1, [str(2**63), "-1"]),
        (2**53 + 1, 0.5, [str(2**53 + 1), "0.5"]),
        (Decimal("1.10"), 0.5, ["1.10", "0.5"]),
        (1, 0.5, [1.0, 0.5]),
        (True, 0.5, ["true", "0.5"]),
        (b"caf\xe9", 1, ["caf\\xe9", "1"]),
        ({"a": 1}, {"b": "x"}, [{"a": 1, "b": None}, {"a": None, "b": "x"}]),
        ({str(n): n for n in range(600)}, {}, [json.dumps({str(n): n for n in range(600)}), "{}"]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_column_whose_sources_disagree_keeps_its_values(tmp_path, kind, apart, first, second, expected):
    (folder := tmp_path / "out").mkdir()
    tables, parts = [], []
    for values in [[first], [second]] if apart else [[first, second]]:
        with (tmp_path / "spool").open("w+b") as file:
            spool = Spool(file)
            for value in values:
                spool.add([{"text": "a", "other": value}], None)
            spool.settle(for_json=kind == "jsonl")
            tables += [spool.table([number]) for number in range(len(values))]
        parts.append(schemas.columns_of(spool.schema, spool.columns_as_text, schemas.rigid_columns(tables[-1])))
    columns = schemas.common_columns(parts)
    schema = schemas.schema_of(columns)
    files = [ExportFile(name=f"{split}-0.{kind}", split=split, tokens=1) for split in ("train", "validation")]
    for file, table in zip(files, tables, strict=True):
        write_file(folder / file.name, schema, [schemas.conformed(table, schema, columns.as_text)])
    card = card_of(kind, files=files, features=schemas.features_of(schema) if kind == "jsonl" else None)
    (folder / "README.md").write_text(descriptions(card, "", [])["README.md"])
    assert [split[0]["other"] for split in load(folder, tmp_path).values()] == expected


def test_a_date_that_a_finer_unit_cannot_hold_is_not_cast_to_it():
    dates = [pa.array([datetime(year, 1, 1)], pa.timestamp(unit)) for year, unit in ((1500, "s"), (2000, "ns"))]
    tables = [pa.table({"seen": each}) for each in dates]
    parts = [schemas.columns_of(table.schema, [], schemas.rigid_columns(table)) for table in tables]
    assert schemas.common_columns(parts).as_text == ["seen"]


def test_a_label_stays_text_in_the_card_and_out_of_paths():
    label = "<img src=x> | [a](b)\n# c"
    card = descriptions(card_of("weights", [label]), "", [f"It passes over {label}."])["README.md"]
    assert card.count(r"\<img src=x\> \| \[a\](b) \# c") == 2
    assert [group_folder(7, each) for each in (label, "../*", "数学")] == ["007-img-src-x-a-b-c", "007", "007"]


def test_a_blend_that_megatron_would_split_at_a_space_is_given_only_as_json():
    card = card_of("megatron", files=[ExportFile(name="train/a.bin", split="train", tokens=1)])
    assert descriptions(card, "/data", [])["blend.txt"] == "1 /data/train/a\n"
    spaced = descriptions(card, "/my data", [])
    assert json.loads(spaced["blend.json"]) == {"train": ["1", "/my data/train/a"], "valid": None, "test": None}
    assert "blend.txt" not in spaced


@pytest.mark.parametrize(
    ("kind", "largest", "wider"),
    [("megatron", 65_499, "int32"), ("datatrove", 65_536, "uint32"), ("olmo", 65_536, "uint32")],
)
def test_ids_are_as_wide_as_the_trainer_expects(kind, largest, wider):
    assert (token_type(kind, largest).name, token_type(kind, largest + 1).name) == ("uint16", wider)
