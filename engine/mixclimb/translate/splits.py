"""Which translated documents a pilot labels and a split keeps, and the account of them all."""

from collections import Counter
from typing import get_args

import numpy as np

from mixclimb.api.translation import BucketName, QualitySplit
from mixclimb.api.translation_findings import BucketAccount, DocumentCounts
from mixclimb.arrays import Floats, Integers
from mixclimb.errors import BadInputError

BUCKETS: tuple[BucketName, ...] = get_args(BucketName)
ENTRY = np.dtype(
    [("bucket", "u1"), ("quarantined", "?"), ("source", "<u4"), ("target", "<u4"), ("tokens", "<u4"), ("lot", "<u8")]
)
"""A document: its lengths in characters, its translation's tokens, and its lot, which is a random number."""
Entries = np.ndarray[tuple[int, ...], np.dtype[np.void]]
Mask = np.ndarray[tuple[int, ...], np.dtype[np.bool_]]


def stratified(entries: Entries, clusters: Integers, count: int) -> Integers:
    """Returns a sample's positions, rising. Each cluster's buckets give one in turn, so rare kinds are labelled too."""
    candidates = np.flatnonzero(~entries["quarantined"])
    strata, lots = (clusters * len(BUCKETS) + entries["bucket"])[candidates], entries["lot"][candidates]
    order = np.lexsort((lots, strata))
    turns = np.empty(len(order), np.int64)
    turns[order] = np.arange(len(order)) - np.searchsorted(strata[order], strata[order])
    return np.sort(candidates[np.lexsort((lots, turns))[:count]])


def last_lot(entries: Entries, scores: Floats, split: QualitySplit) -> int | None:
    """Returns the highest lot in a split's budget. By score, the mixture would move further than by the threshold."""
    if split.tokens is None:
        return None
    passing = entries[kept_by(entries, scores, split.threshold, None)]
    order = np.argsort(passing["lot"])
    totals = np.cumsum(passing["tokens"][order], dtype=np.int64)
    supply = int(totals[-1]) if len(totals) else 0
    if supply < split.tokens:
        raise BadInputError(
            f"the split at {split.threshold:g} asks for {split.tokens:,} tokens, but only {supply:,} score that much; "
            "lower its tokens or its threshold, which translates nothing again"
        )
    return int(passing["lot"][order[np.searchsorted(totals, split.tokens)]])


def kept_by(entries: Entries, scores: Floats | None, threshold: float | None, lot: int | None) -> Mask:
    """Says which documents a split keeps: those not quarantined, that reach its threshold and are within its lot."""
    kept: Mask = ~entries["quarantined"]
    if scores is not None:
        kept &= scores >= np.float64(threshold or 0)
    return kept if lot is None else kept & (entries["lot"] <= np.uint64(lot))


def counts_of(entries: Entries, kept: Mask) -> DocumentCounts:
    quarantined = int(entries["quarantined"].sum())
    filtered = int((~kept).sum()) - quarantined
    return DocumentCounts(read=len(entries), kept=int(kept.sum()), filtered=filtered, quarantined=quarantined)


def shares_of(characters: Integers, clusters: Integers, count: int) -> Floats:
    totals = np.bincount(clusters, characters, count)
    return np.asarray(totals / max(1, totals.sum()))


def bucket_accounts(entries: Entries) -> list[BucketAccount]:
    accounts = []
    for number, count in sorted(Counter(entries["bucket"].tolist()).items()):
        sound = entries[(entries["bucket"] == number) & ~entries["quarantined"]]
        ratios = np.quantile(sound["target"] / sound["source"], [0.05, 0.5, 0.95]).tolist() if len(sound) else []
        accounts.append(BucketAccount(name=BUCKETS[number], read=count, quarantined=count - len(sound), ratios=ratios))
    return accounts
