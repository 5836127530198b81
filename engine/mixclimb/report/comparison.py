"""Two rounds side by side."""

from collections.abc import Iterator

from mixclimb.api.changes import changed_fields
from mixclimb.api.outcome import Findings
from mixclimb.api.report import RoundReport
from mixclimb.report.blocks import Block, ReportSection, Table, Text
from mixclimb.report.clusters import side_by_side
from mixclimb.report.wording import duration, explain_verdict


def comparison(first: RoundReport, second: RoundReport) -> list[ReportSection]:
    parts = {
        "What differs": _differences(first, second),
        "The mixtures": _mixtures(first, second),
        "Arms": _arms(first, second),
        "Cost": _costs(first, second),
    }
    return [ReportSection(title, blocks) for title, part in parts.items() if (blocks := list(part))]


def _differences(first: RoundReport, second: RoundReport) -> Iterator[Block]:
    yield from (Text(f"{each.name} has not finished.", "lead") for each in (first, second) if not each.finished)
    changes = changed_fields(first.origins.spec, second.origins.spec, "spec")
    changes += changed_fields(first.origins.inputs, second.origins.inputs, "found at spec")
    yield Table(["Field", first.name, second.name], changes, words=(0, 1, 2)) if changes else Text("Only their names.")


def _mixtures(first: RoundReport, second: RoundReport) -> Iterator[Block]:
    one, other = first.findings.selection, second.findings.selection
    if one is None or other is None:
        return
    if _clusters(first.findings) == _clusters(second.findings):
        groups = max(first.findings.groups, second.findings.groups, key=len)
        moved = sum(abs(one.weights.get(each.name, 0) - other.weights.get(each.name, 0)) for each in groups) / 2
        yield Text(f"They have the same clusters, and differ in {moved:.1%} of the mixture.")
        if first.findings.focus and second.findings.focus and first.findings.focus.group != second.findings.focus.group:
            yield Text("They chose different documents, so their mixtures differ by more than that.")
        yield side_by_side(groups, (first.name, one.weights), (second.name, other.weights))
    else:
        yield Text("Their clusters differ, so their weights do not compare.")
        yield side_by_side(first.findings.groups, (first.name, one.weights))
        yield side_by_side(second.findings.groups, (second.name, other.weights))


def _clusters(findings: Findings) -> list[tuple[str, int, list[str]]]:
    return [(each.name, each.documents, each.samples) for each in findings.clusters]


def _arms(first: RoundReport, second: RoundReport) -> Iterator[Block]:
    sides = [{arm.name: f"{arm.loss:.4f}" for arm in each.findings.arms} for each in (first, second)]
    if not (names := list(sides[0] | sides[1])):
        return
    yield Table(["Arm", first.name, second.name], [[name, *(side.get(name, "") for side in sides)] for name in names])
    if len({arm.protocol for each in (first, second) for arm in each.findings.arms}) > 1:
        text = "They were scored on different examples or in different ways, so these losses do not compare."
        yield Text(text, "worse")
    elif all(sides):
        yield Text("They were scored alike. No difference between the two rounds has been tested for chance.", "aside")
    for each in (first, second):
        for verdict in each.findings.verdicts:
            yield Text(f"{each.name}: {explain_verdict(verdict)}", verdict.verdict)


def _costs(first: RoundReport, second: RoundReport) -> Iterator[Block]:
    rows = [
        [
            each.name,
            f"{len(each.findings.trials):,}",
            duration(sum(cost.hours for cost in each.costs)),
            duration(sum(cost.saved_hours for cost in each.costs)),
            f"{sum(cost.device_hours for cost in each.costs):,.2f}",
            f"{sum(cost.saved_device_hours for cost in each.costs):,.2f}",
        ]
        for each in (first, second)
    ]
    yield Table(["Round", "Proxy runs", "Time", "Time saved", "Device-hours", "Device-hours saved"], rows)
