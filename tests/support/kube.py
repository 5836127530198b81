"""kubectl and helm, against one cluster and one namespace."""

import json
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from mixclimb_operator.api_server import ApiServer
from mixclimb_operator.objects import Key
from tests.support.servers import eventually
from tests.support.tools import ROOT, tool

CHART = ROOT / "charts" / "mixclimb"


@dataclass(frozen=True)
class Kube:
    kubeconfig: Path
    namespace: str

    def call(self, program, *arguments, document=None):
        command = [tool(program), "--kubeconfig", self.kubeconfig, "--namespace", self.namespace, *arguments]
        return subprocess.run(command, input=json.dumps(document), capture_output=True, text=True)

    def run(self, program, *arguments, document=None):
        result = self.call(program, *arguments, document=document)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def create_namespace(self):
        self.run("kubectl", "create", "namespace", self.namespace)
        self.run("kubectl", "label", "namespace", self.namespace, "pod-security.kubernetes.io/enforce=restricted")

    def define(self, api_version, kind):
        """Another project's kind, without its schema."""
        (group, version), plural = api_version.split("/"), f"{kind.lower()}s"
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        spec = {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        }
        about = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
        self.apply(about | {"metadata": {"name": f"{plural}.{group}"}, "spec": spec})
        self.run("kubectl", "wait", "--for=condition=Established", f"crd/{plural}.{group}")

    def install(self, values, *options):
        self.run("helm", "install", "mixclimb", CHART, "--values", "-", *options, document=values)

    def apply(self, document):
        self.run("kubectl", "apply", "--filename", "-", document=document)

    def settle(self, document):
        """Applies a resource, and returns it once it is ready or stalled."""
        self.apply(document)

        def settled():
            body = self.read(document)
            return (condition(body, "Ready") or condition(body, "Stalled")) and body

        return eventually(settled, seconds=900, pause=1)

    @cached_property
    def api(self):
        return api_of(self.kubeconfig)

    def list(self, kind, **query):
        return [body for page, _ in self.api.pages(kind, self.namespace, **query) for body in page]

    def read(self, document):
        return self.api.get(Key(document["kind"], self.namespace, document["metadata"]["name"]))

    def get(self, *what):
        return json.loads(self.run("kubectl", "get", *what, "--output", "json"))


def api_of(kubeconfig):
    """For tests that make too many calls to start kubectl for each."""
    from kubernetes.config import new_client_from_config

    return ApiServer(new_client_from_config(str(kubeconfig)))


def condition(body, kind):
    """The condition, if it holds for the latest spec."""
    status = body.get("status", {})
    if status.get("observedGeneration") != body["metadata"]["generation"]:
        return None
    return next((each for each in status["conditions"] if (each["type"], each["status"]) == (kind, "True")), None)
