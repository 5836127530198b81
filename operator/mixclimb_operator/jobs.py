"""Builds the Job that runs one step. The step itself travels through the bucket, so no user's text is in a pod."""

from mixclimb.environment import MASTER_VARIABLE, NODE_RANK_VARIABLE
from mixclimb.plan.plan import Work
from mixclimb_operator import objects
from mixclimb_operator.api_server import api_version
from mixclimb_operator.objects import MANAGED, STEP_LABEL, VOLCANO_ANNOTATION, Body, Custom, Job, account_of, job_name
from mixclimb_operator.pod_specs import from_field, pod_spec
from mixclimb_operator.pods import DISRUPTION, RESULT_OF_EXIT
from mixclimb_operator.settings import Settings


def build_job(owner: Custom, work: Work, number: int, settings: Settings) -> Body:
    """Builds the Job for one attempt at a step."""
    profile, name = settings.profile_for(work.compute), job_name(work.step.id, number)
    labels = MANAGED | {STEP_LABEL: work.step.id}
    if owner.root.kind == "MixtureRound":
        labels[objects.ROUND_LABEL] = owner.root.name
    pod = {"labels": profile.pod_labels | labels, "annotations": dict(profile.pod_annotations)}
    job: Body = {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {
            "name": name,
            "namespace": owner.key.namespace,
            "labels": labels,
            "annotations": {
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
            "template": {"metadata": pod, "spec": pod_spec(work, owner.key.namespace, profile, settings)},
        },
    }
    if profile.kueue_queue:
        # From here on the field is Kueue's.
        job["metadata"]["labels"] = labels | {"kueue.x-k8s.io/queue-name": profile.kueue_queue}
        job["spec"]["suspend"] = True
    if profile.volcano_queue:
        job["metadata"]["annotations"][VOLCANO_ANNOTATION] = profile.volcano_queue
        job["spec"]["template"]["spec"]["schedulerName"] = "volcano"
        pod["annotations"]["scheduling.k8s.io/group-name"] = name
    return _as_gang(job, work.compute.nodes) if work.compute.nodes > 1 else job


def companions_of(job: Job) -> list[Body]:
    """Builds the Service and the PodGroup that a Job needs, if any. They have its name, and go when it does."""
    meta = {"name": job.name, "namespace": job.key.namespace, "labels": MANAGED, "ownerReferences": [job.reference]}
    specs: dict[str, Body] = {}
    if job.nodes > 1:
        specs["Service"] = {"clusterIP": "None", "selector": {"job-name": job.name}, "publishNotReadyAddresses": True}
    # Left to itself, Volcano would make a group of one for each pod.
    if queue := job.annotation(VOLCANO_ANNOTATION):
        specs["PodGroup"] = {"minMember": job.nodes, "queue": queue}
    return [{"apiVersion": api_version(kind), "kind": kind, "metadata": meta, "spec": specs[kind]} for kind in specs]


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
