"""Plans one model of a resource as far as its setup: its tokenizer, its schedule, its bases and their scores."""

from dataclasses import dataclass
from typing import Any

from mixclimb.api.corpus_findings import KeptThing
from mixclimb.api.data import TokenizerSettings
from mixclimb.api.evaluation import Part
from mixclimb.api.presets import PRESETS, Preset
from mixclimb.api.run_findings import Scores
from mixclimb.api.search import Objective
from mixclimb.api.training import Model
from mixclimb.errors import BadInputError, blaming
from mixclimb.plan.backends import backend_of
from mixclimb.plan.decks import DeckSet, plan_decks
from mixclimb.plan.evaluate import plan_anchor
from mixclimb.plan.inputs import ScannedInputs
from mixclimb.plan.keep import Keeper, filed_under
from mixclimb.plan.plan import Plan, every
from mixclimb.plan.precision import need_in_precision
from mixclimb.plan.samples import need_with_sample
from mixclimb.plan.setup import BaseFiles, Feed, GroupSupply, Setup
from mixclimb.steps.base import Done
from mixclimb.steps.decks import TOKENIZER, Draw, Tokenizer
from mixclimb.steps.kept import KeptBase
from mixclimb.steps.keys import key_of
from mixclimb.steps.refs import Artifact, ungrouped
from mixclimb.steps.resolve import ModelInputs
from mixclimb.steps.train import CHECKPOINT, CONFIG, OPTIMISER, Initialise, Inspect, Pretrain, TrainingStep
from mixclimb.train.memory import ModelSize, Workload
from mixclimb.train.schedule import Schedule, annealing, pretraining

_SCRATCH_WARM_UP_SHARE = 0.05

BaseOrStep = BaseFiles | Initialise | TrainingStep


@dataclass(frozen=True)
class CommonSettings:
    """What all the models of a resource share. The defaults are those of an arm on a data set."""

    scanned: ScannedInputs
    keeper: Keeper
    objective: Objective
    limit: int | None
    seed: int = 0
    vocabulary: int = TokenizerSettings().vocabulary
    general_share: float = 0.0
    max_epochs: float = 1.0

    def plan_pool_tokenizer(self, plan: Plan) -> Artifact | None:
        """Plans the training of a tokenizer on the pool, unless an earlier round's is kept."""
        name = filed_under(self.vocabulary, self.seed)
        tokenizer = self.keeper.offered("cluster").tokenizers.get(name)
        self.keeper.note(KeptThing(name="the tokenizer", kept=tokenizer is not None))
        if tokenizer:
            self.keeper.use(tokenizer, "cluster")
        else:
            step = Tokenizer(corpus=self.scanned.unscreened_pool, vocabulary=self.vocabulary, seed=self.seed)
            if (done := need_with_sample(plan, step, "cluster", ungrouped(step.corpus), step.sampling)) is None:
                return None
            tokenizer = done.file(TOKENIZER)
        self.keeper.left.tokenizers[name] = tokenizer
        return tokenizer


@dataclass(frozen=True)
class BasePlan:
    """What is known of a model's base before any device is used."""

    tokenizer: Artifact
    opens_prompts: bool
    schedule: Schedule
    bases: list[BaseOrStep]
    """Each base's files, or the step that makes them, which is wanted only once the rest is known to be able to run."""
    balancing_weight: float | None = None
    kept: KeptBase | None = None
    """The earlier round's base, if that is the one."""
    filed_under: str | None = None
    """The name under which a later round can keep it, if it is pretrained."""

    @property
    def key(self) -> str:
        """Identifies the first base. One that is kept has the key that it had in the round which trained it."""
        return self.kept.key if self.kept else key_of(self.bases[0])


@dataclass(frozen=True)
class ModelPlanner:
    """Plans the proxy, the target, or the model of an arm on a data set."""

    plan: Plan
    field: str
    model: Model
    inputs: ModelInputs
    common: CommonSettings
    part: Part
    """The examples that its runs are scored on."""
    seeds: list[int]

    def plan_base(self) -> BasePlan | None:
        if self.model.base.preset:
            return self._plan_preset(PRESETS[self.model.base.preset])
        found = backend_of(self.inputs.backend).plan_checkpoints(self.plan, self.field, self.model, self.inputs)
        if found is None:
            return None
        schedule = schedule_of(self.model, self.field, *found.usual)
        balancing = None
        if self.inputs.backend is None:
            if (inspected := self.plan.need(Inspect(config=found.files[0][CONFIG]), "read")) is None:
                return None
            self._note_workload(inspected.results.size, schedule)
            balancing = inspected.results.balancing_weight
        bases: list[BaseOrStep] = [BaseFiles(checkpoint=files, balancing_weight=balancing) for files in found.files]
        if self.model.base.scratch:
            like = {name: file for name, file in found.files[0].items() if ".safetensors" not in name}
            bases = self._random_bases(like, schedule, found.tokenizer)
        return BasePlan(found.tokenizer, found.opens_prompts, schedule, bases, balancing)

    def feed(self, base: BasePlan, supply: GroupSupply) -> Feed:
        general = self.common.scanned.general
        return Feed(
            stock=supply,
            general=general.corpus if general else None,
            general_share=self.common.general_share,
            tokenizer=base.tokenizer,
            schedule=base.schedule,
            outsourced=self.inputs.backend is not None,
            seeds=self.seeds,
            max_epochs=self.common.max_epochs,
            deck_rows=[0] * len(supply.names),
        )

    def plan_setup(self, base: BasePlan, feed: Feed) -> tuple[Setup, Scores | None] | None:
        """Returns the setup and its untouched base's scores, which show that scoring works before a run needs it."""
        if (bases := every(self._plan_files(each, base.balancing_weight) for each in base.bases)) is None:
            return None
        scanned = self.common.scanned
        if base.filed_under and not base.kept:
            files = {"checkpoint": bases[0].checkpoint, "optimiser": bases[0].optimiser}
            made = KeptBase(key=base.key, screened_for=scanned.screened_for, **files)
            self.common.keeper.left.bases[base.filed_under] = made
        setup = Setup(
            feed=feed,
            bases=bases,
            scratch=self.model.base.scratch,
            backend=self.inputs.backend,
            opens_prompts=base.opens_prompts,
            tasks=scanned.tasks_for(self.part, whole=not self.model.scores_each_example),
            extra=scanned.extra if self.part == "verdict" else [],
            limit=self.common.limit,
            objective=self.common.objective,
            compute=self.model.compute,
            micro_batch_tokens=self.model.training.micro_batch_tokens,
            editions=self.plan.editions,
            precisions=self.inputs.precisions,
        )
        if self.model.base.scratch:
            return setup, None
        anchor = plan_anchor(self.plan, self.field, self.model.base, setup)
        return (setup, anchor) if anchor else None

    def _plan_preset(self, preset: Preset) -> BasePlan | None:
        backend, tokens, seed = backend_of(self.inputs.backend), self.model.base.pretrain_tokens, self.common.seed
        schedule = schedule_of(self.model, self.field, preset.context, preset.batch_tokens, preset.learning_rate)
        if self.inputs.backend is None:
            self._note_workload(ModelSize.of_preset(preset.architecture, self.common.vocabulary), schedule)
        if (tokenizer := backend.plan_tokenizer(self.plan, self.model, self.common.plan_pool_tokenizer)) is None:
            return None
        if tokens is None:
            return BasePlan(tokenizer, True, schedule, self._random_bases(preset.architecture, schedule, tokenizer))
        long = pretraining_of(preset, schedule, tokens)
        placement = {"compute": self.model.compute, "micro_batch_tokens": self.model.training.micro_batch_tokens}

        def step_on(draws: list[Draw], decks: DeckSet) -> TrainingStep:
            run = {"draws": draws, "schedule": long, "seed": seed}
            return backend.pretraining_step(run | placement, preset.architecture, tokenizer, decks)

        precision = self.inputs.precisions.training if self.inputs.precisions else None
        name = filed_under(step_on([], DeckSet({}, long.context)), precision)
        if kept := self._kept_base(name):
            files = BaseFiles(checkpoint=kept.checkpoint, optimiser=kept.optimiser)
            return BasePlan(tokenizer, True, schedule, [files], kept=kept, filed_under=name)
        rows, data = backend.pretraining_rows(long), ungrouped(self.common.scanned.pretraining.corpus)
        if (dealt := plan_decks(self.plan, data, rows, long.context, [seed], tokenizer)) is None:
            return None
        if dealt.rows(seed, 0) < rows[0]:
            raise BadInputError(
                f"{self.field}.base.pretrainTokens is {tokens:,}, but the data to pretrain on has only "
                f"{dealt.tokens(seed, 0):,} tokens, of the {rows[0] * long.context:,} needed; lower it or add data"
            )
        step = step_on([dealt.draw(seed, 0, rows[0], stream=0)], dealt)
        return BasePlan(tokenizer, True, schedule, [step], filed_under=name)

    def _kept_base(self, name: str) -> KeptBase | None:
        keeper = self.common.keeper
        if kept := keeper.offered("bases").bases.get(name):
            keeper.use(next(iter(kept.checkpoint.values())), "bases")
            keeper.left.bases[name] = kept
        unscreened = kept is not None and not set(self.common.scanned.screened_for) <= set(kept.screened_for)
        section = self.field.removeprefix("spec.")
        keeper.note(KeptThing(name=f"the {section}'s base", kept=kept is not None, unscreened=unscreened))
        return kept

    def _note_workload(self, size: ModelSize, schedule: Schedule) -> None:
        if self.model.compute.devices:
            workload = Workload(size, schedule.context, self.model.training.precision or "bfloat16")
            self.plan.workloads[self.field] = self.model.compute, workload

    def _random_bases(self, like: Any, schedule: Schedule, tokenizer: Artifact) -> list[BaseOrStep]:
        return [Initialise(like=like, context=schedule.context, tokenizer=tokenizer, seed=seed) for seed in self.seeds]

    def _plan_files(self, base: BaseOrStep, balancing_weight: float | None) -> BaseFiles | None:
        if isinstance(base, BaseFiles):
            return base
        done: Done[Any] | None
        if isinstance(base, Initialise):
            done = self.plan.need(base, "bases")
        else:
            done = need_in_precision(self.plan, base, "bases", base.compute, self.inputs.precisions)
        if done is None:
            return None
        optimiser = done.file(OPTIMISER) if isinstance(base, Pretrain) else None
        return BaseFiles(
            checkpoint=done.files_under(CHECKPOINT), optimiser=optimiser, balancing_weight=balancing_weight
        )


def schedule_of(model: Model, field: str, context: int, batch_tokens: int, rate: float) -> Schedule:
    """Returns the schedule of a model's runs, from the batches and the rate that are usual for its base."""
    training = model.training
    with blaming(field):
        context, batch_tokens = model.batch_shape(context, batch_tokens)
    usual_warm_up = _SCRATCH_WARM_UP_SHARE if model.base.scratch else 0.0
    warm_up = usual_warm_up if training.warm_up_share is None else training.warm_up_share
    rate = training.learning_rate or rate
    return annealing(model.tokens, context, batch_tokens, rate, training.final_rate_share, warm_up)


def pretraining_of(preset: Preset, runs: Schedule, tokens: int) -> Schedule:
    """Returns the schedule that pretrains a preset, in the batches of the runs that will start from it."""
    return pretraining(tokens, runs.context, runs.batch_rows * runs.context, preset.learning_rate)
