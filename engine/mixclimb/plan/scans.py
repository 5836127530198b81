"""Plans the first reading of a corpus, and its screening against the tasks."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest

from mixclimb.api.controls import Stage
from mixclimb.api.corpus_findings import CorpusAccount
from mixclimb.corpus.reading import LeftOut, Reading
from mixclimb.plan.board import Board, every
from mixclimb.steps.base import Done
from mixclimb.steps.read import COLUMNS, INDEX, Scan, Scanned
from mixclimb.steps.refs import Artifact, Corpus, IndexedShard, ListedFile, shard_file
from mixclimb.steps.tasks import LEAKS, Leaked, Screen

_BUNDLE_BYTES, _BUNDLE_FILES = 4_000_000, 200

ScanOf = Callable[[list[ListedFile]], Scan]


@dataclass(frozen=True)
class ScannedCorpus:
    scans: list[Done[Scanned]]
    reading: Reading
    files: int
    in_order: bool = False
    screens: list[Done[Leaked]] = field(default_factory=list)
    """One for each bundle, if it was screened."""

    @property
    def bundles(self) -> list[Done[Scanned]]:
        return [scan for scan in self.scans if scan.results.shards]

    @cached_property
    def corpus(self) -> Corpus:
        shards = []
        for bundle, screen in zip_longest(self.bundles, self.screens):
            for number, shard in enumerate(bundle.results.shards):
                leaks = screen.file(shard_file(number, LEAKS)) if screen and screen.results.by_shard[number] else None
                shards.append(IndexedShard(shard=shard, index=bundle.file(shard_file(number, INDEX)), leaks=leaks))
        return Corpus(shards=shards, reading=self.reading, in_order=self.in_order)

    @cached_property
    def columns(self) -> list[Artifact]:
        return [file for bundle in self.bundles for file in files_of(bundle, COLUMNS)]

    @cached_property
    def account(self) -> CorpusAccount:
        left_out = sum((Counter(scan.results.left_out) for scan in self.scans), Counter[LeftOut]())
        return CorpusAccount(
            files=self.files,
            documents=sum(shard.documents for scan in self.scans for shard in scan.results.shards),
            bytes=sum(scan.results.bytes for scan in self.scans),
            empty=left_out["empty"],
            damaged_rows=left_out["damagedRows"],
            damaged_files=left_out["damagedFiles"],
            held_out=sum(scan.results.held_out for scan in self.scans),
            leaked=sum(sum(screen.results.by_shard) for screen in self.screens),
        )

    @property
    def most_tokens(self) -> int:
        """No tokenizer gives more than a token for each byte, and one to start each document."""
        return self.account.bytes + self.account.documents


def files_of(bundle: Done[Scanned], name: str) -> list[Artifact]:
    return [bundle.file(shard_file(number, name)) for number in range(len(bundle.results.shards))]


def plan_scans(board: Board, files: list[ListedFile], scan_of: ScanOf, stage: Stage = "read") -> ScannedCorpus | None:
    steps = [scan_of(bundle) for bundle in _bundles(files)]
    scans = every(board.need(step, stage) for step in steps)
    return None if scans is None else ScannedCorpus(scans, steps[0].reading, len(files))


def plan_first_scans(
    board: Board, files: list[ListedFile], scan_of: ScanOf, wanted_bytes: float
) -> ScannedCorpus | None:
    """Reads from the start of the files until there is enough text, twice as far at each try."""
    bundles, count = list(_bundles(files)), 1
    while found := plan_scans(board, [file for bundle in bundles[:count] for file in bundle], scan_of):
        if found.account.bytes >= wanted_bytes or count >= len(bundles):
            return replace(found, in_order=True)
        count *= 2
    return None


def plan_screens(board: Board, scanned: ScannedCorpus, tasks: list[list[Artifact]], words: int) -> ScannedCorpus | None:
    steps = (
        Screen(shards=bundle.results.shards, reading=scanned.reading, tasks=tasks, words=words)
        for bundle in scanned.bundles
    )
    screens = every(board.need(step, "read") for step in steps)
    return None if screens is None else replace(scanned, screens=screens)


def _bundles(files: list[ListedFile]) -> Iterator[list[ListedFile]]:
    """Small files go together, so that each step is worth starting."""
    bundle, size = list[ListedFile](), 0
    for file in files:
        bundle.append(file)
        if (size := size + file.size) >= _BUNDLE_BYTES or len(bundle) == _BUNDLE_FILES:
            yield bundle
            bundle, size = [], 0
    if bundle:
        yield bundle
