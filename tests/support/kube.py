"""kubectl and helm, against one cluster and one namespace."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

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

    def install(self, values, *options):
        self.run("helm", "install", "mixclimb", CHART, "--values", "-", *options, document=values)

    def apply(self, document):
        self.run("kubectl", "apply", "--filename", "-", document=document)

    def get(self, *what):
        return json.loads(self.run("kubectl", "get", *what, "--output", "json"))


def condition(body, kind):
    """The condition, if it holds for the latest spec."""
    status = body.get("status", {})
    if status.get("observedGeneration") != body["metadata"]["generation"]:
        return None
    return next((each for each in status["conditions"] if (each["type"], each["status"]) == (kind, "True")), None)
