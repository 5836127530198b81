"""What the installation decides: where the store is, and how pods are made. The chart writes it from its values."""

from typing import Annotated, Any, Literal

from pydantic import Field

from mixclimb.api.fields import Record, listed
from mixclimb.api.training import Compute
from mixclimb.errors import BadInputError

DEFAULT_PROFILE = "cpu"


class Profile(Record):
    """Where a step runs. The chart's values.yaml explains each field."""

    image: str
    namespaces: list[str] = []
    threads: Annotated[int, Field(ge=1)] = 1
    device_resource: str = ""
    device_kind: Literal["", "npu", "cuda", "cpu"] = ""
    device_memory_gib: Annotated[float, Field(ge=0)] = 0
    device_counts: list[int] = []
    gang_devices: int = 0
    resources: dict[str, Any] = {}
    resources_per_device: dict[str, Any] = {}
    node_selector: dict[str, str] = {}
    tolerations: list[dict[str, Any]] = []
    affinity: dict[str, Any] = {}
    runtime_class_name: str = ""
    priority_class_name: str = ""
    service_account_name: str = ""
    pod_labels: dict[str, str] = {}
    pod_annotations: dict[str, str] = {}
    job_labels: dict[str, str] = {}
    job_annotations: dict[str, str] = {}
    pod_security_context: dict[str, Any] = {}
    volumes: list[dict[str, Any]] = []
    volume_mounts: list[dict[str, Any]] = []
    env: list[dict[str, Any]] = []
    shared_memory: str = ""
    scratch: dict[str, Any] = {}
    model_cache: dict[str, Any] = {}
    mount_driver: bool = False
    driver_paths: list[str] = []
    host_network: bool = False
    kueue_queue: str = ""
    volcano_queue: str = ""


class Settings(Record):
    store: Annotated[str, Field(pattern=r"^(s3|obs)://[^/]+")]
    secret_name: str
    translation_secret_name: str
    hub_secret_name: str
    namespaces: list[str]
    """The namespaces to watch. Empty means all."""
    image_pull_policy: str
    image_pull_secrets: list[dict[str, str]]
    env: list[dict[str, Any]]
    volumes: list[dict[str, Any]]
    volume_mounts: list[dict[str, Any]]
    pod_security_context: dict[str, Any]
    profiles: dict[str, Profile]
    max_jobs: Annotated[int, Field(ge=1)]
    max_failures: Annotated[int, Field(ge=1)]
    max_infrastructure_failures: Annotated[int, Field(ge=1)]
    retry_seconds: Annotated[float, Field(gt=0)]
    hung_seconds: Annotated[float, Field(ge=0)]
    avoid_node_seconds: Annotated[float, Field(ge=0)]
    keep_jobs_seconds: Annotated[int, Field(ge=0)]
    resync_seconds: Annotated[float, Field(gt=0)]
    stuck_seconds: Annotated[float, Field(gt=0)]
    workers: Annotated[int, Field(ge=1)]
    check_definitions: bool

    def store_of(self, namespace: str) -> str:
        return f"{self.store.rstrip('/')}/{namespace}"

    def profile_for(self, namespace: str, compute: Compute, field: str = "compute") -> Profile:
        """Returns the profile that `compute` names, if the namespace may use it and it can give what is asked."""
        name = compute.profile or DEFAULT_PROFILE
        usable = [known for known, each in self.profiles.items() if namespace in (each.namespaces or [namespace])]
        others = f"only {listed(usable)}" if usable else "nor any other"
        if (profile := self.profiles.get(name)) is None:
            raise BadInputError(f"{field}.profile: this installation has no profile named {name}, {others}")
        if name not in usable:
            raise BadInputError(f"{field}.profile: the namespace {namespace} may not use the profile {name}, {others}")
        if compute.devices and not profile.device_resource:
            raise BadInputError(f"{field}.devices: the profile {name} has no deviceResource; name one that has")
        if compute.devices and profile.device_counts and compute.devices not in profile.device_counts:
            counts = listed(list(map(str, profile.device_counts)))
            raise BadInputError(f"{field}.devices is {compute.devices}, but a pod of the profile {name} takes {counts}")
        if compute.nodes > 1 and profile.gang_devices not in (0, compute.devices):
            cause = f"on several nodes, the profile {name} takes whole ones"
            raise BadInputError(f"{field}.devices must be {profile.gang_devices}: {cause}")
        return profile
