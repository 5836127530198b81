"""A task's examples, and their split between the search and the verdicts."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from mixclimb.api.evaluation import Part, TaskType, TaskUse
from mixclimb.api.fields import Record
from mixclimb.corpus.documents import Document, read_documents
from mixclimb.corpus.reading import LeftOut, Reading
from mixclimb.corpus.rows import DataFile
from mixclimb.errors import BadInputError

COLUMNS: dict[TaskType, tuple[str, ...]] = {
    "choice": ("question", "choices", "answer"),
    "generate": ("question", "answer"),
}
_SURROGATE = re.compile("[\ud800-\udfff]")


class Generation(Record):
    stop: list[str]
    max_new_tokens: int


class Example(Record):
    """It holds the whole protocol, so that scores on the same examples file can always be compared."""

    text: str
    """The text to be predicted, or the question alone."""
    prompt: str = ""
    endings: list[str] = []
    """The choices, or the one right answer. Without any, the text is the ending."""
    answer: int = 0
    generation: Generation | None = None

    @property
    def id(self) -> str:
        """Copies of an example that differ only in case or spacing share it, and so fall on the same side."""
        return hashlib.sha256(" ".join(self.text.casefold().split()).encode()).hexdigest()[:16]

    @property
    def chance(self) -> float | None:
        """The accuracy of guessing, if it has an accuracy."""
        return 0.0 if self.generation else 1 / len(self.endings) if len(self.endings) > 1 else None

    def solved(self) -> str:
        return self.text + (self.endings[self.answer] if self.endings else "")

    def giveaways(self) -> set[str]:
        """The texts that training data must not share a run of words with."""
        return {self.text, self.solved()}


def read_examples(
    file: DataFile, kind: TaskType, reading: Reading, generation: Generation | None, left_out: Counter[LeftOut]
) -> Iterator[Example]:
    if kind == "text":
        yield from (Example(text=document.text) for document in read_documents(file, reading, (), left_out))
        return
    questions = reading.model_copy(update={"text_column": "question"})
    for document in read_documents(file, questions, COLUMNS[kind], left_out):
        try:
            endings, answer = _choices(document) if kind == "choice" else ([_solution(document)], 0)
            if _SURROGATE.search("".join(endings)):
                raise ValueError("an answer is not UTF-8 text")
        except ValueError as error:
            raise BadInputError(f"{file.place(document.number)}: {error}") from None
        yield Example(
            text=document.text,
            prompt=f"Question: {document.text}\nAnswer:",
            endings=[f" {ending}" for ending in endings],
            answer=answer,
            generation=generation,
        )


def with_shots(examples: Iterable[Example], shots: int) -> list[Example]:
    """The first by hash are put, solved, in front of the others. They and their copies are not scored."""
    ordered = sorted(examples, key=_by_hash)
    shown = dict(list({example.id: example for example in ordered}.items())[:shots])
    preamble = "".join(f"{example.prompt}{example.endings[example.answer]}\n\n" for example in shown.values())
    return [each.model_copy(update={"prompt": preamble + each.prompt}) for each in ordered if each.id not in shown]


def split_examples(examples: Iterable[Example], use: TaskUse, limit: int | None) -> dict[Part, list[Example]]:
    """An example's side depends on its text alone, so it keeps it when the task grows or is reordered."""
    parts: dict[Part, list[Example]] = {"search": [], "verdict": []}
    for example in sorted(examples, key=_by_hash):
        by_hash: Part = "verdict" if int(example.id, 16) % 2 else "search"
        parts[by_hash if use == "both" else use].append(example)
    return {part: members[:limit] for part, members in parts.items()}


def _by_hash(example: Example) -> tuple[str, str, list[str]]:
    return example.id, example.text, example.endings


def _choices(document: Document) -> tuple[list[str], int]:
    choices, answer = document.row.get("choices"), document.row.get("answer")
    if not isinstance(choices, list) or len(choices) < 2 or not all(isinstance(each, str) for each in choices):
        raise ValueError("choices must be a list of at least two strings")
    if type(answer) is not int or not 0 <= answer < len(choices):
        raise ValueError(f"answer must be the right choice's index, 0 to {len(choices) - 1}")
    return choices, answer


def _solution(document: Document) -> str:
    answer = document.row.get("answer")
    if type(answer) not in (str, int, float) or not str(answer).strip():
        raise ValueError("answer must be a text or a number")
    return str(answer).strip()
