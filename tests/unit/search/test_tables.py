"""Tables of runs, as people and their spreadsheets save them."""

import numpy as np
import pytest

from mixclimb.errors import BadInputError
from mixclimb.search.tables import RunTable, format_runs, read_runs

HEADER, FIRST, SECOND, THIRD = "id,web,code,loss\n", "a,0.75,0.25,2.5\n", "b,0,1,3.125\n", "c,0.5,0.5,\n"
PLAIN = HEADER + FIRST + SECOND + THIRD
RATIOS = "run,name,index,web,code\nx1,swarm-0,0,0.75,0.25\ny2,swarm-1,1,0,1\nz3,swarm-2,2,0.5,0.5\n"


@pytest.fixture
def read(tmp_path):
    def read(*texts, **names):
        paths = [tmp_path / f"{index}.csv" for index in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_runs(paths, **names)

    return read


def assert_the_three_runs(table):
    assert (table.clusters, table.metrics) == (["web", "code"], ["loss"])
    assert table.weights.tolist() == [[0.75, 0.25], [0, 1], [0.5, 0.5]]
    np.testing.assert_array_equal(table.values, [[2.5], [3.125], [np.nan]])


SAME_TABLE = {
    "plain": PLAIN,
    "marked": PLAIN.replace("web,code,loss", "Weight.web,weight.code,metric.loss"),
    "from Excel": "\ufeff" + PLAIN.replace("\n", ",,\r\n") + ",,,,,\r\n",
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "tabs": PLAIN.replace(",", "\t"),
    "padded": PLAIN.replace(",", "  , "),
    "titled": "Runs of May\n\n" + PLAIN,
    "percentages": PLAIN.replace("0.75,0.25", "75%,25 %"),
    "appended to": HEADER + FIRST + HEADER + SECOND + THIRD,
    "pandas' index": ",web,code,loss\n0,0.75,0.25,2.5\n1,0,1,3.125\n2,0.5,0.5,NaN\n",
    "losses first, no ids": "loss,web,code\n2.5,0.75,0.25\n3.125,0,1\ninf,0.5,0.5\n",
    "remarks and seeds": 'seed,web,code,loss,Notes\n7,0.75,0.25,2.5,"ok, slow"\n8,0,1,3.125,\n9,.5,5E-1,failed,OOM\n',
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_every_spelling_is_the_same_table(read, text):
    assert_the_three_runs(read(text))


def test_a_pair_is_joined_by_run_and_not_by_position(read):
    table = read(RATIOS, "run,name,index,loss\ny2,swarm-1,0,3.125\nx1,swarm-0,1,2.5\n")
    assert table.ids == ["x1", "y2", "z3"]
    assert_the_three_runs(table)


def test_columns_are_matched_by_name(read):
    text = "id,other,code,loss,web\na,1,0.25,2.5,0.75\nb,2,1,3.125,0\nc,3,0.5,,0.5\n"
    assert_the_three_runs(read(text, clusters=["web", "code"], metrics=["loss"]))


def test_regmix_files_are_read_as_published(shared):
    table = read_runs([shared / "data" / "regmix" / f"train_{kind}_1m.csv" for kind in ("mixture", "pile_loss")])
    assert (table.weights.shape, table.values.shape) == ((512, 17), (512, 13))
    assert np.isfinite(table.values).all()


def test_an_export_reads_back_exactly_and_holds_no_formula(read):
    rng = np.random.default_rng(0)
    clusters, notes = [f"c{index}" for index in range(15)], {"protocol.proxy.tokens": ["8 x 128, twice"] * 3}
    values = np.array([[np.nan, 1e-30], [2 / 3, -1.5], [1e20, 0]])
    table = RunTable(["=1+1", " a,b", 'é"'], clusters, ["id", "maths"], rng.dirichlet(np.ones(15), 3), values, notes)
    text = format_runs(table)
    back = read(text)
    assert "\n=" not in text
    assert (back.ids, back.clusters, back.metrics, back.notes) == (table.ids, clusters, table.metrics, notes)
    np.testing.assert_array_equal(back.weights, table.weights)
    np.testing.assert_array_equal(back.values, values)


def test_control_characters_stay_out_of_a_table_and_no_two_names_become_one(read):
    names = ["a\x1b[2J", "a\x07[2J", r"a\u001b[2J", r"a\u005cu001b[2J", "a\ufffd[2J", "a\nb", "a\tb", "a b", "a\r"]
    names += ["\x00", "\x9b", "\u202e", "\u2028", "\\\x1b", r"C:\users", r"\u00e9", "=\x1b "]
    weights, values = np.eye(len(names)), np.ones((len(names), len(names)))
    text = format_runs(RunTable(names, names, names, weights, values, {"protocol.x": names}))
    back = read(text)
    assert all(line.isprintable() for line in text.split("\n"))
    assert text.count("\n") == len(names) + 1
    assert back.ids == back.clusters == back.metrics == back.notes["protocol.x"] == names


def test_a_header_with_control_characters_in_it_is_read_as_it_stands(read):
    assert read("weight.a\x1b[2J,weight.b,loss\n1,0,2\n").clusters == ["a\x1b[2J", "b"]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([""], "is empty"),
        ([HEADER], "is empty"),
        ([PLAIN.encode("utf-16")], "not UTF-8"),
        ([PLAIN.replace("2.5", "#DIV/0!")], "line 2, column loss: '#DIV/0!' is not a number"),
        ([PLAIN.replace("2.5", "about 2.5")], "line 2, column loss"),
        ([PLAIN.replace(",", ";").replace("2.5", "2,5")], "'2,5' is not a number"),
        (["web;code;loss\n1;0;1,250\n0;1;2,500\n"], "'1,250' is not a number"),
        ([PLAIN.replace("0.75", "0.57")], "line 2: the weights add up to 0.82"),
        ([PLAIN.replace("b,0,", "b,,")], "line 3, column web: a weight must be a number"),
        ([PLAIN + "Total,1.25,1.75,5.625\n"], "line 5: the weights add up to 3"),
        ([PLAIN + "d,1,0\n"], "line 5: 3 cells"),
        ([PLAIN + FIRST], "lines 2 and 5: the id 'a' is repeated"),
        ([PLAIN.replace("code", "web")], "more than one column is named 'web'"),
        (["web,code\n0.5,0.5\n"], "no column of losses"),
        (["web,code,loss\n75,25,2.5\n"], "no group of columns adds"),
        (["a,b,c,d\n0.2,0.8,0.4,0.6\n0.9,0.1,0.3,0.7\n"], "more than one group"),
        (["weight.a,Weight.a,weight.b,loss\n0,0.5,0.5,2\n"], "more than one column is named 'Weight.a'"),
        (["id,a,b,protocol.x\nr,0.5,0.5,1\n", "id,loss,protocol.x\nr,2,9\n"], "line 2: protocol.x is '9', but"),
        ([RATIOS, "loss,other\n1,2\n"], "share no id column"),
        ([RATIOS, "run,loss\nq9,2\n"], "lacks: q9"),
        ([PLAIN] * 3, "not 3 files"),
    ],
)
def test_a_table_that_cannot_be_trusted_is_refused_with_the_place(read, texts, message):
    with pytest.raises(BadInputError, match=message):
        read(*texts)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({"clusters": ["web", "code", "maths"]}, "no column for the cluster maths"),
        ({"clusters": ["web"]}, "clusters that this search lacks: code"),
        ({"metrics": ["gsm8k"]}, "no column for the metric gsm8k; it has loss"),
    ],
)
def test_a_table_of_another_search_is_refused(read, names, message):
    with pytest.raises(BadInputError, match=message):
        read(SAME_TABLE["marked"], **names)
