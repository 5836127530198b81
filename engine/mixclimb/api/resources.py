"""The four kinds of resource, and their specs."""

import math
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, model_validator

from mixclimb.api.controls import Controls
from mixclimb.api.data import (
    TEXT_FORMATS,
    Clustering,
    ExportSettings,
    General,
    Keep,
    Pool,
    Source,
    TokenizerSettings,
    TrainingData,
)
from mixclimb.api.evaluation import Evaluation, Part
from mixclimb.api.fields import (
    OMITTED_IF_UNSET,
    ResourceName,
    Section,
    Seed,
    Text,
    Tokens,
    Weights,
    cluster_names,
    listed,
)
from mixclimb.api.search import Focus, Objective, SearchSettings
from mixclimb.api.training import (
    USUAL_SEEDS,
    Backend,
    Base,
    Baseline,
    Command,
    Compute,
    Model,
    SeedCount,
    Target,
    Training,
)
from mixclimb.api.translation import ShardOf, Translation, TranslationSettings

GROUP = "mixclimb.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]

SECTION_NEEDS = {
    "proxy": ["clustering", "evaluation"],
    "search": ["proxy"],
    "target": ["search"],
    "export": ["search"],
    "focus": ["search"],
    "keep": ["proxy"],
}
GUARD_NEEDS_A_ROUND = "a guard goes in a round, since a data set has no natural mixture to compare with"
UNSCREENED_FOCUS = "focus needs evaluation.decontaminate, or it would choose the tasks' own examples"


def usual_objective(models: dict[str, Model]) -> Objective:
    """Returns the default objective. With nanochat it is the blend, since some of its tasks give no loss."""
    return "blend" if any(model.backend == "nanochat" for model in models.values()) else "loss"


class Budget(Section):
    device_hours: Annotated[float, Field(gt=0)]
    """Accelerators times the hours for which they run, failed attempts included. No step starts that would pass it."""


class RoundSpec(Controls):
    pool: Pool
    """The corpus to find a mixture of."""
    general: General | None = None
    """Text that every run also trains on, against forgetting."""
    clustering: Clustering | None = None
    """How the pool is cut into the clusters that a mixture weighs. With pool.sources, it may be left out."""
    focus: Annotated[Focus | None, OMITTED_IF_UNSET] = None
    """Chooses the documents that serve the search's tasks, and offers them to the search as one more group."""
    evaluation: Evaluation | None = None
    """What models are scored on."""
    tokenizer: TokenizerSettings = Field(default_factory=TokenizerSettings)
    """The tokenizer of preset models."""
    proxy: Model | None = None
    """The small model that tries mixtures."""
    search: SearchSettings | None = None
    """How mixtures are tried."""
    target: Target | None = None
    """The larger model on which the chosen mixture meets its baselines."""
    export: ExportSettings | None = None
    """Writes the chosen mixture as a data set."""
    translation: Translation | None = None
    """Translates the export, or the pool if there is no search."""
    keep: Keep | None = None
    """Keeps an earlier round's tokenizer, bases, centroids and quantiles, although the pool has changed."""
    budget: Budget | None = None
    """A limit on what the round may spend."""
    seed: Seed = 0
    """Seeds the clustering, the tokenizer, the base models and the order of the data."""

    @property
    def models(self) -> dict[str, Model]:
        return {section: model for section, model in (("proxy", self.proxy), ("target", self.target)) if model}

    @property
    def objective(self) -> Objective:
        chosen = self.search.objective if self.search else None
        return chosen or usual_objective(self.models)

    @property
    def embeds(self) -> bool:
        """Tells whether any of the pool is embedded."""
        if self.pool.sources:
            return any(source.clusters for source in self.pool.sources)
        return self.clustering is not None and self.clustering.label_column is None

    @model_validator(mode="before")
    @classmethod
    def _sources_are_clusters(cls, fields: Any) -> Any:
        pool = fields.get("pool") if isinstance(fields, dict) else None
        if isinstance(pool, dict) and pool.get("sources") and fields.get("clustering") is None:
            return fields | {"clustering": {}}
        return fields

    @model_validator(mode="after")
    def _clustering_fits_the_pool(self) -> Self:
        if self.clustering is None:
            return self
        fine = self.clustering.fine_clusters
        if self.pool.sources is None:
            if (clusters := self.clustering.clusters) > fine:
                raise ValueError(f"clustering.clusters is {clusters}, which is more than fineClusters, {fine}")
            return self
        if self.clustering.changed_fields & {"labelColumn", "clusters"}:
            raise ValueError("with pool.sources, each source says how it is cut, and not clustering")
        if over := [each.name for each in self.pool.sources if (each.clusters or 0) > fine]:
            raise ValueError(f"a source has more clusters than clustering.fineClusters: {over[0]}")
        names = [source.name for source in self.pool.sources]
        cut = {each.name for each in self.pool.sources if each.clusters or each.label_columns or each.quantiles}
        for bound in self.search.bounds if self.search else ():
            if bound in cut:
                raise ValueError(f"search.bounds.{bound} is a source of several clusters; bound those, as {bound}-NAME")
            if not f"{bound}-".startswith(tuple(f"{name}-" for name in [*names, "focus"])):
                raise ValueError(f"search.bounds.{bound} is a cluster of no source; they are {listed(names)}")
        return self

    @property
    def baselines(self) -> list[Baseline]:
        """Returns the target's baselines. A guard is measured from the natural mixture, which is then one of them."""
        named = self.target.baselines if self.target else []
        guarded = self.target and self.evaluation and self.evaluation.guards
        return [*named, "natural"] if guarded and "natural" not in named else named

    @model_validator(mode="after")
    def _sections_fit_together(self) -> Self:
        if self.clustering is None and self.translation is None:
            raise ValueError("a round needs clustering or translation")
        for section, needs in SECTION_NEEDS.items():
            for need in needs:
                if getattr(self, section) is not None and getattr(self, need) is None:
                    raise ValueError(f"{section} needs the section {need}")
        if self.translation and self.search and (self.export is None or self.export.format not in TEXT_FORMATS):
            raise ValueError("translation beside search needs an export that has text")
        if self.clustering is None and (self.general or self.evaluation or self.pool.quality):
            raise ValueError("general, evaluation and pool.quality need the section clustering")
        if self.target and self.target.domain_mixtures and not (self.pool.domain_column or self.pool.sources):
            raise ValueError("target.domainMixtures needs pool.domainColumn or pool.sources")
        return self

    @model_validator(mode="after")
    def _tasks_serve_the_models(self) -> Self:
        if self.evaluation is None:
            return self
        tasks = self.evaluation.scored.values()
        needed: list[tuple[Model | None, Part]] = [(self.proxy, "search"), (self.target, "verdict")]
        for model, part in needed:
            if model is not None and not any(task.serves(part) and task.weight for task in tasks):
                raise ValueError(f"evaluation.tasks has no task whose use is both or {part}, with a weight above 0")
        texts = [task.name for task in tasks if task.type == "text" and not task.harness]
        if texts and self.objective != "loss":
            raise ValueError(f"search.objective is {self.objective}, but the text task {texts[0]!r} has no accuracy")
        if self.evaluation.extra and self.target is None:
            raise ValueError("evaluation.extra needs the section target")
        return self

    @model_validator(mode="after")
    def _limits_can_be_met(self) -> Self:
        if self.search is None or self.clustering is None:
            return self
        # The other ways of clustering are checked once their clusters are known.
        known = self.clustering.merge == "balanced" and not (self.clustering.label_column or self.pool.sources)
        names = cluster_names(self.clustering.clusters)
        if known and (conflict := self.search.conflict(names, focused=self.focus is not None)):
            raise ValueError(conflict)
        return self

    @model_validator(mode="after")
    def _the_exported_arm_exists(self) -> Self:
        arms = ["found"]
        if target := self.target:
            arms += [
                *(f"found-{rank}" for rank in range(2, target.top_k + 1)),
                *target.baselines,
                *target.domain_mixtures,
            ]
        if self.export and self.export.arm and self.export.arm not in arms:
            raise ValueError(f"export.arm names no arm of the round, which has {', '.join(arms)}")
        return self

    @model_validator(mode="after")
    def _focus_serves_the_export(self) -> Self:
        if self.focus is None:
            return self
        if self.evaluation and not self.evaluation.decontaminate:
            raise ValueError(UNSCREENED_FOCUS)
        if self.export:
            # Without its general data, an export takes as much of the pool as a larger run does.
            pool_share = 1 - self.general.share if self.general and not self.export.general else 1
            if (needed := math.ceil(self.export.tokens / pool_share)) > self.focus.tokens:
                raise ValueError(
                    f"export.tokens is more than the documents are chosen for; raise focus.tokens to {needed:,}, which "
                    f"chooses and searches anew, or lower export.tokens to {int(self.focus.tokens * pool_share):,}"
                )
        return self


class ProxySpec(Controls):
    round: ResourceName
    """The round, in the same store, whose clusters, proxy model and tasks are used."""
    weights: Weights
    """Each cluster's share of the pool's tokens. A cluster that is left out gets none."""
    setup: Digest | None = None
    """Set by the round that owns this resource, to pin its clusters, model and tasks. Leave it out."""


class ArmSpec(Controls):
    round: ResourceName | None = None
    """The round, in the same store, whose clusters, target model and tasks are used."""
    weights: Weights | None = None
    """Each cluster's share of the pool's tokens. It goes with round."""
    setup: Digest | None = None
    """Set by the round that owns this resource, to pin its clusters, model and tasks. Leave it out."""
    seeds: SeedCount | None = None
    """The number of runs. The default is the round's seeds or maxSeeds."""
    data: TrainingData | None = None
    """A data set to train on, outside any round."""
    backend: Backend = "builtin"
    """The trainer. It goes with data."""
    command: Command | None = None
    """For the command backend: your trainer and its arguments. It goes with data."""
    base: Base | None = None
    """The model that every run starts from. It goes with data."""
    tokens: Tokens | None = None
    """The budget of one run. It goes with data."""
    training: Training | None = None
    """Settings of the trainer. It goes with data."""
    evaluation: Evaluation | None = None
    """What the model is scored on. It goes with data."""
    compute: Compute | None = None
    """Where training and evaluation run. It goes with data."""

    @model_validator(mode="after")
    def _a_mixture_or_a_data_set(self) -> Self:
        if (self.round is None) == (self.data is None):
            raise ValueError("give either round or data")
        if self.round:
            needed, refused = ["weights"], ["command", "base", "tokens", "training", "evaluation", "compute"]
        else:
            needed, refused = ["base", "tokens", "evaluation"], ["weights", "setup"]
        mode = "round" if self.round else "data"
        if missing := [field for field in needed if getattr(self, field) is None]:
            raise ValueError(f"{mode} needs {missing[0]}")
        if surplus := [field for field in refused if getattr(self, field) is not None]:
            raise ValueError(f"{surplus[0]} does not go with {mode}")
        if self.round and self.backend != "builtin":
            raise ValueError("backend does not go with round")
        if self.evaluation and self.evaluation.guards:
            raise ValueError(GUARD_NEEDS_A_ROUND)
        for model in self.models.values():
            model.checked()
        return self

    @property
    def models(self) -> dict[str, Model]:
        """Returns the model of an arm on a data set, under the name that a round's target has."""
        fields = {name: value for name, value in self if name in Model.model_fields and value is not None}
        return {"target": Model.model_construct(**fields)} if self.data else {}

    @property
    def seed_count(self) -> int:
        return self.seeds or USUAL_SEEDS


class ShardSpec(TranslationSettings, Controls):
    source: Source
    """The corpus to translate."""
    shard: ShardOf = Field(default_factory=ShardOf)
    """The share of it that this resource translates."""
    cluster_column: Text = "cluster"
    """The column by whose values the documents are accounted for, if the corpus has it."""
    setup: Digest | None = None
    """Set by the round that owns this resource, to pin its files and settings. Leave it out."""


class Metadata(Section):
    name: ResourceName
    namespace: str | None = None
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}


class _Resource(Section):
    api_version: Literal["mixclimb.dev/v1alpha1"]
    metadata: Metadata

    @property
    def title(self) -> str:
        return f"{type(self).__name__} {self.metadata.name}"


class MixtureRound(_Resource):
    """Clusters a corpus, searches for the best mixture of the clusters, and tests it against baselines."""

    kind: Literal["MixtureRound"]
    spec: RoundSpec
    """What to find a mixture of, and how. The round runs as far as its sections reach."""


class ProxyExperiment(_Resource):
    """Trains and evaluates one proxy model on one mixture."""

    kind: Literal["ProxyExperiment"]
    spec: ProxySpec
    """The mixture to try."""


class TargetArm(_Resource):
    """Trains and evaluates the target model on one mixture or data set, over its seeds."""

    kind: Literal["TargetArm"]
    spec: ArmSpec
    """Either a mixture of a round, or a data set with a model of its own."""

    @model_validator(mode="after")
    def _starts_from_another(self) -> Self:
        if self.spec.base and self.spec.base.arm == self.metadata.name:
            raise ValueError("spec.base.arm names this arm itself; give the new one another name")
        return self


class TranslationShard(_Resource):
    """Translates one share of a corpus."""

    kind: Literal["TranslationShard"]
    spec: ShardSpec
    """What to translate, and how."""


Resource = MixtureRound | ProxyExperiment | TargetArm | TranslationShard
RESOURCE_KINDS: dict[str, type[Resource]] = {kind.__name__: kind for kind in get_args(Resource)}


def plural(kind: str) -> str:
    return f"{kind.lower()}s"
