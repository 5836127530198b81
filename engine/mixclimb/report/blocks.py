"""What a report is made of. Every string in a block is plain text, which each format escapes in its own way."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple


@dataclass(frozen=True)
class Text:
    text: str
    tone: Literal["plain", "aside", "lead", "better", "trade-off", "worse", "not-shown"] = "plain"


@dataclass(frozen=True)
class Quote:
    text: str
    beside: str | None = None


@dataclass(frozen=True)
class Code:
    text: str


class Bars(NamedTuple):
    """A cell with a bar for each length, from 0 to 1. The last is the one that matters."""

    lengths: Sequence[float]


class Shaded(NamedTuple):
    text: str
    goodness: float
    """How good the value is, from -1 to 1."""


Cell = str | Bars | Shaded


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    words: tuple[int, ...] = (0,)
    """The columns that are not numbers."""


class Dot(NamedTuple):
    x: float
    y: float
    title: str
    colour: int | Literal["better", "trade-off", "worse", "not-shown"] = 0
    radius: float = 4
    label: str = ""
    note: str = ""
    """Text under the label, where the page has room."""


class Line(NamedTuple):
    points: Sequence[tuple[float, float]]
    colour: int | Literal["better", "trade-off", "worse", "not-shown", "guide"] = 0


@dataclass(frozen=True)
class Chart:
    title: str
    dots: Sequence[Dot] = ()
    lines: Sequence[Line] = ()
    x_title: str | None = None
    """The title of the x axis. An axis without one has no numbers."""
    y_title: str | None = None
    rows: Sequence[str] = ()
    """Names in place of numbers, for y = 0, -1, -2 and so on."""
    legend: Sequence[str] = ()

    def axis(self, side: int) -> "Axis":
        if side and self.rows:
            return Axis(0.5 - len(self.rows), 0.5, {-at: name for at, name in enumerate(self.rows)})
        points = [(dot.x, dot.y) for dot in self.dots] + [point for line in self.lines for point in line.points]
        values = [point[side] for point in points]
        return Axis.over(min(values), max(values), numbered=bool((self.x_title, self.y_title)[side]))


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: dict[float, str]

    @classmethod
    def over(cls, low: float, high: float, *, numbered: bool) -> "Axis":
        margin = (0.05 if numbered else 0.16) * (high - low) or 0.05 * abs(high) or 1.0
        low, high = low - margin, high + margin
        power = 10.0 ** math.floor(math.log10((high - low) / 5))
        step = next(power * times for times in (1, 2, 5, 10) if (high - low) / (power * times) <= 5)
        marks = (number * step for number in range(math.ceil(low / step), math.floor(high / step) + 1))
        decimals = max(0, -math.floor(math.log10(step) + 1e-9))
        return cls(low, high, {mark: f"{mark:,.{decimals}f}" for mark in marks} if numbered else {})

    def percent(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)


@dataclass(frozen=True)
class Folded:
    summary: str
    blocks: "Sequence[Block]"


Block = Text | Quote | Code | Table | Chart | Folded


@dataclass(frozen=True)
class ReportSection:
    title: str
    blocks: list[Block] = field(default_factory=list)
