"""Predicts from a round's finished search what a mixture would do. It trains nothing and writes nothing."""

from collections.abc import Sequence

import numpy as np

from mixclimb.api.corpus_findings import token_shares
from mixclimb.api.fields import Mixture, Record, listed
from mixclimb.api.report import RoundReport
from mixclimb.api.search import Objective
from mixclimb.arrays import Floats
from mixclimb.driver.report import load_report
from mixclimb.errors import BadInputError
from mixclimb.plan.setup import RoundRecord
from mixclimb.run.runtime.search import restored_for_reports
from mixclimb.search import Prediction
from mixclimb.search.changes import changed
from mixclimb.search.inputs import normalised
from mixclimb.steps.search import SearchState
from mixclimb.store import paths
from mixclimb.store.store import Store

# Less would not show in whole percents.
_NOTICEABLE = 0.005


class Effect(Record):
    loss: float
    loss_interval: tuple[float, float]
    """Where the loss of one proxy run would lie, nine times in ten."""
    gain: float
    gain_interval: tuple[float, float]


class Predicted(Record):
    round: str
    runs: int
    unit: Objective
    weights: Mixture
    against: str
    against_weights: Mixture
    objective: Effect
    tasks: dict[str, Effect]
    warnings: list[str]


def predict(store: Store, name: str, changes: Sequence[str], start: str, against: str | None) -> Predicted:
    """Changes the mixture named `start`, and compares the result with `against`."""
    report, record = load_report(store, name), store.load(paths.ROUND.format(name=name), RoundRecord)
    if record is None or record.search is None or record.history is None or report.findings.selection is None:
        raise BadInputError(f"the round {name} has no finished search on record; run it, which repeats no step")
    clusters, tasks, search = record.history.clusters, record.history.tasks, restored_for_reports(record.search)
    known = _mixtures(report)

    def named(mixture: str, option: str) -> Floats:
        if mixture not in known:
            raise BadInputError(f"{option}: the round has no mixture {mixture!r}, only {listed(list(known), 8)}")
        weights = np.array([known[mixture].get(cluster, 0.0) for cluster in clusters])
        return normalised(weights)

    against = against or (start if changes else "natural")
    weights, other = changed(named(start, "--from"), clusters, changes), named(against, "--against")
    objective, *effects = _effects(search.predict_tasks(weights), search.predict_tasks(weights, against=other))
    warnings = _past_the_limits(dict(zip(clusters, weights.tolist(), strict=True)), record.search)
    if record.search.guards:
        worst = -search.predict_tasks(weights, against=record.search.natural).tasks.low[0]
        for task, guard, loss in zip(tasks, record.search.guards, worst.tolist(), strict=True):
            if guard is not None and round(loss, 6) > guard:
                warnings.append(f"It may be {loss:.4f} worse than natural on {task}, whose guard is {guard:g}.")
    return Predicted(
        round=name,
        runs=len(record.search.runs) + sum(len(pool.runs) for pool in record.search.earlier),
        unit=record.search.objective,
        weights=dict(zip(clusters, weights.tolist(), strict=True)),
        against=against,
        against_weights=dict(zip(clusters, other.tolist(), strict=True)),
        objective=objective,
        tasks=dict(zip(tasks, effects, strict=True)),
        warnings=warnings,
    )


def _mixtures(report: RoundReport) -> dict[str, Mixture]:
    """Names the mixtures of the round's clusters. A domain mixture weighs other groups."""
    findings, by_domain = report.findings, report.domain_mixtures
    assert findings.selection is not None
    clusters = token_shares(findings.clusters)
    free = {"found": findings.selection.weights, "natural": clusters, "uniform": dict.fromkeys(clusters, 1.0)}
    arms = {arm.name: arm.weights for arm in findings.arms if arm.name not in by_domain}
    own = {arm.name: arm.weights for arm in report.comparable_arms}
    return own | free | arms | {trial.name: trial.weights for trial in findings.trials}


def _effects(losses: Prediction, gains: Prediction) -> list[Effect]:
    """Lists the effect on the objective, and then on each task."""

    def columns(prediction: Prediction) -> list[list[float]]:
        return [each.tolist() for each in np.hstack([prediction.objective, np.array(prediction.tasks)[:, 0]]).T]

    return [
        Effect(loss=loss[0], loss_interval=(loss[1], loss[2]), gain=gain[0], gain_interval=(gain[1], gain[2]))
        for loss, gain in zip(columns(losses), columns(gains), strict=True)
    ]


def _past_the_limits(weights: Mixture, state: SearchState) -> list[str]:
    return [
        f"The search kept {name} from {floor:.0%} to {ceiling:.0%}, so no run speaks for {weight:.0%}."
        for (name, weight), floor, ceiling in zip(weights.items(), state.floor, state.ceiling, strict=True)
        if not floor - _NOTICEABLE <= weight <= ceiling + _NOTICEABLE
    ]
