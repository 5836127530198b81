"""The files of a data set that hold text, and their row groups."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mixclimb.arrays import Integers
from mixclimb.corpus.rows import write_json_rows
from mixclimb.errors import BadInputError
from mixclimb.export.formats import Split, row_groups_for

_GROUP_TOKENS = 1_000_000


def row_group_starts(split: Split, tokens: Integers, ranks: int | None) -> Integers:
    """Divides a file's documents into row groups of about equal tokens. Returns their starts, and the last's end."""
    groups = math.ceil(tokens.sum() / _GROUP_TOKENS)
    groups = row_groups_for(ranks, groups) if ranks else min(groups, len(tokens))
    if len(tokens) < groups:
        need = f"{ranks} ranks need {groups} {split} documents in a file"
        raise BadInputError(f"spec.export.ranks: {need}, but there are only {len(tokens)}; lower the ranks")
    ends, numbers = np.cumsum(tokens), np.arange(groups + 1)
    cuts = np.searchsorted(ends, ends[-1] * numbers / groups, side="right")
    cuts[0], cuts[-1] = 0, len(tokens)
    # None may be empty.
    return np.asarray(np.minimum(np.maximum.accumulate(cuts - numbers), len(tokens) - groups) + numbers)


def write_file(path: Path, schema: pa.Schema, row_groups: Iterable[pa.Table]) -> None:
    if path.suffix == ".parquet":
        with pq.ParquetWriter(path, schema, compression="zstd", write_page_checksum=True) as writer:
            for table in row_groups:
                writer.write_table(table, row_group_size=len(table))
        return
    write_json_rows((row for table in row_groups for row in table.to_pylist()), path)
