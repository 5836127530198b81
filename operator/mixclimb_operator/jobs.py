"""Builds the Job that runs one step. The step itself travels through the bucket, so no user's text is in a pod."""

import json

from mixclimb.environment import MASTER_VARIABLE, NODE_RANK_VARIABLE
from mixclimb.plan.plan import Work
from mixclimb_operator import objects
from mixclimb_operator.api_server import api_version
from mixclimb_operator.objects import MANAGED, STEP_LABEL, VOLCANO_ANNOTATION, Body, Custom, Job, account_of, job_name
from mixclimb_operator.pod_specs import from_field, pod_spec
from mixclimb_operator.pods import DISRUPTION, RESULT_OF_EXIT
from mixclimb_operator.resources import group_resources
from mixclimb_operator.retries import Precautions
from mixclimb_operator.settings import Profile, Settings


def build_job(owner: Custom, work: Work, number: int, precautions: Precautions, settings: Settings) -> Body:
    """Builds the Job for one attempt at a step."""
    profile, name = settings.profile_for(owner.key.namespace, work.compute), job_name(work.step.id, number)
    labels = MANAGED | {STEP_LABEL: work.step.id}
    if owner.root.kind == "MixtureRound":
        labels[objects.ROUND_LABEL] = owner.root.name
    pod = {"labels": profile.pod_labels | labels, "annotations": dict(profile.pod_annotations)}
    spec = pod_spec(work, owner.key.namespace, profile, precautions, settings)
    job: Body = {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {
            "name": name,
            "namespace": owner.key.namespace,
            "labels": profile.job_labels | labels,
            "annotations": profile.job_annotations
            | {
                objects.REQUEST_ANNOTATION: owner.request,
                objects.ACCOUNT_ANNOTATION: account_of(owner.root),
                objects.STAGE_ANNOTATION: work.stage,
                objects.TOKENS_ANNOTATION: str(work.step.trained_tokens),
                objects.DEVICES_ANNOTATION: str(work.devices),
            },
            "ownerReferences": [owner.reference],
        },
        "spec": {
            # Each retry is a Job of its own, so that the ledger has every attempt. It has no deadline, in which a
            # queue's time would count.
            "backoffLimit": 0,
            # These leave the cause on the Job, which outlives an evicted pod.
            "podFailurePolicy": {
                "rules": [
                    {"action": "FailJob", "onPodConditions": [{"type": DISRUPTION}]},
                    {"action": "FailJob", "onExitCodes": {"operator": "In", "values": sorted(RESULT_OF_EXIT)}},
                ]
            },
            "template": {"metadata": pod, "spec": spec},
        },
    }
    annotations = job["metadata"]["annotations"]
    if precautions.faulty_nodes:
        annotations[objects.AVOIDS_ANNOTATION] = ", ".join(precautions.faulty_nodes)
    if profile.kueue_queue:
        # From here on the field is Kueue's.
        job["metadata"]["labels"][objects.KUEUE_LABEL] = profile.kueue_queue
        job["spec"]["suspend"] = True
    if profile.volcano_queue:
        annotations[VOLCANO_ANNOTATION] = profile.volcano_queue
        annotations[objects.GROUP_ANNOTATION] = json.dumps(_pod_group(profile, spec, work.compute.nodes))
        spec["schedulerName"] = "volcano"
        pod["annotations"]["scheduling.k8s.io/group-name"] = name
    return _as_gang(job, work.compute.nodes) if work.compute.nodes > 1 else job


def companions_of(job: Job) -> list[Body]:
    """Builds the Service and the PodGroup that a Job needs, if any. They have its name, and go when it does."""
    meta = {"name": job.name, "namespace": job.key.namespace, "labels": MANAGED, "ownerReferences": [job.reference]}
    bodies: dict[str, Body] = {}
    if job.nodes > 1:
        spec = {"clusterIP": "None", "selector": {"job-name": job.name}, "publishNotReadyAddresses": True}
        bodies["Service"] = {"metadata": meta, "spec": spec}
    # Left to itself, Volcano would make a group of one for each pod.
    if queue := job.annotation(VOLCANO_ANNOTATION):
        group = json.loads(job.annotation(objects.GROUP_ANNOTATION) or "{}")
        marks = {"labels": group.get("labels", {}) | MANAGED, "annotations": group.get("annotations", {})}
        spec = group.get("spec", {}) | {"minMember": job.nodes, "queue": queue}
        bodies["PodGroup"] = {"metadata": meta | marks, "spec": spec}
    return [{"apiVersion": api_version(kind), "kind": kind} | body for kind, body in bodies.items()]


def _pod_group(profile: Profile, pod: Body, nodes: int) -> Body:
    """Builds what Volcano reads from a PodGroup, and not from its pods. Huawei's build finds the chips there."""
    spec: Body = {"minResources": group_resources(pod["containers"][0]["resources"], nodes)}
    if profile.priority_class_name:
        spec["priorityClassName"] = profile.priority_class_name
    return {"labels": profile.job_labels, "annotations": profile.job_annotations, "spec": spec}


def _as_gang(job: Body, nodes: int) -> Body:
    """Spreads a Job over nodes. If one pod fails, the next attempt starts them all: a lone rank cannot rejoin."""
    job["spec"] |= {"completionMode": "Indexed", "completions": nodes, "parallelism": nodes}
    pod, name = job["spec"]["template"]["spec"], job["metadata"]["name"]
    pod["subdomain"] = name
    pod["containers"][0]["env"] += [
        {"name": MASTER_VARIABLE, "value": f"{name}-0.{name}"},
        from_field(NODE_RANK_VARIABLE, "metadata.annotations['batch.kubernetes.io/job-completion-index']"),
    ]
    return job
