"""The sections that describe models and how they are trained."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from mixclimb.api.fields import ArmName, Section, Share, Tokens, Uri, Weights
from mixclimb.api.presets import PRESETS, PresetName

Backend = Literal["builtin", "nanochat"]
Baseline = Literal["uniform", "natural", "affinity"]
SeedCount = Annotated[int, Field(ge=1, le=32)]

_RESERVED_ARM_NAME = r"found(-\d+)?|uniform|natural|affinity"


class Compute(Section):
    profile: ArmName | None = None
    """One of the installation's compute profiles. It has no effect on one machine."""
    devices: Annotated[int, Field(ge=1, le=16)] | None = None
    """Accelerators for each pod."""
    nodes: Annotated[int, Field(ge=1, le=512)] = 1
    """Pods that train together."""


class Base(Section):
    preset: PresetName | None = None
    """A model that mixclimb pretrains, on the general data, or on the pool if there is none."""
    pretrain_tokens: Tokens | None = None
    """How long the preset is pretrained."""
    checkpoint: Uri | None = None
    """A pretrained model: its name on the Hugging Face hub, or a folder."""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.preset is None) == (self.checkpoint is None):
            raise ValueError("give either preset or checkpoint")
        if (self.preset is None) != (self.pretrain_tokens is None):
            raise ValueError("pretrainTokens goes with preset: give both or neither")
        return self


class Training(Section):
    context: Annotated[int, Field(ge=16, le=131_072)] | None = None
    """Tokens in one sequence. The default is the preset's."""
    batch_tokens: Tokens | None = None
    """Tokens in one optimiser step, a multiple of context. The default is the preset's."""
    learning_rate: Annotated[float, Field(gt=0, le=1)] | None = None
    """The rate at which annealing starts. The default is the preset's."""
    final_rate_share: Share = 0.05
    """The share of that rate at which annealing ends."""


class Model(Section):
    backend: Backend = "builtin"
    """The trainer."""
    base: Base
    """The model that every run starts from."""
    tokens: Tokens
    """The budget of one run, general data included. It is rounded down to whole batches."""
    training: Training = Field(default_factory=Training)
    """Settings of the trainer."""
    compute: Compute = Field(default_factory=Compute)
    """Where training and evaluation run."""

    def batch_shape(self, preset: PresetName) -> tuple[int, int]:
        """The context, and the tokens in a batch."""
        context = self.training.context or PRESETS[preset].context
        return context, self.training.batch_tokens or max(1, PRESETS[preset].batch_tokens // context) * context

    @model_validator(mode="after")
    def _whole_batches(self) -> Self:
        if self.base.preset is None:
            return self
        context, batch = self.batch_shape(self.base.preset)
        if batch % context:
            raise ValueError(f"training.batchTokens, {batch}, is not a multiple of the context, {context}")
        for field, tokens in (("tokens", self.tokens), ("base.pretrainTokens", self.base.pretrain_tokens)):
            if tokens is not None and tokens < batch:
                raise ValueError(f"{field} is {tokens}, which is less than one batch of {batch} tokens")
        return self


class Target(Model):
    seeds: SeedCount = 3
    """Runs of each arm. Every seed draws its own documents, and none is a seed that the search used."""
    top_k: Annotated[int, Field(ge=1, le=8)] = 1
    """How many of the search's best mixtures become arms."""
    baselines: Annotated[list[Baseline], Field(max_length=3)] = ["uniform", "natural", "affinity"]
    """uniform weighs clusters equally, natural by their size, and affinity by where the search's examples fall."""
    domain_mixtures: Annotated[dict[ArmName, Weights], Field(max_length=8)] = {}
    """More baselines, by name: each gives weights to the values of pool.domainColumn."""

    @model_validator(mode="after")
    def _distinct_arms(self) -> Self:
        if len(set(self.baselines)) < len(self.baselines):
            raise ValueError("baselines names one baseline twice")
        for name in self.domain_mixtures:
            if re.fullmatch(_RESERVED_ARM_NAME, name):
                raise ValueError(f"domainMixtures.{name} takes the name of a built-in arm")
        return self
