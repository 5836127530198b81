"""The steps that write the chosen mixture as a data set, and deliver it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, groupby

import numpy as np

from mixclimb.arrays import Integers
from mixclimb.corpus.duplicates import fingerprint
from mixclimb.corpus.rows import Row, write_json_rows
from mixclimb.corpus.sampling import SampleRequest
from mixclimb.corpus.tokenizer import Encoder
from mixclimb.errors import BadInputError, blaming
from mixclimb.export import picks as picking
from mixclimb.export.card import CARD_FILE, CHOSEN_FILE, WEIGHTS_FILE, Description, Taken, Written, data_card
from mixclimb.export.formats import format_of, row_groups_for
from mixclimb.export.layout import Layout, Split, lay_out, write_file
from mixclimb.export.picks import NEAR, TOO_FAR, Picks, as_picks, shuffle
from mixclimb.export.spool import CLUSTER, ID, TEXT, Spool, exported_row
from mixclimb.mixture.deal import Deck, Demand
from mixclimb.run.resolve.export_folder import fill_export_folder
from mixclimb.run.resolve.stored_exports import stored_copies
from mixclimb.run.runtime.corpus import GroupedCorpus
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.base import NoResults
from mixclimb.steps.export import DATA_SET, GROUP_COLUMN, Deliver, Export, Portion, Shipped, Verified, Verify
from mixclimb.store.delivery import entries_in, is_intact

_DOCUMENTS_AHEAD = 10_000


@dataclass(frozen=True)
class _Group:
    """A cluster or the general data, and the documents that the export takes from it."""

    portion: int
    number: int
    name: str
    quota: int
    train: Deck
    validation: Deck
    dealt: int
    """The documents of one pass through it, or of as much as was needed."""

    @property
    def tokens(self) -> int:
        return int(self.train.lengths.sum())


def export(step: Export, workspace: Workspace) -> Shipped:
    encoder = Encoder(workspace.fetch(step.tokenizer))
    groups = _keep_near_the_weights(list(_pick(step, workspace, encoder)), step, workspace, encoder)
    written, taken = _write(step, workspace, groups) if groups else (None, {})
    pool = {group.name: group.tokens for group in groups if group.portion == 0}
    pool_tokens, tokens = sum(pool.values()), sum(group.tokens for group in groups)
    about = Description(
        weights=step.weights,
        general_share=step.general_share,
        achieved_weights={name: count / max(1, pool_tokens) for name, count in pool.items()},
        achieved_general_share=(tokens - pool_tokens) / tokens if groups else None,
        keywords=step.keywords,
        taken=taken,
        seed=step.seed,
        copies=step.copies,
    )
    card = data_card(about, written, encoder.vocabulary, step.screened_words, focused=step.focused)
    if step.listed:
        write_json_rows(_chosen_rows(step.listed, workspace), workspace.output(f"{DATA_SET}/{CHOSEN_FILE}"))
        workspace.ship(f"{DATA_SET}/{CHOSEN_FILE}")
    for name, text in {WEIGHTS_FILE: about.model_dump_json(indent=1), CARD_FILE: card}.items():
        workspace.output(f"{DATA_SET}/{name}").write_bytes(text.encode())
        workspace.ship(f"{DATA_SET}/{name}")
    entries = entries_in(workspace.store, workspace.store.uri(f"{workspace.folder}/{DATA_SET}"))
    return Shipped(etags={name: entry.etag for name, entry in entries.items()})


def verify(step: Verify, workspace: Workspace) -> Verified:
    entries, copies = stored_copies(workspace.store, step.export)
    same_names = entries.keys() == copies.keys()
    return Verified(whole=same_names and all(is_intact(entries[name], copy) for name, copy in copies.items()))


def deliver(step: Deliver, workspace: Workspace) -> NoResults:
    with blaming("spec.export.uri"):
        fill_export_folder(step, workspace)
    return NoResults()


def _pick(step: Export, workspace: Workspace, encoder: Encoder) -> Iterator[_Group]:
    total = sum(sum(portion.tokens) for portion in step.portions)
    for number, portion in enumerate(step.portions):
        count, quotas = len(portion.names), list(enumerate(portion.tokens))
        demands = [Demand(step.seed, group, quota) for group, quota in quotas]
        row_groups = row_groups_for(step.ranks) if step.ranks else 0
        for at, quota in enumerate(picking.held_out_quotas(portion.tokens, portion.focus_shares)):
            demands.append(picking.validation_demand(step.seed, count + at, quota, total, row_groups))
        decks = GroupedCorpus(workspace, portion.grouping).dealer(encoder, keep_tokens=False).deal(demands)
        for (group, quota), name in zip(quotas, portion.names, strict=True):
            train = picking.fill_quota(decks[group], quota, portion.max_epochs, name)
            yield _Group(number, group, name, quota, train, decks[count + group], len(decks[group].positions))


def _keep_near_the_weights(groups: list[_Group], step: Export, workspace: Workspace, encoder: Encoder) -> list[_Group]:
    """Picks documents anew if the shares are too far from the weights. Only then, since that favours short ones."""
    if not groups or _largest_gap(groups)[0] <= NEAR:
        return groups
    fitted = [group for group in groups if not group.quota]
    for number, portion in enumerate(step.portions):
        own = [group for group in groups if group.portion == number and group.quota]
        fitted += _fit(own, GroupedCorpus(workspace, portion.grouping), encoder, step.seed)
    fitted.sort(key=lambda group: (group.portion, group.number))
    nearest = min(groups, fitted, key=lambda each: _largest_gap(each)[0])
    gap, furthest = _largest_gap(nearest)
    if gap > TOO_FAR:
        budget = sum(group.quota for group in groups)
        enough = math.ceil(sum(group.train.lengths.max(initial=0) for group in groups) / TOO_FAR)
        raise BadInputError(
            f"spec.export.tokens: the documents are too long to keep the weights in {budget:,} tokens, where the share "
            f"of {furthest.name} would be off by {100 * gap:.0f} percentage points; raise it to about {enough:,}, or "
            "split the documents"
        )
    return nearest


def _largest_gap(groups: list[_Group]) -> tuple[float, _Group]:
    """Finds the group furthest from its share, either of the whole or, as the weights are given, of the pool."""
    gaps = []
    for among in (groups, [group for group in groups if group.portion == 0]):
        gap, number = picking.largest_gap([group.tokens for group in among], [group.quota for group in among])
        gaps.append((gap, among[number]))
    return max(gaps, key=lambda each: each[0])


def _fit(groups: list[_Group], corpus: GroupedCorpus, encoder: Encoder, seed: int) -> Iterator[_Group]:
    requests = [SampleRequest(seed, group.number, 0, group.dealt + _DOCUMENTS_AHEAD) for group in groups]
    candidates = []
    for group, documents in zip(groups, corpus.first_documents(requests), strict=True):
        lengths = group.train.lengths
        tokens_per_byte = lengths[: group.dealt].sum() / documents["size"][: group.dealt].sum(dtype=np.int64)
        later = documents[(len(lengths) - 1) % group.dealt :]
        room = group.quota - int(lengths[:-1].sum())
        candidates.append(later["position"][picking.worth_counting(later["size"] * tokens_per_byte, room)])
    positions = np.unique(np.concatenate(candidates))
    counts = np.array([len(tokens) for tokens in encoder.documents(corpus.texts_at(positions))], np.int64)
    for group, own in zip(groups, candidates, strict=True):
        deck = Deck(own, counts[np.searchsorted(positions, own)])
        yield replace(group, train=picking.fit_quota(group.train, deck, group.quota))


def _write(step: Export, workspace: Workspace, groups: list[_Group]) -> tuple[Written, dict[str, Taken]]:
    by_group = [as_picks(group.portion, group.number, group.train) for group in groups]
    train = shuffle(by_group, step.seed)
    validation = shuffle([as_picks(group.portion, group.number, group.validation) for group in groups], step.seed)
    kind = format_of(step.format)
    layouts: dict[Split, Layout] = {"train": lay_out("train", train["tokens"], kind, step.ranks, 0)}

    everything = np.concatenate([train, validation])
    places, firsts = np.unique(_places(everything), return_index=True)

    def numbers_of(picks: Picks) -> Integers:
        return np.searchsorted(places, _places(picks))

    with workspace.temporary().open("w+b") as file:
        labels = [CLUSTER, GROUP_COLUMN] if step.focused else [CLUSTER]
        spool, distinct, hashed = Spool(file, labels), everything[firsts], bytearray()
        for number, portion in enumerate(step.portions):
            _spool_portion(spool, hashed, workspace, portion, distinct[distinct["portion"] == number], labels)
        spool.settle(for_json=kind.suffix == "jsonl")
        texts = np.frombuffer(hashed, "S16")
        # Where copies are kept, one with other spacing can be held out while another is trained on.
        validation = validation[~np.isin(texts[numbers_of(validation)], texts[numbers_of(train)])]
        files_before = len(layouts["train"])
        layouts["validation"] = lay_out("validation", validation["tokens"], kind, step.ranks, files_before)
        for layout, picks in zip(layouts.values(), (train, validation), strict=True):
            numbers = numbers_of(picks)
            for name, spans in layout.items():
                tables = (spool.table(numbers[span].tolist()) for span in spans)
                write_file(workspace.output(f"{DATA_SET}/{name}"), spool.schema, tables)
                workspace.ship(f"{DATA_SET}/{name}")
    taken = {
        group.name: Taken(
            wanted=group.quota,
            tokens=group.tokens,
            documents=len(picks),
            distinct_documents=len(np.unique(texts[numbers_of(picks)])),
        )
        for group, picks in zip(groups, by_group, strict=True)
    }
    files = {split: list(layout) for split, layout in layouts.items()}
    return Written(files, spool.schema if kind.suffix == "jsonl" else None, spool.columns_as_text), taken


def _places(picks: Picks) -> Integers:
    """Gives each pick a number that sorts in the order in which the documents are read."""
    return np.asarray(picks["portion"].astype(np.int64) << 48 | picks["position"])


def _chosen_rows(portion: Portion, workspace: Workspace) -> Iterator[Row]:
    """Yields the id and the cluster of each chosen document."""
    corpus = GroupedCorpus(workspace, portion.grouping)
    (chosen,) = corpus.first_documents([SampleRequest(0, len(portion.names) - 1, math.inf)])
    positions = np.sort(chosen["position"])
    for (shard, _, document), cluster in zip(
        corpus.documents_at(positions, [ID]), corpus.clusters_at(positions), strict=True
    ):
        own_id, place = document.row.get(ID), f"{portion.files[shard]}:{document.number}"
        yield {ID: place if own_id is None else str(own_id), CLUSTER: portion.names[cluster]}


def _spool_portion(
    spool: Spool, hashed: bytearray, workspace: Workspace, portion: Portion, picks: Picks, labels: list[str]
) -> None:
    """Adds the documents' rows to `spool`, and their fingerprints to `hashed`."""

    def noted(row: Row) -> Row:
        hashed.extend(fingerprint(row[TEXT]))
        return row

    corpus, positions = GroupedCorpus(workspace, portion.grouping), np.ascontiguousarray(picks["position"])
    clusters = corpus.clusters_at(positions) if portion.grouping.chosen else picks["group"]
    named = (
        dict(zip(labels, (portion.names[cluster], portion.names[group]), strict=False))
        for cluster, group in zip(clusters.tolist(), picks["group"].tolist(), strict=True)
    )
    whole, found = portion.grouping.corpus, corpus.documents_at(positions, None)
    text_columns = [(each.shard.reading or whole.reading).text_column for each in whole.shards]
    for shard, of_shard in groupby(found, key=lambda each: each[0]):
        _, file, first = next(of_shard)
        declared = file.parquet.schema_arrow if file.is_parquet else None
        rows: Iterator[Row] = (
            exported_row(row, text_columns[shard], text, f"{portion.files[shard]}:{number}", next(named))
            for number, text, _, row in chain([first], (document for _, _, document in of_shard))
        )
        spool.add(map(noted, rows), declared)
