"""The training that a resource has yet to do. A run counts as reused only if a plan has found its result."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from mixclimb.api.controls import Stage
from mixclimb.api.data import TokenizerSettings
from mixclimb.api.fields import Record
from mixclimb.api.presets import PRESETS
from mixclimb.api.report import RoundReport
from mixclimb.api.resources import ArmSpec, RoundSpec
from mixclimb.api.training import FREE_BASELINES, Baseline, Model, Target
from mixclimb.driver.budget import HOUR, rates_of
from mixclimb.plan.plan import Plan
from mixclimb.plan.setup import Setup
from mixclimb.plan.target import ON_PROXY
from mixclimb.plan.waves import first_wave
from mixclimb.steps.kinds import kind_of
from mixclimb.steps.train import TrainingStep
from mixclimb.store.records import Charge
from mixclimb.train.memory import ModelSize

# About a third of what an Ascend 910B or an A100 peaks at in bfloat16, and what one core gives the presets.
_DEVICE_FLOPS, _CORE_FLOPS = 100e12, 40e9
_NANOCHAT_VOCABULARY = 32_768


class TrainingForecast(Record):
    what: str
    runs: int
    reused: int
    exact: bool
    """Whether the plan has come to every run. Otherwise more of them may turn out to be reused."""
    tokens: int
    """The tokens of the runs that are not reused."""
    on_devices: bool
    hours: float | None
    """The hours of devices, or else of one core. None if the model's size is unknown."""
    basis: str
    fewest_runs: int | None = None
    """If runs are bought in waves, the fewest that are still to train. The other figures are for the most."""

    @property
    def least_hours(self) -> float | None:
        if self.fewest_runs is None or not self.hours:
            return self.hours
        return self.hours * self.fewest_runs / (self.runs - self.reused)


def forecast_mixture(plan: Plan, setup: Setup, stage: Stage, charges: list[Charge]) -> TrainingForecast:
    """Forecasts a resource that names a round, from that round's charges."""
    runs, reused, on_devices = len(setup.feed.trained_seeds), _trained(plan, stage), bool(setup.compute.devices)
    tokens, rate = (runs - reused) * setup.feed.schedule.tokens, _rate(charges, stage, on_devices)
    return TrainingForecast(
        what="runs",
        runs=runs,
        reused=reused,
        exact=reused + _to_train(plan, stage) == runs,
        tokens=tokens,
        on_devices=on_devices,
        hours=rate * tokens if rate or not tokens else None,
        basis="its round's runs" if rate else "no run to go by",
    )


@dataclass(frozen=True)
class Forecaster:
    """Counts the runs that a round or an arm has yet to train, and estimates their hours."""

    spec: RoundSpec | ArmSpec
    plans: list[Plan]
    """The round's own plan, and then those of parts of it, which may see further. Empty without its inputs."""
    open_stages: Collection[Stage]
    earlier: RoundReport | None
    charges: list[Charge]

    def forecast(self) -> list[TrainingForecast]:
        spec = self.spec
        found = [self._base(section) for section, model in spec.models.items() if model.base.pretrain_tokens]
        if isinstance(spec, ArmSpec):
            return [*found, self._runs("target", "arms", spec.seed_count)]
        if spec.search and spec.proxy:
            found.append(self._runs("proxy", "search", sum(spec.search.iterations)))
        if spec.target:
            found.append(self._arms_on_the_proxy(spec.target, spec.baselines))
            found.append(self._target_runs(spec.target, len(spec.baselines) + len(spec.target.domain_mixtures)))
        return found

    def _arms_on_the_proxy(self, target: Target, baselines: list[Baseline]) -> TrainingForecast:
        runs = (
            target.top_k + len(FREE_BASELINES if "strongest" in baselines else baselines) + len(target.domain_mixtures)
        )
        states = [[each.state for each in plan.children if each.role.startswith(ON_PROXY)] for plan in self.plans]
        reused = max((len(each) - each.count("running") - each.count("held") for each in states), default=0)
        if "arms" not in self.open_stages or (self.plans and "arms" in self.plans[0].progress()):
            reused = runs
        forecast = self._training("search", "proxy", runs, reused, exact=reused == runs)
        return forecast.model_copy(update={"what": "arms on the proxy"})

    def _target_runs(self, target: Target, baselines: int) -> TrainingForecast:
        most = (target.top_k + baselines) * target.most_seeds
        if target.seeds or not baselines or "arms" not in self.open_stages:
            return self._runs("target", "arms", most)
        reused = max((_trained(plan, "arms") for plan in self.plans), default=0)
        first = sum(first_wave(target.top_k, baselines, 0, target.most_seeds))
        planned = self.plans and "arms" in self.plans[0].progress()
        fewest = _to_train(self.plans[0], "arms") if planned else max(first - reused, 0)
        forecast = self._training("arms", "target", most, reused, exact=False)
        return forecast.model_copy(update={"fewest_runs": fewest})

    def _runs(self, section: str, stage: Stage, runs: int) -> TrainingForecast:
        reused = max((_trained(plan, stage) for plan in self.plans), default=0)
        ready = _to_train(self.plans[0], stage) if self.plans else 0
        # Once every arm is planned, those that come to the same data are known to share their runs.
        if stage not in self.open_stages or (stage == "arms" and self.plans and not self.plans[0].may_yet_want(stage)):
            reused = runs - ready
        if stage == "search" and self.plans and self.plans[0].findings and self.plans[0].findings.selection:
            reused, ready = runs, 0
        return self._training(stage, section, runs, reused, exact=reused + ready == runs)

    def _base(self, section: str) -> TrainingForecast:
        model = self.spec.models[section]
        assert model.base.preset is not None
        shape, tokens = PRESETS[model.base.preset].architecture, _whole_batches(model, model.base.pretrain_tokens or 0)
        plans = [plan for plan in self.plans if "bases" in plan.progress()]
        if section == "target":
            plans = [plan for plan in plans if plan is self.plans[0] or (plan.record and plan.record.target_setup)]
        reused = bool(plans) and not any(
            (getattr(work.step, "architecture", None) == shape or getattr(work.step, "depth", None) == shape.layers)
            and work.step.trained_tokens == tokens
            for work in plans[0].wanted.values()
            if work.stage == "bases"
        )
        # Two sections with one base share its run.
        if section == "target" and "proxy" in self.spec.models:
            reused |= _pretraining(self.spec.models["proxy"]) == _pretraining(model)
        return self._training("bases", section, 1, reused, exact=reused or bool(plans))

    def _training(self, stage: Stage, section: str, runs: int, reused: int, *, exact: bool) -> TrainingForecast:
        model, reused = self.spec.models[section], min(reused, runs)
        each = (model.base.pretrain_tokens or 0) if stage == "bases" else model.tokens
        tokens, on_devices = (runs - reused) * _whole_batches(model, each), bool(model.compute.devices)
        tokenizer = self.spec.tokenizer if isinstance(self.spec, RoundSpec) else TokenizerSettings()
        size, hours = _parameters(model, tokenizer.vocabulary), None
        if stage != "bases" and self._is_as_before(section) and (rate := _rate(self.charges, stage, on_devices)):
            hours, basis = rate * tokens, "this round's earlier runs"
        elif size:
            flops = _DEVICE_FLOPS if on_devices else _CORE_FLOPS
            hours = 6 * size[0] * tokens / flops / HOUR
            speed = f"{flops / 1e12:g} TFLOP/s on a device" if on_devices else f"{flops / 1e9:g} GFLOP/s on a core"
            basis = f"6 x {size[0] / 1e6:,.1f}M parameters{size[1]} x tokens, at an assumed {speed}"
        else:
            basis = "the size of its base is unknown until it has run"
        return TrainingForecast(
            what=f"{section} base" if stage == "bases" else f"{section} runs",
            runs=runs,
            reused=reused,
            exact=exact,
            tokens=tokens,
            on_devices=on_devices,
            hours=hours,
            basis=basis,
        )

    def _is_as_before(self, section: str) -> bool:
        """Tells whether the round's earlier runs were of the same model, trained in the same way."""
        before = self.earlier.origins.spec.get(section, {}) if self.earlier else {}
        now = self.spec.models[section].model_dump(mode="json", exclude_none=True)
        return all(before.get(field) == now.get(field) for field in ("base", "backend", "training"))


def _trained(plan: Plan, stage: Stage) -> int:
    return sum(issubclass(kind_of(step), TrainingStep) and of == stage for step, of in plan.finished.items())


def _to_train(plan: Plan, stage: Stage) -> int:
    return sum(isinstance(work.step, TrainingStep) and work.stage == stage for work in plan.wanted.values())


def _rate(charges: list[Charge], stage: Stage, on_devices: bool) -> float:
    """Gives the hours for each token that a stage's runs have taken, or 0 if none has finished."""
    runs = [each for each in charges if each.stage == stage and each.tokens and bool(each.devices) == on_devices]
    return max(rates_of(runs).values(), default=0.0)


def _pretraining(model: Model) -> tuple[object, ...]:
    return model.base, model.training, model.backend, bool(model.compute.devices)


def _whole_batches(model: Model, tokens: int) -> int:
    """Rounds tokens down to whole batches of a preset. A checkpoint's batch is known only once it has been read."""
    if model.base.preset is None:
        return tokens
    preset = PRESETS[model.base.preset]
    return tokens - tokens % model.batch_shape(preset.context, preset.batch_tokens)[1]


def _parameters(model: Model, vocabulary: int) -> tuple[float, str] | None:
    """Estimates a model's parameters, and returns them with a note on where the number is from."""
    vocabulary = _NANOCHAT_VOCABULARY if model.backend == "nanochat" else vocabulary
    if model.base.preset:
        return ModelSize.of_preset(PRESETS[model.base.preset].architecture, vocabulary).parameters, ""
    name = (model.base.checkpoint or "").rstrip("/").rpartition("/")[2]
    if name in PRESETS:
        return ModelSize.of_preset(
            PRESETS[name].architecture, vocabulary
        ).parameters, f" (taking it for {name}, by its name)"
    if size := re.search(r"(?<![\w.])(\d+(?:\.\d+)?)([MB])(?![a-z\d])", name, re.IGNORECASE):
        return float(size[1]) * (1e6 if size[2] in "Mm" else 1e9), " (by its name)"
    return None
