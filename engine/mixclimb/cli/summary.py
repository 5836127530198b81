"""The result of a run, for a person at a terminal."""

from rich.console import Console
from rich.table import Table

from mixclimb.api.outcome import MixtureOutcome, RoundOutcome
from mixclimb.report.wording import UNITS, explain_left_out, explain_verdict


def print_summary(outcome: RoundOutcome | MixtureOutcome, ran: int, reused: int) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    lines = [f"Steps: {ran} ran, {reused} reused"]
    if isinstance(outcome, RoundOutcome):
        console.print(_clusters(outcome))
        if outcome.selection:
            console.print(f"\n{outcome.selection.reason}")
        if outcome.arms:
            losses = ", ".join(f"{arm.name} {arm.loss:.4f}" for arm in outcome.arms)
            losses += f"; untouched {outcome.bases['target'].loss:.4f}" if "target" in outcome.bases else ""
            console.print(f"\nThe target model's loss, in {UNITS[outcome.objective]}: {losses}")
        for arm in outcome.arms:
            for note in arm.notes:
                console.print(f"  {arm.name}: {note}")
        for verdict in outcome.verdicts:
            console.print(f"  {verdict.verdict}: {explain_verdict(verdict)}")
        lines = [*explain_left_out(outcome), *lines, *([f"Export: {outcome.export}"] if outcome.export else [])]
        lines.append(f"Report: {outcome.report}")
    else:
        lines += [f"Seed {run.seed}: loss {run.loss:.4f}, checkpoint {run.checkpoint}" for run in outcome.runs]
        lines.append(f"Loss: {outcome.loss:.4f}" + (f"; untouched {outcome.base.loss:.4f}" if outcome.base else ""))
    # Not through the console, which would wrap a path.
    print("", *lines, sep="\n")


def _clusters(outcome: RoundOutcome) -> Table:
    table, total = Table(box=None, pad_edge=False), sum(cluster.tokens for cluster in outcome.clusters)
    table.add_column("Cluster")
    for heading in ("Pool", "Mixture") if outcome.selection else ("Pool",):
        table.add_column(heading, justify="right")
    table.add_column("Keywords")
    for cluster in outcome.clusters:
        chosen = [f"{outcome.selection.weights[cluster.name]:.1%}"] if outcome.selection else []
        # A label is the corpus's text, and must not act on the terminal.
        name = "".join(filter(str.isprintable, cluster.name))
        table.add_row(name, f"{cluster.tokens / total:.1%}", *chosen, ", ".join(cluster.keywords[:5]))
    return table
