"""Plans one resource against the store. Both executors, and `mixclimb plan`, come through here."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from mixclimb.api.controls import Editions
from mixclimb.api.fields import in_bucket
from mixclimb.api.resources import Resource
from mixclimb.driver.records import Recorder, abandoned_steps, editions_of
from mixclimb.errors import BadInputError
from mixclimb.plan.plan import Plan
from mixclimb.plan.resource import plan_resource
from mixclimb.plan.setup import Setup, ShardSetup
from mixclimb.steps.resolve import Resolved
from mixclimb.store.manifests import Manifests
from mixclimb.store.records import Manifest
from mixclimb.store.store import Store

Inputs = Resolved | Setup | ShardSetup

# Waiting for so few steps of a kind costs less than planning again.
_READ_ONE_BY_ONE = 3


@dataclass
class Planner:
    """Plans a resource again and again, for as long as one request lasts. Without a recorder, it writes nothing."""

    resource: Resource
    recorder: Recorder | None = None
    editions: Editions = field(default_factory=dict)
    abandoned: dict[str, str] = field(default_factory=dict)
    _memo: dict[Hashable, tuple[Plan, Any]] = field(default_factory=dict)

    @classmethod
    def resuming(cls, resource: Resource, store: Store, recorder: Recorder | None = None) -> "Planner":
        """Makes a planner that goes on from what the store remembers of the resource's name."""
        return cls(resource, recorder, editions_of(store, resource), abandoned_steps(store, resource))

    def plan(
        self, manifests: Manifests, inputs_for: Callable[[Plan], Inputs | None], failures: Mapping[str, str]
    ) -> Plan:
        """Plans, and saves what the plan refers to, even if it ends in a refusal.

        `inputs_for` gives None while a step has yet to find the inputs.
        """
        if self.recorder:
            self.recorder.claims.announce()
        while True:
            plan, inputs, refusal = self._plan_once(manifests, inputs_for, failures)
            # Steps are claimed before they are read, so that no gc takes what has just been read.
            if self.recorder and (lost := self.recorder.claims.claim(plan, inputs)):
                manifests.forget(lost)
                self._memo.clear()
            elif plan.unread:
                try:
                    manifests.read(plan.unread)
                except BadInputError:
                    self.withdraw()
                    raise
            else:
                break
        # The report asks about every finished step, and a plan may know of one without its manifest.
        manifests.read(plan.finished)
        if plan.record:
            self.abandoned |= plan.record.abandoned
            plan.record = plan.record.model_copy(update={"abandoned": dict(self.abandoned)})
        if self.recorder:
            self.recorder.save(plan, inputs)
        if refusal:
            raise refusal
        return plan

    def _plan_once(
        self, manifests: Manifests, inputs_for: Callable[[Plan], Inputs | None], failures: Mapping[str, str]
    ) -> tuple[Plan, Inputs | None, BadInputError | None]:
        """Plans, and returns the inputs and any refusal too. If the plan has unread steps, all three are tentative."""
        plan = Plan(manifests.get, manifests.store.root, {**failures, **self.abandoned}, self._memo, self.editions)
        if in_bucket(manifests.store.root):
            plan.manifest_of = partial(_manifest_or_later, manifests, Counter(), plan.unread)
        inputs, refusal = None, None
        try:
            if inputs := inputs_for(plan):
                plan_resource(plan, self.resource, inputs)
        except BadInputError as error:
            if inputs is None:
                self.withdraw()
                raise
            refusal, plan.problem = error, str(error)
        plan.manifest_of = manifests.get
        return plan, inputs, refusal

    def withdraw(self) -> None:
        """Stops holding `gc` up, if the resource had yet to make its first plan."""
        if self.recorder:
            self.recorder.claims.withdraw()

    def report_problem(self, problem: str | None) -> None:
        """Says in a round's report why it has stopped. None says that it is going again."""
        if problem:
            self.withdraw()
        if self.recorder and self.recorder.publisher:
            self.recorder.publisher.publish_problem(problem)


def _manifest_or_later(manifests: Manifests, asked: Counter[str], unread: list[str], step: str) -> Manifest | None:
    """Gives a step's manifest, unless many of its kind are unknown. It then notes the step, to be read with those."""
    if step not in manifests:
        asked[kind := step.partition("-")[0]] += 1
        if asked[kind] > _READ_ONE_BY_ONE:
            unread.append(step)
            return None
    return manifests.get(step)
