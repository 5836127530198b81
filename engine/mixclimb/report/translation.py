"""The part of a report that is about the translation."""

from collections.abc import Iterator

from mixclimb.api.translation_findings import DocumentCounts, SplitAccount, TranslationOutcome
from mixclimb.report.blocks import Block, Folded, Quote, Table, Text
from mixclimb.report.wording import explain_quality, explain_translation

_COUNTS = ["Read", "Kept", "Filtered", "Quarantined"]


def translation(outcome: TranslationOutcome) -> Iterator[Block]:
    yield Text(explain_translation(outcome))
    if outcome.quality:
        yield Text(explain_quality(outcome.quality))
        splits = [
            [f"{each.threshold:g}", *_counts(each.documents), f"{each.tokens:,}", f"{each.moved:.1%}", each.output]
            for each in outcome.splits
        ]
        yield Table(["Threshold", *_COUNTS, "Tokens", "Mixture moved", "Output"], splits, words=(0, 7))
    yield _by_cluster(outcome.splits[0])
    yield Text("Shares are of the source's characters, so that only what was left out moves them.", "aside")
    yield from (Folded(f"By cluster, at {each.threshold:g}", [_by_cluster(each)]) for each in outcome.splits[1:])
    buckets = []
    for bucket in outcome.buckets:
        ratios = [f"{ratio:.2f}" for ratio in bucket.ratios] or ["", "", ""]
        buckets.append([bucket.name, f"{bucket.read:,}", f"{bucket.quarantined:,}", *ratios])
    yield Table(["Bucket", "Read", "Quarantined", "Length ratio, 5%", "Median", "95%"], buckets)
    note = f"A ratio is the translation's characters over the source's. The cap's alpha was {outcome.alpha:g}."
    yield Text(note, "aside")
    for sample in outcome.samples:
        yield Text(f"{sample.id}, quarantined: {sample.reason}" if sample.reason else sample.id, "aside")
        yield Quote(sample.source, sample.translation)


def _by_cluster(split: SplitAccount) -> Table:
    rows = [
        [each.name, *_counts(each.documents), f"{each.share_before:.1%}", f"{each.share_after:.1%}"]
        for each in split.clusters
    ]
    return Table(["Cluster", *_COUNTS, "Share before", "Share after"], rows)


def _counts(documents: DocumentCounts) -> list[str]:
    return [f"{count:,}" for _, count in documents]
