"""The calls that the operator makes to the API server."""

import json
import math
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

import urllib3
from kubernetes.client import ApiClient

from mixclimb.api.resources import API_VERSION, RESOURCE_KINDS, plural
from mixclimb.errors import RunError
from mixclimb.store.traffic import request_ended
from mixclimb_operator.objects import MANAGED, RECORDED_LABEL, STEP_LABEL, Body, Key, Object, wrap

_OURS = ",".join(map("=".join, MANAGED.items()))
WATCHED: dict[str, dict[str, str]] = {
    **{kind: {} for kind in RESOURCE_KINDS},
    "Job": {"labelSelector": f"{_OURS},{STEP_LABEL},!{RECORDED_LABEL}"},
    # Only to say why a pod does not start.
    "Pod": {"labelSelector": f"{_OURS},{STEP_LABEL}", "fieldSelector": "status.phase=Pending"},
}
_API_VERSIONS = {
    "Job": "batch/v1",
    "PodGroup": "scheduling.volcano.sh/v1beta1",
    "Workload": "kueue.x-k8s.io/v1beta1",
    "CustomResourceDefinition": "apiextensions.k8s.io/v1",
} | dict.fromkeys(RESOURCE_KINDS, API_VERSION)
_TIMEOUT = urllib3.Timeout(connect=5, read=60)
_RETRY = urllib3.Retry(1, respect_retry_after_header=False)
PAGE = 100
"""Objects in one answer to a listing. A larger page would set the peak of memory."""


class OutdatedError(Exception):
    """The object changed, came or went since it was read."""


class ApiError(RunError):
    """The API server refused, or could not be reached."""


class ForbiddenError(ApiError):
    """The operator lacks the right, as in a namespace that was deleted along with its Role."""


def api_version(kind: str) -> str:
    return _API_VERSIONS.get(kind, "v1")


class ApiServer:
    """Sends plain JSON over the official client's connection. Its typed models would cost more than all the rest."""

    def __init__(self, client: ApiClient) -> None:
        self._configuration, self._pool = client.configuration, client.rest_client.pool_manager
        self._warnings: dict[str, tuple[float, dict[str, str]]] = {}
        self._listing_warnings = threading.Lock()

    def get(self, key: Key) -> Body | None:
        with suppress(OutdatedError):
            return self._call("GET", _path(*key))
        return None

    def pages(self, kind: str, namespace: str, **query: str) -> Iterator[tuple[list[Body], int]]:
        """Yields a listing's pages, each with the listing's version. An empty namespace means all."""
        query, about = query | {"limit": str(PAGE)}, {"kind": kind, "apiVersion": api_version(kind)}
        while True:
            try:
                page = self._call("GET", f"{_path(kind, namespace)}?{urlencode(query)}")
            except OutdatedError:
                raise ApiError(f"the API server has no {plural(kind)}; apply the chart's CRDs") from None
            yield [item | about for item in page["items"]], int(page["metadata"]["resourceVersion"])
            if not (token := page["metadata"].get("continue")):
                return
            query["continue"] = token

    def pods_of(self, namespace: str, step: str, *, latest: bool) -> list[Object]:
        """Lists a step's pods. Unless they must be the latest, the API server answers from its cache."""
        query = {"labelSelector": f"{STEP_LABEL}={step}"} | ({} if latest else {"resourceVersion": "0"})
        return [wrap(body) for page, _ in self.pages("Pod", namespace, **query) for body in page]

    def last_warning(self, about: Object, seconds_stale: float) -> str | None:
        """Returns the latest warning about an object. A listing scans a whole namespace, so all in it share one."""
        namespace = about.key.namespace
        with self._listing_warnings:
            listed, warnings = self._warnings.get(namespace, (-math.inf, {}))
            if (now := time.monotonic()) > listed + seconds_stale:
                pages = self.pages("Event", namespace, fieldSelector="type=Warning")
                found = sorted(_warning(event) for page, _ in pages for event in page)
                warnings = {uid: text for _, uid, text in found}
                self._warnings[namespace] = now, warnings
        return warnings.get(about.uid)

    def create(self, body: Body) -> Body:
        return self._call("POST", _path(body["kind"], body["metadata"]["namespace"]), body, creating=True)

    def patch(self, target: Object, changes: Body, *, if_unchanged: bool = True) -> Body:
        guard = {"resourceVersion": str(target.version)} if if_unchanged else {"uid": target.uid}
        return self._call("PATCH", _path(*target.key), changes | {"metadata": changes["metadata"] | guard})

    def replace(self, target: Object, changes: Body, part: str = "") -> Body:
        return self._call("PUT", f"{_path(*target.key)}{part}", target.body | changes)

    def delete(self, target: Object, *, if_unchanged: bool = True) -> None:
        guard = {"resourceVersion": str(target.version)} if if_unchanged else {"uid": target.uid}
        # Without a policy, the API server would leave a Job's pods running.
        self._call("DELETE", _path(*target.key), {"propagationPolicy": "Background", "preconditions": guard})

    def _call(self, method: str, path: str, body: Body | None = None, *, creating: bool = False) -> Body:
        headers = {each["key"]: each["value"] for each in self._configuration.auth_settings().values() if each["value"]}
        # It names the writer in managedFields and in audit logs.
        headers["User-Agent"] = "mixclimb-operator"
        headers["Content-Type"] = "application/merge-patch+json" if method == "PATCH" else "application/json"
        try:
            content = None if body is None else json.dumps(body)
            url = self._configuration.host + path
            response = self._pool.request(method, url, body=content, headers=headers, timeout=_TIMEOUT, retries=_RETRY)
        except urllib3.exceptions.HTTPError as error:
            raise ApiError(f"the API server cannot be reached: {error}") from error
        finally:
            request_ended.get()()
        if response.status == HTTPStatus.CONFLICT or (response.status == HTTPStatus.NOT_FOUND and not creating):
            raise OutdatedError
        is_json = response.headers.get("Content-Type") == "application/json"
        answer: Any = json.loads(response.data) if is_json else {"message": response.reason}
        if response.status >= HTTPStatus.BAD_REQUEST:
            failure = ForbiddenError if response.status == HTTPStatus.FORBIDDEN else ApiError
            raise failure(f"the API server answered {response.status} to {method} {path}: {answer.get('message')}")
        return dict(answer)


def _warning(event: Body) -> tuple[str, str, str]:
    when = event.get("lastTimestamp") or event.get("eventTime") or ""
    return when, event["involvedObject"].get("uid", ""), f"{event.get('reason')}: {event.get('message')}"


def _path(kind: str, namespace: str, name: str = "") -> str:
    root = "/api/v1" if api_version(kind) == "v1" else f"/apis/{api_version(kind)}"
    return "/".join(filter(None, [root, namespace and f"namespaces/{namespace}", plural(kind), name]))
