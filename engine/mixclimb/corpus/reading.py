"""How a corpus is read. It is apart from the readers, so that planning needs no pyarrow."""

from typing import Literal

from mixclimb.api.data import Source
from mixclimb.api.fields import Record

LeftOut = Literal["empty", "damagedRows", "damagedFiles"]


class Reading(Record):
    text_column: str
    skip_damaged: bool = False

    @classmethod
    def of(cls, source: Source) -> "Reading":
        return cls(text_column=source.text_column, skip_damaged=source.skip_damaged)
