"""Which documents a data set holds.

Each document has a seeded rank from 0 to 1, and a group gives its documents in the order of their ranks. So each part
of the pool can find its own documents from one number for each group. The documents that a group holds out for
validation count as another group, whose number is its own plus the number of groups.
"""

import math
from collections.abc import Sequence

import numpy as np

from mixclimb.api.fields import Record
from mixclimb.arrays import Floats, Integers
from mixclimb.corpus.order import priorities
from mixclimb.errors import BadInputError
from mixclimb.mixture.quotas import apportion

CANDIDATE = np.dtype(
    [("position", "<i8"), ("shard", "<u4"), ("size", "<u4"), ("group", "<i4"), ("rank", "<f8"), ("tokens", "<u4")]
)
"""A document that the export may take."""
TOTAL = np.dtype([("group", "<i4"), ("rank", "<f8"), ("tokens", "<i8"), ("documents", "<i8"), ("size", "<i8")])
"""The candidates that have one group and one rank."""
Rows = np.ndarray[tuple[int, ...], np.dtype[np.void]]

NEAR, TOO_FAR = 0.01, 0.05
"""How far a cluster's share of the tokens may be from its weight: before documents are passed over, and at all."""
ROUNDED_FROM, _RANKS_IF_ROUNDED = 4096, 1024
"""From so many candidates on, a group's ranks are rounded, so that its totals do not grow with it."""
_VALIDATION_SHARE, _MOST_VALIDATION_TOKENS = 0.01, 1_000_000
_SHORTEST, _MOST_DEEPENING = 32, 8.0
_SHUFFLE_STREAM = 1 << 20


class Depths(Record):
    """How far into each group the documents are candidates."""

    ranks: list[float]
    rounded: list[bool]
    further: list[float] = []
    """Beyond `ranks` and up to these, documents are candidates if they may fit into `rooms`, which are in bytes."""
    rooms: list[float] = []


class Demand(Record):
    """What an export wants of one group."""

    name: str
    tokens: int
    documents: int = 0
    max_epochs: float | None
    """How often the group may be passed over. None is for validation, which takes less if there is less."""


class Cut(Record):
    """What an export takes of one group: all of it `passes` times, and then the ranks up to `rank` and in `extra`."""

    passes: int = 0
    rank: float = 0.0
    extra: list[float] = []
    tokens: int = 0
    documents: int = 0
    distinct_documents: int = 0
    supply: int | None = None
    """The group's tokens, if all were counted."""


def validation_demand(name: str, quota: int, total: int, fewest_documents: int) -> Demand:
    """Returns one group's demand for the validation part, which has the weights of the whole."""
    tokens = math.ceil(min(total * _VALIDATION_SHARE, _MOST_VALIDATION_TOKENS) * quota / total)
    return Demand(name=name, tokens=tokens, documents=math.ceil(fewest_documents * quota / total), max_epochs=None)


def held_out_quotas(quotas: list[int], focus_shares: list[float] | None) -> list[int]:
    """Moves the chosen documents' quota to the clusters that they came from, since none of them is held out."""
    if focus_shares is None:
        return quotas
    moved = apportion(focus_shares, quotas[-1])
    return [*(own + more for own, more in zip(quotas[:-1], moved, strict=True)), 0]


def with_margin(rank: float, documents: float) -> float:
    """Goes far enough beyond a rank that chance in the number and the lengths of the documents seldom falls short."""
    return min(1.0, rank + (5 * math.sqrt(rank * documents) + 4) / documents) if rank else 0.0


def ranks_of(priorities: Integers) -> Floats:
    """Turns the order of decks into ranks above 0 and up to 1, so that a deck's documents are an export's first."""
    return np.asarray(((priorities.astype(np.uint64) >> np.uint64(11)) + np.uint64(1)) / 2.0**53)


def within(documents: Rows, depths: Depths) -> Rows:
    """Returns the documents that are candidates at these depths, with their ranks rounded."""
    found: Rows = documents[documents["rank"] <= np.array(depths.ranks)[documents["group"]]]
    rounded = np.array(depths.rounded)[found["group"]]
    deepest = np.array(depths.ranks)[found["group"][rounded]]
    steps = np.ceil(found["rank"][rounded] / deepest * _RANKS_IF_ROUNDED)
    found["rank"][rounded] = steps / _RANKS_IF_ROUNDED * deepest
    return found


def beyond(documents: Rows, depths: Depths) -> Rows:
    """Returns those of the documents that follow the candidates, as far as `depths.further`."""
    low, high = (np.array(each)[documents["group"]] for each in (depths.ranks, depths.further or depths.ranks))
    return np.asarray(documents[(documents["rank"] > low) & (documents["rank"] <= high)])


def worth_counting(documents: Rows, rooms: list[float]) -> Rows:
    """Returns the documents that may fit into their group's room, going by their bytes.

    They are enough to fill it several times, and few enough that no library of books is tokenised in vain.
    """
    kept = [documents[:0]]
    for own, room in zip(by_group(np.sort(documents, order=["group", "rank"]), len(rooms)), rooms, strict=True):
        short = np.flatnonzero(own["size"] <= 3 * room)
        count = int(np.searchsorted(np.cumsum(own["size"][short], dtype=np.int64), 8 * room)) + 1
        kept.append(own[np.union1d(short[:count], np.argsort(own["size"], kind="stable")[:_SHORTEST])])
    return np.concatenate(kept)


def by_group(rows: Rows, groups: int) -> list[Rows]:
    """Splits rows that are in the order of their groups."""
    return np.split(rows, np.searchsorted(np.ascontiguousarray(rows["group"]), range(1, groups)))


def totals_of(rows: Rows) -> Rows:
    """Adds up candidates, or totals, by group and rank, and returns them in that order."""
    rows = rows[np.lexsort((rows["rank"], rows["group"]))]
    is_first = np.ones(len(rows), bool)
    is_first[1:] = (rows["group"][1:] != rows["group"][:-1]) | (rows["rank"][1:] != rows["rank"][:-1])
    totals, numbers = np.zeros(is_first.sum(), TOTAL), np.cumsum(is_first) - 1
    totals["group"], totals["rank"] = rows["group"][is_first], rows["rank"][is_first]
    for name in ("tokens", "documents", "size"):
        totals[name] = np.bincount(numbers, rows[name] if name in (rows.dtype.names or ()) else None)
    return totals


def shortfall(totals: Rows, demand: Demand) -> float:
    """Returns how many times its candidates a group's demand is, up to the most by which they may grow at once."""
    amounts = ((demand.tokens, totals["tokens"].sum()), (demand.documents, totals["documents"].sum()))
    return min(_MOST_DEEPENING, max(float(wanted / max(had, 0.1)) for wanted, had in amounts))


def fill_quota(totals: Rows, demand: Demand, *, whole: bool, repeats: bool = True) -> Cut:
    """Takes whole documents, up to and including the one that meets the demand.

    A group that is too small is repeated or, without `repeats`, taken once. `whole` says that `totals` is all of it.
    """
    supply, passes = int(totals["tokens"].sum()), 0
    if demand.max_epochs is not None and demand.tokens > supply * demand.max_epochs:
        raise BadInputError(
            f"spec.export.tokens needs {demand.tokens:,} tokens of {demand.name}, which has only {supply:,}"
        )
    if not demand.tokens or not supply:
        return Cut()
    if demand.max_epochs is not None and repeats:
        passes = (demand.tokens - 1) // supply
    last = max(
        np.searchsorted(np.cumsum(totals["tokens"]), demand.tokens - passes * supply),
        np.searchsorted(np.cumsum(totals["documents"]), demand.documents),
    )
    return _cut(totals, passes, min(int(last) + 1, len(totals)), [], supply if whole else None)


def room_left(totals: Rows, filled: Cut, quota: int) -> tuple[int, int]:
    """Returns the number of the total that reached the quota, and the tokens that are wanted without it."""
    last = int(np.searchsorted(totals["rank"], filled.rank))
    return last, quota - filled.tokens + int(totals["tokens"][last])


def fit_quota(totals: Rows, filled: Cut, quota: int) -> Cut:
    """Comes as near to the quota as whole documents allow, by passing over those that would go beyond it."""
    if not quota:
        return filled
    (last, room), chosen, passed = room_left(totals, filled, quota), [], []
    for number, length in enumerate(totals["tokens"][last:].tolist(), last):
        if length <= room:
            chosen.append(number)
            room -= length
        else:
            passed.append((length, number))
    if passed and min(passed)[0] - room < room:
        chosen.append(min(passed)[1])
    return _cut(totals, filled.passes, last, chosen, filled.supply)


def _cut(totals: Rows, passes: int, count: int, extra: list[int], supply: int | None) -> Cut:
    times = np.full(len(totals), passes)
    times[:count] += 1
    times[extra] += 1
    return Cut(
        passes=passes,
        rank=float(totals["rank"][count - 1]) if count else 0.0,
        extra=totals["rank"][extra].tolist(),
        tokens=int(times @ totals["tokens"]),
        documents=int(times @ totals["documents"]),
        distinct_documents=int(totals["documents"][times > 0].sum()),
        supply=supply,
    )


def largest_gap(tokens: Sequence[int], quotas: Sequence[int]) -> tuple[float, int]:
    """Returns the largest difference between a group's share of the tokens and of the quotas, and that group."""
    gaps = np.abs(np.array(tokens) / max(1, sum(tokens)) - np.array(quotas) / sum(quotas))
    return float(gaps.max()), int(gaps.argmax())


def times_taken(candidates: Rows, cuts: list[Cut]) -> Integers:
    """Returns how often the export holds each candidate."""
    groups, ranks = candidates["group"], candidates["rank"]
    once_more = ranks <= np.array([cut.rank for cut in cuts])[groups]
    for group, cut in enumerate(cuts):
        if cut.extra:
            once_more |= (groups == group) & np.isin(ranks, cut.extra)
    return np.asarray(np.array([cut.passes for cut in cuts])[groups] + once_more)


def shuffle(positions: Integers, times: Integers, seed: int, corpus: int) -> tuple[Integers, Integers]:
    """Returns, for each time that a document is taken, the document's number and its place in the shuffled order."""
    numbers, places = [np.empty(0, np.int64)], [np.empty(0, np.uint64)]
    for count in range(int(times.max(initial=0))):
        numbers.append(np.flatnonzero(times > count))
        places.append(priorities(positions[numbers[-1]], seed, _SHUFFLE_STREAM, corpus, count).astype(np.uint64))
    return np.concatenate(numbers), np.concatenate(places)


def file_numbers(places: Integers, counts: Integers | int) -> Integers:
    """Returns which of so many files each place is in. Reading the files in turn gives the shuffled order."""
    return np.asarray((places.astype(np.uint64) >> np.uint64(32)).astype(np.int64) * counts >> 32)
