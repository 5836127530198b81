"""The pod of a step, from its compute profile. By default it meets Pod Security's restricted level."""

from collections.abc import Iterator

from pydantic import BaseModel

from mixclimb import environment
from mixclimb.api.translation import Served
from mixclimb.plan.plan import Work
from mixclimb_operator.objects import Body
from mixclimb_operator.resources import pod_resources
from mixclimb_operator.retries import Precautions
from mixclimb_operator.settings import Profile, Settings

_SCRATCH, _MODEL_CACHE, _STORE_KEYS = "/scratch", "/models", "/store-keys"
_NODE_AFFINITY = "requiredDuringSchedulingIgnoredDuringExecution", "preferredDuringSchedulingIgnoredDuringExecution"


def pod_spec(work: Work, namespace: str, profile: Profile, precautions: Precautions, settings: Settings) -> Body:
    volumes = _volumes(work, profile, settings)
    optional: Body = {
        "imagePullSecrets": settings.image_pull_secrets,
        "nodeSelector": profile.node_selector,
        "tolerations": profile.tolerations,
        "affinity": _affinity(profile.affinity, precautions),
        "runtimeClassName": profile.runtime_class_name,
        "priorityClassName": profile.priority_class_name,
        "serviceAccountName": profile.service_account_name,
    }
    if _on_the_hosts_network(work, profile):
        optional |= {"hostNetwork": True, "dnsPolicy": "ClusterFirstWithHostNet"}
    mounts = [
        {"name": name, "mountPath": path, "readOnly": name.startswith("driver")} for name, (path, _) in volumes.items()
    ]
    container = _container(work, namespace, profile, settings) | {
        "env": _variables(work, profile, precautions, settings),
        "volumeMounts": [*mounts, *settings.volume_mounts, *profile.volume_mounts],
    }
    own_volumes = [{"name": name} | source for name, (_, source) in volumes.items()]
    return {field: value for field, value in optional.items() if value} | {
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": environment.STOPPING_SECONDS,
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "securityContext": settings.pod_security_context | profile.pod_security_context,
        "containers": [container],
        "volumes": [*own_volumes, *settings.volumes, *profile.volumes],
    }


def from_field(name: str, path: str) -> Body:
    return {"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}}


def _affinity(affinity: Body, precautions: Precautions) -> Body:
    """Adds to a profile's affinity what keeps the pod off the nodes that failed an earlier attempt."""
    nodes, (required, preferred) = dict(affinity.get("nodeAffinity", {})), _NODE_AFFINITY
    if barred := _other_than(precautions.faulty_nodes):
        # Any one term admits a node, so each must exclude it.
        terms = nodes.get(required, {}).get("nodeSelectorTerms") or [{}]
        terms = [term | {"matchFields": [*term.get("matchFields", []), *barred]} for term in terms]
        nodes[required] = {"nodeSelectorTerms": terms}
    if suspect := _other_than(precautions.suspect_nodes):
        nodes[preferred] = [*nodes.get(preferred, []), {"weight": 100, "preference": {"matchFields": suspect}}]
    return affinity | {"nodeAffinity": nodes} if nodes else affinity


def _other_than(nodes: tuple[str, ...]) -> list[Body]:
    # A requirement on a field may have only one value.
    return [{"key": "metadata.name", "operator": "NotIn", "values": [node]} for node in nodes]


def _hung_seconds(work: Work, precautions: Precautions, settings: Settings) -> float:
    """Returns how long a step may give no sign of life. It doubles after each hang, in case that was a long wait."""
    servers = _servers_in(work.step) if work.step.secrets else []
    allowed = max((server.timeout_seconds + server.patience_seconds for server in servers), default=0)
    return (settings.hung_seconds + allowed) * 2.0**precautions.hangs


def _servers_in(record: BaseModel) -> Iterator[Served]:
    if isinstance(record, Served):
        yield record
    for _, value in record:
        if isinstance(value, BaseModel):
            yield from _servers_in(value)


def _on_the_hosts_network(work: Work, profile: Profile) -> bool:
    return profile.host_network and work.compute.nodes > 1


def _volumes(work: Work, profile: Profile, settings: Settings) -> dict[str, tuple[str, Body]]:
    """Returns each volume's mount path and source, by its name."""
    memory = {"medium": "Memory"} | ({"sizeLimit": profile.shared_memory} if profile.shared_memory else {})
    volumes = {
        "scratch": (_SCRATCH, profile.scratch or {"emptyDir": {}}),
        "shared-memory": ("/dev/shm", {"emptyDir": memory}),
    }
    if settings.secret_name:
        # Unlike the variables, the files follow the Secret, so a run of days outlasts a key.
        volumes["store-keys"] = _STORE_KEYS, {"secret": {"secretName": settings.secret_name, "optional": True}}
    if profile.model_cache:
        volumes["model-cache"] = _MODEL_CACHE, profile.model_cache
    if profile.mount_driver and work.devices:
        for number, path in enumerate(profile.driver_paths):
            volumes[f"driver-{number}"] = path, {"hostPath": {"path": path}}
    return volumes


def _container(work: Work, namespace: str, profile: Profile, settings: Settings) -> Body:
    # Kubernetes expands $(NAME) in arguments, and reads $$ as $.
    store = settings.store_of(namespace).replace("$", "$$")
    # No command, which would bypass the entry point that sets CANN up.
    return {
        "name": "engine",
        "image": profile.image,
        "imagePullPolicy": settings.image_pull_policy,
        "args": ["step", work.step.id, "--store", store, "--message-file", "/dev/termination-log"],
        "envFrom": [{"secretRef": {"name": settings.secret_name}}] if settings.secret_name else [],
        "resources": pod_resources(profile, work.compute.devices or 0),
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
    }


def _variables(work: Work, profile: Profile, precautions: Precautions, settings: Settings) -> list[Body]:
    plain = environment.thread_variables(profile.threads) | {
        "HOME": _SCRATCH,
        # Libraries that ask for the user's name fail under a UID that the image does not know.
        "USER": "mixclimb",
        "TMPDIR": _SCRATCH,
        "HF_HOME": _MODEL_CACHE if profile.model_cache else "",
        environment.DEVICE_KIND_VARIABLE: profile.device_kind,
        environment.KEYS_FOLDER_VARIABLE: _STORE_KEYS if settings.secret_name else "",
        # For a user's own trainer, whose uploads OBS would otherwise reject.
        "AWS_REQUEST_CHECKSUM_CALCULATION": "when_required",
    }
    if settings.hung_seconds:
        plain[environment.HUNG_SECONDS_VARIABLE] = f"{_hung_seconds(work, precautions, settings):g}"
    variables: list[Body] = [{"name": name, "value": value} for name, value in plain.items() if value]
    if _on_the_hosts_network(work, profile):
        variables.append(from_field("HCCL_IF_IP", "status.hostIP"))
    secrets = dict.fromkeys(work.step.secrets, settings.translation_secret_name)
    if work.step.reads_the_hub:
        secrets[environment.HUB_TOKEN_VARIABLE] = settings.hub_secret_name
    for key, name in secrets.items():
        if name:
            variables.append({"name": key, "valueFrom": {"secretKeyRef": {"name": name, "key": key, "optional": True}}})
    return list({each["name"]: each for each in (*variables, *settings.env, *profile.env)}.values())
