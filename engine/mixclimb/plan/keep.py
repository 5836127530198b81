"""Hands a round's planners what an earlier round left, and notes what this one leaves."""

import hashlib
import json
from dataclasses import dataclass, field

from pydantic import BaseModel

from mixclimb.api.controls import Stage
from mixclimb.api.corpus_findings import KeptThing
from mixclimb.errors import BadInputError
from mixclimb.plan.plan import Plan
from mixclimb.steps.kept import Keepable
from mixclimb.steps.keys import key_of
from mixclimb.steps.refs import Artifact


def filed_under(*settings: object) -> str:
    """Returns the name under which a thing is kept, from all that it depends on apart from the data."""
    parts = [key_of(each) if isinstance(each, BaseModel) else each for each in settings]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


@dataclass
class Keeper:
    plan: Plan
    earlier: Keepable = field(default_factory=Keepable)
    left: Keepable = field(default_factory=Keepable)
    """What this round leaves, whether it kept it or made it. The planners add to it."""
    things: dict[str, KeptThing] = field(default_factory=dict)
    """For the report, by their names."""

    def offered(self, stage: Stage) -> Keepable:
        """Returns what the earlier round left, or nothing if this stage is to be done again since then."""
        before = sum(count for each, count in self.earlier.editions.items() if each in (stage, "all"))
        return Keepable() if self.plan.edition(stage) > before else self.earlier

    def use(self, file: Artifact, stage: Stage) -> None:
        """Counts the step that wrote a kept file among the plan's finished ones."""
        step = file.path.split("/")[1]
        if self.plan.manifest_of(step) is None:
            raise BadInputError(
                f"spec.keep: {step} is no longer in the store; remove keep, or have the stage {stage} done again"
            )
        self.plan.finished.setdefault(step, stage)

    def note(self, thing: KeptThing) -> None:
        self.things[thing.name] = thing
