"""The step that writes translated documents to the output folder."""

from mixclimb.api.fields import Record
from mixclimb.api.translation import OutputFormat, ShardOf
from mixclimb.steps.base import NoResults, Step
from mixclimb.steps.refs import Artifact
from mixclimb.steps.translate import TranslatedShare


class TranslationFolder(Record):
    """The folder for a translation."""

    uri: str
    owners: list[str]
    """A part may be replaced by a resource that has one of these: the same name, or the same corpus and translator."""
    corpus: str
    """A digest of its files' names and sizes."""
    holds: dict[str, tuple[str, str]]
    """The parts that were there, whole, when the folder was listed: each one's digest, and the step that wrote it."""
    stale: list[str]
    """The files of another number of shards, or of another state of the corpus."""
    only_copy: str | None = None
    """A file there whose translations the store has lost."""


class Sink(Record):
    folder: str
    threshold: float | None
    last_lot: int | None


class Contents(Record):
    """What one part puts in the output."""

    part: TranslatedShare
    scores: Artifact | None
    sinks: list[Sink]
    format: OutputFormat
    of: ShardOf


class Assemble(Step[NoResults]):
    """Writes one part's kept documents to the output."""

    reports_progress = True

    contents: Contents
    digest: str
    outlet: TranslationFolder
    """The output folder."""
    looked: str
    """The id of the resolve, so that an output that was deleted is written again."""


def part_name(of: ShardOf) -> str:
    return f"{of.index:05}-of-{of.count:05}"
