"""Plans the first reading of the pool, the general data and the tasks, and refuses what they cannot support."""

from dataclasses import dataclass

from mixclimb.api.evaluation import Evaluation, Part
from mixclimb.api.resources import RoundSpec
from mixclimb.errors import BadInputError
from mixclimb.evaluate.scores import TaskScale
from mixclimb.plan.board import Board, every
from mixclimb.plan.data_steps import DOMAINS, SIZES, Scan, Scanned, Split, examples_file
from mixclimb.plan.inputs import Artifact, Corpus, ListedFile, Resolved
from mixclimb.plan.setup import TaskPart
from mixclimb.plan.step import Done

_GROUP_BYTES = 4_000_000


@dataclass(frozen=True)
class ScannedCorpus:
    scans: list[Done[Scanned]]
    text_column: str

    @property
    def corpus(self) -> Corpus:
        shards = [shard for scan in self.scans for shard in scan.results.shards]
        return Corpus(shards=shards, text_column=self.text_column, sizes=[scan.file(SIZES) for scan in self.scans])

    @property
    def domains(self) -> list[Artifact]:
        return [scan.file(DOMAINS) for scan in self.scans]

    @property
    def documents(self) -> int:
        return sum(shard.documents for scan in self.scans for shard in scan.results.shards)

    @property
    def empty(self) -> int:
        return sum(scan.results.empty for scan in self.scans)

    @property
    def most_tokens(self) -> int:
        """No tokenizer gives more than a token for each byte, and one to start each document."""
        return sum(scan.results.bytes for scan in self.scans) + self.documents


@dataclass(frozen=True)
class Material:
    pool: ScannedCorpus
    general: ScannedCorpus | None
    tasks: list[TaskPart]

    def tasks_for(self, part: Part) -> list[TaskPart]:
        return [task for task in self.tasks if task.part == part]


def plan_reading(board: Board, spec: RoundSpec, inputs: Resolved) -> Material | None:
    pool = _plan_scans(board, inputs.pool, spec.pool.text_column, spec.pool.domain_column)
    general = _plan_scans(board, inputs.general, spec.general.text_column, None) if spec.general else None
    tasks = _plan_tasks(board, spec.evaluation, inputs) if spec.evaluation else []
    if pool is None or tasks is None or (spec.general and general is None):
        return None
    material = Material(pool, general, tasks)
    _refuse_the_impossible(spec, material)
    return material


def file_groups(files: list[ListedFile]) -> list[list[ListedFile]]:
    """Bundles small files, so that each step is worth starting. Files added at the end change only the last group."""
    groups: list[list[ListedFile]] = []
    size = _GROUP_BYTES
    for file in files:
        if size >= _GROUP_BYTES:
            groups.append([])
            size = 0
        groups[-1].append(file)
        size += file.size
    return groups


def _plan_scans(board: Board, files: list[ListedFile], text: str, domain: str | None) -> ScannedCorpus | None:
    steps = (Scan(files=group, text_column=text, domain_column=domain) for group in file_groups(files))
    scans = every(board.need(step, "read") for step in steps)
    return None if scans is None else ScannedCorpus(scans, text)


def _plan_tasks(board: Board, evaluation: Evaluation, inputs: Resolved) -> list[TaskPart] | None:
    steps = (
        Split(files=files, type=task.type, text_column=task.text_column, use=task.use, limit=evaluation.limit)
        for task, files in zip(evaluation.tasks, inputs.tasks, strict=True)
    )
    if (splits := every(board.need(step, "read") for step in steps)) is None:
        return None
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


def _refuse_the_impossible(spec: RoundSpec, material: Material) -> None:
    """What can be told before anything is embedded. The census later gives the real supply."""
    pool, general = material.pool, material.general
    for name, corpus in (("pool", pool), ("general", general)):
        if corpus and not corpus.documents:
            raise BadInputError(f"spec.{name}.uri holds no document with text in {corpus.text_column!r}")
    if spec.clustering and spec.clustering.fine_clusters > pool.documents:
        raise BadInputError(
            f"spec.clustering.fineClusters is {spec.clustering.fine_clusters:,}, "
            f"but the pool has only {pool.documents:,} documents"
        )
    pool_share = 1 - spec.general.share if spec.general else 1.0
    epochs = spec.search.max_epochs if spec.search else 1.0
    for name, model in (("proxy", spec.proxy), ("target", spec.target)):
        if model is None:
            continue
        for field, wanted, source in (
            ("tokens", model.tokens * pool_share / epochs, pool),
            ("base.pretrainTokens", model.base.pretrain_tokens or 0, general or pool),
        ):
            if wanted > source.most_tokens:
                origin = "pool" if source is pool else "general data"
                raise BadInputError(
                    f"spec.{name}.{field} needs {wanted:,.0f} tokens of the {origin}, "
                    f"which cannot hold more than {source.most_tokens:,}; lower it or add data"
                )
