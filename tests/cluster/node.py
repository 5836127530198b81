"""Stands where the kubelet would: it runs a pod's real arguments, and tells the API server how they ended."""

from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from typer.testing import CliRunner

from mixclimb.cli.main import app
from mixclimb_operator.api_server import OutdatedError
from mixclimb_operator.objects import Object, timestamp
from tests.support.kube import Kube, condition
from tests.support.servers import eventually


def step_of(body):
    return body["metadata"]["labels"]["mixclimb.dev/step"]


def exited(code, message="", reason="Error"):
    state = {"terminated": {"exitCode": code, "message": message, "reason": reason}}
    return {"phase": "Failed" if code else "Succeeded", "containerStatuses": [container(state)]}


EVICTED = {"conditions": [{"type": "DisruptionTarget", "status": "True", "reason": "EvictionByEvictionAPI"}]}


def container(state):
    return {"name": "engine", "image": "x", "imageID": "", "ready": False, "restartCount": 0, "state": state}


@dataclass
class Node:
    kube: Kube
    scratch: Path
    ran: list[str] = field(default_factory=list)

    def pending(self, kind=""):
        pods = self.kube.list("Pod", fieldSelector="status.phase=Pending")
        return [pod for pod in pods if step_of(pod).startswith(kind) and "deletionTimestamp" not in pod["metadata"]]

    def next_pod(self, kind=""):
        return eventually(lambda: self.pending(kind))[0]

    def report(self, pod, status):
        def written():
            with suppress(OutdatedError):
                now = self.kube.read(pod)
                return now is None or self.kube.api.replace(Object(now), {"status": now["status"] | status}, "/status")

        eventually(written, pause=0)

    def start(self, pod, hours_ago=0):
        """Shows it as running, without running it."""
        state = {"running": {"startedAt": timestamp(datetime.now(UTC) - timedelta(hours=hours_ago))}}
        ready = [{"type": "Ready", "status": "True"}]
        self.report(
            pod, {"phase": "Running", "conditions": ready, "containerStatuses": [container(state) | {"ready": True}]}
        )

    def run(self, pod):
        with self.running(pod):
            pass

    @contextmanager
    def running(self, pod):
        """It does the pod's work at once, and tells how that ended only afterwards."""
        log = self.scratch / pod["metadata"]["name"]
        log.touch()
        arguments = [each.replace("/dev/termination-log", str(log)) for each in pod["spec"]["containers"][0]["args"]]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        self.ran.append(step_of(pod))
        yield
        self.report(pod, exited(result.exit_code, log.read_text()))

    def work_until(self, check, hold=()):
        """Runs every pod that appears, but for those of the kinds of step to hold."""

        def work():
            for pod in self.pending():
                if not step_of(pod).startswith(hold):
                    self.run(pod)
            return check()

        return eventually(work, seconds=400, pause=0.05)

    def hold_at(self, document, kind, count):
        """Applies the resource, and works until so many pods of this kind of step are waiting."""
        self.kube.apply(document)
        return self.work_until(lambda: len(pods := self.pending(kind)) >= count and pods, hold=(kind,))

    def settle(self, document, hold=()):
        """Applies the resource, and works until it is Ready or Stalled."""
        self.kube.apply(document)

        def settled():
            body = self.kube.read(document)
            return (condition(body, "Ready") or condition(body, "Stalled")) and body

        return self.work_until(settled, hold)

    def wait_for(self, document, kind, reason=None):
        """Waits for a condition without running anything."""

        def holds():
            found = condition(self.kube.read(document), kind)
            return found and reason in (None, found["reason"]) and found

        return eventually(holds)
