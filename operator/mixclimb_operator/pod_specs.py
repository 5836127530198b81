"""The pod of a step, from its compute profile. By default it meets Pod Security's restricted level."""

from mixclimb import environment
from mixclimb.plan.plan import Work
from mixclimb_operator.objects import Body
from mixclimb_operator.settings import Profile, Settings

_SCRATCH, _MODEL_CACHE = "/scratch", "/models"
# Ascend's device nodes belong to this user and group.
_USER = 1000


def pod_spec(work: Work, namespace: str, profile: Profile, settings: Settings) -> Body:
    volumes = _volumes(work, profile)
    optional: Body = {
        "imagePullSecrets": settings.image_pull_secrets,
        "nodeSelector": profile.node_selector,
        "tolerations": profile.tolerations,
        "affinity": profile.affinity,
        "runtimeClassName": profile.runtime_class_name,
        "priorityClassName": profile.priority_class_name,
        "serviceAccountName": profile.service_account_name,
    }
    if _on_the_hosts_network(work, profile):
        optional |= {"hostNetwork": True, "dnsPolicy": "ClusterFirstWithHostNet"}
    mounts = [
        {"name": name, "mountPath": path, "readOnly": name.startswith("driver")} for name, (path, _) in volumes.items()
    ]
    return {field: value for field, value in optional.items() if value} | {
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": environment.STOPPING_SECONDS,
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": _USER,
            "runAsGroup": _USER,
            "fsGroup": _USER,
            "fsGroupChangePolicy": "OnRootMismatch",
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "containers": [_container(work, namespace, profile, settings) | {"volumeMounts": mounts}],
        "volumes": [{"name": name} | source for name, (_, source) in volumes.items()],
    }


def from_field(name: str, path: str) -> Body:
    return {"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}}


def _on_the_hosts_network(work: Work, profile: Profile) -> bool:
    return profile.host_network and work.compute.nodes > 1


def _volumes(work: Work, profile: Profile) -> dict[str, tuple[str, Body]]:
    """Returns each volume's mount path and source, by its name."""
    memory = {"medium": "Memory"} | ({"sizeLimit": profile.shared_memory} if profile.shared_memory else {})
    volumes = {
        "scratch": (_SCRATCH, profile.scratch or {"emptyDir": {}}),
        "shared-memory": ("/dev/shm", {"emptyDir": memory}),
    }
    if profile.model_cache:
        volumes["model-cache"] = _MODEL_CACHE, profile.model_cache
    if profile.mount_driver and work.devices:
        for number, path in enumerate(profile.driver_paths):
            volumes[f"driver-{number}"] = path, {"hostPath": {"path": path}}
    return volumes


def _container(work: Work, namespace: str, profile: Profile, settings: Settings) -> Body:
    # Kubernetes expands $(NAME) in arguments, and reads $$ as $.
    store = settings.store_of(namespace).replace("$", "$$")
    devices = {profile.device_resource: work.compute.devices} if work.compute.devices else {}
    # No command, which would bypass the entry point that sets CANN up.
    return {
        "name": "engine",
        "image": profile.image,
        "imagePullPolicy": settings.image_pull_policy,
        "args": ["step", work.step.id, "--store", store, "--message-file", "/dev/termination-log"],
        "env": _variables(work, profile, settings),
        "envFrom": [{"secretRef": {"name": settings.secret_name}}] if settings.secret_name else [],
        "resources": {side: profile.resources.get(side, {}) | devices for side in ("requests", "limits")},
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
    }


def _variables(work: Work, profile: Profile, settings: Settings) -> list[Body]:
    plain = environment.thread_variables(profile.threads) | {
        "HOME": _SCRATCH,
        "TMPDIR": _SCRATCH,
        "HF_HOME": _MODEL_CACHE if profile.model_cache else "",
        environment.DEVICE_KIND_VARIABLE: profile.device_kind,
        # For a user's own trainer, whose uploads OBS would otherwise reject.
        "AWS_REQUEST_CHECKSUM_CALCULATION": "when_required",
    }
    variables: list[Body] = [{"name": name, "value": value} for name, value in plain.items() if value]
    if _on_the_hosts_network(work, profile):
        variables.append(from_field("HCCL_IF_IP", "status.hostIP"))
    if settings.translation_secret_name:
        for key in work.step.secrets:
            secret = {"name": settings.translation_secret_name, "key": key, "optional": True}
            variables.append({"name": key, "valueFrom": {"secretKeyRef": secret}})
    return list({each["name"]: each for each in (*variables, *settings.env, *profile.env)}.values())
