"""The step that writes a round's report."""

from mixclimb.plan.model_steps import REPORT_PAGE, RUNS_TABLE, Report
from mixclimb.plan.step import NoResults
from mixclimb.report.page import render_page
from mixclimb.run.warm_start import history_as_csv
from mixclimb.run.workspace import Workspace


def report(step: Report, workspace: Workspace) -> NoResults:
    workspace.output(REPORT_PAGE).write_bytes(render_page(step.title, step.findings).encode())
    workspace.output("findings.json").write_bytes(step.findings.model_dump_json(indent=1).encode())
    if step.history:
        workspace.output(RUNS_TABLE).write_bytes(history_as_csv(step.history).encode())
    return NoResults()
