"""What differs between the formats of an export."""

import math
from collections.abc import Iterable
from typing import NamedTuple, assert_never

from mixclimb.api.data import ExportFormat


class Format(NamedTuple):
    suffix: str | None
    """The suffix of its files of documents, or None if it has no such files."""
    by_rank: bool = False
    """Whether it has nanochat's layout: numbered shards for a number of ranks, of which the last is validation."""

    def file_name(self, split: str, number: int, count: int, files_before: int) -> str:
        return shard_name(files_before + number) if self.by_rank else f"{split}-{number:05}-of-{count:05}.{self.suffix}"

    def training_files(self, names: Iterable[str]) -> list[str]:
        shards = sorted(name for name in names if name.startswith("shard_" if self.by_rank else "train-"))
        return shards[:-1] if self.by_rank else shards


def format_of(name: ExportFormat) -> Format:
    match name:
        case "parquet" | "jsonl":
            return Format(suffix=name)
        case "nanochat":
            return Format(suffix="parquet", by_rank=True)
        case "weights":
            return Format(suffix=None)
    assert_never(name)


def shard_name(number: int) -> str:
    return f"shard_{number:05}.parquet"


def row_groups_for(ranks: int, wanted: float = 0) -> int:
    """Rounds a file's row groups up to a whole number for each rank, and to at least two.

    nanochat's ranks take them in turn. One that gets none waits for ever, and one that gets fewer wraps too early.
    """
    return ranks * max(2, math.ceil(wanted / ranks))
