"""Settles which translated documents each split keeps, and counts them, without ever holding them all.

A split with a budget keeps the documents with the lowest lots. Keeping those with the best scores would move the
mixture further than the threshold does. That last lot, like a percentile of the length ratios, is found exactly in two
passes: a histogram shows its bin, and then only that bin's documents are kept and sorted. Both passes add up whole
numbers, so their results do not depend on how the documents are divided.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mixclimb.api.fields import MAX_CLUSTERS
from mixclimb.api.translation import QualitySplit
from mixclimb.api.translation_findings import BucketAccount, ClusterAccount, DocumentCounts, SplitAccount
from mixclimb.arrays import Floats, Integers
from mixclimb.errors import BadInputError
from mixclimb.translate.brackets import Bracket, Brackets
from mixclimb.translate.splits import BUCKETS, ENTRY, Entries, kept_by

_BIN_BITS = 16
_BINS = 1 << _BIN_BITS
_LARGEST_RATIO = 4
"""Larger length ratios share the last bin."""
_PERCENTILES = (0.05, 0.5, 0.95)
# As many clusters as a round can have, the pruned documents, and all others.
_MOST_NAMES = MAX_CLUSTERS + 2
_DOCUMENTS, _CHARACTERS, _TOKENS = range(3)
_UNDECIDED = np.dtype([("split", "u1"), ("cluster", "<u2"), ("source", "<u4"), ("tokens", "<u4"), ("lot", "<u8")])
_RATIO = np.dtype([("bucket", "u1"), ("ratio", "<f8"), ("documents", "<i8")])

Thresholds = list[float | None]
"""The threshold of each split. Without a filter, there is one split, which has none."""
Scored = tuple[Entries, Floats | None]
"""Some documents, and their scores if there is a filter."""


class Histograms(NamedTuple):
    """What the first pass finds."""

    tokens: Integers
    """The tokens that reach each threshold, by the bin of their lot."""
    ratios: Integers
    """Each bucket's documents that are not quarantined, by the bin of their length ratio."""
    passing: Integers
    """The documents that reach each threshold."""
    extremes: Floats
    """The lowest and the highest score, if there is any."""


class Counts(NamedTuple):
    """What the second pass finds. The last axis of the first four has documents, source characters and tokens."""

    read: Integers
    """By cluster."""
    quarantined: Integers
    """By cluster."""
    kept: Integers
    """By split and cluster, without the undecided documents."""
    buckets: Integers
    """By bucket, first of the documents that passed their checks and then of those that did not."""
    undecided: Entries
    """The documents in the bin of a split's last lot."""
    ratios: Entries
    """The length ratios in the bins of the percentiles, each with the number of documents that have it."""


def thresholds_of(given: Iterable[float]) -> Thresholds:
    return [*given] or [None]


def first_names(names: Iterable[str]) -> list[str]:
    """Returns as many different names as can be counted, since a column of URLs makes a cluster of each document."""
    found = dict[str, None]()
    for name in names:
        found[name] = None
        if len(found) == _MOST_NAMES:
            break
    return list(found)


def histograms_of(pieces: Iterable[Scored], thresholds: Thresholds) -> Histograms:
    tokens, ratios = np.zeros((len(thresholds), _BINS), np.int64), np.zeros((len(BUCKETS), _BINS), np.int64)
    passing, extremes = np.zeros(len(thresholds), np.int64), np.empty(0)
    for entries, scores in pieces:
        for at, threshold in enumerate(thresholds):
            kept = entries[kept_by(entries, scores, threshold, None)]
            np.add.at(tokens[at], _lot_bins(kept), kept["tokens"].astype(np.int64))
            passing[at] += len(kept)
        sound = entries[~entries["quarantined"]]
        np.add.at(ratios, (sound["bucket"], _ratio_bins(sound)), 1)
        if scores is not None:
            extremes = _extremes_of(extremes, scores)
    return Histograms(tokens, ratios, passing, extremes)


def brackets_of(histograms: Iterable[Histograms], names: Iterable[str], splits: list[QualitySplit]) -> Brackets:
    """Adds up the histograms, finds the bins that the second pass must keep, and refuses a split that is short."""
    tokens, ratios, passing, extremes = histograms_of([], thresholds_of(split.threshold for split in splits))
    for each in histograms:
        tokens, ratios, passing = tokens + each.tokens, ratios + each.ratios, passing + each.passing
        extremes = _extremes_of(extremes, each.extremes)
    lots = list(map(_bracket_of_the_last_lot, tokens, splits)) or [None]
    for split, documents in zip(splits, passing, strict=False):
        if len(extremes) and not documents:
            raise BadInputError(
                f"no document scores {split.threshold}; the scores go from {extremes[0]:.3f} to {extremes[1]:.3f}, "
                "and another threshold translates nothing again"
            )
    clusters = first_names(names)
    if len(clusters) == _MOST_NAMES:
        clusters[-1] = "(others)"
    around = [[_bracket(bins, rank + 1) for ranks, _ in _places(int(bins.sum())) for rank in ranks] for bins in ratios]
    return Brackets(clusters=clusters, lots=lots, ratios=around)


def counts_of(
    entries: Entries, scores: Floats | None, clusters: Integers, of: Thresholds, brackets: Brackets
) -> Counts:
    """Counts some documents, given the number of each one's cluster in `brackets`."""
    width, failed = len(brackets.clusters), entries["quarantined"]
    kept, undecided = [], list[Entries]([np.empty(0, _UNDECIDED)])
    for at, (threshold, bracket) in enumerate(zip(of, brackets.lots, strict=True)):
        keeps = kept_by(entries, scores, threshold, None)
        if bracket:
            bins = _lot_bins(entries)
            in_the_bin = keeps & (bins == bracket.bin)
            own = (entries[name][in_the_bin] for name in ("source", "tokens", "lot"))
            undecided.append(_rows(_UNDECIDED, at, clusters[in_the_bin], *own))
            keeps &= bins < bracket.bin
        kept.append(_sums(entries[keeps], clusters[keeps], width))
    ratios, sound = [], entries[~failed]
    ratio_bins = _ratio_bins(sound)
    for bucket, around in enumerate(brackets.ratios):
        near = sound[(sound["bucket"] == bucket) & np.isin(ratio_bins, [each.bin for each in around])]
        ratios.append(_rows(_RATIO, bucket, *np.unique(near["target"] / near["source"], return_counts=True)))
    return Counts(
        read=_sums(entries, clusters, width),
        quarantined=_sums(entries[failed], clusters[failed], width),
        kept=np.array(kept),
        buckets=np.array([_sums(each, each["bucket"], len(BUCKETS)) for each in (sound, entries[failed])]),
        undecided=np.concatenate(undecided),
        ratios=np.concatenate(ratios),
    )


def total_of(counts: Iterable[Counts], thresholds: Thresholds, brackets: Brackets) -> Counts:
    total = counts_of(np.empty(0, ENTRY), None, np.empty(0, np.int64), thresholds, brackets)
    undecided, ratios = [total.undecided], [total.ratios]
    for each in counts:
        for sums, more in zip(total[:4], each[:4], strict=True):
            sums += more
        undecided.append(each.undecided)
        ratios.append(each.ratios)
    return total._replace(undecided=np.concatenate(undecided), ratios=np.concatenate(ratios))


def settled_splits(
    total: Counts, thresholds: Thresholds, brackets: Brackets
) -> Iterator[tuple[SplitAccount, int | None]]:
    """Yields each split's account, and the highest lot that it keeps if it has a budget."""
    before = _shares(total.read)
    for at, (threshold, bracket) in enumerate(zip(thresholds, brackets.lots, strict=True)):
        kept, lot = total.kept[at], None
        if bracket:
            rows = total.undecided[total.undecided["split"] == at]
            lot = int(_select(rows["lot"], rows["tokens"], bracket))
            rows = rows[rows["lot"] <= np.uint64(lot)]
            kept = kept + _sums(rows, rows["cluster"], len(kept))
        after = _shares(kept)
        fates = np.stack([total.read, kept, total.quarantined], axis=1)[..., _DOCUMENTS]
        clusters = [
            ClusterAccount(name=name, documents=_document_counts(*fate), share_before=share, share_after=then)
            for name, fate, share, then in zip(brackets.clusters, fates.tolist(), before, after, strict=True)
        ]
        account = SplitAccount(
            threshold=threshold,
            documents=_document_counts(*fates.sum(axis=0).tolist()),
            tokens=int(kept[:, _TOKENS].sum()),
            clusters=sorted(clusters, key=lambda each: each.name),
            moved=float(np.abs(after - before).sum() / 2),
        )
        yield account, lot


def bucket_accounts(total: Counts, brackets: Brackets) -> Iterator[BucketAccount]:
    """Yields the account of each bucket that has documents."""
    for bucket, (sound, failed) in enumerate(total.buckets[..., _DOCUMENTS].T.tolist()):
        rows = total.ratios[total.ratios["bucket"] == bucket]
        bins, values = _bins_of_ratios(rows["ratio"]), []
        for bracket in brackets.ratios[bucket]:
            near = rows[bins == bracket.bin]
            values.append(_select(near["ratio"], near["documents"], bracket))
        pairs = zip(np.reshape(values, (-1, 2)), _places(sound), strict=True)
        ratios = [float(np.quantile(pair, between)) for pair, (_, between) in pairs]
        if sound or failed:
            yield BucketAccount(name=BUCKETS[bucket], read=sound + failed, quarantined=failed, ratios=ratios)


def _bracket_of_the_last_lot(tokens: Integers, split: QualitySplit) -> Bracket | None:
    if split.tokens is None:
        return None
    if (supply := int(tokens.sum())) < split.tokens:
        raise BadInputError(
            f"the split at {split.threshold:g} asks for {split.tokens:,} tokens, but only {supply:,} score that much; "
            "lower its tokens or its threshold, which translates nothing again"
        )
    return _bracket(tokens, split.tokens)


def _bracket(histogram: Integers, weight: int) -> Bracket:
    totals = np.cumsum(histogram)
    at = int(np.searchsorted(totals, weight))
    return Bracket(bin=at, weight=weight - int(totals[at] - histogram[at]))


def _select(values: NDArray[Any], weights: Integers, bracket: Bracket) -> Any:
    """Returns the value that a bracket stands for, given the values in its bin and their weights."""
    order = np.argsort(values)
    return values[order[np.searchsorted(np.cumsum(weights[order], dtype=np.int64), bracket.weight)]]


def _places(count: int) -> list[tuple[tuple[int, int], float]]:
    """Returns the two ranks around each percentile of so many values, and how far between them it lies."""
    places = [(count - 1) * share for share in _PERCENTILES if count]
    return [((int(place), min(int(place) + 1, count - 1)), place % 1) for place in places]


def _lot_bins(entries: Entries) -> Integers:
    return np.asarray(entries["lot"] >> np.uint64(64 - _BIN_BITS), np.int64)


def _ratio_bins(entries: Entries) -> Integers:
    return _bins_of_ratios(entries["target"] / entries["source"])


def _bins_of_ratios(ratios: Floats) -> Integers:
    return np.minimum(ratios * (_BINS / _LARGEST_RATIO), _BINS - 1).astype(np.int64)


def _extremes_of(extremes: Floats, scores: Floats) -> Floats:
    both = np.concatenate([extremes, scores])
    return np.array([both.min(), both.max()]) if len(both) else both


def _rows(kind: np.dtype[np.void], first: int, *others: NDArray[Any]) -> Entries:
    return np.asarray(np.rec.fromarrays([np.full(len(others[0]), first), *others], dtype=kind), kind)


def _sums(rows: Entries, groups: Integers, count: int) -> Integers:
    """Returns the documents, source characters and tokens of each group."""
    sums = [np.bincount(groups, weights, count) for weights in (None, rows["source"], rows["tokens"])]
    return np.stack(sums, axis=1).astype(np.int64)


def _shares(sums: Integers) -> Floats:
    return np.asarray(sums[:, _CHARACTERS] / max(1, sums[:, _CHARACTERS].sum()))


def _document_counts(read: int, kept: int, quarantined: int) -> DocumentCounts:
    return DocumentCounts(read=read, kept=kept, filtered=read - kept - quarantined, quarantined=quarantined)
