"""Faults, inflicted on the test's own namespace and on the relays that the test itself runs."""

import random
import time
from collections import Counter
from dataclasses import dataclass, field

from tests.support.kube import Kube
from tests.support.relays import Relay


def evict(kube, pod):
    name = pod["metadata"]["name"]
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
    path = f"/api/v1/namespaces/{kube.namespace}/pods/{name}/eviction"
    return kube.call("kubectl", "create", "--raw", path, "--filename", "-", document=eviction).returncode == 0


@dataclass
class Chaos:
    kube: Kube
    relays: dict[str, Relay]
    inflicted: Counter = field(default_factory=Counter)
    draw: random.Random = field(default_factory=lambda: random.Random(0))

    def strike(self):
        """With the kind that has struck least, if a step is running."""
        pods = self.kube.list("Pod", labelSelector="mixclimb.dev/step", fieldSelector="status.phase=Running")
        if not (pods := [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]):
            return
        pod = self.draw.choice(pods)
        match kind := min(["eviction", "operator", "job", *self.relays], key=self.inflicted.__getitem__):
            case "eviction":
                struck = evict(self.kube, pod)
            case "operator":
                selector = "app.kubernetes.io/name=mixclimb"
                struck = self.kube.run(
                    "kubectl", "delete", "pod", "--selector", selector, "--grace-period=0", "--force"
                )
            case "job":
                struck = self.kube.run(
                    "kubectl", "delete", "job", pod["metadata"]["labels"]["job-name"], "--wait=false"
                )
            case _:
                self.relays[kind].set("down")
                time.sleep(self.draw.uniform(3, 25 if self.inflicted[kind] else 6))
                self.relays[kind].set("up")
                struck = True
        self.inflicted[kind] += bool(struck)
