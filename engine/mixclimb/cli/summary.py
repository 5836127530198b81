"""The result of a run, for a person at a terminal."""

from mixclimb.api.outcome import RoundOutcome
from mixclimb.api.run_findings import MixtureOutcome
from mixclimb.api.translation_findings import ShardOutcome, TranslationOutcome
from mixclimb.cli.terminal import print_blocks
from mixclimb.markup import printable
from mixclimb.plan.plan import Outcome
from mixclimb.report import wording
from mixclimb.report.blocks import Text
from mixclimb.report.clusters import side_by_side
from mixclimb.report.warm_start import explain_reuse


def print_summary(outcome: Outcome, ran: int, reused: int) -> None:
    steps = f"Steps: {ran} ran, {reused} reused"
    if isinstance(outcome, RoundOutcome):
        _print_findings(outcome)
        lines = [*wording.explain_left_out(outcome), steps, *([f"Export: {outcome.export}"] if outcome.export else [])]
        lines += [*(_translation(outcome.translation) if outcome.translation else []), f"Report: {outcome.report}"]
    elif isinstance(outcome, MixtureOutcome):
        lines = [*wording.left_out_of_corpus("the data", outcome.data, trains=True)]
        lines += [*wording.left_out_of_tasks(outcome.tasks), steps]
        lines += [f"Seed {run.seed}: loss {run.loss:.4f}, checkpoint {run.checkpoint}" for run in outcome.runs]
        lines.append(f"Loss: {outcome.loss:.4f}" + (f"; untouched {outcome.base.loss:.4f}" if outcome.base else ""))
    else:
        lines = [steps, *_translation(outcome)]
    # Not through the console, which would wrap a path.
    print("", *map(printable, lines), sep="\n")


def _print_findings(outcome: RoundOutcome) -> None:
    columns, lines = [("Pool", outcome.shares)], []
    if outcome.selection:
        columns.append(("Mixture", outcome.selection.weights))
        lines.append(outcome.selection.reason)
    lines += map(explain_reuse, outcome.earlier_pools)
    lines += [f"{trial.name} failed, and is left out: {trial.reason}" for trial in outcome.failed_trials]
    if outcome.arms:
        losses = ", ".join(f"{arm.name} {arm.loss:.4f}" for arm in outcome.arms)
        losses += f"; untouched {outcome.bases['target'].loss:.4f}" if "target" in outcome.bases else ""
        lines += ["", f"The target model's loss, in {wording.UNITS[outcome.objective]}: {losses}"]
    lines += [f"{arm.name}: {note}" for arm in outcome.arms for note in arm.notes]
    lines += [f"{verdict.verdict}: {wording.explain_verdict(verdict)}" for verdict in outcome.verdicts]
    lines += [text for text, _ in wording.explain_guards(outcome.verdicts)]
    lines += wording.explain_narrowing(outcome)
    print_blocks([*([side_by_side(outcome.groups, *columns)] if outcome.clusters else []), *map(Text, lines)])


def _translation(outcome: ShardOutcome) -> list[str]:
    quarantine = [f"Quarantine: {uri}" for uri in outcome.quarantine[:3]]
    if not isinstance(outcome, TranslationOutcome):
        return quarantine
    lines = [wording.explain_translation(outcome)]
    if outcome.quality:
        lines.append(wording.explain_quality(outcome.quality))
    return [*lines, *quarantine, *(f"Translation: {split.output}" for split in outcome.splits)]
