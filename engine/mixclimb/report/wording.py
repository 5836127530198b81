"""Findings in plain words."""

from statistics import fmean

from mixclimb.api.corpus_findings import CorpusAccount, TaskSize
from mixclimb.api.outcome import Findings
from mixclimb.api.run_findings import Verdict
from mixclimb.api.search import Objective
from mixclimb.api.translation_findings import QualityFit, TranslationOutcome

UNITS: dict[Objective, str] = {
    "loss": "bits per byte",
    "accuracy": "negated centred accuracy",
    "blend": "negated centred accuracy",
}


def explain_verdict(verdict: Verdict) -> str:
    arm, baseline = verdict.arm, verdict.baseline
    span = f" ({verdict.interval[0]:.4f} to {verdict.interval[1]:.4f})" if verdict.interval else ""
    claim = {
        "better": f"{arm} beat {baseline}",
        "trade-off": f"{arm} beat {baseline}, but not within its guards",
        "worse": f"{arm} lost to {baseline}",
        "not-shown": f"{arm} was not shown to differ from {baseline}",
    }[verdict.verdict]
    sentences = [f"{claim}, with a gain of {verdict.gain:.4f}{span}."]
    if verdict.interval is None:
        sentences.append(f"One seed gives no interval; use at least {verdict.seeds_needed}.")
    elif verdict.verdict == "not-shown" and verdict.seeds_needed:
        sentences.append(f"A gap of this size would take about {verdict.seeds_needed} seeds to show.")
    if verdict.shares_examples:
        sentences.append("The search saw the same examples, which flatters the gain.")
    if worse := [f"{task} ({gain:.4f})" for task, gain in verdict.tasks.items() if gain < 0]:
        sentences.append(f"It scored worse on {', '.join(worse)}.")
    return " ".join(sentences)


def explain_narrowing(findings: Findings) -> list[str]:
    """Returns a sentence on what the mixture did to the pool's own text, if the round has measured that."""
    if findings.focus is None or not findings.focus.held_out:
        return []
    (name, own), (baseline, other) = findings.focus.held_out.items()
    changes, shares = [own[cluster] - other[cluster] for cluster in own], findings.shares
    change, worse = fmean(changes, [shares[cluster] for cluster in own]), sum(each > 0 for each in changes)
    return [
        f"On the pool's held-out text, {name} is {abs(change):.4f} bits per byte {'worse' if change > 0 else 'better'} "
        f"than {baseline}. It is worse on {worse} of {counted(len(changes), 'cluster')}."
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
