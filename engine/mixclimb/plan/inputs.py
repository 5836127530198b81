"""Plans the reading of the pool, the general data and the tasks, and refuses what they cannot support."""

from dataclasses import dataclass, replace

from mixclimb.api.corpus_findings import TaskSize
from mixclimb.api.data import NamedSource, PoolSource
from mixclimb.api.evaluation import Evaluation, Part
from mixclimb.api.resources import RoundSpec
from mixclimb.corpus.reading import Reading
from mixclimb.errors import BadInputError
from mixclimb.plan.duplicates import plan_duplicates
from mixclimb.plan.plan import Plan, every
from mixclimb.plan.read import ScannedCorpus, plan_first_scans, plan_scans
from mixclimb.plan.setup import TaskPart
from mixclimb.plan.tasks import SplitTask, plan_screens, plan_tasks
from mixclimb.steps.read import Scan
from mixclimb.steps.refs import Artifact, Corpus, ListedFile
from mixclimb.steps.resolve import Resolved

# Twice what tokenizers give on prose.
_MOST_BYTES_PER_TOKEN = 10


@dataclass(frozen=True)
class ScannedInputs:
    pool: ScannedCorpus
    general: ScannedCorpus | None
    pretraining: ScannedCorpus
    unscreened_pool: Corpus
    """The pool with its overlaps left in, for the steps that must not depend on the tasks."""
    tasks: list[TaskPart]
    extra: list[TaskPart]
    task_sizes: list[TaskSize]
    protected: list[Artifact]
    """All the examples that training data must not overlap with."""

    @property
    def screened_for(self) -> list[str]:
        """Lists the digests of the examples that were kept out of the training data."""
        return [file.sha256 for file in self.protected] if self.pool.screens else []

    def tasks_for(self, part: Part, *, whole: bool = False) -> list[TaskPart]:
        """Returns one part of each task. `whole` counts all its examples, for a backend that cannot split it."""

        def counted(task: TaskPart) -> TaskPart:
            examples = sum(other.scale.examples for other in self.tasks if other.name == task.name)
            return task.model_copy(update={"scale": task.scale.model_copy(update={"examples": examples})})

        return [counted(task) if whole else task for task in self.tasks if task.part == part]


def plan_reading(plan: Plan, spec: RoundSpec, inputs: Resolved) -> ScannedInputs | None:
    corpora = _plan_corpora(plan, spec, inputs)
    tasks = plan_tasks(plan, spec.evaluation, spec.objective, inputs, searches=True) if spec.evaluation else []
    if corpora is None or tasks is None:
        return None
    _refuse_the_impossible(spec, corpora)
    return plan_screening(plan, corpora, tasks, spec.evaluation)


def plan_screening(
    plan: Plan, corpora: list[ScannedCorpus], tasks: list[SplitTask], evaluation: Evaluation | None
) -> ScannedInputs | None:
    """Plans the search for overlaps with the tasks. The corpora are the pool and then any general data."""
    scored = [task for task in tasks if not task.size.extra]
    extra = [task for task in tasks if task.size.extra]
    words = evaluation.overlap_words if evaluation else 0
    screened: list[ScannedCorpus] | None = corpora
    if evaluation and evaluation.decontaminate:
        screened = every(_plan_screens(plan, corpus, scored, words) for corpus in corpora)
    # The overlap of the extra tasks is only counted, so that they change no deck.
    counted: list[ScannedCorpus] | None = []
    if extra:
        counted = every(_plan_screens(plan, corpus, extra, words) for corpus in corpora[:2])
    if screened is None or counted is None:
        return None
    sizes = []
    for group, searched in ((scored, screened[:2]), (extra, counted)):
        for at, task in enumerate(group):
            leaked = sum(screen.results.by_task[at] for corpus in searched for screen in corpus.screens)
            sizes.append(task.size.model_copy(update={"leaked": leaked}))
    parts = [part for task in scored for part in task.parts]
    extra_parts = [part for task in extra for part in task.parts]
    general = screened[1] if len(screened) > 1 else None
    protected = [file for task in scored for file in task.examples]
    return ScannedInputs(screened[0], general, screened[-1], corpora[0].corpus, parts, extra_parts, sizes, protected)


def _plan_screens(plan: Plan, corpus: ScannedCorpus, tasks: list[SplitTask], words: int) -> ScannedCorpus | None:
    examples = [task.examples for task in tasks]
    screened = every(plan_screens(plan, each, examples, words) for each in corpus.by_source or [corpus])
    return replace(corpus, screens=[screen for each in screened for screen in each.screens]) if screened else None


def plan_source_scans(plan: Plan, spec: RoundSpec, source: PoolSource, inputs: Resolved) -> ScannedCorpus | None:
    """Plans the scans of the pool, or of one of its named sources."""
    named = source if isinstance(source, NamedSource) else None

    def scan_of(bundle: list[ListedFile]) -> Scan:
        return Scan(
            files=bundle,
            reading=Reading.of(source),
            domain_column=source.domain_column,
            label_column=spec.clustering.label_column if spec.clustering else None,
            score_columns=source.quality.columns if source.quality else [],
            label_columns=named.label_columns or [] if named else [],
            quantile_columns=list(named.quantile_columns) if named else [],
            fingerprints=bool(named or source.drops_copies or (spec.general and spec.general.drops_copies)),
        )

    scanned = plan_scans(
        plan, inputs.files_of(named.name) if named else inputs.pool, scan_of, "read", spec.pool.profile
    )
    return replace(scanned, name=named.name, repeats=not named.drops_copies) if scanned and named else scanned


def _plan_pool(plan: Plan, spec: RoundSpec, inputs: Resolved) -> ScannedCorpus | None:
    if (parts := every(plan_source_scans(plan, spec, source, inputs) for source in spec.pool.parts.values())) is None:
        return None
    # A translation of the pool covers every row, and gives each its cluster.
    is_translated = spec.translation is not None and spec.search is None
    return replace(ScannedCorpus.joining(parts) if spec.pool.sources else parts[0], keeps_every_shard=is_translated)


def _plan_corpora(plan: Plan, spec: RoundSpec, inputs: Resolved) -> list[ScannedCorpus] | None:
    """Returns the pool, the general data that runs draw on, and the part of it that presets are pretrained on."""
    pool, general = _plan_pool(plan, spec, inputs), spec.general
    pool_drops, profile = any(source.drops_copies for source in spec.pool.parts.values()), spec.pool.profile
    if general is None:
        return plan_duplicates(plan, [pool], [pool_drops]) if pool else None

    def scan_of(bundle: list[ListedFile]) -> Scan:
        return Scan(files=bundle, reading=Reading.of(general), fingerprints=general.drops_copies)

    def deduplicated(part: ScannedCorpus | None) -> list[ScannedCorpus] | None:
        if pool is None or part is None:
            return None
        return plan_duplicates(plan, [pool, part], [pool_drops, general.drops_copies])

    if not general.from_end:
        return deduplicated(plan_scans(plan, inputs.general, scan_of, "read", profile))
    models = spec.models.values()
    budgets = [model.tokens for model in models] + ([spec.export.tokens] if spec.export and spec.export.general else [])
    ends = [(inputs.general[::-1], general.share * max(budgets, default=0))]
    if pretraining := max((model.base.pretrain_tokens or 0 for model in models), default=0):
        ends.append((inputs.general, pretraining))
    wanted = [(files, tokens * _MOST_BYTES_PER_TOKEN) for files, tokens in ends]
    pairs = every(plan_first_scans(plan, files, scan_of, size, deduplicated, profile) for files, size in wanted)
    return [pairs[0][0], *(part for _, part in pairs)] if pairs else None


def _refuse_the_impossible(spec: RoundSpec, corpora: list[ScannedCorpus]) -> None:
    """Refuses what is known to fail before anything is embedded. The census later gives the real supply."""
    pool, fine = corpora[0], spec.clustering.fine_clusters if spec.clustering else 0
    for (field, source), corpus in zip(spec.pool.parts.items(), pool.by_source or [pool], strict=True):
        refuse_an_empty_corpus(field, corpus)
        is_embedded = bool(source.clusters) if isinstance(source, NamedSource) else spec.embeds
        if is_embedded and fine > (documents := corpus.account.documents):
            name = corpus.name or "the pool"
            raise BadInputError(
                f"spec.clustering.fineClusters is {fine:,}, but {name} has only {documents:,} documents"
            )
    if spec.general:
        refuse_an_empty_corpus("spec.general", corpora[1])
    pool_share = 1 - spec.general.share if spec.general else 1.0
    epochs = spec.search.max_epochs if spec.search else 1.0
    for name, model in spec.models.items():
        refuse_too_many_tokens(f"spec.{name}.tokens", model.tokens * pool_share / epochs, pool, "pool")
        origin = "general data" if spec.general else "pool"
        refuse_too_many_tokens(f"spec.{name}.base.pretrainTokens", model.base.pretrain_tokens or 0, corpora[-1], origin)


def refuse_an_empty_corpus(field: str, corpus: ScannedCorpus) -> None:
    if not corpus.account.documents and corpus.account.duplicates:
        remedy = f"name other data, or set {field}.duplicates to keep"
        raise BadInputError(f"{field}.uri holds only copies of the pool's documents; {remedy}")
    if not corpus.account.documents:
        raise BadInputError(f"{field}.uri holds no document with text in {corpus.reading.text_column!r}")


def refuse_too_many_tokens(field: str, wanted: float, corpus: ScannedCorpus, corpus_name: str) -> None:
    if wanted > corpus.most_tokens:
        raise BadInputError(
            f"{field} needs {wanted:,.0f} tokens of the {corpus_name}, "
            f"which cannot hold more than {corpus.most_tokens:,}; lower it or add data"
        )
