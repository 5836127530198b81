"""Which translated documents a pilot labels and a split keeps."""

from typing import get_args

import numpy as np

from mixclimb.api.translation import BucketName
from mixclimb.arrays import Floats, Integers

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


def kept_by(entries: Entries, scores: Floats | None, threshold: float | None, lot: int | None) -> Mask:
    """Says which documents a split keeps: those not quarantined, that reach its threshold and are within its lot."""
    kept: Mask = ~entries["quarantined"]
    if scores is not None:
        kept &= scores >= np.float64(threshold or 0)
    return kept if lot is None else kept & (entries["lot"] <= np.uint64(lot))
