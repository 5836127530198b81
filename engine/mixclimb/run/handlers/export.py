"""The steps that write the chosen mixture as a data set, and deliver it."""

from collections.abc import Iterator
from itertools import chain, groupby

import numpy as np

from mixclimb.arrays import Integers
from mixclimb.corpus.rows import Row
from mixclimb.corpus.tokenizer import Encoder
from mixclimb.errors import blaming
from mixclimb.export.card import CARD_FILE, WEIGHTS_FILE, Description, Taken, Written, data_card
from mixclimb.export.layout import Split, lay_out, write_file
from mixclimb.export.picks import Picks, as_picks, fill_quota, shuffle, validation_demand
from mixclimb.export.spool import Spool, exported_row
from mixclimb.mixture.deal import Demand
from mixclimb.run.resolve.export_folder import fill_destination
from mixclimb.run.runtime.corpus import GroupedCorpus
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.base import NoResults
from mixclimb.steps.export import DATA_SET, Deliver, Export, Portion


def export(step: Export, workspace: Workspace) -> NoResults:
    encoder = Encoder(workspace.fetch(step.tokenizer))
    groups, taken = _pick(step, workspace, encoder)
    written = _write(step, workspace, groups) if step.portions else None
    about = Description(
        weights=step.weights, general_share=step.general_share, keywords=step.keywords, taken=taken, seed=step.seed
    )
    card = data_card(about, written, encoder.vocabulary, step.screened_words)
    workspace.output(f"{DATA_SET}/{WEIGHTS_FILE}").write_bytes(about.model_dump_json(indent=1).encode())
    workspace.output(f"{DATA_SET}/{CARD_FILE}").write_bytes(card.encode())
    return NoResults()


def deliver(step: Deliver, workspace: Workspace) -> NoResults:
    with blaming("spec.export.uri"):
        fill_destination(step, workspace)
    return NoResults()


def _pick(step: Export, workspace: Workspace, encoder: Encoder) -> tuple[dict[Split, list[Picks]], dict[str, Taken]]:
    picks: dict[Split, list[Picks]] = {"train": [], "validation": []}
    taken, total = {}, sum(sum(portion.tokens) for portion in step.portions)
    for number, portion in enumerate(step.portions):
        count, quotas = len(portion.names), list(enumerate(portion.tokens))
        demands = [Demand(step.seed, group, quota) for group, quota in quotas]
        demands += [
            validation_demand(step.seed, count + at, quota, total, 2 * (step.ranks or 0)) for at, quota in quotas
        ]
        decks = GroupedCorpus(workspace, portion.grouping).dealer(encoder, keep_tokens=False).deal(demands)
        for (group, quota), name in zip(quotas, portion.names, strict=True):
            deck = fill_quota(decks[group], quota, portion.max_epochs, name)
            picks["train"].append(as_picks(number, group, deck))
            picks["validation"].append(as_picks(number, group, decks[count + group]))
            taken[name] = Taken(
                wanted=quota,
                tokens=int(deck.lengths.sum()),
                documents=len(deck.positions),
                distinct_documents=len(np.unique(deck.positions)),
            )
    return picks, taken


def _write(step: Export, workspace: Workspace, groups: dict[Split, list[Picks]]) -> Written:
    splits = {split: shuffle(picks, step.seed) for split, picks in groups.items()}
    train = lay_out("train", splits["train"]["tokens"], step.format, step.ranks, 0)
    layouts = {
        "train": train,
        "validation": lay_out("validation", splits["validation"]["tokens"], step.format, step.ranks, len(train)),
    }

    everything = np.concatenate(list(splits.values()))
    places, firsts = np.unique(_places(everything), return_index=True)
    with workspace.temporary().open("w+b") as file:
        spool, distinct = Spool(file), everything[firsts]
        for number, portion in enumerate(step.portions):
            _spool_portion(spool, workspace, portion, distinct[distinct["portion"] == number])
        spool.settle(for_json=step.format == "jsonl")
        for split, picks in splits.items():
            numbers = np.searchsorted(places, _places(picks))
            for name, spans in layouts[split].items():
                tables = (spool.table(numbers[span].tolist()) for span in spans)
                write_file(workspace.output(f"{DATA_SET}/{name}"), spool.schema, tables)
                workspace.ship(f"{DATA_SET}/{name}")
    files = {split: list(layouts[split]) for split in splits}
    return Written(files, spool.schema if step.format == "jsonl" else None, spool.columns_as_text)


def _places(picks: Picks) -> Integers:
    """These sort as the documents are read."""
    return np.asarray(picks["portion"].astype(np.int64) << 48 | picks["position"])


def _spool_portion(spool: Spool, workspace: Workspace, portion: Portion, picks: Picks) -> None:
    text_column, clusters = portion.grouping.corpus.reading.text_column, iter(picks["group"].tolist())
    found = GroupedCorpus(workspace, portion.grouping).documents_at(np.ascontiguousarray(picks["position"]), None)
    for shard, of_shard in groupby(found, key=lambda each: each[0]):
        _, file, first = next(of_shard)
        declared = file.parquet.schema_arrow if file.is_parquet else None
        rows: Iterator[Row] = (
            exported_row(row, text_column, text, f"{portion.files[shard]}:{number}", portion.names[next(clusters)])
            for number, text, _, row in chain([first], (document for _, _, document in of_shard))
        )
        spool.add(rows, declared)
