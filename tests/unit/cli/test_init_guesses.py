"""`init` guesses only where there is one reading, and says what it guessed."""

import hashlib
import json

import pytest

from mixclimb.api.load import load_resources
from mixclimb.cli.starter import write_starter
from mixclimb.errors import BadInputError
from tests.support.rounds import write_jsonl

PROSE = "Wrap the bread in a cloth to keep it fresh. " * 60
HASH = hashlib.sha256().hexdigest() * 50
TURNS = [{"role": "user", "content": PROSE}]
QUESTION = {"question": "What is one and one?", "answer": "2"}


def start(folder, row, goal=None, **options):
    pool = write_jsonl(folder / "pool" / "a.jsonl", [row] * 50).parent
    goals = [str(write_jsonl(folder / "goal.jsonl", [goal]))] if goal else []
    _, remarks = write_starter(str(pool), goals, options.pop("columns", []), folder / "round.yaml", **options)
    return load_resources(folder / "round.yaml")[0].spec, remarks


@pytest.mark.parametrize(
    "row",
    [
        {"id": HASH, "body": PROSE},
        {"text": HASH, "body": PROSE},
        {"title": "How to keep bread fresh for a week", "link": "https://example.org/" + HASH, "body": PROSE},
        {"blob": HASH, "body": "面包用布包好可以保鲜。" * 100},
    ],
)
def test_the_only_column_of_prose_is_the_text(tmp_path, row):
    spec, remarks = start(tmp_path, row)
    assert (spec.pool.text_column, remarks) == ("body", ["The text is in the column body."])


@pytest.mark.parametrize(
    ("row", "named"),
    [
        ({"id": HASH, "messages": TURNS}, "'messages', which holds lists"),
        ({"id": HASH, "messages": json.dumps(TURNS)}, "'messages', which holds lists or JSON"),
        ({"system": PROSE, "messages": TURNS}, r"system, messages \(a list\)"),
        ({"prompt": "How do I keep bread fresh?", "reply": PROSE}, "reply, prompt"),
        ({"id": HASH, "tokens": [1, 2]}, "no column of prose; its columns are id, tokens"),
        ({"id": HASH, "title": PROSE}, "only in 'title'"),
    ],
)
def test_any_other_corpus_is_asked_about(tmp_path, row, named):
    with pytest.raises(BadInputError, match=f"{named}.*--text-column"):
        start(tmp_path, row)
    assert not (tmp_path / "round.yaml").exists()


def test_the_options_settle_the_columns(tmp_path):
    row = {"prompt": PROSE, "reply": PROSE, "source": "a", "topic": "b"}
    spec, remarks = start(tmp_path / "a", row, columns=["reply"])
    assert (spec.pool.text_column, spec.pool.domain_column) == ("reply", None)
    assert "Any of source, topic could describe" in remarks[1]
    assert start(tmp_path / "b", row, columns=["reply"], domain_columns=["topic"])[0].pool.domain_column == "topic"


@pytest.mark.parametrize(
    ("goal", "kind"),
    [
        (QUESTION | {"id": HASH, "tags": ["sums"]}, "generate"),
        (QUESTION | {"choices": ["1", "2"], "answer": 1}, "choice"),
        ({"id": HASH, "content": PROSE}, "text"),
    ],
)
def test_a_goal_with_one_reading_gets_its_type(tmp_path, goal, kind):
    spec, remarks = start(tmp_path, {"text": PROSE}, goal)
    assert spec.evaluation.tasks[0].type == kind
    assert remarks[-1].startswith(f"The task goal is of type {kind}")


@pytest.mark.parametrize(
    ("goal", "named"),
    [
        (QUESTION | {"A": "1", "B": "2"}, "'A'"),
        (QUESTION | {"option_a": "1", "option_b": "2"}, "'option_a'"),
        (QUESTION | {"context": PROSE}, "'context'"),
        (QUESTION | {"text": PROSE}, "'text'"),
        (QUESTION | {"choices": "1; 2"}, "choices that are no list"),
        ({"question": PROSE, "choices": {"text": ["1", "2"]}, "answerKey": "B"}, "'choices.text'"),
        ({"Question": PROSE, "Answer": "2"}, "'Answer'"),
        ({"problem": PROSE, "solution": "2"}, "'solution'"),
        ({"english": PROSE, "german": PROSE}, "english, german"),
    ],
)
def test_any_other_goal_is_asked_about(tmp_path, goal, named):
    with pytest.raises(BadInputError, match=f"{named}.*--goal-type"):
        start(tmp_path, {"text": PROSE}, goal)


@pytest.mark.parametrize(
    ("given", "found"), [("generate", ("generate", "text")), ("text:context", ("text", "context"))]
)
def test_the_option_settles_a_goal(tmp_path, given, found):
    (task,) = start(tmp_path, {"text": PROSE}, QUESTION | {"context": PROSE}, goal_types=[given])[0].evaluation.tasks
    assert (task.type, task.text_column) == found


@pytest.mark.parametrize(
    ("given", "message"), [(["choice"], "no column 'choices'"), (["quiz"], "must be"), (["text"] * 2, "once for each")]
)
def test_a_type_that_does_not_fit_is_refused(tmp_path, given, message):
    with pytest.raises(BadInputError, match=message):
        start(tmp_path, {"text": PROSE}, QUESTION, goal_types=given)


def test_books_count_beside_shards_and_what_is_not_read_is_named(tmp_path):
    (tmp_path / "pool").mkdir()
    for name in ("a.txt", "b.md", "README.md"):
        (tmp_path / "pool" / name).write_text(PROSE)
    spec, remarks = start(tmp_path, {"body": PROSE})
    assert "on 52 documents" in (tmp_path / "round.yaml").read_text()
    assert (spec.pool.text_column, remarks[-1]) == ("body", "These files are not read as documents: README.md.")
