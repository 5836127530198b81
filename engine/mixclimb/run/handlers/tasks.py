"""The steps that read the tasks, and find the documents that overlap with them."""

from collections import Counter
from statistics import fmean

import numpy as np

from mixclimb.api.evaluation import Part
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
        examples += harness_examples(
            step.harness[0], definitions, step.shots, step.max_new_tokens, step.harness_changes
        )
    else:
        generation = Generation(stop=step.stop, max_new_tokens=step.max_new_tokens) if step.type == "generate" else None
        for listed in step.files:
            with workspace.borrow_listed(listed) as path, path.open("rb") as stream:
                file = DataFile(stream, listed.uri, listed.name)
                examples += read_examples(file, step.type, step.reading, generation, left_out)
    whole = task_examples.with_distinct_ids(examples, task_examples.most_kept_together(len(examples), step.limit))
    examples = whole if step.harness else task_examples.with_shots(whole, step.shots or 0)
    parts = split_examples(examples, step.use, step.limit)
    for part, members in parts.items():
        _write_examples(workspace, examples_file(part), members)
    if step.harness or step.screens_all:
        _write_examples(workspace, BARE_EXAMPLES, _only_screened(whole, parts, screens_all=step.screens_all))
    return TaskCounts(
        examples={part: len(members) for part, members in parts.items()},
        chance={part: fmean([each.chance or 0.0 for each in members] or [0.0]) for part, members in parts.items()},
        has_accuracy=all(example.chance is not None for example in examples),
        left_out=left_out.total(),
        scoring={part: task_examples.scoring_version(members) for part, members in parts.items()},
    )


def _only_screened(whole: list[Example], parts: dict[Part, list[Example]], *, screens_all: bool) -> list[Example]:
    """Returns what training data must not overlap with, beside the examples of the parts."""
    scored = [example for members in parts.values() for example in members]
    contents = {example.content for example in scored}
    unscored = [example for example in whole if example.content not in contents] if screens_all else []
    return unscored + [each for example in scored + unscored for each in example.bare()]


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
