import pytest

from mixclimb.errors import BadInputError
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


def test_an_unknown_round_is_named(inline, corpus):
    with pytest.raises(BadInputError, match=r"spec\.search\.warmStart\.rounds\[0\]: .* no round named absent"):
        inline.run(warm(corpus, {"rounds": ["absent"]}))


def test_a_mistake_in_a_table_is_shown_in_the_users_own_file(inline, corpus, tmp_path):
    (table := tmp_path / "runs.csv").write_text("run,c00,c01,c02,algebra\na,0.2,0.5,0.3,4.5 bits\n")
    with pytest.raises(BadInputError, match=rf"tables\[0\]: {table}, line 2, column algebra"):
        inline.run(warm(corpus, {"tables": [{"uri": str(table)}]}))
