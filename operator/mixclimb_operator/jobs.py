"""Builds the Job that runs one step. The step itself travels through the bucket, so no user's text is in a pod."""

from mixclimb.environment import MASTER_VARIABLE, NODE_RANK_VARIABLE, STOPPING_SECONDS, thread_variables
from mixclimb.errors import BAD_INPUT_EXIT_CODE
from mixclimb.plan.board import Work
from mixclimb_operator.objects import MANAGED, REQUEST_ANNOTATION, STAGE_ANNOTATION, STEP_LABEL, Body, Custom, job_name
from mixclimb_operator.settings import DEFAULT_PROFILE, Profile, Settings

DISRUPTION = "DisruptionTarget"
_SCRATCH = "/scratch"
_RANKS_SERVICE = "mixclimb-ranks"
# Ascend's device nodes belong to this user and group.
_USER = 1000


def build_job(owner: Custom, work: Work, number: int, settings: Settings) -> Body:
    profile = settings.profiles[work.compute.profile or DEFAULT_PROFILE]
    labels = MANAGED | {STEP_LABEL: work.step.id}
    job: Body = {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {
            "name": job_name(work.step.id, number),
            "namespace": owner.key.namespace,
            "labels": labels | {owner.owner_label: ""},
            "annotations": {REQUEST_ANNOTATION: owner.request, STAGE_ANNOTATION: work.stage},
            "ownerReferences": [owner.reference],
        },
        "spec": {
            # Each retry is a Job of its own, so that the ledger has every attempt.
            "backoffLimit": 0,
            # These leave the cause on the Job, which outlives an evicted pod.
            "podFailurePolicy": {
                "rules": [
                    {"action": "FailJob", "onPodConditions": [{"type": DISRUPTION}]},
                    {"action": "FailJob", "onExitCodes": {"operator": "In", "values": [BAD_INPUT_EXIT_CODE]}},
                ]
            },
            "template": {
                "metadata": {"labels": labels},
                "spec": _pod(_container(work, owner.key.namespace, profile, settings), profile, settings),
            },
        },
    }
    return _as_gang(job, work.compute.nodes) if work.compute.nodes > 1 else job


def build_ranks_service(namespace: str) -> Body:
    """It gives the pods of a gang names by which to find the first. One serves all the gangs of a namespace."""
    return {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": _RANKS_SERVICE, "namespace": namespace, "labels": MANAGED},
        "spec": {"clusterIP": "None", "selector": MANAGED, "publishNotReadyAddresses": True},
    }


def _as_gang(job: Body, nodes: int) -> Body:
    """If one pod fails, so does the Job, and the next attempt starts them all: a lone rank cannot rejoin."""
    job["spec"] |= {"completionMode": "Indexed", "completions": nodes, "parallelism": nodes}
    pod = job["spec"]["template"]["spec"]
    pod["subdomain"] = _RANKS_SERVICE
    index = {"fieldRef": {"fieldPath": "metadata.annotations['batch.kubernetes.io/job-completion-index']"}}
    pod["containers"][0]["env"] += [
        {"name": MASTER_VARIABLE, "value": f"{job['metadata']['name']}-0.{_RANKS_SERVICE}"},
        {"name": NODE_RANK_VARIABLE, "valueFrom": index},
    ]
    return job


def _pod(container: Body, profile: Profile, settings: Settings) -> Body:
    return {
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": STOPPING_SECONDS,
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "imagePullSecrets": settings.image_pull_secrets,
        "nodeSelector": profile.node_selector,
        "tolerations": profile.tolerations,
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": _USER,
            "runAsGroup": _USER,
            "fsGroup": _USER,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "containers": [container],
        "volumes": [{"name": "scratch", "emptyDir": {}}, {"name": "shared-memory", "emptyDir": {"medium": "Memory"}}],
    }


def _container(work: Work, namespace: str, profile: Profile, settings: Settings) -> Body:
    variables = thread_variables(profile.threads) | {"HOME": _SCRATCH, "TMPDIR": _SCRATCH}
    # Kubernetes expands $(NAME) in arguments, and reads $$ as $.
    store = settings.store_of(namespace).replace("$", "$$")
    devices = {profile.device_resource: work.compute.devices} if work.compute.devices else {}
    return {
        "name": "engine",
        "image": profile.image or settings.image,
        "imagePullPolicy": settings.image_pull_policy,
        "args": ["step", work.step.id, "--store", store, "--message-file", "/dev/termination-log"],
        "env": [{"name": name, "value": value} for name, value in variables.items()] + settings.env,
        "envFrom": [{"secretRef": {"name": settings.secret_name}}] if settings.secret_name else [],
        "resources": {side: profile.resources.get(side, {}) | devices for side in ("requests", "limits")},
        "volumeMounts": [
            {"name": "scratch", "mountPath": _SCRATCH},
            {"name": "shared-memory", "mountPath": "/dev/shm"},
        ],
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
    }
