"""Findings in plain words."""

from statistics import fmean

from mixclimb.api.corpus_findings import CorpusAccount, FocusSet, TaskSize
from mixclimb.api.outcome import Findings
from mixclimb.api.run_findings import Verdict
from mixclimb.api.search import Objective
from mixclimb.api.translation_findings import QualityFit, TranslationOutcome

UNITS: dict[Objective, str] = {
    "loss": "bits per byte",
    "accuracy": "negated centred accuracy",
    "blend": "negated centred accuracy",
}
GAINS: dict[Objective, str] = {"loss": "bits per byte", "accuracy": "centred accuracy", "blend": "centred accuracy"}
"""The unit of a gain, which is positive wherever something is better."""


def with_interval(gain: float, interval: tuple[float, float] | None) -> str:
    return f"{gain:.4f}" + (f" ({interval[0]:.4f} to {interval[1]:.4f})" if interval else "")


def explain_verdict(verdict: Verdict) -> str:
    arm, baseline = verdict.arm, verdict.baseline
    claim = {
        "better": f"{arm} beat {baseline}",
        "trade-off": f"{arm} beat {baseline}",
        "worse": f"{arm} lost to {baseline}",
        "not-shown": f"{arm} was not shown to differ from {baseline}",
    }[verdict.verdict]
    sentences = [f"{claim}, with a gain of {with_interval(verdict.gain, verdict.interval)}."]
    if verdict.verdict == "trade-off":
        failed = {"broken": "it broke its guard on", "not-shown": "it was not shown to keep its guard on"}
        causes = [f"{failed[each.verdict]} {each.task}" for each in verdict.guards if each.verdict != "kept"]
        sentences.append(f"But {', and '.join(causes)}.")
    elif verdict.verdict != "better":
        # No guard binds a baseline, which may be why it was not beaten.
        broken = [each.task for each in verdict.guards if each.gain - verdict.tasks[each.task] < -each.guard]
        sentences += [f"{baseline} is itself past the guard on {', '.join(broken)}."] if broken else []
    if verdict.interval is None:
        sentences.append(f"One seed gives no interval; use at least {verdict.seeds_needed}.")
    elif verdict.verdict == "not-shown" and verdict.gain:
        sentences.append(_what_would_settle(verdict))
    if verdict.interval and not verdict.covers_examples:
        sentences.append("The interval leaves out the luck of the examples.")
    if verdict.shares_examples:
        sentences.append("The search saw the same examples, which flatters the gain.")
    losses = {task: gain for task, gain in verdict.tasks.items() if gain < 0}
    if worse := [f"{task} ({gain:.4f}{_doubt(verdict, task)})" for task, gain in losses.items()]:
        sentences.append(f"It scored worse on {', '.join(worse)}.")
    return " ".join(sentences)


def _doubt(verdict: Verdict, task: str) -> str:
    return ", which may be chance" if task in verdict.task_intervals and verdict.task_intervals[task][1] >= 0 else ""


def _what_would_settle(verdict: Verdict) -> str:
    seeds, examples = f"about {verdict.seeds_needed} seeds", f"about {verdict.examples_needed or 0:,} examples"
    if verdict.seeds_needed and verdict.examples_needed:
        return f"A gap of this size would take {seeds}, or {examples}, to show."
    if verdict.seeds_needed:
        in_vain = "; more examples would not do" if verdict.covers_examples else ""
        return f"A gap of this size would take {seeds} to show{in_vain}."
    if verdict.examples_needed:
        return f"A gap of this size would take {examples} to show; more seeds would not do."
    if not verdict.covers_examples:
        return "No practical number of seeds would show a gap this small."
    return "Neither more seeds nor more examples alone would show a gap this small."


def explain_guards(verdicts: list[Verdict]) -> list[tuple[str, bool]]:
    """Returns a sentence for each finalist's guards, and whether that guard was kept."""
    did = {"kept": "kept", "broken": "broke", "not-shown": "was not shown to keep"}
    return [
        (
            f"{arm} {did[each.verdict]} its guard on {each.task}: its gain on natural there is "
            f"{with_interval(each.gain, each.interval)}, and may be no lower than {-each.guard or 0:g}.",
            each.verdict == "kept",
        )
        for arm, guards in {verdict.arm: verdict.guards for verdict in verdicts}.items()
        for each in guards
    ]


def held_out_gains(focus: FocusSet) -> dict[str, float]:
    own, other = focus.held_out.values()
    return {cluster: other[cluster] - own[cluster] for cluster in own}


def explain_narrowing(findings: Findings) -> list[str]:
    """Returns a sentence on what the mixture did to the pool's own text, if the round has measured that."""
    if findings.focus is None or not findings.focus.held_out:
        return []
    (name, baseline), gains, shares = findings.focus.held_out, held_out_gains(findings.focus), findings.shares
    gain = fmean(gains.values(), [shares[cluster] for cluster in gains])
    worse = sum(each < 0 for each in gains.values())
    return [
        f"On the pool's held-out text, {name} is {abs(gain):.4f} bits per byte {'worse' if gain < 0 else 'better'} "
        f"than {baseline}. It is worse on {worse} of {counted(len(gains), 'cluster')}."
    ]


def explain_left_out(findings: Findings) -> list[str]:
    """Returns a sentence for each corpus or task with rows or documents that no run uses."""
    merges = [findings.merge] if findings.merge else [source.merge for source in findings.sources]
    pruned = sum(merge.pruned_documents for merge in merges)
    trains = bool(findings.bases)
    return [
        *left_out_of_corpus("the pool", findings.pool, pruned=pruned, trains=trains),
        *left_out_of_corpus("the general data", findings.general, trains=trains),
        *left_out_of_tasks(findings.tasks),
    ]


def left_out_of_corpus(name: str, corpus: CorpusAccount | None, *, trains: bool, pruned: int = 0) -> list[str]:
    if corpus is None:
        return []
    counts = [
        (corpus.empty, "row", " with no text"),
        (corpus.duplicates or 0, "duplicate", ""),
        (corpus.damaged_rows, "damaged row", ""),
        (corpus.damaged_files, "damaged end", " of a file" if corpus.damaged_files == 1 else " of files"),
        (pruned, "document", " for low quality"),
        (corpus.leaked, "document", " overlapping with a task"),
        (corpus.held_out if trains else 0, "document", " held out for validation"),
    ]
    parts = [counted(count, noun) + rest for count, noun, rest in counts if count]
    return [f"Left out of {name}: {', '.join(parts)}."] if parts else []


def left_out_of_tasks(tasks: list[TaskSize]) -> list[str]:
    rows = {task.name: counted(task.left_out, "empty or damaged row") for task in tasks if task.left_out}
    return [f"Left out of {name}: {count}." for name, count in rows.items()]


def explain_translation(outcome: TranslationOutcome) -> str:
    documents, reasons = outcome.documents, ", ".join(f"{count:,} {why}" for why, count in outcome.reasons.items())
    account = (
        f"Of {documents.read:,} documents read for translation, {documents.kept:,} were kept, {documents.filtered:,} "
        f"filtered and {documents.quarantined:,} quarantined{f' ({reasons})' if reasons else ''}, which moved "
        f"{outcome.splits[0].moved:.1%} of the mixture."
    )
    # Overlap with a task keeps a document from training, and not from translation.
    unread = outcome.source.model_copy(update={"leaked": 0})
    return " ".join([account, *left_out_of_corpus("what was read", unread, trains=False)])


def explain_quality(fit: QualityFit) -> str:
    # Twice the standard error of a correlation near zero.
    clear = fit.pearson - max(0.0, fit.length_pearson) > 2 / fit.labels**0.5
    return (
        f"On {fit.labels:,} labels, each held out in turn, the quality model has a Pearson correlation of "
        f"{fit.pearson:.2f} (Spearman {fit.spearman:.2f}); the length alone has {fit.length_pearson:.2f}."
        + ("" if clear else " So it is not shown to know more than the length, and the filter may do no good.")
    )


def duration(hours: float) -> str:
    if hours >= 1:
        return f"{hours:,.1f} h"
    return f"{60 * hours:.1f} min" if hours >= 1 / 30 else f"{3600 * hours:.0f} s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
