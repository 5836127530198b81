"""A round over 200 clusters of 20 sources, and then a warm start after two sources have changed.

The planner, the search's steps, the report and the status are the real ones. The data and the losses are made up.
"""

import json
import resource
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from mixclimb.api.load import parse_resource
from mixclimb.driver.report import Publisher
from mixclimb.preview.predict import predict
from mixclimb.run.handlers import search
from mixclimb.run.resolve.warm_start import history_as_csv
from mixclimb.store import paths
from mixclimb.store.store import Store
from mixclimb_operator.objects import Custom
from mixclimb_operator.status import State, status_of
from tests.benchmarks.search import print_header, print_row
from tests.support.made_up import MadeUpStore, resolved
from tests.support.rounds import tiny_round

SOURCES, QUANTILES, TASKS = 20, 10, 4
WORTH = np.random.default_rng(0).dirichlet(np.full(SOURCES * QUANTILES, 0.2), TASKS)
# As much as a real census says of a cluster.
DESCRIPTION = {"keywords": ["keyword"] * 8, "samples": ["A passage. " * 27] * 3}


def round_of(name, changed, **changes):
    uris = [f"data/{at}" + ("-again" if at < changed else "") for at in range(SOURCES)]
    sources = [{"name": f"source{at}", "uri": uri, "quantiles": {"score": QUANTILES}} for at, uri in enumerate(uris)]
    tasks = [{"name": f"task{at}", "uri": f"data/task{at}.jsonl"} for at in range(TASKS)]
    tasks[0]["guard"] = 0.02
    pool = {"uri": None, "domainColumn": None, "sources": sources}
    target = {"seeds": 3, "baselines": ["uniform", "natural", "affinity"]}
    return tiny_round("data", name, pool=pool, clustering=None, evaluation={"tasks": tasks}, target=target, **changes)


class Measured:
    """Runs a round, and keeps the most processor time that each part of it took."""

    def __init__(self, made_up, document, **inputs):
        self.made_up, self.rng, self.figures, memo = made_up, np.random.default_rng(1), defaultdict(float), {}
        while (plan := made_up.plan(document, memo=memo, **inputs)).wanted:
            weights = {step: child.spec.get("weights") for child in plan.children for step in child.steps}
            for step, work in plan.wanted.items():
                made_up.answer(work.step, **self.results(work.step, weights.get(step)))
        self.record = plan.record
        for name, remembered in (("The planner's first pass", {}), ("A later pass", memo)):
            with self.timed(name):
                made_up.plan(document, memo=remembered, **inputs)
        self.report(document, plan)

    @contextmanager
    def timed(self, name):
        started = time.process_time()
        yield
        self.figures[f"{name}, s"] = max(self.figures[f"{name}, s"], time.process_time() - started)

    def results(self, step, weights):
        if step.kind in ("propose", "select", "explain"):
            with self.timed(f"The step {step.kind}"):
                return getattr(search, step.kind)(step, None).model_dump(by_alias=False)
        if step.kind == "evaluate" and weights:
            losses = self.rng.normal(2 - 0.2 * np.log(WORTH @ np.sqrt(list(weights.values()))), 0.01)
            return {"tasks": [{"loss": loss, "accuracy": None} for loss in losses.tolist()]}
        return {}

    def report(self, document, plan):
        parsed, name = parse_resource(document), document["metadata"]["name"]
        clusters = [each.model_copy(update=DESCRIPTION) for each in plan.findings.clusters]
        plan.findings = plan.findings.model_copy(update={"clusters": clusters})
        with tempfile.TemporaryDirectory() as folder:
            store = Store(folder)
            with self.timed("Writing the report"):
                Publisher(store, parsed, 0, list).publish(plan, resolved(parsed.spec))
            store.save(paths.ROUND.format(name=name), plan.record)
            with self.timed("mixclimb predict"):
                predict(store, name, [], "found", None)
            for file in sorted(Path(folder, paths.REPORT.format(name=name)).iterdir()):
                self.figures[f"{file.name}, MB"] = file.stat().st_size / 1e6
        self.figures["runs.csv, MB"] = len(history_as_csv(plan.record.history)) / 1e6
        self.figures["The round's record, MB"] = len(plan.record.model_dump_json()) / 1e6
        custom = Custom(document | {"metadata": {"name": name, "namespace": "default", "uid": "1", "generation": 1}})
        status = status_of(custom, State("Succeeded", "Succeeded", ""), plan, [], datetime.now(UTC))
        self.figures["The status, kB"] = len(json.dumps(status)) / 1e3


def main():
    made_up = MadeUpStore()
    fresh = Measured(made_up, round_of("may", 0, search={"iterations": [120, 50, 30]}))
    later = round_of("june", 2, search={"iterations": [32, 32]}, keep={"round": "may"})
    warm = Measured(made_up, later, kept=fresh.record.keepable, histories=[fresh.record.history])
    print_header("200 clusters", "", "200 runs", "64 more, after the change")
    for name, figure in fresh.figures.items():
        print_row(name, f"{figure:.2f}", f"{warm.figures[name]:.2f}")
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB")


if __name__ == "__main__":
    main()
