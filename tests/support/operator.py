"""The real operator as a process, with the settings and the rights that the chart gives it."""

import json
import re
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support import servers


class Operator:
    def __init__(self, system, folder):
        self.folder, self.log, self.stack = folder, folder / "operator.log", ExitStack()
        self.settings = json.loads(system.get("configmap", "mixclimb")["data"]["settings.json"])
        self.cluster = json.loads(system.kubeconfig.read_text())["clusters"][0]["cluster"]
        self.token = system.run("kubectl", "create", "token", "mixclimb").strip()
        self.profiles, self.address = self.settings["profiles"], f"127.0.0.1:{servers.free_port()}"

    def start(self, server=None, environment=None, **changes):
        (settings := self.folder / "settings.json").write_text(json.dumps(self.settings | changes))
        cluster = {"server": server} if server else self.cluster
        variables = {"KUBECONFIG": str(servers.write_kubeconfig(self.folder / "operator.json", cluster, self.token))}
        command = [Path(sys.executable).with_name("mixclimb-operator"), settings, "--listen", self.address]
        self.process = self.stack.enter_context(servers.running(command, self.log, **variables | (environment or {})))
        servers.eventually(lambda: self.answers("readyz"), pause=0.05)

    def kill(self):
        self.stack.close()

    @contextmanager
    def restarted(self, **changes):
        self.kill()
        try:
            self.start(**changes)
            yield
        finally:
            self.kill()
            self.start()

    def answers(self, probe):
        return servers.answers(f"http://{self.address}/{probe}")

    def next_resync(self):
        with servers.fetch(f"http://{self.address}/metrics") as page:
            last = re.search(r"(?m)^mixclimb_last_resync_timestamp_seconds (.+)", page.read().decode())
        return float(last[1]) + self.settings["resyncSeconds"]

    def logged(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]
