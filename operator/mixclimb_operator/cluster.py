"""The calls that the operator makes to the API server. Every read is live, so no decision rests on a stale cache."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from typing import Any

from kubernetes.client import ApiClient, ApiException, CoreV1Api, CustomObjectsApi

from mixclimb.api.resources import GROUP, VERSION, plural
from mixclimb_operator.objects import Body, Key, Object

_TIMEOUT: dict[str, Any] = {"_request_timeout": (5, 60)}
_PAGE = 500


class OutdatedError(Exception):
    """The object changed, came or went since it was read."""


class Cluster:
    def __init__(self, client: ApiClient) -> None:
        self._objects, self._core = CustomObjectsApi(client), CoreV1Api(client)

    def get(self, key: Key) -> Body | None:
        try:
            with _guarded():
                return dict(self._objects.get_namespaced_custom_object(**_address(key), **_TIMEOUT))
        except OutdatedError:
            return None

    def find(self, kind: str, namespace: str, selector: str = "") -> Iterator[Body]:
        """An empty namespace means all."""
        where, token = _collection(kind) | ({"namespace": namespace} if namespace else {}), None
        call = self._objects.list_namespaced_custom_object if namespace else self._objects.list_cluster_custom_object
        while True:
            page = call(**where, label_selector=selector, limit=_PAGE, _continue=token, **_TIMEOUT)
            yield from (item | {"kind": kind} for item in page["items"])
            if not (token := page["metadata"].get("continue")):
                return

    def pods_of(self, job: Object) -> list[Object]:
        selector = f"batch.kubernetes.io/controller-uid={job.uid}"
        pods = self._core.list_namespaced_pod(job.key.namespace, label_selector=selector, **_TIMEOUT)
        return [Object(body) for body in self._core.api_client.sanitize_for_serialization(pods)["items"]]

    def create(self, body: Body) -> None:
        where = _collection(body["kind"]) | {"namespace": body["metadata"]["namespace"]}
        with _guarded():
            self._objects.create_namespaced_custom_object(**where, body=body, **_TIMEOUT)

    def ensure_service(self, body: Body) -> None:
        with suppress(OutdatedError), _guarded():
            self._core.create_namespaced_service(body["metadata"]["namespace"], body, **_TIMEOUT)

    def patch(self, target: Object, changes: Body) -> None:
        """A merge patch, which holds only if the object is still as it was read."""
        metadata = changes.get("metadata", {}) | {"resourceVersion": target.metadata["resourceVersion"]}
        with _guarded():
            self._objects.patch_namespaced_custom_object(
                **_address(target.key), body=changes | {"metadata": metadata}, **_TIMEOUT
            )

    def replace_status(self, target: Object, status: Body) -> None:
        with _guarded():
            self._objects.replace_namespaced_custom_object_status(
                **_address(target.key), body=target.body | {"status": status}, **_TIMEOUT
            )

    def delete(self, target: Object) -> None:
        # Without a policy, the API server would leave a Job's pods running.
        options = {
            "propagationPolicy": "Background",
            "preconditions": {"resourceVersion": target.metadata["resourceVersion"]},
        }
        with _guarded():
            self._objects.delete_namespaced_custom_object(**_address(target.key), body=options, **_TIMEOUT)


def explain(error: ApiException) -> str:
    """The server's own message, without the headers that the client's message carries."""
    is_json = (error.headers or {}).get("Content-Type") == "application/json"
    return f"the API server answered {error.status}: {json.loads(error.body)['message'] if is_json else error.reason}"


def _collection(kind: str) -> dict[str, str]:
    group, version = ("batch", "v1") if kind == "Job" else (GROUP, VERSION)
    return {"group": group, "version": version, "plural": plural(kind)}


def _address(key: Key) -> dict[str, str]:
    return _collection(key.kind) | {"namespace": key.namespace, "name": key.name}


@contextmanager
def _guarded() -> Iterator[None]:
    try:
        yield
    except ApiException as error:
        if error.status in (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT):
            raise OutdatedError from error
        raise
