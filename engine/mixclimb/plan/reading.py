"""Plans the reading of the pool, the general data and the tasks, and refuses what they cannot support."""

from dataclasses import dataclass

from mixclimb.api.evaluation import Evaluation, Part
from mixclimb.api.outcome import TaskSize
from mixclimb.api.resources import RoundSpec
from mixclimb.corpus.reading import Reading
from mixclimb.errors import BadInputError
from mixclimb.evaluate.scores import TaskScale
from mixclimb.plan.board import Board, every
from mixclimb.plan.data_steps import Scan, Split, TaskCounts, examples_file
from mixclimb.plan.inputs import Corpus, ListedFile, Resolved
from mixclimb.plan.scans import ScannedCorpus, plan_first_scans, plan_scans, plan_screens
from mixclimb.plan.setup import TaskPart
from mixclimb.plan.step import Done

# Twice what tokenizers give on prose.
_MOST_BYTES_PER_TOKEN = 10


@dataclass(frozen=True)
class Material:
    pool: ScannedCorpus
    general: ScannedCorpus | None
    pretraining: ScannedCorpus
    unscreened_pool: Corpus
    """For the steps that must not depend on the tasks."""
    tasks: list[TaskPart]
    task_sizes: list[TaskSize]

    def tasks_for(self, part: Part) -> list[TaskPart]:
        return [task for task in self.tasks if task.part == part]


def plan_reading(board: Board, spec: RoundSpec, inputs: Resolved) -> Material | None:
    corpora = every([_plan_pool(board, spec, inputs.pool), *_plan_general(board, spec, inputs.general)])
    splits = _plan_splits(board, spec.evaluation, inputs) if spec.evaluation else []
    if corpora is None or splits is None:
        return None
    _refuse_the_impossible(spec, corpora)
    unscreened_pool, evaluation = corpora[0].corpus, spec.evaluation
    tasks = _task_parts(evaluation, splits) if evaluation else []
    if evaluation and evaluation.decontaminate:
        examples = [[part.examples for part in tasks if part.name == task.name] for task in evaluation.tasks]
        corpora = every(plan_screens(board, corpus, examples, evaluation.overlap_words) for corpus in corpora)
        if corpora is None:
            return None
    sizes = _task_sizes(evaluation, splits, corpora[:2]) if evaluation else []
    return Material(corpora[0], corpora[1] if spec.general else None, corpora[-1], unscreened_pool, tasks, sizes)


def _plan_pool(board: Board, spec: RoundSpec, files: list[ListedFile]) -> ScannedCorpus | None:
    def scan_of(bundle: list[ListedFile]) -> Scan:
        return Scan(
            files=bundle,
            reading=Reading.of(spec.pool),
            domain_column=spec.pool.domain_column,
            label_column=spec.clustering.label_column if spec.clustering else None,
            score_columns=spec.pool.quality.columns if spec.pool.quality else [],
        )

    return plan_scans(board, files, scan_of)


def _plan_general(board: Board, spec: RoundSpec, files: list[ListedFile]) -> list[ScannedCorpus | None]:
    """What runs draw on, and then, if it is another part of the data, what presets are pretrained on."""
    if (general := spec.general) is None:
        return []

    def scan_of(bundle: list[ListedFile]) -> Scan:
        return Scan(files=bundle, reading=Reading.of(general))

    if not general.from_end:
        return [plan_scans(board, files, scan_of)]
    models = [model for model in (spec.proxy, spec.target) if model]
    budgets = [model.tokens for model in models] + ([spec.export.tokens] if spec.export and spec.export.general else [])
    pretraining = max((model.base.pretrain_tokens or 0 for model in models), default=0)
    ends = [(files[::-1], general.share * max(budgets, default=0))] + ([(files, pretraining)] if pretraining else [])
    return [plan_first_scans(board, end, scan_of, tokens * _MOST_BYTES_PER_TOKEN) for end, tokens in ends]


def _plan_splits(board: Board, evaluation: Evaluation, inputs: Resolved) -> list[Done[TaskCounts]] | None:
    steps = (
        Split(files=files, type=task.type, reading=Reading.of(task), use=task.use, limit=evaluation.limit)
        for task, files in zip(evaluation.tasks, inputs.tasks, strict=True)
    )
    return every(board.need(step, "read") for step in steps)


def _task_parts(evaluation: Evaluation, splits: list[Done[TaskCounts]]) -> list[TaskPart]:
    parts = []
    for index, (task, split) in enumerate(zip(evaluation.tasks, splits, strict=True)):
        for part, examples in split.results.examples.items():
            if not task.serves(part):
                continue
            if not examples:
                raise BadInputError(
                    f"spec.evaluation.tasks[{index}].uri: {task.name} has too few examples to leave a {part} part"
                )
            scale = TaskScale(weight=task.weight, examples=examples, chance=split.results.chance[part])
            parts.append(TaskPart(name=task.name, part=part, examples=split.file(examples_file(part)), scale=scale))
    return parts


def _task_sizes(evaluation: Evaluation, splits: list[Done[TaskCounts]], corpora: list[ScannedCorpus]) -> list[TaskSize]:
    return [
        TaskSize(
            name=task.name,
            weight=task.weight,
            search=split.results.examples["search"],
            verdict=split.results.examples["verdict"],
            left_out=split.results.left_out,
            leaked=sum(screen.results.by_task[index] for corpus in corpora for screen in corpus.screens),
        )
        for index, (task, split) in enumerate(zip(evaluation.tasks, splits, strict=True))
    ]


def _refuse_the_impossible(spec: RoundSpec, corpora: list[ScannedCorpus]) -> None:
    """What can be told before anything is embedded. The census later gives the real supply."""
    pool, documents = corpora[0], corpora[0].account.documents
    for name, corpus in zip(("pool", "general"), corpora, strict=False):
        if not corpus.account.documents:
            raise BadInputError(f"spec.{name}.uri holds no document with text in {corpus.reading.text_column!r}")
    if spec.clustering and not spec.clustering.label_column and spec.clustering.fine_clusters > documents:
        raise BadInputError(
            f"spec.clustering.fineClusters is {spec.clustering.fine_clusters:,}, "
            f"but the pool has only {documents:,} documents"
        )
    pool_share = 1 - spec.general.share if spec.general else 1.0
    epochs = spec.search.max_epochs if spec.search else 1.0
    for name, model in (("proxy", spec.proxy), ("target", spec.target)):
        if model is None:
            continue
        for field, wanted, source in (
            ("tokens", model.tokens * pool_share / epochs, pool),
            ("base.pretrainTokens", model.base.pretrain_tokens or 0, corpora[-1]),
        ):
            if wanted > source.most_tokens:
                origin = "pool" if source is pool else "general data"
                raise BadInputError(
                    f"spec.{name}.{field} needs {wanted:,.0f} tokens of the {origin}, "
                    f"which cannot hold more than {source.most_tokens:,}; lower it or add data"
                )
