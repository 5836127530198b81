"""Limits how far a file may expand as it is read, so that a small one cannot take all memory or hours."""

from dataclasses import dataclass

from mixclimb.errors import BadInputError

# A row or a value costs time and memory even if it is empty, so each counts as this many bytes.
ROW_BYTES, LIST_VALUE_BYTES = 256, 32
MOST_VALUES_IN_A_ROW = 4_000_000

_FREE_BYTES = 256 << 20
# Prose compresses about 4 times, and the most repetitive logs about 50.
_MOST_TIMES = 200


@dataclass
class Expansion:
    """Counts the bytes that have come out of one file."""

    uri: str
    stored: int
    """The bytes of the file that they came from."""
    decoded: int = 0

    @property
    def limit(self) -> int:
        return _FREE_BYTES + _MOST_TIMES * self.stored

    def add(self, size: int) -> None:
        self.decoded += size
        if self.decoded > self.limit:
            raise BadInputError(
                f"{self.uri} expands from {self.stored:,} bytes to more than {self.limit:,}, which is the limit "
                f"({_FREE_BYTES >> 20} MiB and {_MOST_TIMES} times its size); drop the rows or the column that repeat, "
                "or save it as JSON Lines without compression"
            )
