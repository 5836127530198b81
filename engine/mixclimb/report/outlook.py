"""The parts of a report that say what other guards, or more proxy runs, would gain."""

from collections.abc import Iterator
from statistics import pstdev

from mixclimb.api.outcome import Findings
from mixclimb.report.blocks import Block, Chart, Dot, Line, Table, Text
from mixclimb.report.wording import GAINS, counted

# Without a verdict to go by, a gain under this share of the proxy runs' standard deviation is a near-tie.
_NEAR_TIE = 0.05


def trade_offs(findings: Findings) -> Iterator[Block]:
    if findings.selection is None or findings.selection.outlook is None:
        return
    for each in findings.selection.outlook.trade_offs:
        points = sorted(each.gains, reverse=True)
        heights = [objective for _, objective in [*points, each.chosen]]
        lines = [Line(points), Line([(-each.guard, min(0, *heights)), (-each.guard, max(heights))], "guide")]
        dots = [Dot(*each.chosen, "found", 1, 5, label="found")]
        title = f"What the objective can gain for a loss on {each.task}; the dashes are the guard"
        yield Chart(title, dots, lines, f"gain on {each.task}", "gain on the objective")
        shown = dict.fromkeys((f"{task:.4f}", f"{objective:.4f}") for task, objective in points)
        yield Table([f"Gain on {each.task}", "Gain on the objective"], list(shown), words=())
        yield Text(
            f"These are gains over the natural mixture in {GAINS[findings.objective]}, as the search expects them of "
            "the proxy. The last mixture has no guard. The search stays back from a guard by the runs' noise.",
            "aside",
        )


def another_iteration(findings: Findings) -> Iterator[Block]:
    outlook = findings.selection.outlook if findings.selection else None
    if outlook is None or outlook.expected_gain is None:
        return
    margins = [(each.interval[1] - each.interval[0]) / 2 for each in findings.verdicts if each.interval]
    least = min(margins, default=_NEAR_TIE * pstdev(trial.loss for trial in findings.trials))
    measure = "that the verdicts could show" if margins else "that is more than a near-tie"
    advice = "it is worth buying" if outlook.expected_gain > least else "it is not worth buying"
    yield Text(
        f"Another iteration of {counted(outlook.more_runs, 'proxy run')} is expected to gain "
        f"{outlook.expected_gain:.4f} {GAINS[findings.objective]} on the proxy. The least gain {measure} is "
        f"{least:.4f}, so {advice}."
    )
    if findings.arms:
        yield Text("If it changed the mixture, found would need new target runs. The baselines keep theirs.", "aside")
