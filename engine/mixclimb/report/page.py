"""The report: one HTML page that needs no other file."""

from dataclasses import dataclass
from itertools import accumulate

from jinja2 import Environment, PackageLoader, StrictUndefined

from mixclimb.api.outcome import Findings, Trial
from mixclimb.report.wording import UNITS, explain_left_out, explain_verdict


@dataclass(frozen=True)
class Point:
    """A proxy run on the chart. Positions are in per cent, from the top left."""

    trial: Trial
    x: float
    y: float
    best_y: float


def render_page(title: str, findings: Findings) -> str:
    environment = Environment(
        loader=PackageLoader("mixclimb.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        dict(findings),
        title=title,
        unit=UNITS[findings.objective],
        pool_tokens=sum(cluster.tokens for cluster in findings.clusters),
        points=_chart(findings.trials) if findings.trials else [],
        left_out=explain_left_out(findings),
        explain=explain_verdict,
    )


def _chart(trials: list[Trial]) -> list[Point]:
    losses = [trial.loss for trial in trials]
    highest, spread = max(losses), max(losses) - min(losses) or 1.0

    def height(loss: float) -> float:
        return round(100 * (highest - loss) / spread, 2)

    return [
        Point(trial, round(100 * (index + 0.5) / len(trials), 2), height(trial.loss), height(best))
        for index, (trial, best) in enumerate(zip(trials, accumulate(losses, min), strict=True))
    ]
