"""The result of a run, for a person at a terminal."""

from rich.console import Console
from rich.table import Table

from mixclimb.api.outcome import MixtureOutcome, RoundOutcome, ShardOutcome, TranslationOutcome
from mixclimb.markup import one_line
from mixclimb.plan.board import Outcome
from mixclimb.report.wording import UNITS, explain_left_out, explain_quality, explain_translation, explain_verdict


def print_summary(outcome: Outcome, ran: int, reused: int) -> None:
    steps = f"Steps: {ran} ran, {reused} reused"
    if isinstance(outcome, RoundOutcome):
        _print_findings(outcome)
        lines = [*explain_left_out(outcome), steps, *([f"Export: {outcome.export}"] if outcome.export else [])]
        lines += [*(_translation(outcome.translation) if outcome.translation else []), f"Report: {outcome.report}"]
    elif isinstance(outcome, MixtureOutcome):
        lines = [steps, *(f"Seed {run.seed}: loss {run.loss:.4f}, checkpoint {run.checkpoint}" for run in outcome.runs)]
        lines.append(f"Loss: {outcome.loss:.4f}" + (f"; untouched {outcome.base.loss:.4f}" if outcome.base else ""))
    else:
        lines = [steps, *_translation(outcome)]
    # Not through the console, which would wrap a path.
    print("", *lines, sep="\n")


def _print_findings(outcome: RoundOutcome) -> None:
    console, lines = Console(markup=False, emoji=False, highlight=False), list[str]()
    if outcome.clusters:
        console.print(_clusters(outcome))
    lines += ["", outcome.selection.reason] if outcome.selection else []
    lines += [f"{trial.name} failed, and is left out: {trial.reason}" for trial in outcome.failed_trials]
    if outcome.arms:
        losses = ", ".join(f"{arm.name} {arm.loss:.4f}" for arm in outcome.arms)
        losses += f"; untouched {outcome.bases['target'].loss:.4f}" if "target" in outcome.bases else ""
        lines += ["", f"The target model's loss, in {UNITS[outcome.objective]}: {losses}"]
    lines += [f"{arm.name}: {note}" for arm in outcome.arms for note in arm.notes]
    lines += [f"{verdict.verdict}: {explain_verdict(verdict)}" for verdict in outcome.verdicts]
    for line in lines:
        console.print(one_line(line))


def _translation(outcome: ShardOutcome) -> list[str]:
    quarantine = [f"Quarantine: {uri}" for uri in outcome.quarantine[:3]]
    if not isinstance(outcome, TranslationOutcome):
        return quarantine
    lines = [explain_translation(outcome), *([explain_quality(outcome.quality)] if outcome.quality else [])]
    return [*lines, *quarantine, *(f"Translation: {split.output}" for split in outcome.splits)]


def _clusters(outcome: RoundOutcome) -> Table:
    table, total = Table(box=None, pad_edge=False), sum(cluster.tokens for cluster in outcome.clusters)
    table.add_column("Cluster")
    for heading in ("Pool", "Mixture") if outcome.selection else ("Pool",):
        table.add_column(heading, justify="right")
    table.add_column("Keywords")
    for cluster in outcome.clusters:
        chosen = [f"{outcome.selection.weights[cluster.name]:.1%}"] if outcome.selection else []
        cells = cluster.name, f"{cluster.tokens / total:.1%}", *chosen, ", ".join(cluster.keywords[:5])
        table.add_row(*map(one_line, cells))
    return table
