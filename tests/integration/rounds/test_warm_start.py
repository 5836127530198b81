import csv
from pathlib import Path

import pytest

from mixclimb.errors import BadInputError
from mixclimb.plan.setup import RoundRecord
from mixclimb.store import paths
from tests.support.rounds import tiny_round


def warm(corpus, sources, **changes):
    return tiny_round(corpus, "warm", search={"iterations": [2], "warmStart": sources}, target=None, **changes)


def sources_of(kind, outcome):
    return {"rounds": ["tiny"]} if kind == "round" else {"tables": [{"uri": outcome.table}]}


@pytest.mark.parametrize("kind", ["round", "table"])
def test_earlier_runs_are_learnt_from_and_not_repeated(inline, corpus, outcome, kind):
    trials = inline.run(warm(corpus, sources_of(kind, outcome))).trials
    assert [trial.iteration for trial in trials] == [0, 0, 0, 0, 1, 1]
    assert [trial.loss for trial in trials[:4]] == [trial.loss for trial in outcome.trials]
    assert inline.ran["anneal"] <= 2


def test_a_run_that_comes_twice_counts_once(inline, corpus, outcome):
    assert len(inline.run(warm(corpus, sources_of("round", outcome) | sources_of("table", outcome))).trials) == 6


@pytest.mark.parametrize("kind", ["round", "table"])
@pytest.mark.parametrize(
    ("changes", "difference"),
    [
        ({"proxy": {"tokens": 4096}}, "proxy.tokens was 8192 tokens, and is now 4096 tokens"),
        ({"proxy": {"base": {"preset": "micro"}}}, "proxy.base was nano "),
        ({"proxy": {"training": {"learningRate": 0.001}}}, "proxy.training was"),
        ({"general": {"share": 0.5}}, "general was share 0.25"),
        ({"clustering": {"fineClusters": 3}}, "clustering was 3 clusters with labels"),
        ({"evaluation": {"limit": 2}}, "evaluation.algebra was examples"),
    ],
)
def test_runs_that_measured_something_else_are_refused(inline, corpus, outcome, kind, changes, difference):
    with pytest.raises(BadInputError, match=difference):
        inline.run(warm(corpus, sources_of(kind, outcome), **changes))
    assert not inline.ran["pretrain"] + inline.ran["anneal"]


def test_a_pair_of_tables_is_joined_by_id_and_failed_runs_are_left_out(inline, corpus, tmp_path):
    (tmp_path / "ratios.csv").write_text("run,c02,c00,c01\na,0.2,0.5,0.3\nb,0.6,0.2,0.2\nc,0.1,0.1,0.8\n")
    (tmp_path / "metrics.csv").write_text("run,algebra\nc,nan\nb,4.5\na,4.25\n")
    table = {"uri": str(tmp_path / "ratios.csv"), "metrics": str(tmp_path / "metrics.csv")}
    earlier = [trial for trial in inline.run(warm(corpus, {"tables": [table]})).trials if not trial.iteration]
    assert [(trial.weights["c00"], trial.loss) for trial in earlier] == [(0.5, 4.25), (0.2, 4.5)]


def rows_of(table):
    with Path(table).open() as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    with path.open("w") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return {"tables": [{"uri": str(path)}]}


def protocols(rows):
    return [{name: cell for name, cell in row.items() if cell and name.startswith("protocol.")} for row in rows]


def without(row, prefix):
    return {name: "" if name.startswith(prefix) else cell for name, cell in row.items()}


@pytest.fixture
def partly_stated(outcome):
    """The first run states nothing, and the second lacks one field."""
    first, second, *others = rows_of(outcome.table)
    return [without(first, "protocol."), without(second, "protocol.proxy.training.precision"), *others]


@pytest.mark.parametrize("kind", ["round", "table"])
def test_what_a_run_does_not_state_is_never_filled_in(inline, corpus, partly_stated, tmp_path, kind):
    first = inline.run(warm(corpus, write_rows(tmp_path / "runs.csv", partly_stated)))
    sources = {"rounds": ["warm"]} if kind == "round" else sources_of(kind, first)
    second = inline.run(tiny_round(corpus, "later", search={"iterations": [1], "warmStart": sources}, target=None))
    stated = protocols(partly_stated)
    assert [len(each) for each in stated[:2]] == [0, len(stated[-1]) - 1]
    assert protocols(rows_of(first.table)) == stated + stated[-1:] * 2
    assert protocols(rows_of(second.table)) == stated + stated[-1:] * 3


def test_what_a_run_states_changes_no_proposal(inline, corpus, outcome, partly_stated, tmp_path):
    inline.run(warm(corpus, sources_of("table", outcome)))
    inline.run(warm(corpus, write_rows(tmp_path / "runs.csv", partly_stated)))
    assert (inline.ran["propose"], inline.ran["select"], inline.ran["tabulate"]) == (0, 0, 1)


def test_each_row_of_a_table_is_judged_by_what_it_states(inline, corpus, partly_stated, tmp_path):
    partly_stated[2]["protocol.proxy.tokens"] = "1 tokens"
    with pytest.raises(BadInputError, match=r"runs\.csv \(proxy-002\) measured something else: proxy.tokens was 1 "):
        inline.run(warm(corpus, write_rows(tmp_path / "runs.csv", partly_stated)))


def test_a_record_that_does_not_say_what_imported_runs_stated_vouches_for_none(inline, corpus, outcome):
    inline.run(warm(corpus, sources_of("table", outcome)))
    record = inline.store.load(paths.ROUND.format(name="warm"), RoundRecord)
    bare = record.model_dump(exclude={"history": {"runs": {"__all__": {"unstated"}}}})
    inline.store.save(paths.ROUND.format(name="warm"), RoundRecord.model_validate(bare))
    search = {"iterations": [1], "warmStart": {"rounds": ["warm"]}}
    later = inline.run(tiny_round(corpus, "later", search=search, target=None))
    assert [bool(each) for each in protocols(rows_of(later.table))] == [False] * 4 + [True] * 3


def test_runs_of_two_tables_with_the_same_ids_are_exported_under_their_own(inline, corpus, tmp_path):
    tables = []
    for folder, row in (("one", "a,0.2,0.5,0.3,4.5"), ("two", "a,0.6,0.2,0.2,4.25")):
        (tmp_path / folder).mkdir()
        (path := tmp_path / folder / "runs.csv").write_text(f"run,c00,c01,c02,algebra\n{row}\n")
        tables.append({"uri": str(path)})
    rows = rows_of(inline.run(warm(corpus, {"tables": tables})).table)
    assert [row["id"] for row in rows[:2]] == ["runs/a", "runs/a-2"]


def test_an_unknown_round_is_named(inline, corpus):
    with pytest.raises(BadInputError, match=r"spec\.search\.warmStart\.rounds\[0\]: .* no round named absent"):
        inline.run(warm(corpus, {"rounds": ["absent"]}))


def test_a_mistake_in_a_table_is_shown_in_the_users_own_file(inline, corpus, tmp_path):
    (table := tmp_path / "runs.csv").write_text("run,c00,c01,c02,algebra\na,0.2,0.5,0.3,4.5 bits\n")
    with pytest.raises(BadInputError, match=rf"tables\[0\]: {table}, line 2, column algebra"):
        inline.run(warm(corpus, {"tables": [{"uri": str(table)}]}))
