"""Plans the sieve of a translation: as one step if it is small, and otherwise as two passes over batches of parts."""

from collections.abc import Iterator

from mixclimb.api.training import Compute
from mixclimb.api.translation import QualitySplit
from mixclimb.plan.plan import Plan, every
from mixclimb.steps import sieve
from mixclimb.steps.sieve import ScoredPart

BATCH_DOCUMENTS = 4_000_000


def plan_sieve(
    plan: Plan, parts: list[ScoredPart], documents: list[int], splits: list[QualitySplit], compute: Compute | None
) -> sieve.Sieved | None:
    """Returns what each split keeps of the parts, which have so many documents each."""
    batches, thresholds = list(_batches(parts, documents)), [split.threshold for split in splits]
    if len(batches) == 1:
        scores = [each.scores for each in parts if each.scores] or None
        shares, clusters = [each.part for each in parts], [each.clusters for each in parts]
        done = plan.need(sieve.Sieve(parts=shares, clusters=clusters, scores=scores, splits=splits), "filter", compute)
        return done.results if done else None
    first = (sieve.Histogram(parts=batch, thresholds=thresholds) for batch in batches)
    if (counted := every(plan.need(step, "filter", compute) for step in first)) is None:
        return None
    histograms, names = ([each.file(name) for each in counted] for name in (sieve.HISTOGRAMS, sieve.NAMES))
    narrowed = plan.need(sieve.Narrow(histograms=histograms, names=names, splits=splits), "filter", compute)
    if narrowed is None:
        return None
    second = (sieve.Sift(parts=batch, thresholds=thresholds, brackets=narrowed.results) for batch in batches)
    if (sifted := every(plan.need(step, "filter", compute) for step in second)) is None:
        return None
    counts = [each.file(sieve.COUNTS) for each in sifted]
    done = plan.need(sieve.Settle(counts=counts, thresholds=thresholds, brackets=narrowed.results), "filter", compute)
    return done.results if done else None


def _batches(parts: list[ScoredPart], documents: list[int]) -> Iterator[list[ScoredPart]]:
    """Groups small parts together, so that each step is worth starting."""
    batch, size = list[ScoredPart](), 0
    for part, count in zip(parts, documents, strict=True):
        if batch and size + count > BATCH_DOCUMENTS:
            yield batch
            batch, size = [], 0
        batch.append(part)
        size += count
    yield batch
