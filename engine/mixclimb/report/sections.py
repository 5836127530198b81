"""The parts of a round's report, in order. One with nothing to say yet is left out."""

from mixclimb.api.report import RoundReport
from mixclimb.report import answer, arms, clusters, costs, export, focus, outlook, search, translation, warm_start
from mixclimb.report.blocks import ReportSection


def sections_of(report: RoundReport) -> list[ReportSection]:
    findings = report.findings
    parts = {
        "The answer": answer.answer(report),
        "Arms": arms.arms(findings),
        "Tasks": arms.tasks(findings),
        "Guards": outlook.trade_offs(findings),
        "Proxy and target": arms.proxy_and_target(findings),
        "Arms run by hand": arms.own_arms(report),
        "The mixture": clusters.mixture(findings),
        "The arms' weights": arms.weights(report),
        "The chosen documents": focus.chosen(findings),
        "The clusters": clusters.clusters(findings),
        "Earlier runs": warm_start.earlier_pools(findings),
        "The search": search.progress(findings),
        "One more iteration": outlook.another_iteration(findings),
        "Predicted and measured": search.predictions(findings),
        "Which clusters help which tasks": search.effects(findings),
        "Loss curves": arms.curves(findings),
        "Tokens": arms.tokens(findings),
        "The export": export.export(findings),
        "Cost": costs.costs(report),
        "Translation": translation.translation(findings.translation) if findings.translation else iter(()),
        "To reproduce it": costs.origins(report),
    }
    return [ReportSection(title, blocks) for title, part in parts.items() if (blocks := list(part))]
