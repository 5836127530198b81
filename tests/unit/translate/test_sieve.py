"""The sieve's two passes give what sorting all the documents gives, however the documents are divided."""

import numpy as np
import pytest

from mixclimb.api.fields import MAX_CLUSTERS
from mixclimb.api.translation import QualitySplit
from mixclimb.errors import BadInputError
from mixclimb.translate import sieve
from mixclimb.translate.splits import BUCKETS, ENTRY, kept_by

NAMES = ["a", "b", "c"]


def made_up(count, lots=1 << 64):
    """A tenth are copied through, with a ratio of exactly 1, and a few are far too long."""
    draw, entries = np.random.default_rng(count), np.zeros(count, ENTRY)
    entries["bucket"], entries["quarantined"] = draw.integers(0, 3, count), draw.random(count) < 0.1
    entries["source"], entries["tokens"] = draw.integers(1, 3000, count), draw.integers(0, 900, count)
    growth = draw.choice([1, 1.2, 9], count, p=[0.1, 0.8, 0.1])
    entries["target"] = entries["source"] * np.where(growth == 1, 1, growth * draw.uniform(0.9, 1.1, count))
    entries["lot"] = draw.integers(0, lots, count, np.uint64)
    return entries, draw.random(count), draw.integers(0, len(NAMES), count)


def sieved(entries, scores, clusters, splits, pieces=1):
    thresholds = sieve.thresholds_of(split.threshold for split in splits)
    spans = np.array_split(np.arange(len(entries)), pieces)
    parts = [(entries[at], scores[at] if splits else None) for at in spans]
    brackets = sieve.brackets_of((sieve.histograms_of([part], thresholds) for part in parts), NAMES, splits)
    counts = (sieve.counts_of(*part, clusters[at], thresholds, brackets) for part, at in zip(parts, spans, strict=True))
    total = sieve.total_of(counts, thresholds, brackets)
    return list(sieve.settled_splits(total, thresholds, brackets)), list(sieve.bucket_accounts(total, brackets))


@pytest.mark.parametrize("lots", [1 << 64, 1 << 50, 50], ids=["spread", "in four bins", "tied"])
@pytest.mark.parametrize("budget", [1, 500_000, None])
def test_a_split_ends_at_the_lot_with_which_its_budget_is_reached(lots, budget):
    entries, scores, clusters = made_up(5000, lots)
    passing = np.sort(entries[~entries["quarantined"] & (scores >= 0.5)], order="lot")
    budget = budget or int(passing["tokens"].sum())
    ((account, lot),), _ = sieved(entries, scores, clusters, [QualitySplit(threshold=0.5, tokens=budget)], pieces=3)
    assert lot == passing["lot"][np.argmax(np.cumsum(passing["tokens"]) >= budget)]
    kept = kept_by(entries, scores, 0.5, lot)
    assert (account.documents.kept, account.tokens) == (kept.sum(), entries["tokens"][kept].sum())
    for number, cluster in enumerate(account.clusters):
        own = clusters == number
        assert (cluster.documents.read, cluster.documents.kept) == (own.sum(), (own & kept).sum())
        assert cluster.documents.quarantined == entries["quarantined"][own].sum()
        assert cluster.share_after == entries["source"][own & kept].sum() / entries["source"][kept].sum()


@pytest.mark.parametrize("count", [0, 1, 2, 7, 20_000])
def test_the_percentiles_are_exact(count):
    entries, scores, clusters = made_up(count)
    ((account, lot),), buckets = sieved(entries, scores, clusters, [], pieces=4)
    assert (account.documents.read, account.documents.filtered, lot) == (count, 0, None)
    assert sum(bucket.read for bucket in buckets) == count
    for bucket in buckets:
        sound = entries[(entries["bucket"] == BUCKETS.index(bucket.name)) & ~entries["quarantined"]]
        ratios = sound["target"] / sound["source"]
        assert bucket.ratios == (np.quantile(ratios, [0.05, 0.5, 0.95]).tolist() if len(sound) else [])


def test_no_division_of_the_documents_changes_a_result():
    splits = [QualitySplit(threshold=0.2, tokens=100_000), QualitySplit(threshold=0.7)]
    assert sieved(*made_up(3000), splits, pieces=1) == sieved(*made_up(3000), splits, pieces=11)


def test_a_split_that_is_short_or_empty_is_refused_with_the_figures_of_the_whole():
    entries, scores, clusters = made_up(100)
    supply = entries["tokens"][~entries["quarantined"]].sum()
    with pytest.raises(BadInputError, match=f"only {supply:,} score"):
        sieved(entries, scores, clusters, [QualitySplit(threshold=0, tokens=int(supply) + 1)], pieces=5)
    with pytest.raises(BadInputError, match=f"from {scores.min():.3f} to {scores.max():.3f}"):
        sieved(entries, scores, clusters, [QualitySplit(threshold=1)], pieces=5)


def test_a_column_of_addresses_gives_the_same_clusters_from_each_batchs_first_names():
    batches = [[f"url-{at}" for at in range(start, stop)] for start, stop in ((0, 400), (0, 2000), (5000, 6000))]
    whole = sieve.brackets_of([], (name for batch in batches for name in batch), [])
    assert whole.clusters == [*batches[1][: MAX_CLUSTERS + 1], "(others)"]
    assert whole == sieve.brackets_of([], (name for batch in batches for name in sieve.first_names(batch)), [])
