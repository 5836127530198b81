"""Plans the first reading of a corpus."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, zip_longest
from typing import NamedTuple

from mixclimb.api.controls import Stage
from mixclimb.api.corpus_findings import CorpusAccount
from mixclimb.corpus.reading import LeftOut, Reading
from mixclimb.plan.plan import Plan, every
from mixclimb.steps.base import Done
from mixclimb.steps.read import COLUMNS, INDEX, Scan, Scanned
from mixclimb.steps.refs import Artifact, Corpus, IndexedShard, ListedFile, shard_file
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

    @property
    def bundles(self) -> list[Done[Scanned]]:
        return [scan for scan in self.scans if scan.results.shards]

    @cached_property
    def shard_bundles(self) -> list[list[ScannedShard]]:
        """Lists the shards that were scanned together."""
        bundles, numbers = [], count()
        for scan in self.bundles:
            shards = []
            for at, shard in enumerate(scan.results.shards):
                copies = (self.copies or {}).get(next(numbers))
                index = scan.file(shard_file(at, INDEX))
                indexed = IndexedShard(shard=shard, index=index, copies=copies.positions if copies else None)
                columns = scan.file(name) if (name := shard_file(at, COLUMNS)) in scan.manifest.files else None
                shards.append(ScannedShard(indexed, columns, shard.documents - (copies.documents if copies else 0)))
            bundles.append([shard for shard in shards if shard.originals or self.keeps_every_shard])
        return [bundle for bundle in bundles if bundle]

    @cached_property
    def corpus(self) -> Corpus:
        shards = []
        for bundle, screen in zip_longest(self.shard_bundles, self.screens):
            for number, shard in enumerate(each.indexed for each in bundle):
                if screen and screen.results.by_shard[number]:
                    shard = shard.model_copy(update={"leaks": screen.file(shard_file(number, LEAKS))})
                shards.append(shard)
        return Corpus(shards=shards, reading=self.reading, in_order=self.in_order)

    @cached_property
    def columns(self) -> list[Artifact]:
        return [shard.columns for bundle in self.shard_bundles for shard in bundle if shard.columns]

    @cached_property
    def account(self) -> CorpusAccount:
        left_out = sum((Counter(scan.results.left_out) for scan in self.scans), Counter[LeftOut]())
        copies = (self.copies or {}).values()
        duplicates = sum(each.documents for each in copies)
        return CorpusAccount(
            files=self.files,
            documents=sum(shard.documents for scan in self.scans for shard in scan.results.shards) - duplicates,
            bytes=sum(scan.results.bytes for scan in self.scans) - sum(each.bytes for each in copies),
            duplicates=None if self.copies is None else duplicates,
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


def plan_scans(plan: Plan, files: list[ListedFile], scan_of: ScanOf, stage: Stage = "read") -> ScannedCorpus | None:
    steps = [scan_of(bundle) for bundle in _bundles(files)]
    scans = every(plan.need(step, stage) for step in steps)
    return None if scans is None else ScannedCorpus(scans, steps[0].reading, len(files))


def plan_first_scans(
    plan: Plan, files: list[ListedFile], scan_of: ScanOf, wanted_bytes: float, deduplicated: Deduplicate
) -> tuple[ScannedCorpus, ScannedCorpus] | None:
    """Reads from the start of the files until there is enough text, twice as far at each try.

    `deduplicated` gives the pool and what was read, each without its copies, and those two are returned.
    """
    bundles, taken = list(_bundles(files)), 1
    while found := plan_scans(plan, [file for bundle in bundles[:taken] for file in bundle], scan_of):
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
