"""The steps that settle which translated documents each split keeps, and count them."""

from mixclimb.api.fields import Record
from mixclimb.api.translation import QualitySplit
from mixclimb.api.translation_findings import BucketAccount, SplitAccount
from mixclimb.steps.base import NoResults, Step
from mixclimb.steps.refs import Artifact
from mixclimb.steps.translate import Clusters, TranslatedShare
from mixclimb.translate.brackets import Brackets

HISTOGRAMS = "histograms.npz"
NAMES = "clusters.json"
COUNTS = "counts.npz"


class Sieved(Record):
    splits: list[SplitAccount]
    last_lots: list[int | None]
    buckets: list[BucketAccount]


class Sieve(Step[Sieved]):
    """Does the work of the four steps below by itself, where there are too few documents to spread it."""

    parts: list[TranslatedShare]
    clusters: list[Clusters]
    scores: list[Artifact] | None
    splits: list[QualitySplit]


class ScoredPart(Record):
    """One part of a translation, with its documents' clusters and, if there is a filter, their scores."""

    part: TranslatedShare
    clusters: Clusters
    scores: Artifact | None


class Histogram(Step[NoResults]):
    """Makes the first pass over a batch of parts: it counts their lots and length ratios by bin."""

    parts: list[ScoredPart]
    thresholds: list[float]


class Narrow(Step[Brackets]):
    """Adds up all histograms, to find the bins in which the splits end and the percentiles lie."""

    histograms: list[Artifact]
    names: list[Artifact]
    """The clusters that each batch has."""
    splits: list[QualitySplit]


class Sift(Step[NoResults]):
    """Makes the second pass over a batch: it counts the documents, and keeps those that are in these bins."""

    parts: list[ScoredPart]
    thresholds: list[float]
    brackets: Brackets


class Settle(Step[Sieved]):
    """Adds up all counts, and finds each split's last lot and each percentile among the documents of its bin."""

    counts: list[Artifact]
    thresholds: list[float]
    brackets: Brackets
