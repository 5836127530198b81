"""`mixclimb suggest`, as its user sees it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from mixclimb.search.tables import read_runs
from tests.support.rounds import mixclimb_here


def suggest(*arguments):
    return mixclimb_here("suggest", *arguments)


def installed(*arguments, **environment):
    command = [Path(sys.executable).with_name("mixclimb"), "suggest", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=os.environ | environment)


def answer(*arguments):
    result = suggest(*arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture
def runs(tmp_path):
    """Code lowers the loss, web raises the accuracy, and one run failed."""
    mixtures = np.random.default_rng(0).dirichlet(np.ones(3), 12)
    rows = [f"{web},{code},{maths},{3 - code},{web / 2}," for web, code, maths in mixtures]
    path = tmp_path / "runs.csv"
    path.write_text("\n".join(["web,code,maths,loss,arc_acc,later", *rows, "0,0,1,nan,nan,"]))
    return path


def test_a_search_from_nothing_by_appending_to_one_file(tmp_path):
    path, shares = tmp_path / "runs.csv", "web=6,code=3,café=1"
    header, *rows = installed("--shares", shares, "-n", 6, PYTHONIOENCODING="ascii").stdout.splitlines()
    assert header == "id,weight.web,weight.code,weight.café,metric.loss"
    measured = "\n".join([header, *(f"{row}{3 - float(row.split(',')[2])}" for row in rows)]) + "\n"
    path.write_text(measured, "utf-8")
    path.write_text(measured + installed(path, "--shares", shares, "-n", 3).stdout, "utf-8")
    table = read_runs([path])
    assert table.ids == [f"run-{number}" for number in range(1, 10)]
    assert len(np.unique(table.weights, axis=0)) == 9
    assert np.isnan(table.values[:, 0]).tolist() == [False] * 6 + [True] * 3


def test_json_holds_the_best_and_the_next_within_the_limits(runs):
    found = answer(runs, "-n", 4, "--floor", 0.05, "--ceiling", "code=0.6")
    assert (found["runs"], found["scored"], found["metrics"], len(found["next"])) == (13, 12, ["loss"], 4)
    assert found["best"]["weights"]["code"] == pytest.approx(0.6)
    assert found["best"]["expected"] == pytest.approx(2.4, abs=0.05)
    assert all(min(mixture.values()) >= 0.05 - 1e-9 and mixture["code"] <= 0.6 + 1e-9 for mixture in found["next"])


def test_maximize_turns_to_the_accuracies(runs):
    result = suggest(runs, "--best", "--maximize")
    name, web, *_ = result.stdout.splitlines()[1].split(",")
    assert "Raising the mean of arc_acc" in result.stderr
    assert name == "best"
    assert float(web) > 0.8


def test_the_order_of_the_rows_changes_nothing(runs):
    before, (header, *rows) = answer(runs), runs.read_text().splitlines()
    runs.write_text("\n".join([header, *reversed(rows)]))
    assert json.loads(installed(runs, "--json").stdout) == before


def test_the_order_of_the_columns_changes_nothing_but_the_order_of_those_printed(tmp_path):
    web, code, maths = np.random.default_rng(0).dirichlet(np.ones(3), 8).T
    columns = {"web": web, "code": code, "maths": maths, "wiki_loss": 3 - web, "gsm_loss": 2 - maths**2}
    found = []
    for names in (list(columns), ["gsm_loss", "maths", "wiki_loss", "web", "code"]):
        cells = np.array([columns[name] for name in names]).T
        np.savetxt(path := tmp_path / "runs.csv", cells, delimiter=",", header=",".join(names), comments="")
        header, row = (line.split(",") for line in suggest(path, "-n", 1).stdout.splitlines())
        found.append(dict(zip(header, row, strict=True)))
    assert header[1:4] == ["weight.maths", "weight.web", "weight.code"]
    assert found[0] == found[1]


def test_the_reading_is_printed_and_a_crashed_run_has_no_score(tmp_path):
    (path := tmp_path / "runs.csv").write_text(
        "Name,State,Runtime,web,co\x1bde,lr,eval/loss,protocol.proxy.tokens\n"
        "a,finished,3630,0.75,0.25,0.0003,3.1,1M\nb,finished,3787,0.5,0.5,0.0003,3.2,\nc,crashed,9,0,1,0.0003,0.1,\n"
    )
    result = suggest(path, "--best", "--strategy", "random")
    assert result.stderr.splitlines()[0] == (
        r"Lowering the mean of eval/loss. 2 of 3 runs have a score. The clusters are co\u001bde, web. "
        "Columns left out: Runtime, lr. Runs that did not finish: c."
    )
    assert result.stdout.splitlines() == [
        r"id,weight.web,weight.co\u001bde,metric.eval/loss,protocol.proxy.tokens",
        "best,0.75,0.25,,",
    ]


def test_runs_that_state_different_protocols_are_not_compared(tmp_path):
    (path := tmp_path / "runs.csv").write_text("id,x,y,loss,protocol.tokens\na,1,0,2,\nb,0,1,3,1M\nc,0,1,3,2M\n")
    assert "protocol.tokens is '1M' for the run b and '2M' for the run c" in suggest(path).stderr


def test_regmix_files_favour_the_domain_of_the_metric(shared):
    files = [shared / "data" / "regmix" / f"test_{kind}_1m.csv" for kind in ("mixture", "pile_loss")]
    weights = answer(*files, "--best", "--metric", "metric/the_pile_pile_cc_val_loss")["best"]["weights"]
    assert max(weights, key=weights.get) == "train_the_pile_pile_cc"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--metric", "arc_acc"], "add --maximize"),
        (["--metric", "loss", "--metric", "later"], "no run has a value"),
        (["--ceiling", "books=0.5"], "--ceiling names books"),
        (["--floor", "much"], "--floor needs a number"),
        (["--floor", "0.4"], "--floor adds up to 1.2"),
        (["--ceiling", "0.3"], "--ceiling adds up to 0.9"),
        (["--floor", "code=0.5", "--ceiling", "0.4"], "the --floor of code, 0.5, is above its --ceiling, 0.4"),
        (["--metric", "loss=0"], "--metric needs at least one number above 0"),
        (["--shares", "web"], "NAME=NUMBER"),
        (["absent.csv"], "cannot read absent.csv"),
    ],
)
def test_bad_input_is_one_line_and_exit_code_2(runs, arguments, message):
    result = suggest(runs, *arguments)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
