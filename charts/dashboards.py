"""Generates the chart's Grafana dashboards: `python charts/dashboards.py FOLDER`."""

import json
import sys
from pathlib import Path
from typing import NamedTuple

from grafana_foundation_sdk.builders import dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.common import BigValueTextMode, DataSourceRef
from grafana_foundation_sdk.models.dashboard import VariableRefresh

_SOURCE = DataSourceRef(type_val="prometheus", uid="${datasource}")
_ONE = 'namespace="$namespace", name="$name"'
# The exporter names a pod in pod_name, and a step's pod begins with its kind and its key.
_OUR_PODS = 'pod_name=~"[a-z]+-[0-9a-f]{32}-.+"'


class Panel(NamedTuple):
    title: str
    query: str
    legend: str = ""
    unit: str = "short"
    is_figure: bool = False


_STATE = Panel("State", f"mixclimb_resource_state{{{_ONE}}}", "{{reason}}", "name", True)
_RETRIES = Panel("Attempts lost, by cause", f"sum by (cause) (mixclimb_retries_total{{{_ONE}}})", "{{cause}}")

_ROUND = [
    _STATE,
    Panel("Best loss", f"max(mixclimb_best_loss{{{_ONE}}})", unit="none", is_figure=True),
    Panel("Device-hours", f"max(mixclimb_device_hours{{{_ONE}}})", is_figure=True),
    Panel(
        "Budget spent", f"max(mixclimb_device_hours{{{_ONE}}} / mixclimb_budget_device_hours)", "", "percentunit", True
    ),
    Panel("Steps", f"sum by (state) (mixclimb_steps{{{_ONE}}})", "{{state}}"),
    Panel("Best proxy loss so far", f"max(mixclimb_best_loss{{{_ONE}}})", "loss", "none"),
    Panel("Training loss", f"max by (stage, run) (mixclimb_training_loss{{{_ONE}}})", "{{stage}} {{run}}", "none"),
    Panel("Tokens a second", f"sum by (stage) (mixclimb_tokens_per_second{{{_ONE}}})", "{{stage}}"),
    Panel("Running steps", f"max by (run) (mixclimb_run_progress_ratio{{{_ONE}}})", "{{run}}", "percentunit"),
    Panel("Devices", f"sum by (state) (mixclimb_devices{{{_ONE}}})", "{{state}}"),
    _RETRIES,
]
_FLEET = [
    Panel("Running", 'sum(mixclimb_resource_state{phase="Running"}) or vector(0)', is_figure=True),
    Panel("Stalled", 'sum(mixclimb_resource_state{phase="Failed"}) or vector(0)', is_figure=True),
    Panel("NPUs", "sum(machine_npu_nums)", is_figure=True),
    Panel("Unhealthy NPUs", "sum(npu_chip_info_health_status != bool 1)", is_figure=True),
    Panel("Resources", "sum by (reason) (mixclimb_resource_state)", "{{reason}}"),
    Panel("Devices held and wanted", "sum by (namespace, state) (mixclimb_devices)", "{{namespace}} {{state}}"),
    Panel("Device-hours", "sum by (namespace) (mixclimb_device_hours)", "{{namespace}}"),
    Panel("Attempts lost in the last hour", "sum by (cause) (increase(mixclimb_retries_total[1h]))", "{{cause}}"),
    Panel(
        "NPU use, by kind of step",
        f"avg by (step) (label_replace(container_npu_utilization{{{_OUR_PODS}}}, "
        '"step", "$1", "pod_name", "([a-z]+)-.*"))',
        "{{step}}",
        "percent",
    ),
    Panel("NPU use, of all chips", "avg by (model_name) (npu_chip_info_utilization)", "{{model_name}}", "percent"),
    Panel("NPU memory", f"sum by (pod_name) (container_npu_used_memory{{{_OUR_PODS}}})", "{{pod_name}}", "mbytes"),
    Panel("Hottest NPU", "max by (model_name) (npu_chip_info_temperature)", "{{model_name}}", "celsius"),
    Panel(
        "Reconcile time, 95th percentile",
        "histogram_quantile(0.95, sum by (le, kind) (rate(mixclimb_reconcile_seconds_bucket[5m])))",
        "{{kind}}",
        "s",
    ),
    Panel("Reconcile errors", "sum by (kind) (rate(mixclimb_reconcile_errors_total[5m]))", "{{kind}}", "ops"),
]
_DOCUMENTS = f'sum(mixclimb_translation_documents{{{_ONE}, state="%s"}})'
_TRANSLATION = [
    _STATE,
    Panel("Done", f"max(mixclimb_translation_progress_ratio{{{_ONE}}})", "", "percentunit", True),
    Panel("Documents", _DOCUMENTS % "read", is_figure=True),
    Panel("Quarantined", f"{_DOCUMENTS % 'quarantined'} / {_DOCUMENTS % 'read'}", "", "percentunit", True),
    Panel("Documents so far", f"sum by (state) (mixclimb_translation_documents{{{_ONE}}})", "{{state}}"),
    Panel("Tokens written a second", f'sum(mixclimb_tokens_per_second{{{_ONE}, stage="translate"}})', "all shards"),
    Panel(
        "Running shards",
        f'max by (run) (mixclimb_run_progress_ratio{{{_ONE}, stage="translate"}})',
        "{{run}}",
        "percentunit",
    ),
    _RETRIES,
]


def _panel(panel: Panel) -> stat.Panel | timeseries.Panel:
    query = prometheus.Dataquery().expr(panel.query).legend_format(panel.legend).datasource(_SOURCE).ref_id("A")
    if not panel.is_figure:
        return timeseries.Panel().title(panel.title).datasource(_SOURCE).with_target(query).unit(panel.unit).height(8)
    figure = stat.Panel().title(panel.title).datasource(_SOURCE).with_target(query.instant()).span(6).height(4)
    return figure.text_mode(BigValueTextMode.NAME) if panel.unit == "name" else figure.unit(panel.unit)


def _dashboard(name: str, panels: list[Panel], chooser: str | None) -> str:
    """`chooser` is a metric that every resource worth choosing has."""
    built = dashboard.Dashboard(f"mixclimb / {name}").uid(f"mixclimb-{name}").tags(["mixclimb"]).refresh("1m")
    built.time("now-24h", "now").with_variable(dashboard.DatasourceVariable("datasource").type("prometheus"))
    for label, series in (
        {"namespace": chooser, "name": f'{chooser}{{namespace="$namespace"}}'}.items() if chooser else ()
    ):
        variable = dashboard.QueryVariable(label).datasource(_SOURCE).query(f"label_values({series}, {label})")
        built.with_variable(variable.refresh(VariableRefresh.ON_TIME_RANGE_CHANGED))
    for number, panel in enumerate(panels, 1):
        built.with_panel(_panel(panel).id(number))
    return json.dumps(built.build(), cls=JSONEncoder, indent=1, sort_keys=True) + "\n"


if __name__ == "__main__":
    for name, panels, chooser in (
        ("round", _ROUND, "mixclimb_resource_state"),
        ("fleet", _FLEET, None),
        ("translation", _TRANSLATION, "mixclimb_translation_progress_ratio"),
    ):
        Path(sys.argv[1], f"{name}.json").write_text(_dashboard(name, panels, chooser), encoding="utf-8")
