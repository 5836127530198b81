"""`mixclimb-operator`: kopf watches, and each event only says which resource is due a look."""

import argparse
import logging
from pathlib import Path
from typing import Any

import kopf
import kubernetes

from mixclimb.api.resources import GROUP, KINDS, VERSION, plural
from mixclimb_operator.cluster import Cluster
from mixclimb_operator.loops import Loops
from mixclimb_operator.objects import MANAGED, Custom, Object
from mixclimb_operator.settings import Settings


def main() -> None:
    parser = argparse.ArgumentParser(description="Runs mixclimb's resources on Kubernetes.")
    parser.add_argument("settings", type=Path, help="the JSON file that the chart writes")
    parser.add_argument("--liveness", metavar="URL", help="where to serve the liveness probe")
    arguments = parser.parse_args()
    settings = Settings.model_validate_json(arguments.settings.read_bytes())

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    for chatty in ("kopf.objects", "kopf.activities", "aiohttp.access"):
        logging.getLogger(chatty).setLevel(logging.WARNING)
    kubernetes.config.load_config()
    loops = Loops(Cluster(kubernetes.client.ApiClient()), settings)
    loops.start()
    kopf.run(
        registry=_handlers(loops),
        settings=_watching(),
        standalone=True,
        clusterwide=not settings.namespaces,
        namespaces=settings.namespaces,
        liveness_endpoint=arguments.liveness,
    )


def _handlers(loops: Loops) -> kopf.OperatorRegistry:
    """Only `on.event`: kopf's other handlers write annotations and finalizers to the objects that they watch."""
    registry = kopf.OperatorRegistry()

    async def wake_owners(body: kopf.Body, **_: Any) -> None:
        for owner in Object(dict(body)).owners:
            loops.queue.add(owner)

    async def wake(body: kopf.Body, **_: Any) -> None:
        if not (resource := Custom(dict(body))).finished:
            loops.queue.add(resource.key)
        await wake_owners(body)

    async def alive(**_: Any) -> None:
        if loops.stuck():
            raise kopf.PermanentError("reconciling has stopped")

    for kind in KINDS:
        kopf.on.event(GROUP, VERSION, plural(kind), registry=registry)(wake)
    kopf.on.event("batch", "v1", "jobs", registry=registry)(wake_owners)
    kopf.on.probe(registry=registry)(alive)
    kopf.on.login(registry=registry)(kopf.login_via_client)
    return registry


def _watching() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.posting.enabled = False
    # Scanning needs cluster-wide rights on namespaces and CRDs.
    settings.scanning.disabled = True
    # By default a watch that has gone mute is kept for ever.
    settings.watching.server_timeout = 120
    settings.watching.client_timeout = 150
    settings.watching.connect_timeout = 5
    settings.watching.label_selectors["batch", "v1", "jobs"] = ",".join(map("=".join, MANAGED.items()))
    return settings
