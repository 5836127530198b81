"""A task's examples, and their split between the search and the verdicts."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from mixclimb.api.evaluation import Part, TaskType, TaskUse
from mixclimb.api.fields import Record
from mixclimb.corpus.documents import checked_text, read_texts
from mixclimb.corpus.rows import read_rows
from mixclimb.errors import BadInputError

CHOICE_COLUMNS = ("question", "choices", "answer")


class Example(Record):
    """A text to be predicted, or a question with its choices."""

    text: str
    choices: list[str] = []
    answer: int = 0

    @property
    def id(self) -> str:
        """Copies of an example that differ only in case or spacing share it, and so fall on the same side."""
        return hashlib.sha256(" ".join(self.text.casefold().split()).encode()).hexdigest()[:16]

    def prompt_and_endings(self) -> tuple[str, list[str]]:
        if self.choices:
            return f"Question: {self.text}\nAnswer:", [f" {choice}" for choice in self.choices]
        return "", [self.text]

    def solved(self) -> str:
        prompt, endings = self.prompt_and_endings()
        return prompt + endings[self.answer]


def read_examples(file: BinaryIO, uri: str, kind: TaskType, text_column: str) -> Iterator[Example]:
    if kind == "text":
        yield from (Example(text=text) for text in read_texts(file, uri, text_column))
        return
    for place, row in read_rows(file, uri, CHOICE_COLUMNS):
        question, choices, answer = map(row.get, CHOICE_COLUMNS)
        if not (text := checked_text(question, "question", uri, place)):
            raise BadInputError(f"{uri}, {place}: question is empty")
        if not isinstance(choices, list) or len(choices) < 2:
            raise BadInputError(f"{uri}, {place}: choices must be a list of at least two strings")
        if type(answer) is not int or not 0 <= answer < len(choices):
            raise BadInputError(f"{uri}, {place}: answer must be the right choice's index, 0 to {len(choices) - 1}")
        endings = [checked_text(choice, "each choice", uri, place) or "" for choice in choices]
        yield Example(text=text, choices=endings, answer=answer)


def split_examples(examples: Iterable[Example], use: TaskUse, limit: int | None) -> dict[Part, list[Example]]:
    """An example's side depends on its text alone, so it keeps it when the task grows or is reordered."""
    parts: dict[Part, list[Example]] = {"search": [], "verdict": []}
    for example in sorted(examples, key=lambda example: (example.id, example.text, example.choices)):
        by_hash: Part = "verdict" if int(example.id, 16) % 2 else "search"
        parts[by_hash if use == "both" else use].append(example)
    return {part: members[:limit] for part, members in parts.items()}
