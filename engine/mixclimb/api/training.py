"""The sections that describe models and how they are trained."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from mixclimb.api.fields import OMITTED_IF_UNSET, ArmName, ResourceName, Section, Share, Text, Tokens, Uri, Weights
from mixclimb.api.presets import NANOCHAT_PRESETS, PRESETS, PresetName
from mixclimb.errors import BadInputError

Command = Annotated[list[Text], Field(min_length=1, max_length=64)]
Backend = Literal["builtin", "nanochat", "command"]
Precision = Literal["bfloat16", "float32"]
Baseline = Literal["uniform", "natural", "affinity", "strongest"]
SeedCount = Annotated[int, Field(ge=1, le=32)]

FREE_BASELINES: list[Baseline] = ["uniform", "natural", "affinity"]
"""The baselines that cost no search."""
USUAL_SEEDS = 3
RESERVED_ARM_NAME = r"found(-\d+)?|uniform|natural|affinity"
SEEDS_OR_MAX_SEEDS = "seeds fixes the number of runs, so maxSeeds does not go with it; remove one"


class Compute(Section):
    profile: ArmName | None = None
    """One of the installation's compute profiles. It has no effect on one machine."""
    devices: Annotated[int, Field(ge=1, le=16)] | None = None
    """Accelerators for each pod."""
    nodes: Annotated[int, Field(ge=1, le=512)] = 1
    """Pods that train together. One machine does the work of all."""

    @property
    def ranks(self) -> int:
        return (self.devices or 1) * self.nodes

    @property
    def without_devices(self) -> "Compute":
        return Compute(profile=self.profile)


def refuse_devices(compute: Compute | None) -> None:
    if compute and compute != compute.without_devices:
        raise ValueError("compute takes only a profile")


class Base(Section):
    preset: PresetName | None = None
    """A model that mixclimb pretrains, on the general data, or on the pool if there is none."""
    pretrain_tokens: Tokens | None = None
    """How long the preset is pretrained."""
    checkpoint: Uri | None = None
    """A pretrained model: its name on the Hugging Face hub, or a folder."""
    arm: ResourceName | None = None
    """A finished TargetArm in the same store. Each seed starts from the checkpoint of that arm's seed."""
    scratch: bool = False
    """Takes only the shape and the tokenizer. Each seed starts from random weights of its own, with a warm-up."""
    expected_loss: float | None = None
    """The untouched base must score this, or nothing is annealed from it."""
    tolerance: Annotated[float, Field(gt=0)] = 0.002
    """How far from expectedLoss it may be."""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if [self.preset, self.checkpoint, self.arm].count(None) != 2:
            raise ValueError("give one of preset, checkpoint and arm")
        if (self.preset is not None and not self.scratch) != (self.pretrain_tokens is not None):
            raise ValueError("a preset needs either pretrainTokens or scratch, and pretrainTokens goes with no other")
        if self.scratch and self.expected_loss is not None:
            raise ValueError("expectedLoss does not go with scratch")
        return self


class Training(Section):
    context: Annotated[int, Field(ge=16, le=131_072)] | None = None
    """Tokens in one sequence. The default is the preset's, or the checkpoint's up to 2,048."""
    batch_tokens: Tokens | None = None
    """Tokens in one optimiser step, over all ranks. The default is the preset's, or 32 sequences."""
    micro_batch_tokens: Tokens | None = None
    """Tokens that a device takes at once. The default is what fits, or 4,096 on a CPU, or one sequence for nanochat."""
    learning_rate: Annotated[float, Field(gt=0, le=1)] | None = None
    """The rate at which annealing starts. The default is the preset's, or 0.00005."""
    final_rate_share: Share = 0.05
    """The share of that rate at which annealing ends."""
    warm_up_share: Annotated[float, Field(ge=0, le=0.5)] | None = None
    """The share of the steps over which the rate first rises. The default is none, or 0.05 from scratch."""
    precision: Precision | None = None
    """What training computes in. The default is bfloat16 on accelerators, and on CPUs what the store first used."""


class Model(Section):
    backend: Backend = "builtin"
    """The trainer."""
    command: Command | None = None
    """For the command backend: your trainer and its arguments. The path of a JSON description is added to them."""
    base: Base
    """The model that every run starts from."""
    tokens: Tokens
    """The budget of one run, general data included. It is rounded down to whole batches."""
    training: Training = Field(default_factory=Training)
    """Settings of the trainer."""
    compute: Compute = Field(default_factory=Compute)
    """Where training and evaluation run."""

    @property
    def scores_each_example(self) -> bool:
        """Tells whether each example gets a score. Totals cannot be split between the search and the verdicts."""
        return self.backend != "nanochat"

    def batch_shape(self, usual_context: int, usual_batch: int) -> tuple[int, int]:
        """Returns the context and a batch's tokens, given the base's own. Refuses those that cannot be trained."""
        context = self.training.context or usual_context
        batch = self.training.batch_tokens or max(1, usual_batch // context) * context
        if batch % context:
            raise BadInputError(f"training.batchTokens, {batch}, is not a multiple of the context, {context}")
        for field, tokens in (("tokens", self.tokens), ("base.pretrainTokens", self.base.pretrain_tokens)):
            if tokens is not None and tokens < batch:
                raise BadInputError(f"{field} is {tokens}, which is less than one batch of {batch} tokens")
        # nanochat would round the batch up, and so pass the budget.
        rows = max(1, (self.training.micro_batch_tokens or 0) // context) if self.backend == "nanochat" else 1
        ranks, total = self.compute.ranks, batch // context
        if total % (ranks * rows):
            raise BadInputError(f"compute: {ranks} ranks cannot share a batch of {total} sequences, {rows} at a time")
        return context, batch

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        return self.checked()

    def checked(self) -> Self:
        """Refuses settings that do not suit the backend or the preset."""
        if (self.backend == "command") != (self.command is not None):
            raise ValueError("command goes with backend: command; give both or neither")
        if self.backend == "nanochat":
            self._suits_nanochat()
        if self.base.preset:
            self.batch_shape(PRESETS[self.base.preset].context, PRESETS[self.base.preset].batch_tokens)
        return self

    def _suits_nanochat(self) -> None:
        if self.base.arm or self.base.scratch or self.base.preset not in (None, *NANOCHAT_PRESETS):
            raise ValueError(f"base: nanochat takes a checkpoint, or pretrains {' or '.join(NANOCHAT_PRESETS)}")
        if self.training.learning_rate or self.training.warm_up_share:
            raise ValueError("training: nanochat takes its rates from the checkpoint, and does not warm up")
        if self.base.checkpoint and (self.training.context or self.training.batch_tokens):
            raise ValueError("training: nanochat takes context and batchTokens from the checkpoint")
        if (ranks := self.compute.ranks).bit_count() != 1:
            raise ValueError(f"compute: nanochat needs a power of two of ranks, but devices times nodes is {ranks}")


class Target(Model):
    seeds: SeedCount | None = None
    """A fixed number of runs for each arm. Without it, runs are bought in waves, as the verdicts need them."""
    max_seeds: Annotated[SeedCount | None, OMITTED_IF_UNSET] = None
    """The most runs that an arm gets in waves. The default is 3."""
    top_k: Annotated[int, Field(ge=1, le=8)] = 1
    """How many of the search's best mixtures become arms."""
    baselines: Annotated[list[Baseline], Field(max_length=4)] = FREE_BASELINES
    """uniform is even, natural goes by size, affinity by the search's examples. strongest is the proxy's best."""
    domain_mixtures: Annotated[dict[ArmName, Weights], Field(max_length=8)] = {}
    """More baselines, by name: each gives weights to the values of pool.domainColumn."""

    @property
    def most_seeds(self) -> int:
        return self.seeds or self.max_seeds or USUAL_SEEDS

    @model_validator(mode="after")
    def _seeds_are_fixed_or_bought(self) -> Self:
        if self.seeds and self.max_seeds:
            raise ValueError(SEEDS_OR_MAX_SEEDS)
        return self

    @model_validator(mode="after")
    def _distinct_arms(self) -> Self:
        if len(set(self.baselines)) < len(self.baselines):
            raise ValueError("baselines names one baseline twice")
        for name in self.domain_mixtures:
            if re.fullmatch(RESERVED_ARM_NAME, name) or name in self.baselines:
                raise ValueError(f"domainMixtures.{name} takes the name of a built-in arm")
        return self
