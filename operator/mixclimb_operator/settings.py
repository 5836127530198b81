"""What the installation decides: where the store is, and how pods are made. The chart writes it from its values."""

from typing import Annotated, Any

from pydantic import Field

from mixclimb.api.fields import Record

DEFAULT_PROFILE = "cpu"


class Profile(Record):
    """Where a step runs."""

    threads: Annotated[int, Field(ge=1)] = 1
    image: str | None = None
    device_resource: str | None = None
    resources: dict[str, Any] = {}
    node_selector: dict[str, str] = {}
    tolerations: list[dict[str, Any]] = []


class Settings(Record):
    store: Annotated[str, Field(pattern=r"^(s3|obs)://[^/]+")]
    secret_name: str
    namespaces: list[str]
    """Empty means all."""
    image: str
    image_pull_policy: str
    image_pull_secrets: list[dict[str, str]]
    env: list[dict[str, Any]]
    profiles: dict[str, Profile]
    max_jobs: Annotated[int, Field(ge=1)]
    max_failures: Annotated[int, Field(ge=1)]
    retry_seconds: Annotated[float, Field(gt=0)]
    keep_jobs_seconds: Annotated[int, Field(ge=0)]
    resync_seconds: Annotated[float, Field(gt=0)]

    def store_of(self, namespace: str) -> str:
        return f"{self.store.rstrip('/')}/{namespace}"
