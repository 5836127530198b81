"""Metrics, alerts and dashboards, on a real Prometheus that scrapes a real round."""

import json
import subprocess
import sys
import urllib.parse
import urllib.request
from contextlib import contextmanager

import prometheus_client

from tests.cluster.node import EVICTED, exited
from tests.support import servers
from tests.support.chat import Chat, serving
from tests.support.kube import CHART, condition
from tests.support.rounds import tiny_round
from tests.support.tools import ROOT, system_tool, tool

DASHBOARDS = {path.name: path.read_text() for path in (CHART / "dashboards").iterdir()}


def test_the_alert_rules():
    result = subprocess.run(
        [system_tool("promtool", "prometheus"), "test", "rules", ROOT / "tests/cluster/alerts.yaml"]
    )
    assert result.returncode == 0


def test_the_checked_in_dashboards_match_their_generator(tmp_path):
    subprocess.run([sys.executable, ROOT / "charts" / "dashboards.py", tmp_path], check=True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == DASHBOARDS, "run `make dashboards`"


@contextmanager
def npu_exporter(pod):
    """The only series that the test supplies, with the names and labels that Huawei documents."""
    registry = prometheus_client.CollectorRegistry()
    labels = {"id": "0", "model_name": "910B3", "namespace": pod["namespace"], "pod_name": pod["name"]}
    for name in ("utilization", "health_status", "temperature"):
        prometheus_client.Gauge(f"npu_chip_info_{name}", "", labels, registry=registry).labels(**labels).set(1)
    for name in ("utilization", "used_memory"):
        prometheus_client.Gauge(f"container_npu_{name}", "", labels, registry=registry).labels(**labels).set(1)
    prometheus_client.Gauge("machine_npu_nums", "", registry=registry).set(8)
    server, _ = prometheus_client.start_http_server(0, "127.0.0.1", registry)
    try:
        yield f"127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


@contextmanager
def prometheus(targets, folder):
    scrapes = [{"job_name": "all", "honor_labels": True, "static_configs": [{"targets": targets}]}]
    config = {
        "global": {"scrape_interval": "300ms"},
        "scrape_configs": scrapes,
        "rule_files": [str(CHART / "rules/alerts.yaml")],
    }
    (folder / "prometheus.yml").write_text(json.dumps(config))
    address = f"127.0.0.1:{servers.free_port()}"
    flags = [
        f"--config.file={folder}/prometheus.yml",
        f"--storage.tsdb.path={folder}",
        f"--web.listen-address={address}",
    ]

    def query(expression):
        url = f"http://{address}/api/v1/query?{urllib.parse.urlencode({'query': expression})}"
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
            return [float(each["value"][1]) for each in json.load(answer)["data"]["result"]]

    with servers.running([tool("prometheus"), *flags], folder / "prometheus.log"):
        servers.eventually(lambda: servers.answers(f"http://{address}/-/ready"))
        yield query


def test_every_panel_shows_something_of_a_real_round(prepared, data, operator, tmp_path, monkeypatch):
    monkeypatch.setenv("MIXCLIMB_DEVICE", "cpu")
    node, namespace = prepared, prepared.kube.namespace
    one = f'{{namespace="{namespace}"}}'
    with serving(Chat(latency=0.3)) as chat, operator.restarted(resyncSeconds=0.5, namespaces=[namespace]):
        translation = {"languages": {"source": "en", "target": "de"}, "translator": chat.translator(), "shards": 2}
        changes = {
            "search": {"iterations": [2], "strategy": "random"},
            "proxy": {"compute": {"profile": "npu", "devices": 1}},
            "target": None,
            "export": {"tokens": 6000},
            "translation": translation | {"maxQuarantinedShare": 1},
            "budget": {"deviceHours": 10},
        }
        evicted, pod = node.hold_at(document := tiny_round(data, **changes), "anneal", 2)
        with npu_exporter(pod["metadata"]) as exporter, prometheus([operator.address, exporter], tmp_path) as query:
            node.report(evicted, exited(143) | EVICTED)
            node.start(pod)
            with node.running(pod):
                assert 0 < servers.eventually(lambda: query(f"mixclimb_training_loss{one}"))[0] < 7
            pod, _ = node.hold_at(document, "translate", 2)
            assert "MIXCLIMB_TRANSLATOR_KEY" in str(pod["spec"]["containers"][0]["env"])
            node.start(pod)
            with node.running(pod):
                servers.eventually(lambda: query('mixclimb_tokens_per_second{stage="translate"}'))
            status = node.settle(document)["status"]
            assert condition(node.kube.read(document), "Ready"), status
            servers.eventually(lambda: query('mixclimb_resource_state{phase="Succeeded"}'))

            assert query(f"mixclimb_best_loss{one}") == [status["loss"]]
            assert query('mixclimb_retries_total{cause="interrupted"}') == [1]
            assert query('mixclimb_translation_documents{state="read"}') == [status["translation"]["read"]]
            panels = [panel for text in DASHBOARDS.values() for panel in json.loads(text)["panels"]]
            for panel in panels:
                expression = panel["targets"][0]["expr"].replace("$namespace", namespace).replace("$name", "tiny")
                values = query(f"last_over_time(({expression})[5m:200ms])")
                assert any(value == value for value in values), panel["title"]
    assert status["translation"]["kept"] > 0
    assert len(node.kube.list("TranslationShard")) == 2
