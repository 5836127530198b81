"""Divides a corpus for the steps that fan out: by its named sources, and into parts of a bounded size."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from mixclimb.steps.refs import Grouping, IndexedShard, Part

# A part is some minutes of reading. The limit on shards is for corpora of few documents, such as books.
PART_DOCUMENTS, PART_SHARDS = 250_000, 200


class OwnGroups(NamedTuple):
    """One source's share of a grouping, in which nothing tells of the other sources."""

    grouping: Grouping
    shards: slice
    """Where its shards lie among the whole's."""
    groups: slice


def by_source(grouping: Grouping) -> list[OwnGroups]:
    """Returns each source's own groups, or the whole if there are no sources or a group draws on several."""
    corpus = grouping.corpus
    if grouping.sources is None or grouping.chosen:
        return [OwnGroups(grouping, slice(0, len(corpus.shards)), slice(0, grouping.groups))]
    found, first = [], 0
    for name, shards in groupby(corpus.shards, lambda shard: shard.origin.source if shard.origin else ""):
        source, span = grouping.sources[name], slice(first, first + len(list(shards)))
        own = corpus.model_copy(update={"reading": corpus.shards[first].shard.reading})
        alone = {"corpus": own, "groups": source.groups, "group_of_label": source.group_of_label, "sources": None}
        groups = slice(source.first, source.first + source.groups)
        found.append(OwnGroups(grouping.model_copy(update=alone).of_shards(span), span, groups))
        first = span.stop
    return found


def part_spans(shards: Sequence[IndexedShard]) -> Iterator[slice]:
    """Divides shards into runs that one step can read. A shard is never split."""
    first, documents = 0, 0
    for end, each in enumerate(shards, 1):
        documents += each.shard.documents
        if documents >= PART_DOCUMENTS or end - first == PART_SHARDS or end == len(shards):
            yield slice(first, end)
            first, documents = end, 0


def parts_of(grouping: Grouping) -> list[Part]:
    parts, position = [], 0
    for span in part_spans(grouping.corpus.shards):
        parts.append(Part(grouping=grouping.of_shards(span), first_shard=span.start, first_position=position))
        position += sum(each.shard.documents for each in grouping.corpus.shards[span])
    return parts


def is_one_part(grouping: Grouping) -> bool:
    return len(list(part_spans(grouping.corpus.shards))) <= 1
