"""Runs a plan's real steps in this process, which spares each test the start of the workers."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from mixclimb.api.load import parse_resource
from mixclimb.run.execute import execute
from mixclimb.run.local import LocalPlanner
from mixclimb.steps.base import Order
from mixclimb.store.store import Store


@dataclass
class Inline:
    store: Store

    def plan(self, document):
        return LocalPlanner(parse_resource(document), self.store, Path()).plan()

    def run(self, document, until=None, redo=None):
        """Returns the outcome, or the first wanted step of the kind `until`. `ran` counts the steps by kind."""
        self.ran, planner = Counter(), LocalPlanner(parse_resource(document), self.store, Path(), redo)
        while True:
            plan = planner.plan()
            if not plan.wanted:
                return plan.outcome
            for work in plan.wanted.values():
                if work.step.kind == until:
                    return work.step
                execute(
                    Order.model_validate_json(Order.of(work.step).model_dump_json()),
                    self.store,
                    lambda share, **gauges: None,
                )
                planner.manifests.refresh(work.step.id)
                self.ran[work.step.kind] += 1
