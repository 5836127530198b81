"""The parts of a report that are about the target model's runs."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

import numpy as np

from mixclimb.api.fields import listed
from mixclimb.api.outcome import Findings
from mixclimb.api.report import RoundReport
from mixclimb.api.run_findings import Arm, Scores, Verdict
from mixclimb.report.blocks import Block, Cell, Chart, Dot, Folded, Line, Shaded, Table, Text
from mixclimb.report.clusters import side_by_side
from mixclimb.report.wording import GAINS, UNITS, with_interval

_STRETCHES = 10


class MeanScore(NamedTuple):
    name: str
    loss: float | None
    accuracy: float | None

    def is_worse_than(self, other: "MeanScore") -> bool:
        if self.loss is not None and other.loss is not None:
            return self.loss > other.loss
        return (self.accuracy or 0) < (other.accuracy or 0)

    def __str__(self) -> str:
        parts = [] if self.loss is None else [f"{self.loss:.4f}"]
        return ", ".join(parts + ([] if self.accuracy is None else [f"{self.accuracy:.1%} right"]))


def mean_scores(runs: Sequence[Scores]) -> list[MeanScore]:
    """Averages each task's loss and accuracy over the runs."""

    def mean(values: list[float | None]) -> float | None:
        return None if None in values else fmean(value or 0 for value in values)

    means = []
    for scores in zip(*([*run.tasks, *run.extra] for run in runs), strict=True):
        loss, accuracy = mean([each.loss for each in scores]), mean([each.accuracy for each in scores])
        means.append(MeanScore(scores[0].name, loss, accuracy))
    return means


def arms(findings: Findings) -> Iterator[Block]:
    if not findings.arms:
        return
    unit, verdicts = UNITS[findings.objective], findings.verdicts
    if verdicts:
        dots, lines = [], [Line([(0, 0.5), (0, 0.5 - len(verdicts))], "guide")]
        for at, each in enumerate(verdicts):
            dots.append(Dot(each.gain, -at, f"{each.gain:.4f}", each.verdict, 5))
            if each.interval:
                lines.append(Line([(end, -at) for end in each.interval], each.verdict))
        names = [f"{each.arm} on {each.baseline}" for each in verdicts]
        gained = f"{GAINS[findings.objective]} gained"
        yield Chart("The gain on each baseline, with its interval", dots, lines, x_title=gained, rows=names)
    seeds = [
        Dot(run.loss, -at, f"{arm.name}, seed {run.seed}: {run.loss:.4f}", at)
        for at, arm in enumerate(findings.arms)
        for run in arm.runs
    ]
    yield Chart("Each seed; lower is better", seeds, x_title=unit, rows=[arm.name for arm in findings.arms])
    yield _seeds_table(findings.arms)
    if len({len(arm.runs) for arm in findings.arms}) > 1:
        yield Text("Each arm got the seeds that its verdicts needed. A gain is on those that both have.", "aside")
    yield from (Text(f"{arm.name}: {note}", "aside") for arm in findings.arms for note in arm.notes)


def _seeds_table(arms: Sequence[Arm]) -> Table:
    seeds = sorted({run.seed for arm in arms for run in arm.runs})
    rows = []
    for arm in arms:
        losses = {run.seed: f"{run.loss:.4f}" for run in arm.runs}
        rows.append([arm.name, f"{arm.loss:.4f}", *(losses.get(seed, "") for seed in seeds)])
    return Table(["Arm", "Mean", *(f"Seed {seed}" for seed in seeds)], rows)


def proxy_and_target(findings: Findings) -> Iterator[Block]:
    if not (on_proxy := findings.on_proxy):
        return
    on_target = {arm.name: arm.loss for arm in findings.arms}
    both = [(name, on_proxy[name], loss) for name, loss in on_target.items() if name in on_proxy]
    if len(both) > 1:
        dots = [Dot(proxy, target, name, at, label=name) for at, (name, proxy, target) in enumerate(both)]
        yield Chart("Each arm's loss; lower is better", dots, x_title="on the proxy", y_title="on the target")
    ordered = sorted(on_proxy, key=on_proxy.__getitem__)
    rows = [[name, f"{on_proxy[name]:.4f}", f"{on_target[name]:.4f}" if name in on_target else ""] for name in ordered]
    yield Table(["Mixture", "Proxy", "Target"], rows)
    pairs = [(one, other) for one, other in combinations(both, 2) if one[1] != other[1]]
    swapped = [f"{one[0]} and {other[0]}" for one, other in pairs if (one[1] < other[1]) != (one[2] < other[2])]
    if pairs:
        ending = f" It swaps {'; '.join(swapped)}." if swapped else ""
        yield Text(f"The target orders {len(pairs) - len(swapped)} of {len(pairs)} pairs as the proxy does.{ending}")
    yield Text("The proxy ran each once, on the search's examples. Only the orders compare, not the losses.", "aside")


def own_arms(report: RoundReport) -> Iterator[Block]:
    if arms := report.comparable_arms:
        found = next((arm for arm in report.findings.arms if arm.name == "found"), None)
        yield _seeds_table([found, *arms] if found else arms)
        for arm in arms:
            text = f"{arm.name} scores {'; '.join(f'{each.name} {each}' for each in mean_scores(arm.runs))}."
            if found:
                gain = fmean(chosen.loss - own.loss for chosen, own in zip(found.runs, arm.runs, strict=False))
                text += f" Its gain on found is {gain:.4f}, on the seeds that both have."
            yield Text(text)
        yield Text("They get no verdict: a mixture that was chosen after seeing these scores is flattered.", "aside")
    if earlier := [each.arm.name for each in report.own_arms if each.target != report.target]:
        yield Text(f"{listed(earlier)} ran before the round's data, target or tasks changed, and is left out.", "aside")


def weights(report: RoundReport) -> Iterator[Block]:
    """Sets the arms' weights side by side. A domain mixture weighs other groups, and so stands apart."""
    groups, named = report.findings.groups, report.domain_mixtures
    columns = [(arm.name, arm.weights) for arm in report.findings.arms if arm.name not in named]
    if columns := columns + [(arm.name, arm.weights) for arm in report.comparable_arms]:
        yield side_by_side(groups, *columns)
    for arm in (each for each in report.findings.arms if each.name in named):
        yield Text(f"{arm.name}, by domain: {', '.join(f'{share:.1%} {name}' for name, share in arm.weights.items())}.")


def _task_gains(verdicts: Sequence[Verdict]) -> Table:
    def cell(verdict: Verdict, task: str) -> Shaded:
        interval = verdict.task_intervals.get(task)
        sign = (interval[0] > 0) - (interval[1] < 0) if interval else 0
        return Shaded(with_interval(verdict.tasks[task], interval), 0.6 * sign)

    rows: list[list[Cell]] = [[task, *(cell(verdict, task) for verdict in verdicts)] for task in verdicts[0].tasks]
    return Table(["Gain on", *(f"{each.arm} on {each.baseline}" for each in verdicts)], rows)


def tasks(findings: Findings) -> Iterator[Block]:
    if findings.verdicts:
        yield _task_gains(findings.verdicts)
        yield Text("A coloured gain has an interval that excludes zero. With many tasks, some do by chance.", "aside")
    if findings.arms:
        base = findings.bases.get("target")
        untouched = mean_scores([base]) if base else []
        rows: list[list[Cell]] = []
        for at, scores in enumerate(zip(*(mean_scores(arm.runs) for arm in findings.arms), strict=True)):
            name = scores[0].name + (" (extra)" if at >= len(findings.arms[0].runs[0].tasks) else "")
            worse = [bool(untouched) and each.is_worse_than(untouched[at]) for each in scores]
            cells = [Shaded(str(each), -0.6 if is_worse else 0) for each, is_worse in zip(scores, worse, strict=True)]
            rows.append([name, *map(str, untouched[at : at + 1]), *cells])
        yield Table(["Task", *(["Untouched base"] if base else []), *(arm.name for arm in findings.arms)], rows)
        yield Text(
            "Mean losses over the seeds, in bits per byte or, from nanochat, nats per token. Red is worse than the "
            "untouched base.",
            "aside",
        )
    if findings.tasks:
        headings = ["Task", "Weight", "Examples for the search", "Examples for the verdicts", "Overlapping documents"]
        rows = []
        for task in findings.tasks:
            weight = "extra" if task.extra else f"{task.weight:g}"
            leaked = f"{task.leaked:,}{', trained on' if task.extra and task.leaked else ''}"
            rows.append([task.name, weight, f"{task.search:,}", f"{task.verdict:,}", leaked])
        yield Table(headings, rows)


def curves(findings: Findings) -> Iterator[Block]:
    arms = [arm for arm in findings.arms if all(len(run.curve) > 1 for run in arm.runs)]
    if arms:
        lines = [Line(smoothed([run.curve for run in arm.runs]), at) for at, arm in enumerate(arms)]
        title, names = "Each arm's training loss, averaged over its seeds and smoothed", [arm.name for arm in arms]
        yield Chart(title, [], lines, "per cent of the run", "training loss", legend=names)
        yield Text("Each arm's loss is on its own data, so a lower curve may only mean easier text.", "aside")


def smoothed(curves: Sequence[Sequence[float]]) -> list[tuple[float, float]]:
    """Averages curves over a few equal stretches, since single batches differ by more than the arms do."""
    count = min(_STRETCHES, *map(len, curves))
    means = np.mean([[part.mean() for part in np.array_split(np.array(curve), count)] for curve in curves], axis=0)
    return [(100 * (at + 0.5) / count, loss) for at, loss in enumerate(means.tolist())]


def tokens(findings: Findings) -> Iterator[Block]:
    if not findings.arms:
        return
    first = findings.arms[0].runs[0]
    general = f", {first.general_tokens:,} of them general data" if first.general_tokens else ""
    yield Text(f"Each run of the target trained on {first.tokens:,} tokens{general}.")
    for arm in findings.arms:
        rows = []
        for name, drawn in arm.runs[0].account.items():
            trained = "not told" if drawn.trained is None else f"{drawn.trained:,}"
            rows.append([name, f"{drawn.wanted:,}", f"{drawn.selected:,}", trained])
        table = Table(["Cluster", "Wanted by its weight", "Different tokens", "Trained on"], rows)
        yield Folded(f"{arm.name}, seed {arm.runs[0].seed}", [table])
