"""Plans the runs of one mixture. A round, a ProxyExperiment and a TargetArm all come through here."""

from dataclasses import dataclass
from statistics import fmean

from mixclimb.api.controls import STAGE_OF_CHILD, Stage
from mixclimb.api.fields import Mixture, listed
from mixclimb.api.run_findings import Drawn, MixtureOutcome, Run
from mixclimb.errors import BadInputError
from mixclimb.mixture.quotas import apportion, tokens_for
from mixclimb.plan.backends import backend_of
from mixclimb.plan.decks import DeckSet, plan_decks
from mixclimb.plan.evaluate import plan_scores, scoring_protocol, scoring_to_carry
from mixclimb.plan.plan import ChildKind, Plan, every
from mixclimb.plan.precision import need_in_precision
from mixclimb.plan.repetition import distinct_rows
from mixclimb.plan.setup import Feed, Setup
from mixclimb.steps.decks import Draw
from mixclimb.steps.refs import ungrouped
from mixclimb.steps.train import CHECKPOINT

_GENERAL_STREAM = 0


@dataclass(frozen=True)
class FeedDecks:
    pool: DeckSet
    general: DeckSet | None


def quotas(feed: Feed, weights: Mixture) -> list[int]:
    """Divides a run's rows of the pool among the groups, by their weights."""
    return apportion([weights.get(name, 0.0) for name in feed.stock.names], feed.pool_rows)


def plan_general_decks(plan: Plan, feed: Feed) -> DeckSet | None:
    assert feed.general is not None
    context = feed.schedule.context
    dealt = plan_decks(plan, ungrouped(feed.general), [feed.general_rows], context, feed.seeds, feed.tokenizer)
    if dealt and dealt.rows(feed.seeds[0], 0) < feed.general_rows:
        raise BadInputError(
            f"spec.general.share asks for {feed.general_rows * context:,} tokens in a run, but the general data has "
            f"only {dealt.tokens(feed.seeds[0], 0):,}; lower the share or add data"
        )
    return dealt


def plan_feed(plan: Plan, feed: Feed, rows: list[int]) -> FeedDecks | None:
    """Plans the decks of the pool, at least `rows` deep, and those of the general data."""
    deepest = [max(pair) for pair in zip(rows, feed.deck_rows, strict=True)]
    if feed.outsourced:
        # Another trainer also wants validation data, whose decks follow the groups' own.
        deepest += [1] * len(rows)
    pool = plan_decks(plan, feed.stock.grouping, deepest, feed.schedule.context, feed.seeds, feed.tokenizer)
    general = plan_general_decks(plan, feed) if feed.general_rows else None
    return None if pool is None or (feed.general_rows and general is None) else FeedDecks(pool, general)


def plan_mixture(plan: Plan, kind: ChildKind, setup: Setup, weights: Mixture) -> MixtureOutcome | None:
    if unknown := sorted(weights.keys() - set(setup.feed.stock.names)):
        raise BadInputError(
            f"spec.weights.{unknown[0]} is not a cluster; the round has {listed(setup.feed.stock.names)}"
        )
    setup, weights = setup.serving(weights)
    if (decks := plan_feed(plan, setup.feed, quotas(setup.feed, weights))) is None:
        return None
    stage = STAGE_OF_CHILD[kind]
    runs = every(_plan_run(plan, stage, setup, decks, weights, seed) for seed in setup.feed.trained_seeds)
    if not runs:
        return None
    return MixtureOutcome(loss=fmean(run.loss for run in runs), runs=runs, protocol=scoring_protocol(setup))


def plan_as_child(plan: Plan, kind: ChildKind, setup: Setup, weights: Mixture) -> tuple[Plan, MixtureOutcome | None]:
    """Plans a mixture that a child will run, and returns the child's own plan with its outcome."""
    key = (kind, setup.digest, *weights.items())
    return plan.plan_child(key, lambda child_plan: plan_mixture(child_plan, kind, setup, weights))


def _plan_run(plan: Plan, stage: Stage, setup: Setup, decks: FeedDecks, weights: Mixture, seed: int) -> Run | None:
    feed = setup.feed
    base = setup.bases[feed.seeds.index(seed) % len(setup.bases)]
    run = {"draws": _draws(feed, decks, weights, seed), "schedule": feed.schedule, "seed": seed}
    placement = {"compute": setup.compute, "micro_batch_tokens": setup.micro_batch_tokens}
    step = backend_of(setup.backend).training_step(run | placement, base, feed, decks.pool)
    step = step.changed(then=scoring_to_carry(plan, stage, setup))
    if (trained := need_in_precision(plan, step, stage, setup.compute, setup.precisions)) is None:
        return None
    if (scores := plan_scores(plan, stage, setup, trained.files_under(CHECKPOINT))) is None:
        return None
    return Run(
        **dict(scores),
        seed=seed,
        tokens=trained.results.tokens,
        checkpoint=plan.uri(f"{trained.manifest.folder}/{CHECKPOINT}"),
        curve=trained.results.curve,
        account=_account(feed, decks.pool, seed, weights, trained.results.streams),
        general_tokens=feed.schedule.tokens - feed.pool_tokens,
    )


def _draws(feed: Feed, decks: FeedDecks, weights: Mixture, seed: int) -> list[Draw]:
    draws = [decks.general.draw(seed, 0, feed.general_rows, stream=_GENERAL_STREAM)] if decks.general else []
    for group, (name, rows) in enumerate(zip(feed.stock.names, quotas(feed, weights), strict=True)):
        if rows > decks.pool.rows(seed, group, feed.max_epochs):
            raise BadInputError(
                f"spec.weights.{name} asks for {rows * feed.schedule.context:,} tokens, but {name} has only "
                f"{decks.pool.tokens(seed, group):,}; lower the weight, or raise the round's search.maxEpochs"
            )
        distinct = distinct_rows(feed, group, rows)
        if rows:
            draw = decks.pool.draw(seed, group, distinct, stream=group + 1)
            repeated = {"rows": rows, "distinct_tokens": tokens_for(distinct, feed.schedule.context)}
            draws.append(draw.model_copy(update=repeated) if distinct < rows else draw)
    return draws


def _account(
    feed: Feed, pool: DeckSet, seed: int, weights: Mixture, streams: dict[int, int] | None
) -> dict[str, Drawn]:
    context, total = feed.schedule.context, sum(weights.values())
    account = {}
    for group, (name, rows) in enumerate(zip(feed.stock.names, quotas(feed, weights), strict=True)):
        if weights.get(name):
            wanted = round(weights[name] / total * feed.pool_tokens)
            trained = None if streams is None else streams.get(group + 1, 0)
            selected = min(distinct_rows(feed, group, rows), pool.rows(seed, group)) * context
            account[name] = Drawn(wanted=wanted, selected=selected, trained=trained)
    return account
