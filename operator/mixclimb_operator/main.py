"""`mixclimb-operator`: kopf watches, and each event only brings the cache up to date."""

import argparse
import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import kopf
import kubernetes

from mixclimb.api.resources import plural
from mixclimb.store.traffic import REQUESTS_AT_ONCE
from mixclimb_operator.api_server import PAGE, WATCHED, ApiServer, api_version
from mixclimb_operator.cache import Cache
from mixclimb_operator.logs import log_as_json
from mixclimb_operator.loops import Loops
from mixclimb_operator.objects import Object
from mixclimb_operator.serving import serve
from mixclimb_operator.settings import Settings


def main() -> None:
    parser = argparse.ArgumentParser(description="Runs mixclimb's resources on Kubernetes.")
    parser.add_argument("settings", type=Path, help="the JSON file that the chart writes")
    parser.add_argument("--listen", metavar="HOST:PORT", help="where to serve /healthz, /readyz and /metrics")
    arguments = parser.parse_args()
    settings = Settings.model_validate_json(arguments.settings.read_bytes())
    log_as_json()
    # A proxy in the chart's env is for the bucket and the hub.
    if api_server := os.environ.get("KUBERNETES_SERVICE_HOST"):
        others = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join(filter(None, [others, api_server]))
    kubernetes.config.load_config()
    configuration = kubernetes.client.Configuration.get_default_copy()
    configuration.connection_pool_maxsize = settings.workers * REQUESTS_AT_ONCE + 2
    loops = Loops(ApiServer(kubernetes.client.ApiClient(configuration)), settings)
    if arguments.listen:
        host, _, port = arguments.listen.rpartition(":")
        serve(loops, host, int(port))
    loops.start()
    kopf.run(
        registry=_handlers(loops.cache),
        settings=_watching(),
        standalone=True,
        clusterwide=not settings.namespaces,
        namespaces=settings.namespaces,
    )


def _handlers(cache: Cache) -> kopf.OperatorRegistry:
    """Registers only `on.event`, as kopf's other handlers write annotations and finalizers to what they watch."""
    registry = kopf.OperatorRegistry()

    async def note(event: kopf.RawEvent, **_: Any) -> None:
        body: Any = event["object"]
        if event["type"] == "DELETED":
            cache.drop(Object(body))
        else:
            cache.put(body)

    for kind in WATCHED:
        kopf.on.event(api_version(kind), plural(kind), registry=registry)(note)
    kopf.on.login(registry=registry)(kopf.login_via_client)
    return registry


class _NoDiffs(kopf.AnnotationsDiffBaseStorage):
    """A storage that keeps nothing. kopf would copy each event's whole body, for handlers that are not used here."""

    def build(self, **_: Any) -> kopf.BodyEssence:
        return {}


class _EndlessWaits:
    """The seconds between kopf's tries of a request. If they ran out, one forbidden watch would end the process."""

    def __iter__(self) -> Iterator[float]:
        return itertools.chain((1, 1, 2, 3, 5, 8, 13, 21), itertools.repeat(60))


def _watching() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.posting.enabled = False
    settings.networking.error_backoffs = _EndlessWaits()
    settings.persistence.diffbase_storage = _NoDiffs()
    # An idle worker holds on to its last event, and the first listing makes one for every object.
    settings.queueing.idle_timeout = 0.1
    # Scanning needs cluster-wide rights on namespaces and CRDs.
    settings.scanning.disabled = True
    # By default a watch that has gone mute is kept for ever.
    settings.watching.server_timeout = 120
    settings.watching.client_timeout = 150
    settings.watching.connect_timeout = 5
    settings.watching.chunk_size = PAGE
    for kind, selectors in WATCHED.items():
        if labels := selectors.get("labelSelector"):
            settings.watching.label_selectors[api_version(kind), plural(kind)] = labels
        if fields := selectors.get("fieldSelector"):
            settings.watching.field_selectors[api_version(kind), plural(kind)] = fields
    return settings
