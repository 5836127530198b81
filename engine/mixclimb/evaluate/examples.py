"""A task's examples, and their split between the search and the verdicts."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from pydantic import Field

from mixclimb.api.evaluation import Part, TaskType, TaskUse
from mixclimb.api.fields import Record
from mixclimb.corpus.documents import Document, read_documents
from mixclimb.corpus.reading import LeftOut, Reading
from mixclimb.corpus.rows import DataFile
from mixclimb.errors import BadInputError
from mixclimb.evaluate.final_answers import marked_answer

COLUMNS: dict[TaskType, tuple[str, ...]] = {
    "choice": ("question", "choices", "answer"),
    "generate": ("question", "answer"),
}
_SURROGATE = re.compile("[\ud800-\udfff]")


class Generation(Record):
    stop: list[str]
    max_new_tokens: int


class Example(Record):
    """One example of a task. It holds the whole protocol, so that scores on the same examples file always compare."""

    text: str
    """The text to be predicted, or the question alone."""
    prompt: str = ""
    endings: list[str] = []
    """The choices, or the one right answer. Without any, the text is the ending."""
    answer: int = 0
    generation: Generation | None = None
    shares_stem: bool = False
    """Other examples have the same text, so its id is of its endings too."""
    bare_texts: list[str] = Field([], exclude=True)
    """What a template put into the text. It changes no score, and so is not stored with the example."""

    @property
    def id(self) -> str:
        """A hash of the example's text. Copies share it, and so fall on the same side of the split."""
        name = "\n".join(self.content) if self.shares_stem else _folded(self.text)
        return hashlib.sha256(name.encode()).hexdigest()[:16]

    @property
    def content(self) -> tuple[str, ...]:
        """What copies have in common. They may differ in case, spacing, the order of choices and a solution's steps."""
        endings = [marked_answer(each) or each for each in self.endings] if self.generation else self.endings
        return _folded(self.text), *sorted(map(_folded, endings))

    @property
    def chance(self) -> float | None:
        """The accuracy of guessing, if it has an accuracy."""
        if self.generation:
            return 0.0
        return 1 / len(self.endings) if len(self.endings) > 1 else None

    def solved(self) -> str:
        return self.text + (self.endings[self.answer] if self.endings else "")

    def bare(self) -> list["Example"]:
        """Returns an example for each text that a template wrapped, with the right answer alone."""
        return [Example(text=text, endings=[self.endings[self.answer]]) for text in self.bare_texts]

    def protected_texts(self) -> set[str]:
        """Returns the texts that training data must not share a run of words with."""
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


def with_distinct_ids(examples: Sequence[Example], most: int = 1) -> list[Example]:
    """Gives ids of their own to the examples of each stem that has more than `most` different ones."""
    stems = Counter(content[0] for content in {example.content for example in examples})
    marked = {"shares_stem": True}
    return [each.model_copy(update=marked) if stems[_folded(each.text)] > most else each for each in examples]


def most_kept_together(examples: int, limit: int | None) -> int:
    """Returns how many examples of one stem can go to one side together, without tilting the split."""
    return max(1, min(examples // 100, (limit or examples) // 10))


def with_shots(examples: Iterable[Example], shots: int) -> list[Example]:
    """Puts the first examples by hash, solved, in front of the others. They and their copies are not scored."""
    ordered = sorted(examples, key=_by_hash)
    shown = dict(list({example.id: example for example in ordered}.items())[:shots])
    preamble = "".join(f"{example.prompt}{example.endings[example.answer]}\n\n" for example in shown.values())
    given_away = {example.content for example in shown.values()}
    scored = (each for each in ordered if each.content not in given_away)
    return [each.model_copy(update={"prompt": preamble + each.prompt}) for each in scored]


def split_examples(examples: Iterable[Example], use: TaskUse, limit: int | None) -> dict[Part, list[Example]]:
    """Splits examples by their ids alone, so that each keeps its side when the task grows or is reordered."""
    parts: dict[Part, list[Example]] = {"search": [], "verdict": []}
    for example in sorted(examples, key=_by_hash):
        by_hash: Part = "verdict" if int(example.id, 16) % 2 else "search"
        parts[by_hash if use == "both" else use].append(example)
    return {part: members[:limit] for part, members in parts.items()}


def scoring_version(examples: Sequence[Example]) -> int | None:
    """Returns the last version of the scorer that changed the scores of such examples, if any after the first did.

    Version 2 changed the marking of generated answers, and 3 the bits of an ending that can share a token with its
    prompt. Tokenizers start a new token at a space.
    """
    for example in examples:
        stem = example.prompt.rstrip()
        if stem and not all((example.prompt + ending).startswith(" ", len(stem)) for ending in example.endings):
            return 3
    return 2 if any(example.generation for example in examples) else None


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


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
