"""Takes a task's examples and prompts from lm-evaluation-harness. They are then split and scored like any others."""

import random
from collections.abc import Iterator, Mapping
from itertools import groupby
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from mixclimb.api.suites import HarnessChanges
from mixclimb.corpus.words import words_of
from mixclimb.errors import BadInputError, UnavailableError
from mixclimb.evaluate.examples import Example, Generation

# The harness's own default, for its choice of shots and its shuffling of choices.
_SEED = 1234


def harness_examples(
    name: str, definitions: Path | None, shots: int | None, max_new_tokens: int, changes: HarnessChanges | None = None
) -> Iterator[Example]:
    """Yields the examples of a task or group of the harness."""
    changes = changes or HarnessChanges()
    random.seed(_SEED)
    np.random.seed(_SEED)
    for member, task in _load(name, changes.more, definitions).items():
        if task.multiple_input or task.multiple_target:
            raise BadInputError(f"harness: {name} has several prompts or answers to an example, which is not supported")
        for setting, template in changes.templates.items():
            task.set_config(setting, template)
        if shots is not None:
            task.set_config("num_fewshot", shots)
        task.set_fewshot_seed(_SEED)
        if task.config.num_fewshot:
            _check_shots(task, f"harness: {member}, an example that is shown as a shot")
        task.build_all_requests()
        for number, requests in groupby(task.instances, key=lambda request: request.doc_id):
            yield _example(task, list(requests), max_new_tokens, f"harness: {member}, example {number + 1}")


def _load(name: str, more: list[str], definitions: Path | None) -> dict[str, Any]:
    """Returns the harness's tasks by name, with their data sets downloaded."""
    from datasets.exceptions import DatasetNotFoundError
    from lm_eval.tasks import TaskManager

    manager = TaskManager(include_path=str(definitions) if definitions else None)
    if name not in manager.all_tasks:
        raise BadInputError(f"harness: lm-evaluation-harness has no task or group named {name}")
    try:
        return dict(manager.load([name, *more])["tasks"])
    except IndexError as error:
        # The harness tries the first example of each task as it loads it.
        raise BadInputError(
            f"harness: {name} has no examples, or its first has an empty choice or a label past its last choice"
        ) from error
    except (ImportError, AssertionError) as error:
        # A definition's own code checks for the packages that it needs.
        raise BadInputError(f"harness: {name} does not load: {error}") from error
    except DatasetNotFoundError as error:
        raise BadInputError(
            f"harness: {name}: {error} For a gated data set, accept its terms and set HF_TOKEN"
        ) from error
    except ConnectionError as error:
        raise UnavailableError(f"harness: {name}: {error}; set HF_ENDPOINT, or read the task from files") from error


def choice_index(label: object, choices: list[Any], place: str) -> int:
    """Returns the right choice, which a label gives by its text or by its index."""
    if isinstance(label, str) and label in choices:
        return choices.index(label)
    if isinstance(label, Integral) and not isinstance(label, bool) and 0 <= int(label) < len(choices):
        return int(label)
    is_index_of_another_type = isinstance(label, bool | float) or (isinstance(label, str) and label.isdigit())
    advice = '; if it is that index, write doc_to_target as "{{column | int}}"' if is_index_of_another_type else ""
    raise BadInputError(
        f"{place}: the label {label!r:.80} is neither a choice nor the index of one, 0 to {len(choices) - 1}{advice}"
    )


def _answer(label: object, choices: list[Any] | None, place: str) -> str:
    """Returns the text of the right answer. A task that has choices may give it by its index."""
    if choices and not isinstance(label, str):
        label = choices[choice_index(label, choices, place)]
    if label is None or not str(label).strip():
        raise BadInputError(f"{place}: the answer is missing")
    return str(label)


def _check_shots(task: Any, place: str) -> None:
    """Has the labels of the shots checked as the harness draws them. Others in their split do no harm."""
    draw, settings = task.sampler.sample, task.fewshot_cfg

    def checked(*arguments: Any, **options: Any) -> Any:
        shots = draw(*arguments, **options)
        for shot in shots:
            choices = task.doc_to_choice(shot, settings.doc_to_choice) if settings.doc_to_choice else None
            _answer(task.doc_to_target(shot, settings.doc_to_target), choices, place)
        return shots

    task.sampler.sample = checked


def _example(task: Any, requests: list[Any], max_new_tokens: int, place: str) -> Example:
    document, (prompt, *rest) = requests[0].doc, requests[0].args
    if task.OUTPUT_TYPE == "loglikelihood_rolling":
        return Example(text=prompt)
    text, label = task.doc_to_text(document), task.doc_to_target(document)
    asked = {"text": text, "prompt": prompt, "bare_texts": bare_texts(document, text)}
    if task.OUTPUT_TYPE == "loglikelihood":
        if not isinstance(label, str) or not label:
            raise BadInputError(f"{place}: the answer must be a text, and is {label!r:.80}")
        return Example(**asked, endings=rest)
    choices = task.doc_to_choice(document) if task.config.doc_to_choice else None
    if task.OUTPUT_TYPE == "generate_until":
        until = rest[0].get("until", [])
        generation = Generation(stop=[until] if isinstance(until, str) else until, max_new_tokens=max_new_tokens)
        # The harness gives a shot its worked solution, and a question only the final answer.
        solution = _answer(task.doc_to_target(document | {"few_shot": "1"}), choices, place)
        return Example(**asked, endings=[f"{task.config.target_delimiter}{solution}"], generation=generation)
    endings = [request.args[1] for request in requests[: len(choices or [])]]
    if not choices or not all(endings):
        raise BadInputError(f"{place}: a choice is empty")
    return Example(**asked, endings=endings, answer=choice_index(label, choices, place))


def bare_texts(document: Mapping[str, Any], text: str) -> list[str]:
    """Returns the fields that a template wraps in the text. Lists of choices are not among them."""
    whole = f" {' '.join(words_of(text))} "
    fields = {field: f" {' '.join(words_of(field))} " for field in _fields(document)}
    return [field.strip() for field, words in fields.items() if words.strip() and words in whole and words != whole]


def _fields(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from (field for each in value.values() for field in _fields(each))
    elif isinstance(value, list) and len(value) == 1:
        yield from _fields(value[0])
