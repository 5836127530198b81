"""Plans the steps that work from a sample of a corpus: the census and the tokenizer."""

from mixclimb.api.controls import Stage
from mixclimb.plan.parts import is_one_part, parts_of
from mixclimb.plan.plan import Plan, every
from mixclimb.steps.base import Done, R, Step
from mixclimb.steps.refs import Artifact, Grouping, shard_file
from mixclimb.steps.samples import DOCUMENTS, TEXTS, TOTALS, WANTED, Extract, Sample, Sampled, Sampling, Winnow


def need_with_sample(
    plan: Plan,
    step: Step[R],
    stage: Stage,
    grouping: Grouping,
    sampling: Sampling,
    domains: list[Artifact | None] | None = None,
) -> Done[R] | None:
    """Asks for a step that has a field `sampled`. Of a small corpus it draws its own sample, and else is given one."""
    if not is_one_part(grouping) and not plan.has(step, stage):
        if (sampled := _plan_sample(plan, stage, grouping, sampling, domains)) is None:
            return None
        step = step.changed(sampled=sampled)
    return plan.need(step, stage, grouping.corpus.compute)


def _plan_sample(
    plan: Plan, stage: Stage, grouping: Grouping, sampling: Sampling, domains: list[Artifact | None] | None
) -> Sampled | None:
    compute = grouping.corpus.compute
    samples = [
        Sample(part=part, sampling=sampling, domains=domains[part.shards] if domains else None)
        for part in parts_of(grouping)
    ]
    if (listed := every(plan.need(step, stage, compute) for step in samples)) is None:
        return None
    winnow = Winnow(
        documents=[done.file(DOCUMENTS) for done in listed],
        totals=[done.file(TOTALS) for done in listed],
        sampling=sampling,
        first_positions=[step.part.first_position for step in samples],
    )
    if (winnowed := plan.need(winnow, stage, compute)) is None:
        return None
    extracts = (
        Extract(part=step.part, positions=winnowed.file(name), domains=step.domains)
        for number, step in enumerate(samples)
        if (name := shard_file(number, WANTED)) in winnowed.manifest.files
    )
    if (extracted := every(plan.need(step, stage, compute) for step in extracts)) is None:
        return None
    texts = [done.file(TEXTS) for done in extracted]
    return Sampled(documents=winnowed.file(DOCUMENTS), totals=winnowed.file(TOTALS), texts=texts)
