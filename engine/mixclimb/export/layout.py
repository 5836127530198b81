"""The files of a data set: their names, their row groups and their formats."""

import math
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Literal

import pyarrow as pa
import pyarrow.parquet as pq

from mixclimb.arrays import Integers
from mixclimb.corpus.rows import write_json_rows
from mixclimb.errors import BadInputError
from mixclimb.export.formats import Format, row_groups_for
from mixclimb.export.picks import even_cuts

Split = Literal["train", "validation"]
Layout = dict[str, list[slice]]
"""Each file's name, and the documents of each of its row groups."""

_FILE_TOKENS, _GROUP_TOKENS = 64_000_000, 1_000_000


def lay_out(split: Split, tokens: Integers, kind: Format, ranks: int | None, files_before: int) -> Layout:
    """Divides documents into files and row groups that are all of a size, so that there is no small last one."""
    if not len(tokens) and not ranks:
        return {}
    files = 1 if split == "validation" else max(1, min(len(tokens), math.ceil(tokens.sum() / _FILE_TOKENS)))
    groups = math.ceil(tokens.sum() / files / _GROUP_TOKENS)
    groups = row_groups_for(ranks, groups) if ranks else min(groups, len(tokens) // files)
    if len(tokens) < files * groups:
        need = f"{ranks} ranks need {files * groups} {split} documents"
        raise BadInputError(f"spec.export.ranks: {need}, but there are only {len(tokens)}; lower the ranks")
    spans = [slice(*span) for span in pairwise(even_cuts(tokens, files * groups).tolist())]
    names = (kind.file_name(split, at, files, files_before) for at in range(files))
    return {name: spans[at * groups : (at + 1) * groups] for at, name in enumerate(names)}


def write_file(path: Path, schema: pa.Schema, row_groups: Iterable[pa.Table]) -> None:
    if path.suffix == ".parquet":
        with pq.ParquetWriter(path, schema, compression="zstd", write_page_checksum=True) as writer:
            for table in row_groups:
                writer.write_table(table, row_group_size=len(table))
        return
    write_json_rows((row for table in row_groups for row in table.to_pylist()), path)
