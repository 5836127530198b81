"""Plans the first reading of a corpus."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, islice, zip_longest
from typing import NamedTuple

from mixclimb.api.controls import Stage
from mixclimb.api.corpus_findings import CorpusAccount
from mixclimb.api.training import Compute
from mixclimb.corpus.reading import LeftOut, Reading
from mixclimb.plan.plan import Plan, every
from mixclimb.steps.base import Done
from mixclimb.steps.read import COLUMNS, FINGERPRINTS, INDEX, Scan, Scanned
from mixclimb.steps.refs import Artifact, Corpus, IndexedShard, ListedFile, Origin, shard_file
from mixclimb.steps.tasks import LEAKS, Leaked

_BUNDLE_BYTES, _BUNDLE_FILES = 4_000_000, 200

ScanOf = Callable[[list[ListedFile]], Scan]
Deduplicate = Callable[["ScannedCorpus"], list["ScannedCorpus"] | None]


class ShardCopies(NamedTuple):
    """The documents of one shard that are copies of an earlier one."""

    positions: Artifact
    documents: int
    bytes: int
    held_out: int


class ScannedShard(NamedTuple):
    indexed: IndexedShard
    columns: Artifact | None
    originals: int
    """How many of its documents are no copies."""


@dataclass(frozen=True)
class ScannedCorpus:
    """A corpus whose files have been read once, with what has since been found of its copies and overlaps."""

    scans: list[Done[Scanned]]
    reading: Reading
    files: int
    in_order: bool = False
    copies: dict[int, ShardCopies] | None = None
    """The copies in each shard, by its number in the corpus. None if copies are kept."""
    keeps_every_shard: bool = False
    """If false, a shard that holds only copies is as good as absent, and is not even embedded."""
    screens: list[Done[Leaked]] = field(default_factory=list)
    """The overlaps with the tasks in each of `shard_bundles`, if the corpus was screened."""
    has_domains: bool = False
    profile: str | None = None
    name: str | None = None
    """Its name, if it is one of a pool's sources."""
    repeats: bool = False
    """Whether it is such a source, and keeps its copies."""
    sources: list["ScannedCorpus"] = field(default_factory=list)
    """The named sources that it is made of, as they were scanned."""

    @classmethod
    def joining(cls, sources: list["ScannedCorpus"]) -> "ScannedCorpus":
        scans, files = [scan for source in sources for scan in source.scans], sum(source.files for source in sources)
        return cls(scans, sources[0].reading, files, profile=sources[0].profile, sources=sources)

    @cached_property
    def by_source(self) -> list["ScannedCorpus"]:
        """Returns each named source as a corpus of its own, with what has been found of its copies and overlaps."""
        found, first, screens = [], 0, iter(self.screens)
        for source in self.sources:
            numbers, copies = range(first, first + sum(len(scan.results.shards) for scan in source.scans)), None
            if self.copies is not None and not source.repeats:
                copies = {number - first: self.copies[number] for number in numbers if number in self.copies}
            own = replace(source, copies=copies, keeps_every_shard=self.keeps_every_shard)
            found.append(replace(own, screens=list(islice(screens, len(own.shard_bundles)))) if self.screens else own)
            first = numbers.stop
        return found

    @property
    def bundles(self) -> list[Done[Scanned]]:
        return [scan for scan in self.scans if scan.results.shards]

    @cached_property
    def shard_bundles(self) -> list[list[ScannedShard]]:
        """Lists the shards that were scanned together."""
        if self.sources:
            return [list(map(each._in_the_pool, bundle)) for each in self.by_source for bundle in each.shard_bundles]
        bundles, numbers = [], count()
        for scan in self.bundles:
            shards = []
            for at, shard in enumerate(scan.results.shards):
                copies = (self.copies or {}).get(next(numbers))
                index, positions, origin = scan.file(shard_file(at, INDEX)), copies.positions if copies else None, None
                if self.name:
                    fingerprints = scan.file(shard_file(at, FINGERPRINTS))
                    origin = Origin(source=self.name, fingerprints=fingerprints, repeats=self.repeats)
                indexed = IndexedShard(shard=shard, index=index, copies=positions, origin=origin)
                columns = scan.file(name) if (name := shard_file(at, COLUMNS)) in scan.manifest.files else None
                shards.append(ScannedShard(indexed, columns, shard.documents - (copies.documents if copies else 0)))
            bundles.append([shard for shard in shards if shard.originals or self.keeps_every_shard])
        return [bundle for bundle in bundles if bundle]

    @property
    def shards(self) -> list[ScannedShard]:
        return [shard for bundle in self.shard_bundles for shard in bundle]

    def _in_the_pool(self, own: ScannedShard) -> ScannedShard:
        """Gives one of this source's shards the name and the reading that it needs among the other sources'."""
        shard = own.indexed.shard
        named = shard.model_copy(update={"name": f"{self.name}/{shard.name}", "reading": self.reading})
        return own._replace(indexed=own.indexed.model_copy(update={"shard": named}))

    @cached_property
    def corpus(self) -> Corpus:
        shards = []
        for bundle, screen in zip_longest(self.shard_bundles, self.screens):
            for number, shard in enumerate(each.indexed for each in bundle):
                if screen and screen.results.by_shard[number]:
                    shard = shard.model_copy(update={"leaks": screen.file(shard_file(number, LEAKS))})
                shards.append(shard)
        return Corpus(shards=shards, reading=self.reading, in_order=self.in_order, profile=self.profile)

    @cached_property
    def columns(self) -> list[Artifact]:
        return [shard.columns for shard in self.shards if shard.columns]

    @cached_property
    def domains(self) -> list[Artifact | None] | None:
        """Lists the file with each shard's domains. A named source that has no such column is one domain."""
        if not (self.sources or self.has_domains):
            return None
        corpora = self.by_source or [self]
        return [shard.columns if corpus.has_domains else None for corpus in corpora for shard in corpus.shards]

    @cached_property
    def account(self) -> CorpusAccount:
        left_out = sum((Counter(scan.results.left_out) for scan in self.scans), Counter[LeftOut]())
        corpora = self.by_source or [self]
        copies = [each for corpus in corpora for each in (corpus.copies or {}).values()]
        duplicates = sum(each.documents for each in copies)
        return CorpusAccount(
            files=self.files,
            documents=sum(shard.documents for scan in self.scans for shard in scan.results.shards) - duplicates,
            bytes=sum(scan.results.bytes for scan in self.scans) - sum(each.bytes for each in copies),
            duplicates=None if all(corpus.copies is None for corpus in corpora) else duplicates,
            empty=left_out["empty"],
            damaged_rows=left_out["damagedRows"],
            damaged_files=left_out["damagedFiles"],
            held_out=sum(scan.results.held_out for scan in self.scans) - sum(each.held_out for each in copies),
            leaked=sum(sum(screen.results.by_shard) for screen in self.screens),
        )

    @property
    def most_tokens(self) -> int:
        """Bounds the tokens: no tokenizer gives more than one for each byte, and one to start each document."""
        return self.account.bytes + self.account.documents


def files_of(bundle: Done[Scanned], name: str) -> list[Artifact]:
    return [bundle.file(shard_file(number, name)) for number in range(len(bundle.results.shards))]


def copies_of(shards: list[ScannedShard]) -> list[Artifact | None] | None:
    """Lists each shard's copies, or gives None if there are none, so that a step on clean shards keeps its key."""
    copies = [shard.indexed.copies for shard in shards]
    return copies if any(copies) else None


def plan_scans(
    plan: Plan, files: list[ListedFile], scan_of: ScanOf, stage: Stage = "read", profile: str | None = None
) -> ScannedCorpus | None:
    steps = [scan_of(bundle) for bundle in _bundles(files)]
    if (scans := every(plan.need(step, stage, Compute(profile=profile)) for step in steps)) is None:
        return None
    return ScannedCorpus(scans, steps[0].reading, len(files), has_domains=bool(steps[0].domain_column), profile=profile)


def plan_first_scans(
    plan: Plan,
    files: list[ListedFile],
    scan_of: ScanOf,
    wanted_bytes: float,
    deduplicated: Deduplicate,
    profile: str | None,
) -> tuple[ScannedCorpus, ScannedCorpus] | None:
    """Reads from the start of the files until there is enough text, twice as far at each try.

    `deduplicated` gives the pool and what was read, each without its copies, and those two are returned.
    """
    bundles, taken = list(_bundles(files)), 1
    while found := plan_scans(plan, [file for bundle in bundles[:taken] for file in bundle], scan_of, "read", profile):
        is_all = taken >= len(bundles)
        if is_all or found.account.bytes >= wanted_bytes:
            if (corpora := deduplicated(found)) is None:
                return None
            pool, distinct = corpora
            if is_all or distinct.account.bytes >= wanted_bytes:
                return pool, replace(distinct, in_order=True)
        taken *= 2
    return None


def _bundles(files: list[ListedFile]) -> Iterator[list[ListedFile]]:
    """Groups small files together, so that each step is worth starting."""
    bundle, size = list[ListedFile](), 0
    for file in files:
        bundle.append(file)
        size += file.size
        if size >= _BUNDLE_BYTES or len(bundle) == _BUNDLE_FILES:
            yield bundle
            bundle, size = [], 0
    if bundle:
        yield bundle
