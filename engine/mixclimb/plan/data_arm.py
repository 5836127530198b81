"""Plans a TargetArm on a data set of its own, which is one group of documents."""

from mixclimb.api.resources import ArmSpec, usual_objective
from mixclimb.corpus.reading import Reading
from mixclimb.errors import BadInputError
from mixclimb.mixture.quotas import rows_in
from mixclimb.plan.bases import CommonSettings, ModelPlanner
from mixclimb.plan.census import plan_census
from mixclimb.plan.duplicates import plan_duplicates
from mixclimb.plan.inputs import plan_screening, refuse_an_empty_corpus, refuse_too_many_tokens
from mixclimb.plan.keep import Keeper
from mixclimb.plan.plan import Plan
from mixclimb.plan.read import plan_scans
from mixclimb.plan.setup import arm_seeds
from mixclimb.plan.tasks import plan_tasks
from mixclimb.plan.train import plan_mixture
from mixclimb.steps.read import Scan
from mixclimb.steps.refs import ungrouped
from mixclimb.steps.resolve import Resolved

_DATA = "data"
# The first seed of the arms of a round with seed 0, so that the two can share their runs.
_FIRST_SEED = 2


def plan_data_arm(plan: Plan, arm: ArmSpec, inputs: Resolved) -> None:
    if (common := _plan_reading(plan, arm, inputs)) is None:
        return
    scanned, seeds = common.scanned, arm_seeds(_FIRST_SEED, arm.seed_count)
    planner = ModelPlanner(plan, "spec", arm.models["target"], inputs.models["target"], common, "verdict", seeds)
    if (base := planner.plan_base()) is None:
        return
    if (data := plan_census(plan, ungrouped(scanned.pool.corpus), [_DATA], base.tokenizer, common.seed)) is None:
        return
    feed, context = planner.feed(base, data.supply), base.schedule.context
    if feed.pool_rows > (supply := rows_in(data.supply.assured_tokens[0], context)):
        raise BadInputError(
            f"spec.tokens needs {feed.pool_rows * context:,} tokens of the data in one run, "
            f"but the data can be counted on for only {supply * context:,}; lower it or add data"
        )
    if (ready := planner.plan_setup(base, feed)) is None:
        return
    setup, base_scores = ready
    if outcome := plan_mixture(plan, "TargetArm", setup, {_DATA: 1.0}):
        about = {"base": base_scores, "data": scanned.pool.account, "tasks": scanned.task_sizes}
        plan.outcome = outcome.model_copy(update=about)


def _plan_reading(plan: Plan, arm: ArmSpec, inputs: Resolved) -> CommonSettings | None:
    assert arm.data is not None
    assert arm.evaluation is not None
    reading, drops, objective = Reading.of(arm.data), arm.data.drops_copies, usual_objective(arm.models)
    pool = plan_scans(plan, inputs.pool, lambda files: Scan(files=files, reading=reading, fingerprints=drops))
    corpora = plan_duplicates(plan, [pool], [drops]) if pool else None
    tasks = plan_tasks(plan, arm.evaluation, objective, inputs, searches=False)
    if corpora is None or tasks is None:
        return None
    data, model = corpora[0], arm.models["target"]
    refuse_an_empty_corpus("spec.data", data)
    refuse_too_many_tokens("spec.tokens", model.tokens, data, "data")
    refuse_too_many_tokens("spec.base.pretrainTokens", model.base.pretrain_tokens or 0, data, "data")
    scanned = plan_screening(plan, corpora, tasks, arm.evaluation)
    return CommonSettings(scanned, Keeper(plan), objective, arm.evaluation.limit) if scanned else None
