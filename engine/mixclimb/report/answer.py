"""What a round found, in plain words."""

from collections.abc import Iterator

from mixclimb.api.corpus_findings import Cluster
from mixclimb.api.fields import listed
from mixclimb.api.outcome import Findings
from mixclimb.api.report import RoundReport
from mixclimb.report.arms import mean_scores
from mixclimb.report.blocks import Text
from mixclimb.report.export import where_it_is
from mixclimb.report.wording import GAINS, explain_guards, explain_narrowing, explain_translation, explain_verdict

_CLUSTERS_NAMED = 3
_LEAST_SHOWN = 0.005


def answer(report: RoundReport) -> Iterator[Text]:
    findings = report.findings
    if report.problem:
        yield Text(f"This round has stopped before its end: {report.problem}", "worse")
    elif not report.finished:
        where = f" When this was written, it was at: {', '.join(report.working_on)}." if report.working_on else ""
        yield Text(f"This round has not finished.{where}", "lead")
    if findings.selection:
        yield Text(_the_mixture(findings), "lead")
    elif findings.trials:
        best = min(findings.trials, key=lambda trial: trial.loss)
        yield Text(f"The best of {len(findings.trials):,} proxy runs so far is {best.name}, at {best.loss:.4f}.")
    elif findings.clusters and findings.pool:
        documents, clusters = findings.pool.documents, len(findings.clusters)
        yield Text(f"The pool's {documents:,} documents fall into {clusters} clusters.", "lead")
    yield from (Text(explain_verdict(verdict), verdict.verdict) for verdict in findings.verdicts)
    yield from (Text(text, "plain" if kept else "trade-off") for text, kept in explain_guards(findings.verdicts))
    unbeaten = {verdict.baseline for verdict in findings.verdicts if verdict.verdict != "better"} | {"strongest"}
    yield from (Text(f"{arm.name}: {arm.notes[0]}") for arm in findings.arms if arm.name in unbeaten and arm.notes)
    yield from map(Text, explain_narrowing(findings))
    yield from _against_the_base(findings)
    if findings.verdicts:
        yield Text(_how_sure(findings), "aside")
    elif findings.selection:
        yield Text("The mixture has not been tested against a baseline, so no gain is claimed.", "not-shown")
    if failed := [trial.name for trial in findings.failed_trials]:
        yield Text(f"The search went without {listed(failed)}, which failed.", "worse")
    if findings.translation:
        yield Text(explain_translation(findings.translation))
    yield from where_it_is(findings)


def _the_mixture(findings: Findings) -> str:
    assert findings.selection is not None
    weights, shares = findings.selection.weights, findings.shares

    def share(cluster: Cluster) -> str:
        about = f" ({', '.join(cluster.keywords[:3])})" if cluster.keywords else ""
        return f"{weights[cluster.name]:.0%} {cluster.name}{about}, against {shares[cluster.name]:.0%} of the pool"

    heaviest = sorted(findings.groups, key=lambda cluster: -weights[cluster.name])
    named = [cluster for cluster in heaviest[:_CLUSTERS_NAMED] if weights[cluster.name] >= _LEAST_SHOWN] or heaviest[:1]
    rest = sum(weights[cluster.name] for cluster in heaviest[len(named) :])
    others = f" The other {rest:.0%} is from lighter clusters." if rest >= _LEAST_SHOWN else ""
    return f"The chosen mixture, named found below, is {'; '.join(map(share, named))}.{others}"


def _how_sure(findings: Findings) -> str:
    shares_examples = findings.verdicts[0].shares_examples
    unseen = "seeds" if shares_examples else "seeds and examples"
    basis = f"Gains are in {GAINS[findings.objective]} of the target model, on {unseen} that the search never used."
    if not any(verdict.interval for verdict in findings.verdicts):
        return basis
    if not findings.verdicts[0].covers_examples:
        return f"{basis} The intervals cover the variation between seeds, and not that between examples."
    cover = "The intervals cover the variation between seeds and between examples, with this base model"
    promise = ", and are wide enough that a round with no real gain claims one less than 5% of the time"
    return f"{basis} {cover}{'' if shares_examples else promise}."


def _against_the_base(findings: Findings) -> Iterator[Text]:
    found = next((arm for arm in findings.arms if arm.name == "found"), None)
    if found and (base := findings.bases.get("target")):
        pairs = zip(mean_scores([base]), mean_scores(found.runs), strict=True)
        if worse := [after.name for before, after in pairs if after.is_worse_than(before)]:
            text = f"After training on found, the model scores worse than it did untouched on {listed(worse)}."
            yield Text(text, "worse")
