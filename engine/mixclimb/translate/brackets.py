"""What the sieve's first pass tells its second. It stands apart, so that planning stays light."""

from mixclimb.api.fields import Record


class Bracket(Record):
    """Where a value lies in a histogram."""

    bin: int
    weight: int
    """It is the first of its bin's values, in rising order, at which their weights add up to this much."""


class Brackets(Record):
    clusters: list[str]
    """The clusters that are counted. The last also takes the documents of any other."""
    lots: list[Bracket | None]
    """For each split, its last lot, or None if it has no budget."""
    ratios: list[list[Bracket]]
    """For each bucket, the length ratios on either side of each percentile."""
