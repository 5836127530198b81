"""Runs a plan's real steps in this process, which spares each test the start of the workers."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from mixclimb.api.load import parse_resource
from mixclimb.plan.board import Board
from mixclimb.plan.step import Order
from mixclimb.run.execute import execute
from mixclimb.run.resources import planner_of
from mixclimb.store.store import Manifests, Store


@dataclass
class Inline:
    store: Store

    def plan(self, document):
        planner_of(parse_resource(document), self.store, Path())(board := Board(self.store.manifest, self.store.root))
        return board

    def run(self, document, until=None):
        """Returns the outcome, or the first wanted step of the kind `until`. `ran` counts the steps by kind."""
        self.ran, manifests = Counter(), Manifests(self.store)
        planner = planner_of(parse_resource(document), self.store, Path())
        while True:
            manifests.forget_absences()
            planner(board := Board(manifests.get, self.store.root))
            if not board.wanted:
                return board.outcome
            for work in board.wanted.values():
                if work.step.kind == until:
                    return work.step
                execute(
                    Order.model_validate_json(Order.of(work.step).model_dump_json()), self.store, lambda share: None
                )
                self.ran[work.step.kind] += 1
