"""Documents: the rows of a file that have text. A document is known by its position among them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from mixclimb.arrays import Integers
from mixclimb.corpus.rows import read_rows
from mixclimb.errors import BadInputError

TextsAt = Callable[[Integers], Iterable[str]]
"""Reads the texts of a corpus at the given positions, which are in rising order."""


@dataclass
class FileScan:
    sizes: list[int]
    """The UTF-8 bytes of each document."""
    domains: list[str | None]
    empty: int


def read_texts(file: BinaryIO, uri: str, text_column: str) -> Iterator[str]:
    for place, row in read_rows(file, uri, [text_column]):
        if text := checked_text(row.get(text_column), text_column, uri, place):
            yield text


def scan_file(file: BinaryIO, uri: str, text_column: str, domain_column: str | None) -> FileScan:
    scan = FileScan([], [], 0)
    for place, row in read_rows(file, uri, [text_column, domain_column] if domain_column else [text_column]):
        if text := checked_text(row.get(text_column), text_column, uri, place):
            domain = row.get(domain_column) if domain_column else None
            if domain is not None and not isinstance(domain, int):
                domain = checked_text(domain, str(domain_column), uri, place)
            scan.sizes.append(len(text.encode()))
            scan.domains.append(None if domain is None else str(domain))
        else:
            scan.empty += 1
    return scan


def checked_text(value: object, column: str, uri: str, place: str) -> str | None:
    """The text, or None if it is null or blank."""
    if value is None:
        return None
    if not isinstance(value, str):
        raise BadInputError(f"{uri}, {place}: {column} must be a string, but is of type {type(value).__name__}")
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise BadInputError(f"{uri}, {place}: {column} holds half of a surrogate pair, which is not text") from error
    return value if value.strip() else None


def prefix_holding(order: Integers, sizes: Integers, wanted_bytes: float) -> Integers:
    """The first documents of `order`, up to and including the one that reaches `wanted_bytes`."""
    return order[: np.searchsorted(np.cumsum(sizes[order], dtype=np.int64), wanted_bytes) + 1]
