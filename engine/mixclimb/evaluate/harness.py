"""Takes a task's examples and prompts from lm-evaluation-harness. They are then split and scored like any others."""

import random
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from mixclimb.errors import BadInputError
from mixclimb.evaluate.examples import Example, Generation

# The harness's own default, for its choice of shots and its shuffling of choices.
_SEED = 1234


def harness_examples(name: str, definitions: Path | None, shots: int | None, max_new_tokens: int) -> Iterator[Example]:
    from lm_eval.tasks import TaskManager

    random.seed(_SEED)
    np.random.seed(_SEED)
    manager = TaskManager(include_path=str(definitions) if definitions else None)
    if name not in manager.all_tasks:
        raise BadInputError(f"harness: lm-evaluation-harness has no task or group named {name}")
    for task in manager.load(name)["tasks"].values():
        if task.multiple_input or task.multiple_target:
            raise BadInputError(f"harness: {name} has several prompts or answers to an example, which is not supported")
        if shots is not None:
            task.set_config("num_fewshot", shots)
        task.set_fewshot_seed(_SEED)
        task.build_all_requests()
        for _, requests in groupby(task.instances, key=lambda request: request.doc_id):
            yield _example(task, list(requests), max_new_tokens)


def _example(task: Any, requests: list[Any], max_new_tokens: int) -> Example:
    document, (prompt, *rest) = requests[0].doc, requests[0].args
    if task.OUTPUT_TYPE == "loglikelihood_rolling":
        return Example(text=prompt)
    asked, target = {"text": task.doc_to_text(document), "prompt": prompt}, task.doc_to_target(document)
    if task.OUTPUT_TYPE == "loglikelihood":
        return Example(**asked, endings=rest)
    if task.OUTPUT_TYPE == "generate_until":
        until = rest[0].get("until", [])
        generation = Generation(stop=[until] if isinstance(until, str) else until, max_new_tokens=max_new_tokens)
        # The harness gives a shot its worked solution, and a question only the final answer.
        solution = task.doc_to_target(document | {"few_shot": "1"})
        return Example(**asked, endings=[f"{task.config.target_delimiter}{solution}"], generation=generation)
    choices = task.doc_to_choice(document)
    answer = choices.index(target) if isinstance(target, str) else target
    return Example(**asked, endings=[request.args[1] for request in requests[: len(choices)]], answer=answer)
