"""The steps that read the tasks, and find the documents that overlap with them."""

from collections import Counter
from statistics import fmean

import numpy as np

from mixclimb.corpus.overlap import Overlaps
from mixclimb.corpus.reading import LeftOut
from mixclimb.corpus.rows import DataFile
from mixclimb.evaluate import examples as task_examples
from mixclimb.evaluate.examples import Example, Generation, read_examples, split_examples
from mixclimb.evaluate.harness import harness_examples
from mixclimb.run.runtime.corpus import load_examples, texts_of
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.steps.refs import shard_file
from mixclimb.steps.tasks import BARE_EXAMPLES, LEAKS, Leaked, Screen, Split, TaskCounts, examples_file


def split(step: Split, workspace: Workspace) -> TaskCounts:
    examples, left_out = list[Example](), Counter[LeftOut]()
    if step.harness:
        definitions = workspace.fetch_listed(step.files) if step.files else None
        examples += harness_examples(step.harness[0], definitions, step.shots, step.max_new_tokens)
    else:
        generation = Generation(stop=step.stop, max_new_tokens=step.max_new_tokens) if step.type == "generate" else None
        for listed in step.files:
            with workspace.borrow_listed(listed) as path, path.open("rb") as stream:
                file = DataFile(stream, listed.uri, listed.name)
                examples += read_examples(file, step.type, step.reading, generation, left_out)
    examples = task_examples.with_distinct_ids(examples, task_examples.most_kept_together(len(examples), step.limit))
    if not step.harness:
        examples = task_examples.with_shots(examples, step.shots or 0)
    parts = split_examples(examples, step.use, step.limit)
    for part, members in parts.items():
        _write_examples(workspace, examples_file(part), members)
    if step.harness:
        bare = [each for members in parts.values() for example in members for each in example.bare()]
        _write_examples(workspace, BARE_EXAMPLES, bare)
    return TaskCounts(
        examples={part: len(members) for part, members in parts.items()},
        chance={part: fmean([each.chance or 0.0 for each in members] or [0.0]) for part, members in parts.items()},
        has_accuracy=all(example.chance is not None for example in examples),
        left_out=left_out.total(),
        scoring={part: task_examples.scoring_version(members) for part, members in parts.items()},
    )


def _write_examples(workspace: Workspace, name: str, examples: list[Example]) -> None:
    lines = "".join(example.model_dump_json(exclude_defaults=True) + "\n" for example in examples)
    workspace.output(name).write_bytes(lines.encode())


def screen(step: Screen, workspace: Workspace) -> Leaked:
    tasks = [
        [text for part in parts for example in load_examples(workspace, part) for text in example.protected_texts()]
        for parts in step.tasks
    ]
    overlaps, by_shard, by_task = Overlaps(tasks, step.words), [], Counter[int]()
    for number, shard in enumerate(step.shards):
        found = dict(overlaps.find(texts_of(workspace, shard, step.reading)))
        if step.copies and (copies := step.copies[number]):
            found = {at: found[at] for at in np.setdiff1d(list(found), workspace.array(copies)).tolist()}
        by_shard.append(len(found))
        by_task.update(task for of_document in found.values() for task in of_document)
        if found:
            np.save(workspace.output(shard_file(number, LEAKS)), np.array(sorted(found), "<u4"))
    return Leaked(by_shard=by_shard, by_task=[by_task[task] for task in range(len(tasks))])
