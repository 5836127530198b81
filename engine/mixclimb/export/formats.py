"""What differs between the formats of an export."""

import math
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple, assert_never

import numpy as np

from mixclimb.api.data import ExportFormat

Split = Literal["train", "validation"]
TOKENIZER_FOLDER = "tokenizer"

_LONGEST_FOLDER_NAME = 40


class Format(NamedTuple):
    holds: Literal["text", "tokens"] | None
    """What its files hold of each document, or None if they hold no documents."""
    suffix: str = ""
    by_rank: bool = False
    """Whether it has nanochat's layout: numbered shards for a number of ranks, of which the last is validation."""

    def file_name(self, split: Split, number: int, count: int, files_before: int, folder: str | None = None) -> str:
        if self.by_rank:
            return shard_name(files_before + number)
        # nanotron trains on all that a folder holds.
        folder = folder or (split if self.holds == "tokens" else None)
        return f"{f'{folder}/' if folder else ''}{split}-{number:05}-of-{count:05}.{self.suffix}"

    def training_files(self, names: Iterable[str]) -> list[str]:
        start = "shard_" if self.by_rank else "train-"
        shards = sorted(name for name in names if name.rpartition("/")[2].startswith(start))
        return shards[:-1] if self.by_rank else shards


def format_of(name: ExportFormat) -> Format:
    match name:
        case "parquet" | "jsonl":
            return Format("text", name)
        case "nanochat":
            return Format("text", "parquet", by_rank=True)
        case "megatron":
            return Format("tokens", "bin")
        case "datatrove":
            return Format("tokens", "ds")
        case "olmo":
            return Format("tokens", "npy")
        case "weights":
            return Format(None)
    assert_never(name)


def token_type(name: ExportFormat, vocabulary: int) -> np.dtype[np.integer]:
    """Returns the type that the format's own tools choose for a vocabulary of this size."""
    if name == "megatron":
        return np.dtype("<u2" if vocabulary < 65_500 else "<i4")
    if name == "olmo" and vocabulary <= 1 << 8:
        return np.dtype("u1")
    return np.dtype("<u2" if vocabulary <= 1 << 16 else "<u4")


def group_folder(number: int, name: str) -> str:
    """Names a group's folder. A label can be any text, and a blend's paths must pass through a shell and a glob."""
    return f"{number:03}-{re.sub(r'[^A-Za-z0-9]+', '-', name).strip('-')[:_LONGEST_FOLDER_NAME]}".rstrip("-")


def shard_name(number: int) -> str:
    return f"shard_{number:05}.parquet"


def row_groups_for(ranks: int, wanted: float = 0) -> int:
    """Rounds a file's row groups up to a whole number for each rank, and to at least two.

    nanochat's ranks take them in turn. One that gets none waits for ever, and one that gets fewer wraps too early.
    """
    return ranks * max(2, math.ceil(wanted / ranks))
