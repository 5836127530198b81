"""Tells from a sample of rows which column is the text, and what type a task is, where there is one reading."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from mixclimb.api.evaluation import TaskType
from mixclimb.api.fields import listed
from mixclimb.corpus.columns import leaves
from mixclimb.corpus.rows import Row

_DOMAIN_NAMES = ("source", "domain", "category", "topic", "subject", "subset", "label")
_DESCRIBING_NAME = re.compile(
    rf"(.*[._])?({'|'.join(_DOMAIN_NAMES)}|id|title|headline|name|authors?|url|path|file(name)?|date|time(stamp)?"
    r"|lang(uage)?|licen[cs]es?|tags|keywords|categories)|meta(data)?(\..*)?",
    re.IGNORECASE,
)
_OPTION_NAME = re.compile(
    r"[a-e]|(choices?|options?|op|endings?|distractor|sol|alternatives)[._ ]?([a-e]|\d|text)?|answer[._ ]?[a-e\d]",
    re.IGNORECASE,
)
_ANSWER_NAME = re.compile(
    r"(.*_)?(answers?|solution|target|gold|correct|ground_truth|completion|response|output)([._]?(key|index|idx|text))?",
    re.IGNORECASE,
)
_LETTER, _SPACE_OR_OTHER_SCRIPT = re.compile(r"[^\W\d_]{2}"), re.compile(r"\s|[^\x00-\x7f]")
_HASHES = re.compile(r"(?=.*\d)[\da-f\s,;-]+", re.IGNORECASE)
_JSON_START = re.compile(r"""\s*(\[\s*)?\{\s*["']""")
# Beside the longest column, one with a tenth as much text, or with a few words in each row, could be meant too.
_RIVAL_SHARE, _RIVAL_CHARACTERS = 0.1, 20
_ITEMS_OF_A_LIST = 200
_MOST_LABELS, _LONGEST_LABEL, _ROWS_OF_A_LABEL = 20, 100, 5
_SCORE_NAME = re.compile(r"score|quality|rating|stars|perplexity", re.IGNORECASE)


@dataclass
class Columns:
    """What a sample of rows shows of their columns."""

    rows: int = 0
    prose: Counter[str] = field(default_factory=Counter)
    """For every column, the characters of its values that are made of words, as hashes and addresses are not."""
    strings: set[str] = field(default_factory=set)
    lists: set[str] = field(default_factory=set)
    in_json: Counter[str] = field(default_factory=Counter)
    """The part of that prose which is JSON inside a string."""
    missing: set[str] = field(default_factory=set)
    """The columns that some file lacks."""
    has_plain_text: bool = False
    labels: dict[str, set[str]] = field(default_factory=dict)
    """For each column, some of its different strings."""
    numbers: set[str] = field(default_factory=set)

    @property
    def names(self) -> list[str]:
        """Returns the columns that every file has, from the one with the most prose down."""
        return [name for name, _ in self.prose.most_common() if name not in self.missing]

    def add_row(self, row: Row) -> None:
        self.rows += 1
        for name, value in leaves(row):
            length = _prose_in(value)
            self.prose[name] += length
            self._note_labels(name, [value[:_LONGEST_LABEL]] if isinstance(value, str) else [])
            if isinstance(value, list):
                self.lists.add(name)
            elif isinstance(value, int | float) and not isinstance(value, bool):
                self.numbers.add(name)
            elif value and isinstance(value, str | bytes):
                self.strings.add(name)
                self.in_json[name] += length if _JSON_START.match(_opening(value)) else 0

    def add_file(self, other: "Columns") -> None:
        if self.rows and other.rows:
            self.missing |= self.prose.keys() ^ other.prose.keys()
        self.rows += other.rows
        self.prose.update(other.prose)
        self.in_json.update(other.in_json)
        self.strings |= other.strings
        self.lists |= other.lists
        self.numbers |= other.numbers
        for name, values in other.labels.items():
            self._note_labels(name, values)

    def _note_labels(self, name: str, values: Iterable[str]) -> None:
        if len(known := self.labels.setdefault(name, set())) <= _MOST_LABELS:
            known.update(values)


def text_candidates(columns: Columns) -> list[str]:
    """Returns the columns that could be the text, from the longest down. One that is named text settles it."""
    ranked = [name for name, length in columns.prose.most_common() if length]
    if "text" in columns.strings and (columns.prose["text"] or not ranked):
        return ["text"]

    def is_rival(name: str) -> bool:
        share = columns.prose[name] / columns.prose[ranked[0]]
        if _DESCRIBING_NAME.fullmatch(name):
            return share >= 0.5
        return share >= _RIVAL_SHARE or columns.prose[name] >= _RIVAL_CHARACTERS * columns.rows

    return list(filter(is_rival, ranked))


def doubt_about_text(columns: Columns) -> str | None:
    """Says why the first candidate cannot be taken for the text, or returns None if it can."""
    candidates = text_candidates(columns)
    if not candidates:
        return f"has no column of prose; its columns are {listed(list(columns.prose)) or 'none'}"
    if len(candidates) > 1:
        described = [f"{name} (a list)" if name in columns.lists else name for name in candidates]
        return f"has text in several columns: {listed(described)}"
    (name,) = candidates
    if name not in columns.strings or 2 * columns.in_json[name] > columns.prose[name]:
        return f"has its text in {name!r}, which holds lists or JSON; join each row's text into one string in a column"
    if name in columns.missing:
        return f"has its text in {name!r}, but not in all its files, which share {listed(columns.names) or 'no column'}"
    if _DESCRIBING_NAME.fullmatch(name):
        return f"has prose only in {name!r}, which seems to describe something else, among {listed(columns.names)}"
    return None


def domain_candidates(columns: Columns, text_column: str) -> list[str]:
    labels = [name for name in columns.names if name in columns.strings - columns.lists and name != text_column]
    short = [name for name in labels if columns.prose[name] <= 100 * columns.rows]
    return [name for wanted in _DOMAIN_NAMES for name in short if name.rpartition(".")[2] == wanted]


def label_candidates(columns: Columns, text_column: str) -> list[str]:
    """Returns the columns with few different values, by which a source could be cut."""
    most = min(_MOST_LABELS, columns.rows // _ROWS_OF_A_LABEL)
    return [name for name, values in columns.labels.items() if 2 <= len(values) <= most and name != text_column]


def score_candidates(columns: Columns) -> list[str]:
    return sorted(filter(_SCORE_NAME.search, columns.numbers - columns.strings))


def likely_type(columns: Columns) -> TaskType:
    if not {"question", "answer"} <= set(columns.names):
        return "text"
    return "choice" if "choices" in columns.names else "generate"


def doubt_about_type(columns: Columns) -> str | None:
    """Says why the likely type cannot be taken for a task's, or returns None if it can."""
    kind, names = likely_type(columns), list(columns.prose)
    if kind == "text":
        if answers := [name for name in names if _ANSWER_NAME.fullmatch(name) or _OPTION_NAME.fullmatch(name)]:
            needs = "those need the columns question and answer in every file, and choices if there are any"
            return f"has {answers[0]!r} among {listed(names)}, so it may hold questions; {needs}"
        return None
    if columns.has_plain_text:
        return "has both questions and plain text files"
    if kind == "choice" and "choices" not in columns.lists:
        return "has choices that are no list"
    if "answer" in columns.lists:
        return "has a list for an answer, where a task takes one"
    if kind == "generate":
        for name in names:
            if _OPTION_NAME.fullmatch(name) or (name in columns.lists and not _DESCRIBING_NAME.fullmatch(name)):
                remedy = "rename that to choices, as one list, if the answer is one of them"
                return f"has a question, an answer and {name!r}; {remedy}"
    others = [name for name in names if name not in ("question", "choices", "answer")]
    for name in others:
        is_long = columns.prose[name] >= _RIVAL_CHARACTERS * columns.rows and not _DESCRIBING_NAME.fullmatch(name)
        if is_long or name == "text":
            return f"has a question and an answer, but also text in {name!r}, which a task of type {kind} does not show"
    return None


def _opening(value: str | bytes) -> str:
    return value[:1000] if isinstance(value, str) else value[:1000].decode(errors="ignore")


def _prose_in(value: object) -> int:
    total, waiting = 0, [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, list | dict):
            waiting.extend(islice(each.values() if isinstance(each, dict) else each, _ITEMS_OF_A_LIST))
        elif isinstance(each, str | bytes) and _is_prose(_opening(each).strip()):
            total += len(each)
    return total


def _is_prose(text: str) -> bool:
    """Says whether it has words. Null bytes mark an image or the like."""
    has_words = _SPACE_OR_OTHER_SCRIPT.search(text) and _LETTER.search(text) and not _HASHES.fullmatch(text)
    return bool(has_words) and "\0" not in text
