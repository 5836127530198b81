"""A round's report as data, from which the page and the Markdown are made."""

from typing import Any

from mixclimb.api.fields import Record
from mixclimb.api.outcome import Findings
from mixclimb.api.run_findings import Arm


class StageCost(Record):
    stage: str
    steps: int
    reused: int
    """How many of the steps a resource of another name had paid for."""
    hours: float
    """The sum over every attempt under this name, whether or not the present spec uses it."""
    device_hours: float
    failed_device_hours: float
    saved_hours: float
    saved_device_hours: float


class Origins(Record):
    """What it takes to run the round again."""

    spec: dict[str, Any]
    """The spec. Its `redo` includes what the command line asked for, which the store adds to any spec of this name."""
    own_redo: dict[str, int]
    store: str
    engines: list[str]
    devices: list[str]
    inputs: dict[str, str]


class OwnArm(Record):
    """A TargetArm that a user ran on the round."""

    format: int = 1
    arm: Arm
    target: str
    """Stands for the round's data, target model and tasks at the time. Runs compare only if it is the same."""


class RoundReport(Record):
    format: int = 1
    name: str
    finished: bool
    working_on: list[str]
    problem: str | None
    findings: Findings
    costs: list[StageCost]
    origins: Origins
    target: str | None = None
    own_arms: list[OwnArm] = []

    @property
    def domain_mixtures(self) -> list[str]:
        """Names the arms that weigh domains, and not the round's clusters."""
        return list(self.origins.spec.get("target", {}).get("domainMixtures", {}))

    @property
    def comparable_arms(self) -> list[Arm]:
        return [each.arm for each in self.own_arms if each.target == self.target]
