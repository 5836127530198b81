"""One operator for several teams: their namespaces come and go, and the bucket's keys change."""

import os
import re

import pytest

from mixclimb_operator.main import _watching
from tests.support import servers
from tests.support.kube import CHART, Kube
from tests.support.operator import Operator
from tests.support.rounds import tiny_round
from tests.support.servers import eventually


@pytest.fixture
def alone(operator):
    """Stops the session's operator, which serves every namespace."""
    operator.kill()
    yield
    operator.start()


def served(operator):
    with servers.fetch(f"http://{operator.address}/metrics") as page:
        found = re.findall(r'mixclimb_namespace_served{namespace="(.+)"} (.)', page.read().decode())
    return {namespace: value == "1" for namespace, value in found}


def test_a_deleted_namespace_stops_neither_the_others_nor_an_upgrade(alone, node, new_node, data, kubeconfig, tmp_path):
    (system := Kube(kubeconfig, "teams")).create_namespace()
    leaving = new_node()
    gone, staying = leaving.kube.namespace, node.kube.namespace
    values = {
        "store": {"uri": "s3://operator/store"},
        "namespaces": [gone, staying],
        "networkPolicy": {"enabled": True},
        "operator": {"resyncSeconds": 1},
    }

    def upgrade(**changes):
        return system.run("helm", "upgrade", "mixclimb", CHART, "--values", "-", document=values | changes)

    system.install(values)
    operator = Operator(system, tmp_path)
    with operator.stack:
        operator.start()
        system.run("kubectl", "delete", "namespace", gone)
        eventually(lambda: served(operator) == {gone: False, staying: True})
        node.kube.apply(tiny_round(data))
        pod = node.next_pod("resolve")
        assert f"The namespace {gone} is gone" in upgrade()

        operator.kill()
        operator.start()
        node.run(pod)
        assert node.next_pod("scan")

        # With none of its namespaces left, it must not be taken for an operator of all.
        upgrade(namespaces=[gone])
        assert system.call("kubectl", "get", "clusterrole", "teams-mixclimb-operator").returncode
        eventually(lambda: served(operator) == {gone: False, staying: False})
        due = operator.next_resync()
        eventually(lambda: operator.next_resync() > due)

        leaving.kube.create_namespace()
        assert "is gone" not in upgrade()
        leaving.kube.apply(tiny_round(data))
        assert leaving.next_pod("resolve")
    leaving.kube.run("kubectl", "delete", "mixtureround", "tiny")


def test_kopf_never_gives_up_on_a_forbidden_watch():
    waits = _watching().networking.error_backoffs
    assert len(list(zip(waits, range(10_000), strict=False))) == 10_000
    assert next(iter(waits)) == 1


def mounted_secret(pod):
    """Names the Secret that is mounted where the engine looks for keys."""
    (container,) = pod["containers"]
    (folder,) = (each["value"] for each in container["env"] if each["name"] == "MIXCLIMB_S3_KEYS_FOLDER")
    (mount,) = (each for each in container["volumeMounts"] if each["mountPath"] == folder)
    return next(each["secret"]["secretName"] for each in pod["volumes"] if each["name"] == mount["name"])


def test_new_keys_need_no_restart(node, data, operator, kubeconfig, tmp_path):
    (tmp_path / "AWS_ACCESS_KEY_ID").write_text("revoked-key")
    (tmp_path / "AWS_SECRET_ACCESS_KEY").write_text(os.environ["AWS_SECRET_ACCESS_KEY"])
    environment = {"MIXCLIMB_S3_KEYS_FOLDER": str(tmp_path)}
    with operator.restarted(environment=environment, resyncSeconds=1, namespaces=[node.kube.namespace]):
        node.kube.apply(document := tiny_round(data))
        assert "InvalidAccessKeyId" in node.wait_for(document, "Stalled")["message"]
        (tmp_path / "AWS_ACCESS_KEY_ID").write_text(os.environ["AWS_ACCESS_KEY_ID"])
        step = node.next_pod("resolve")
    deployment = Kube(kubeconfig, "system").get("deployment", "mixclimb")
    assert mounted_secret(step["spec"]) == mounted_secret(deployment["spec"]["template"]["spec"]) == "mixclimb-store"
