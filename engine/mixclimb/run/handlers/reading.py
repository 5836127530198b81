"""The steps that read outside files for the first time, and screen them."""

from collections import Counter
from statistics import fmean

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mixclimb.corpus.columns import as_label, as_score
from mixclimb.corpus.overlap import Overlaps
from mixclimb.corpus.reading import LeftOut
from mixclimb.corpus.rows import DataFile
from mixclimb.corpus.scan import Column, scan_file
from mixclimb.evaluate.examples import Example, Generation, read_examples, split_examples, with_shots
from mixclimb.evaluate.harness import harness_examples
from mixclimb.plan import data_steps as steps
from mixclimb.plan.inputs import Artifact, Resolved, Shard
from mixclimb.run import resolve as resolving
from mixclimb.run.corpora import DOMAIN, INDEX_ROW, LABEL, SCORE, texts_of
from mixclimb.run.workspace import Workspace
from mixclimb.store.files import sha256_of


def resolve(step: steps.Resolve, workspace: Workspace) -> Resolved:
    return resolving.resolve(step.spec, step.name, workspace.store, folder=None)


def scan(step: steps.Scan, workspace: Workspace) -> steps.Scanned:
    labels = {DOMAIN: step.domain_column, LABEL: step.label_column}
    columns: dict[str, Column] = {role: (name, as_label, pa.string()) for role, name in labels.items() if name}
    columns |= {f"{SCORE}-{at}": (name, as_score, pa.float64()) for at, name in enumerate(step.score_columns)}
    shards, size, held_out, left_out = list[Shard](), 0, 0, Counter[LeftOut]()
    for listed in step.files:
        with workspace.borrow_listed(listed) as path, path.open("rb") as stream:
            found = scan_file(DataFile(stream, listed.uri, listed.name), step.reading, columns)
            digest = sha256_of(path)
        left_out += found.left_out
        if not len(found.sizes):
            continue
        index = np.zeros(len(found.sizes), INDEX_ROW)
        index["size"], index["held_out"][found.held_out] = found.sizes, True
        np.save(workspace.output(steps.shard_file(len(shards), steps.INDEX)), index)
        if columns:
            pq.write_table(found.columns, workspace.output(steps.shard_file(len(shards), steps.COLUMNS)))
        shards.append(Shard(uri=listed.uri, name=listed.name, sha256=digest, documents=len(index)))
        size, held_out = size + int(found.sizes.sum(dtype=np.int64)), held_out + len(found.held_out)
    return steps.Scanned(shards=shards, bytes=size, held_out=held_out, left_out=left_out)


def split(step: steps.Split, workspace: Workspace) -> steps.TaskCounts:
    examples, left_out = list[Example](), Counter[LeftOut]()
    if step.harness:
        definitions = workspace.fetch_listed(step.files) if step.files else None
        examples += harness_examples(step.harness[0], definitions, step.shots, step.max_new_tokens)
    else:
        generation = Generation(stop=step.stop, max_new_tokens=step.max_new_tokens) if step.type == "generate" else None
        for listed in step.files:
            with workspace.borrow_listed(listed) as path, path.open("rb") as stream:
                examples += read_examples(
                    DataFile(stream, listed.uri, listed.name), step.type, step.reading, generation, left_out
                )
        examples = with_shots(examples, step.shots or 0)
    parts = split_examples(examples, step.use, step.limit)
    for part, members in parts.items():
        lines = "".join(example.model_dump_json(exclude_defaults=True) + "\n" for example in members)
        workspace.output(steps.examples_file(part)).write_bytes(lines.encode())
    return steps.TaskCounts(
        examples={part: len(members) for part, members in parts.items()},
        chance={part: fmean([each.chance or 0.0 for each in members] or [0.0]) for part, members in parts.items()},
        has_accuracy=all(example.chance is not None for example in examples),
        left_out=left_out.total(),
    )


def screen(step: steps.Screen, workspace: Workspace) -> steps.Leaked:
    tasks = [
        [text for part in parts for example in load_examples(workspace, part) for text in example.giveaways()]
        for parts in step.tasks
    ]
    overlaps, by_shard, by_task = Overlaps(tasks, step.words), [], Counter[int]()
    for number, shard in enumerate(step.shards):
        found = dict(overlaps.find(texts_of(workspace, shard, step.reading)))
        by_shard.append(len(found))
        by_task.update(task for of_document in found.values() for task in of_document)
        if found:
            np.save(workspace.output(steps.shard_file(number, steps.LEAKS)), np.array(sorted(found), "<u4"))
    return steps.Leaked(by_shard=by_shard, by_task=[by_task[task] for task in range(len(tasks))])


def load_examples(workspace: Workspace, examples: Artifact) -> list[Example]:
    with workspace.borrow(examples) as file:
        return [Example.model_validate_json(line) for line in file]
