"""The training that a resource has yet to do. The planner sees only as far as the finished steps, so this sees on."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import takewhile

from mixclimb.api.controls import Stage
from mixclimb.api.fields import Record
from mixclimb.api.presets import PRESETS, Architecture
from mixclimb.api.report import RoundReport
from mixclimb.api.resources import RoundSpec
from mixclimb.api.training import Model
from mixclimb.driver.budget import HOUR
from mixclimb.plan.board import Board
from mixclimb.preview.edits import Part
from mixclimb.steps.external import Outsource
from mixclimb.steps.train import Anneal, Pretrain
from mixclimb.store.records import Charge

# About a third of what an Ascend 910B or an A100 peaks at in bfloat16, and what one core gives the presets.
_DEVICE_FLOPS, _CORE_FLOPS = 100e12, 40e9
_NANOCHAT_VOCABULARY = 32_768
_BASE_OF: dict[str, Part] = {"proxy": "proxy base", "target": "target base"}
_TRAINING = tuple(f"{kind.__name__.lower()}-" for kind in (Pretrain, Anneal, Outsource))


class Training(Record):
    what: str
    runs: int
    reused: int
    exact: bool
    """The plan has come this far. Otherwise the reuse is told from the edit, and may turn out greater."""
    tokens: int
    """Of the runs that are not reused."""
    on_devices: bool
    hours: float | None
    """Of devices, or else of one core. None if the model's size is unknown."""
    basis: str


class Forecaster:
    def __init__(
        self, plan: Board | None, earlier: RoundReport | None, affected: Collection[Part], charges: list[Charge]
    ) -> None:
        self._plan, self._earlier, self._affected, self._charges = plan, earlier, affected, charges

    def of_a_round(self, spec: RoundSpec) -> list[Training]:
        found = [self._base(spec, section) for section, model in spec.models.items() if model.base.pretrain_tokens]
        if spec.search and spec.proxy:
            runs = sum(spec.search.iterations)
            reused = self._finished("search") if self._has_reached("search") else self._earlier_trials(spec)
            found.append(self._training("proxy runs", "search", "proxy", spec, runs, reused))
        if target := spec.target:
            arms = target.top_k + len(target.baselines) + len(target.domain_mixtures) if spec.search else 1
            reused = self._finished("arms") if self._has_reached("arms") else self._earlier_arms(spec)
            found.append(self._training("target runs", "arms", "target", spec, arms * target.seeds, reused))
        return found

    def of_a_mixture(self) -> list[Training]:
        """One that leans on a round, whose plan is whole but for its decks."""
        assert self._plan is not None
        steps = [work for work in self._plan.wanted.values() if work.step.trained_tokens]
        tokens, reused = (
            sum(work.step.trained_tokens for work in steps),
            self._finished("search") + self._finished("arms"),
        )
        on_devices, rate = any(work.devices for work in steps), self._rate(steps[0].stage) if steps else 0.0
        basis = "its round's runs" if rate else "no run to go by"
        return [
            Training(
                what="runs",
                runs=len(steps) + reused,
                reused=reused,
                exact=True,
                tokens=tokens,
                on_devices=on_devices,
                hours=None if rate is None else rate * tokens,
                basis=basis,
            )
        ] * bool(steps or reused)

    def _base(self, spec: RoundSpec, section: str) -> Training:
        model, part = spec.models[section], _BASE_OF[section]
        assert model.base.preset is not None
        shape = PRESETS[model.base.preset].architecture
        if self._plan and self._has_reached("bases"):
            wanted = (work.step for work in self._plan.wanted.values() if work.stage == "bases")
            reused = not any(
                (getattr(step, "architecture", None) == shape or getattr(step, "depth", None) == shape.layers)
                and step.trained_tokens == _whole_batches(model, model.base.pretrain_tokens or 0)
                for step in wanted
            )
        else:
            reused = bool(self._earlier and section in self._earlier.findings.bases and part not in self._affected)
        # Two sections with one base share its run.
        twin = spec.proxy if section == "target" else None
        reused |= twin is not None and (twin.base, twin.training, twin.backend) == (
            model.base,
            model.training,
            model.backend,
        )
        return self._training(part, "bases", section, spec, 1, reused)

    def _training(self, what: str, stage: Stage, section: str, spec: RoundSpec, runs: int, reused: int) -> Training:
        model = spec.models[section]
        each = (model.base.pretrain_tokens or 0) if stage == "bases" else model.tokens
        tokens, on_devices = (
            (runs - (reused := min(reused, runs))) * _whole_batches(model, each),
            bool(model.compute.devices),
        )
        same_model = stage != "bases" and self._earlier and _BASE_OF[section] not in self._affected
        size, hours = _parameters(model, spec.tokenizer.vocabulary), None
        if same_model and (rate := self._rate(stage, on_devices)):
            hours, basis = rate * tokens, "this round's earlier runs"
        elif size:
            flops = _DEVICE_FLOPS if on_devices else _CORE_FLOPS
            hours = 6 * size[0] * tokens / flops / HOUR
            speed = f"{flops / 1e12:g} TFLOP/s on a device" if on_devices else f"{flops / 1e9:g} GFLOP/s on a core"
            basis = f"6 x {size[0] / 1e6:,.1f}M parameters{size[1]} x tokens, at an assumed {speed}"
        else:
            basis = "the size of its base is unknown until it has run"
        exact = self._has_reached(stage)
        return Training(
            what=what,
            runs=runs,
            reused=reused,
            exact=exact,
            tokens=tokens,
            on_devices=on_devices,
            hours=hours,
            basis=basis,
        )

    def _rate(self, stage: str, on_devices: bool | None = None) -> float | None:
        """Hours for each token."""
        runs = [
            charge
            for charge in self._charges
            if charge.stage == stage and charge.tokens and on_devices in (None, bool(charge.devices))
        ]
        finished = {charge.step: charge.tokens for charge in runs if charge.result == "succeeded"}
        seconds = sum(charge.seconds * max(1, charge.devices) for charge in runs if charge.step in finished)
        return seconds / sum(finished.values()) / HOUR if finished else None

    def _has_reached(self, stage: Stage) -> bool:
        if self._plan is None:
            return False
        seen = {*self._plan.finished.values(), *(work.stage for work in self._plan.wanted.values())}
        return stage in seen and not (
            stage == "arms" and any(work.stage == "decks" for work in self._plan.wanted.values())
        )

    def _finished(self, stage: Stage) -> int:
        assert self._plan is not None
        return sum(step.startswith(_TRAINING) and of == stage for step, of in self._plan.finished.items())

    def _earlier_trials(self, spec: RoundSpec) -> int:
        if self._earlier is None or spec.search is None or "search" in self._affected:
            return 0
        before = self._earlier.origins.spec.get("search", {}).get("iterations", [])
        alike = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(before, spec.search.iterations, strict=False))))
        counts = Counter(trial.iteration for trial in self._earlier.findings.trials)
        return sum(counts[iteration] for iteration in range(1, alike + 1))

    def _earlier_arms(self, spec: RoundSpec) -> int:
        if self._earlier is None or (target := spec.target) is None:
            return 0
        found = [f"found-{rank}".removesuffix("-1") for rank in range(1, target.top_k + 1)]
        kept = [] if "found" in self._affected else found
        kept += [] if "baselines" in self._affected else [*target.baselines, *target.domain_mixtures]
        return sum(min(len(arm.runs), target.seeds) for arm in self._earlier.findings.arms if arm.name in kept)


def _whole_batches(model: Model, tokens: int) -> int:
    """A checkpoint's batch is known only once it has been read."""
    if model.base.preset is None:
        return tokens
    preset = PRESETS[model.base.preset]
    return tokens - tokens % model.batch_shape(preset.context, preset.batch_tokens)[1]


def _parameters(model: Model, vocabulary: int) -> tuple[float, str] | None:
    """With a word on where the number is from."""
    vocabulary = _NANOCHAT_VOCABULARY if model.backend == "nanochat" else vocabulary
    if model.base.preset:
        return _count(PRESETS[model.base.preset].architecture, vocabulary), ""
    name = (model.base.checkpoint or "").rstrip("/").rpartition("/")[2]
    if preset := next((preset for known, preset in PRESETS.items() if known == name), None):
        return _count(preset.architecture, vocabulary), f" (taking it for {name}, by its name)"
    if size := re.search(r"(?<![\w.])(\d+(?:\.\d+)?)([MB])(?![a-z\d])", name, re.IGNORECASE):
        return float(size[1]) * (1e6 if size[2] in "Mm" else 1e9), " (by its name)"
    return None


def _count(shape: Architecture, vocabulary: int) -> int:
    head = shape.head_width or shape.width // shape.heads
    attention = 2 * shape.width * head * (shape.heads + (shape.key_value_heads or shape.heads))
    return shape.layers * (attention + 3 * shape.width * shape.feed_forward) + vocabulary * shape.width
