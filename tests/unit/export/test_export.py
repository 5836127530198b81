"""The layout, quotas, columns and card of an export."""

import json
from decimal import Decimal

import datasets
import numpy as np
import pytest

from mixclimb.export.card import Description, Written, data_card
from mixclimb.export.formats import format_of
from mixclimb.export.layout import lay_out, write_file
from mixclimb.export.picks import fill_quota, fit_quota
from mixclimb.export.spool import Spool
from mixclimb.mixture.deal import Deck


def load(folder, tmp_path):
    return datasets.load_dataset(str(folder), cache_dir=str(tmp_path / "cache"))


@pytest.mark.parametrize("ranks", [1, 8, 64])
@pytest.mark.parametrize("documents", [128, 129, 5000, 80_001])
def test_every_rank_gets_as_many_row_groups_from_every_shard(ranks, documents):
    tokens = np.random.default_rng(documents).lognormal(6.2, 1.2, documents).astype(int) + 1
    layout = lay_out("train", tokens, format_of("nanochat"), ranks, 0)
    spans = [span for groups in layout.values() for span in groups]
    assert [span.start for span in spans] + [documents] == [0] + [span.stop for span in spans]
    assert all(span.stop > span.start for span in spans)
    assert all(len(groups) % ranks == 0 and len(groups) >= 2 * ranks for groups in layout.values())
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
    deck = Deck(np.arange(len(lengths)), np.array(lengths))
    filled = fill_quota(deck, quota, 1, "books")
    last = len(filled.positions) - 1
    assert fit_quota(filled, Deck(deck.positions[last:], deck.lengths[last:]), quota).positions.tolist() == expected


@pytest.mark.parametrize("kind", ["parquet", "jsonl"])
@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (None, "late", [None, "late"]),
        (None, [{"a": [1.5]}], [None, [{"a": [1.5]}]]),
        (2**63, -1, [str(2**63), "-1"]),
        (2**53 + 1, 0.5, [str(2**53 + 1), "0.5"]),
        (Decimal("1.10"), 0.5, ["1.10", "0.5"]),
        (True, 0.5, ["true", "0.5"]),
        (b"caf\xe9", 1, ["caf\\xe9", "1"]),
        ({"a": 1}, {"b": "x"}, [{"a": 1, "b": None}, {"a": None, "b": "x"}]),
        ({str(n): n for n in range(600)}, {}, [json.dumps({str(n): n for n in range(600)}), "{}"]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_column_whose_sources_disagree_keeps_its_values(tmp_path, kind, first, second, expected):
    files = {"train": [f"train-0.{kind}"], "validation": [f"validation-0.{kind}"]}
    (folder := tmp_path / "out").mkdir()
    with (tmp_path / "spool").open("w+b") as file:
        spool = Spool(file)
        for value in (first, second):
            spool.add([{"text": "a", "other": value}], None)
        spool.settle(for_json=kind == "jsonl")
        for number, (name,) in enumerate(files.values()):
            write_file(folder / name, spool.schema, [spool.table([number])])
    about = Description(weights={}, general_share=0, keywords={}, taken={}, seed=0)
    written = Written(files, spool.schema if kind == "jsonl" else None, spool.columns_as_text)
    (folder / "README.md").write_text(data_card(about, written, 300, None))
    assert [split[0]["other"] for split in load(folder, tmp_path).values()] == expected


def test_a_label_stays_text_in_the_card():
    label = "<img src=x> | [a](b)\n# c"
    about = Description(weights={label: 1}, general_share=0, keywords={}, taken={}, seed=0)
    assert r"| \<img src=x\> \| \[a\](b) \# c | 100.00% |" in data_card(about, None, 300, None)
