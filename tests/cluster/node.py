"""Stands where the kubelet would: it runs a pod's real arguments, and tells the API server how they ended."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from typer.testing import CliRunner

from mixclimb.cli.main import app
from tests.support.kube import Kube, condition
from tests.support.servers import eventually


def step_of(body):
    return body["metadata"]["labels"]["mixclimb.dev/step"]


def exited(code, message="", reason="Error"):
    state = {"terminated": {"exitCode": code, "message": message, "reason": reason}}
    return {"phase": "Failed" if code else "Succeeded", "containerStatuses": [container(state)]}


def container(state):
    return {"name": "engine", "image": "x", "imageID": "", "ready": False, "restartCount": 0, "state": state}


@dataclass
class Node:
    kube: Kube
    scratch: Path
    ran: list[str] = field(default_factory=list)

    def pending(self, kind=""):
        pods = self.kube.get("pods", "--field-selector", "status.phase=Pending")["items"]
        return [pod for pod in pods if step_of(pod).startswith(kind) and "deletionTimestamp" not in pod["metadata"]]

    def next_pod(self, kind=""):
        return eventually(lambda: self.pending(kind))[0]

    def report(self, pod, status):
        patch = json.dumps({"status": status})
        self.kube.run("kubectl", "patch", "pod", pod["metadata"]["name"], "--subresource=status", "--patch", patch)

    def run(self, pod):
        log = self.scratch / pod["metadata"]["name"]
        log.touch()
        arguments = [each.replace("/dev/termination-log", str(log)) for each in pod["spec"]["containers"][0]["args"]]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        self.ran.append(step_of(pod))
        self.report(pod, exited(result.exit_code, log.read_text()))

    def work_until(self, check, hold=()):
        """Runs every pod that appears, but for those of the kinds of step to hold."""

        def work():
            for pod in self.pending():
                if not step_of(pod).startswith(hold):
                    self.run(pod)
            return check()

        return eventually(work, seconds=240)

    def settle(self, document, hold=()):
        """Applies the resource, and works until it is Ready or Stalled."""
        self.kube.apply(document)

        def settled():
            body = self.kube.get(document["kind"], document["metadata"]["name"])
            return (condition(body, "Ready") or condition(body, "Stalled")) and body

        return self.work_until(settled, hold)

    def wait_for(self, document, kind, reason=None):
        """Waits for a condition without running anything."""

        def holds():
            found = condition(self.kube.get(document["kind"], document["metadata"]["name"]), kind)
            return found and reason in (None, found["reason"]) and found

        return eventually(holds)
