"""A task's examples, and their split between the search and the verdicts."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from mixclimb.api.evaluation import Part, TaskType, TaskUse
from mixclimb.api.fields import Record
from mixclimb.corpus.documents import read_documents
from mixclimb.corpus.reading import LeftOut, Reading
from mixclimb.corpus.rows import DataFile
from mixclimb.errors import BadInputError

CHOICE_COLUMNS = ("question", "choices", "answer")
_SURROGATE = re.compile("[\ud800-\udfff]")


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

    def giveaways(self) -> list[str]:
        """The texts that training data must not share a run of words with."""
        return [self.text, f"{self.text} {self.choices[self.answer]}"] if self.choices else [self.text]


def read_examples(file: DataFile, kind: TaskType, reading: Reading, left_out: Counter[LeftOut]) -> Iterator[Example]:
    if kind == "text":
        yield from (Example(text=document.text) for document in read_documents(file, reading, (), left_out))
        return
    question = reading.model_copy(update={"text_column": "question"})
    for number, text, _, row in read_documents(file, question, CHOICE_COLUMNS, left_out):
        choices, answer = row.get("choices"), row.get("answer")
        if not isinstance(choices, list) or len(choices) < 2 or not all(isinstance(each, str) for each in choices):
            raise BadInputError(f"{file.place(number)}: choices must be a list of at least two strings")
        if type(answer) is not int or not 0 <= answer < len(choices):
            last = len(choices) - 1
            raise BadInputError(f"{file.place(number)}: answer must be the right choice's index, 0 to {last}")
        if _SURROGATE.search("".join(choices)):
            raise BadInputError(f"{file.place(number)}: choices is not UTF-8 text")
        yield Example(text=text, choices=choices, answer=answer)


def split_examples(examples: Iterable[Example], use: TaskUse, limit: int | None) -> dict[Part, list[Example]]:
    """An example's side depends on its text alone, so it keeps it when the task grows or is reordered."""
    parts: dict[Part, list[Example]] = {"search": [], "verdict": []}
    for example in sorted(examples, key=lambda example: (example.id, example.text, example.choices)):
        by_hash: Part = "verdict" if int(example.id, 16) % 2 else "search"
        parts[by_hash if use == "both" else use].append(example)
    return {part: members[:limit] for part, members in parts.items()}
