"""Kubernetes events: one for each stage that begins, and for each change in why a resource is not ready."""

import logging
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from mixclimb_operator.cluster import ApiError, ApiServer, OutdatedError
from mixclimb_operator.objects import Custom, timestamp

log = logging.getLogger(__name__)

_MESSAGE_CHARACTERS = 1000
_WARNINGS = ("Waiting", "Retrying")


class Note(NamedTuple):
    type: Literal["Normal", "Warning"]
    reason: str
    message: str


def notes_on(before: Custom, after: Custom) -> Iterator[Note]:
    """A round speaks for its children while all is well, or thousands of them would bury its own."""
    speaks = after.root == after.key
    for stage in after.status.get("stages", []) if speaks else ():
        if stage not in before.status.get("stages", []):
            yield Note("Normal", "StageStarted", f"{stage} has started")
    if after.reason != "Progressing" and (before.reason != after.reason or not before.answered):
        if after.stalled or after.reason in _WARNINGS:
            yield Note("Warning", after.reason, after.message)
        elif speaks:
            yield Note("Normal", after.reason, after.message)


def post(cluster: ApiServer, about: Custom, note: Note) -> None:
    """The status has the same facts, so an event that is lost holds nothing up."""
    now = timestamp(datetime.now(UTC))
    event = {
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
        cluster.create(event | note._replace(message=note.message[:_MESSAGE_CHARACTERS])._asdict())
    except (ApiError, OutdatedError) as error:
        log.warning("an event was lost: %s", error, extra={"fields": about.key._asdict()})
