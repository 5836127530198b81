"""The parts of a report that are about the target model's runs."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from mixclimb.api.outcome import Findings
from mixclimb.api.run_findings import Scores
from mixclimb.report.blocks import Block, Cell, Chart, Dot, Folded, Line, Shaded, Table, Text
from mixclimb.report.wording import UNITS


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
        yield Chart("The gain on each baseline, with its interval", dots, lines, x_title=f"{unit} gained", rows=names)
    seeds = [
        Dot(run.loss, -at, f"{arm.name}, seed {run.seed}: {run.loss:.4f}", at)
        for at, arm in enumerate(findings.arms)
        for run in arm.runs
    ]
    yield Chart("Each seed; lower is better", seeds, x_title=unit, rows=[arm.name for arm in findings.arms])
    rows = [[arm.name, f"{arm.loss:.4f}", *(f"{run.loss:.4f}" for run in arm.runs)] for arm in findings.arms]
    yield Table(["Arm", "Mean", *(f"Seed {run.seed}" for run in findings.arms[0].runs)], rows)
    yield from (Text(f"{arm.name}: {note}", "aside") for arm in findings.arms for note in arm.notes)


def tasks(findings: Findings) -> Iterator[Block]:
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
            "Means over the seeds, in bits per byte or, from nanochat, nats per token. Red is worse than the untouched "
            "base. Single tasks are not tested for chance.",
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
    lines = [
        Line([(100 * (number + 0.5) / len(run.curve), loss) for number, loss in enumerate(run.curve)], at)
        for at, arm in enumerate(findings.arms)
        for run in arm.runs
        if len(run.curve) > 1
    ]
    if lines:
        names = [arm.name for arm in findings.arms]
        yield Chart("Every run of the target", [], lines, "per cent of the run", "training loss", legend=names)
        yield Text("Each arm's loss is on its own data, so a lower curve may only mean easier text.", "aside")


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
