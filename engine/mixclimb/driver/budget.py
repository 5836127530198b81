"""Whether a step may start within a budget of device-hours."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

from mixclimb.plan.plan import Work
from mixclimb.steps.kinds import kind_of
from mixclimb.store.records import Charge

HOUR = 3600
# A larger model is slower for each token than any that has run.
_LARGER_MODEL = 4


class Load(NamedTuple):
    """A step, as far as its cost goes."""

    step: str
    stage: str
    tokens: int
    devices: int

    @classmethod
    def of(cls, work: Work) -> "Load":
        return cls(work.step.id, work.stage, work.step.trained_tokens, work.devices)


def device_hours(charges: Iterable[Charge]) -> float:
    return sum(charge.seconds * charge.devices for charge in charges) / HOUR


class Allowance:
    """What is left of a budget of device-hours, once the running steps have been allowed for."""

    def __init__(self, hours: float, charges: list[Charge], running: Iterable[tuple[Load, float]]) -> None:
        """`running` has each step that holds or waits for devices, with the seconds that it has run."""
        self._hours, self._spent = hours, device_hours(charges)
        self._rates = rates_of([charge for charge in charges if charge.devices])
        self._kept = defaultdict[str, float](float)
        for charge in charges:
            if charge.result == "interrupted" and kind_of(charge.step).resumes:
                self._kept[charge.step] += device_hours([charge])
        self._reserved = [
            max(self._expected(load), load.devices * seconds / HOUR) for load, seconds in running if load.devices
        ]

    def admit(self, load: Load) -> Literal["start", "wait", "exhausted"]:
        """Decides whether a step may start. One that waits may fit once the running steps' real cost is known."""
        if not load.devices:
            return "start"
        left, cost = self._hours - self._spent - sum(self._reserved), self._expected(load)
        if left > 0 and (cost if self._reserved else self._least(load)) <= left:
            self._reserved.append(cost)
            return "start"
        return "wait" if self._reserved else "exhausted"

    def explain(self, load: Load) -> str:
        more = f", and the next step needs about {self._least(load):.3g} more" if self._least(load) else ""
        return f"spec.budget.deviceHours is {self._hours:g}; {self._spent:.3g} are spent{more}; raise it to go on"

    def _least(self, load: Load) -> float:
        """Estimates a step's least cost, by those of its kind or, for training, by the cheapest training so far."""
        trained = [rate for (_, _, trains), rate in self._rates.items() if trains and load.tokens]
        whole = self._rates.get(_kind(load), min(trained, default=0.0)) * max(1, load.tokens)
        return max(0.0, whole - self._kept[load.step])

    def _expected(self, load: Load) -> float:
        """Estimates a step's cost. The first of its kind is taken to hold its devices for an hour."""
        least = self._least(load)
        return least if _kind(load) in self._rates else max(_LARGER_MODEL * least, load.devices)


def _kind(step: Load | Charge) -> tuple[str, str, bool]:
    return step.step.partition("-")[0], step.stage, bool(step.tokens)


def rates_of(charges: list[Charge]) -> dict[tuple[str, str, bool], float]:
    """Estimates the hours, of devices or else of a core, for each token trained or else for each step.

    The key is a kind of step, its stage, and whether it trains. An interrupted attempt counts, since its work was kept.
    """
    finished = {charge.step: charge for charge in charges if charge.result == "succeeded"}
    hours, units = defaultdict[tuple[str, str, bool], float](float), defaultdict[tuple[str, str, bool], int](int)
    for charge in charges:
        if charge.step in finished and charge.result in ("succeeded", "interrupted"):
            hours[_kind(charge)] += charge.seconds * max(1, charge.devices) / HOUR
    for charge in finished.values():
        units[_kind(charge)] += max(1, charge.tokens)
    return {kind: hours[kind] / count for kind, count in units.items()}
