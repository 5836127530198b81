"""The result of a run, for a person at a terminal."""

from mixclimb.api.outcome import MixtureOutcome, RoundOutcome, ShardOutcome, TranslationOutcome
from mixclimb.cli.terminal import print_blocks
from mixclimb.plan.board import Outcome
from mixclimb.report.blocks import Table, Text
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
    lines = list[str]()
    lines += [outcome.selection.reason] if outcome.selection else []
    lines += [f"{trial.name} failed, and is left out: {trial.reason}" for trial in outcome.failed_trials]
    if outcome.arms:
        losses = ", ".join(f"{arm.name} {arm.loss:.4f}" for arm in outcome.arms)
        losses += f"; untouched {outcome.bases['target'].loss:.4f}" if "target" in outcome.bases else ""
        lines += ["", f"The target model's loss, in {UNITS[outcome.objective]}: {losses}"]
    lines += [f"{arm.name}: {note}" for arm in outcome.arms for note in arm.notes]
    lines += [f"{verdict.verdict}: {explain_verdict(verdict)}" for verdict in outcome.verdicts]
    print_blocks([*([_clusters(outcome)] if outcome.clusters else []), *map(Text, lines)])


def _translation(outcome: ShardOutcome) -> list[str]:
    quarantine = [f"Quarantine: {uri}" for uri in outcome.quarantine[:3]]
    if not isinstance(outcome, TranslationOutcome):
        return quarantine
    lines = [explain_translation(outcome), *([explain_quality(outcome.quality)] if outcome.quality else [])]
    return [*lines, *quarantine, *(f"Translation: {split.output}" for split in outcome.splits)]


def _clusters(outcome: RoundOutcome) -> Table:
    total, weights = (
        sum(each.tokens for each in outcome.clusters),
        outcome.selection.weights if outcome.selection else {},
    )
    rows = [
        [
            each.name,
            f"{each.tokens / total:.1%}",
            *([f"{weights[each.name]:.1%}"] if weights else []),
            ", ".join(each.keywords[:5]),
        ]
        for each in outcome.clusters
    ]
    return Table(["Cluster", "Pool", *(["Mixture"] if weights else []), "Keywords"], rows, words=(0, 2 + bool(weights)))
