"""The parts of a report that are about the proxy runs."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from mixclimb.api.outcome import Findings
from mixclimb.api.run_findings import TaskScore, Trial
from mixclimb.arrays import Floats
from mixclimb.report.arms import MeanScore
from mixclimb.report.blocks import Block, Cell, Chart, Dot, Folded, Line, Shaded, Table, Text
from mixclimb.report.wording import UNITS

# A warm start can bring many thousands, and the round's own come last.
_RUNS_SHOWN = 1000
_ROWS_SHOWN, _WEIGHTS_SHOWN = 200, 5
_SPARE_RUNS = 4
_SHIFT = 0.1
_COLOURS = 8


def progress(findings: Findings) -> Iterator[Block]:
    if trials := findings.trials[-_RUNS_SHOWN:]:
        iterations, legend = _iterations(trials)
        dots = [
            Dot(number, trial.loss, f"{trial.name}: {trial.loss:.4f}", iterations.index(trial.iteration))
            for number, trial in enumerate(trials, 1)
        ]
        best = Line(list(enumerate(accumulate((trial.loss for trial in trials), min), 1)), "guide")
        unit = UNITS[findings.objective]
        yield Chart("Each proxy run, and the best so far", dots, [best], "run", unit, legend=legend)
        table = f" The runs are in {findings.table}" if findings.table else ""
        yield Text(f"These scores choose the mixture, so they flatter it.{table}", "aside")
        yield Folded("The proxy runs, best first", [_runs_table(trials)])
    for trial in findings.failed_trials:
        yield Text(f"{trial.name} failed, and is left out: {trial.reason}", "worse")


def _runs_table(trials: Sequence[Trial]) -> Table:
    def heaviest(trial: Trial) -> str:
        names = sorted(trial.weights, key=lambda name: -trial.weights[name])[:_WEIGHTS_SHOWN]
        return ", ".join(f"{trial.weights[name]:.0%} {name}" for name in names if trial.weights[name] >= 0.005)

    rows = [
        [trial.name, str(trial.iteration), f"{trial.loss:.4f}", *map(_score, trial.tasks), heaviest(trial)]
        for trial in sorted(trials, key=lambda trial: trial.loss)[:_ROWS_SHOWN]
    ]
    tasks = [task.name for task in trials[0].tasks]
    return Table(["Run", "Iteration", "Loss", *tasks, "Heaviest clusters"], rows, words=(0, len(tasks) + 3))


def predictions(findings: Findings) -> Iterator[Block]:
    trials = [(trial, trial.predicted) for trial in findings.trials if trial.predicted is not None]
    if not trials:
        return
    iterations, legend = _iterations(findings.trials)
    pairs = np.array([(predicted, trial.loss) for trial, predicted in trials])
    dots = [Dot(predicted, trial.loss, trial.name, iterations.index(trial.iteration)) for trial, predicted in trials]
    diagonal = Line([(pairs.min(), pairs.min()), (pairs.max(), pairs.max())], "guide")
    title = "Each run against what was predicted before it ran"
    yield Chart(title, dots, [diagonal], "predicted", "measured", legend=legend)
    errors, spread = pairs[:, 0] - pairs[:, 1], np.std([trial.loss for trial in findings.trials])
    yield Text(
        f"On these {len(trials)} runs, which it had not seen, the search was off by {np.abs(errors).mean():.4f} "
        f"on average. They came out {abs(errors.mean()):.4f} {'better' if errors.mean() > 0 else 'worse'} than "
        f"predicted. All runs have a standard deviation of {spread:.4f}.",
        "aside",
    )


def effects(findings: Findings) -> Iterator[Block]:
    if not (trials := findings.trials[-_RUNS_SHOWN:]):
        return
    names = list(trials[0].weights)
    if len(trials) < len(names) + _SPARE_RUNS:
        yield Text(f"That takes {len(names) + _SPARE_RUNS} proxy runs, and there are {len(trials)}.", "aside")
        return
    weights = np.array([list(trial.weights.values()) for trial in trials])
    by_task = zip(*(trial.tasks for trial in trials), strict=True)
    gains, errors = linear_effects(weights, -np.array(list(map(_losses, by_task))).T)
    clear = np.abs(gains) > 2 * errors
    goodness = gains * clear / np.maximum(np.abs(gains).max(axis=0), 1e-12)
    keywords = {cluster.name: ", ".join(cluster.keywords[:3]) for cluster in findings.groups}
    rows = list[list[Cell]]()
    for at, name in enumerate(names):
        cells = zip(gains[at], clear[at], goodness[at].tolist(), strict=True)
        shaded = [Shaded(f"{gain:+.4f}" if sure else f"({gain:+.4f})", good) for gain, sure, good in cells]
        rows.append([name, *shaded, keywords[name]])
    tasks = [task.name for task in trials[0].tasks]
    yield Table(["Cluster", *tasks, "Keywords"], rows, words=(0, len(tasks) + 1))
    yield Text(
        "The proxy's gain when a tenth of the average mixture is given to the cluster; positive and green help. It "
        "is a straight-line fit to the proxy runs. A figure in brackets is within two standard errors of nothing.",
        "aside",
    )


def linear_effects(weights: Floats, losses: Floats) -> tuple[Floats, Floats]:
    """Fits each cluster's effect on each task, with its standard error. Weights add up to 1, so need no constant."""
    inverse = np.linalg.inv(weights.T @ weights + 1e-9 * np.eye(weights.shape[1]))
    centred = losses - losses.mean(axis=0)
    slopes = inverse @ weights.T @ centred
    variance = np.square(centred - weights @ slopes).sum(axis=0) / (len(weights) - weights.shape[1])
    shifts = _SHIFT * (np.eye(weights.shape[1]) - weights.mean(axis=0))
    return shifts @ slopes, np.sqrt(np.outer(np.einsum("ij,jk,ik->i", shifts, inverse, shifts).clip(0), variance))


def _iterations(trials: Sequence[Trial]) -> tuple[list[int], list[str]]:
    """Returns the iterations in the order of their colours, and the names of those whose colour is their own."""
    numbers = sorted({trial.iteration for trial in trials})
    return numbers, [f"iteration {number}" if number else "earlier runs" for number in numbers[:_COLOURS]]


def _score(task: TaskScore) -> str:
    return str(MeanScore(task.name, task.loss, task.accuracy))


def _losses(scores: Sequence[TaskScore]) -> list[float]:
    """Returns the scores as losses in one unit, though a table of earlier runs may give only accuracies."""
    losses = [score.loss for score in scores if score.loss is not None]
    return losses if len(losses) == len(scores) else [-(score.centred or 0) for score in scores]
