"""Kubernetes events: one for each stage that begins, and for each change in why a resource is not ready."""

import logging
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from mixclimb_operator.api_server import ApiError, ApiServer, OutdatedError
from mixclimb_operator.objects import Custom, timestamp

log = logging.getLogger(__name__)

_MESSAGE_CHARACTERS = 1000
_WARNINGS = ("Waiting", "Retrying")


class Event(NamedTuple):
    type: Literal["Normal", "Warning"]
    reason: str
    message: str


def events_for(before: Custom, after: Custom) -> Iterator[Event]:
    """Yields the events for a change of status. A child gets only warnings, or thousands would bury its round's."""
    for stage in after.status.get("stages", []):
        if after.is_root and stage not in before.status.get("stages", []):
            yield Event("Normal", "StageStarted", f"{stage} has started")
    if after.reason != "Progressing" and (before.reason != after.reason or not before.answered):
        if after.stalled or after.reason in _WARNINGS:
            yield Event("Warning", after.reason, after.message)
        elif after.is_root:
            yield Event("Normal", after.reason, after.message)


def post(api: ApiServer, about: Custom, event: Event) -> None:
    """Creates an event. The status has the same facts, so one that is lost holds nothing up."""
    now = timestamp(datetime.now(UTC))
    body = {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"generateName": f"{about.name}-", "namespace": about.key.namespace},
        "involvedObject": about.reference | {"namespace": about.key.namespace},
        "source": {"component": "mixclimb"},
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }
    try:
        api.create(body | event._replace(message=event.message[:_MESSAGE_CHARACTERS])._asdict())
    except (ApiError, OutdatedError) as error:
        log.warning("an event was lost: %s", error, extra={"fields": about.key._asdict()})
