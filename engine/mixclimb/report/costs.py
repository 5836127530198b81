"""The parts of a report that say what a round cost, and how to run it again."""

import io
import shlex
from collections.abc import Iterator

from ruamel.yaml import YAML

from mixclimb.api.report import RoundReport, StageCost
from mixclimb.api.resources import API_VERSION
from mixclimb.report.blocks import Block, Code, Folded, Table, Text
from mixclimb.report.wording import duration


def costs(report: RoundReport) -> Iterator[Block]:
    if not report.costs:
        return
    summed = [name for name in StageCost.model_fields if name != "stage"]
    total = StageCost(stage="all", **{name: sum(getattr(cost, name) for cost in report.costs) for name in summed})
    on_devices = total.device_hours + total.saved_device_hours > 0
    rows = []
    for cost in (*report.costs, total):
        row = [cost.stage, f"{cost.steps:,}", duration(cost.hours), f"{cost.reused:,}", duration(cost.saved_hours)]
        if on_devices:
            row += [f"{hours:,.2f}" for hours in (cost.device_hours, cost.failed_device_hours, cost.saved_device_hours)]
        rows.append(row)
    devices = ["Device-hours", "Of them failed", "Device-hours saved"] if on_devices else []
    yield Table(["Stage", "Steps", "Time", "Steps reused", "Time saved", *devices], rows)
    yield Text(
        "Time is the sum over every attempt under this name, also of earlier edits, without time in a queue. A step is "
        "reused if another name had paid for it." + ("" if on_devices else " No accelerator was used: 0 device-hours."),
        "aside",
    )


def origins(report: RoundReport) -> Iterator[Block]:
    about, yaml, text = report.origins, YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style = False
    spec = about.spec | {"redo": about.own_redo}
    resource = {"apiVersion": API_VERSION, "kind": "MixtureRound", "metadata": {"name": report.name}, "spec": spec}
    yaml.dump(resource, text)
    rows = [("mixclimb", ", ".join(about.engines)), ("devices", ", ".join(about.devices)), *about.inputs.items()]
    yield Table(["", "Was"], rows, words=(0, 1))
    yield Folded("round.yaml, with every default", [Code(text.getvalue().rstrip())])
    yield Code(f"mixclimb run round.yaml --store {shlex.quote(about.store)}")
    yield Text(
        "Relative paths are seen from the file, so save it where the round's own was. That reuses every step, and "
        "--fresh none. Another processor can change a score's last digits.",
        "aside",
    )
