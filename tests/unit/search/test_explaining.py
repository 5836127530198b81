"""The step that explains a search must not stop a round, however little its runs say."""

import numpy as np
import pytest

from mixclimb.run.handlers.search import explain, select
from mixclimb.steps.search import Explain, SearchState, Select

SCORES = {
    "tied": lambda rng: (2.0, 0.25),
    "noise": lambda rng: (rng.normal(2, 0.1), rng.integers(0, 5) / 4),
    "a rare blow-up": lambda rng: (2.0 + 1e6 * (rng.random() < 0.2), 0.0),
}


@pytest.mark.parametrize("scores", SCORES)
@pytest.mark.parametrize(("objective", "strategy"), [("loss", "bayes"), ("blend", "bayes"), ("accuracy", "random")])
def test_runs_that_say_little_still_give_a_pick_and_its_ranges(scores, objective, strategy):
    rng, shares = np.random.default_rng(0), [0.5, 0.3, 0.2]

    def run(weights):
        tasks = [dict(zip(("loss", "accuracy"), SCORES[scores](rng), strict=True)) for _ in range(2)]
        return {"name": "run", "weights": weights, "tasks": tasks}

    state = SearchState(
        strategy=strategy,
        seed=0,
        objective=objective,
        shares=shares,
        floor=[0, 0, 0.1],
        ceiling=[1, 0.6, 1],
        start=[],
        tasks=[{"weight": weight, "examples": 4, "chance": 0.25} for weight in (1, 0)],
        runs=list(map(run, rng.dirichlet(np.ones(3), 8).tolist())),
        guards=[None, 0.0],
        natural=shares,
    )
    weights = select(Select(search=state, ceiling=None, finalists=3), None).finalists[0]
    outlook = explain(Explain(search=state, clusters=list("abc"), tasks=list("xy"), weights=weights, more_runs=2), None)
    assert all(low <= weight <= high for weight, (low, high) in zip(weights, outlook.ranges.values(), strict=True))
    assert [each.task for each in outlook.trade_offs] == ["y"]
