"""`mixclimb suggest`, through the installed command."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from mixclimb.search.tables import read_runs


def suggest(*arguments, **environment):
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
    header, *rows = suggest("--shares", shares, "-n", 6, PYTHONIOENCODING="ascii").stdout.splitlines()
    assert header == "id,weight.web,weight.code,weight.café,metric.loss"
    measured = "\n".join([header, *(f"{row}{3 - float(row.split(',')[2])}" for row in rows)]) + "\n"
    path.write_text(measured, "utf-8")
    path.write_text(measured + suggest(path, "--shares", shares, "-n", 3).stdout, "utf-8")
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
    assert answer(runs) == before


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
        (["--shares", "web"], "NAME=NUMBER"),
        (["absent.csv"], "cannot read absent.csv"),
    ],
)
def test_bad_input_is_one_line_and_exit_code_2(runs, arguments, message):
    result = suggest(runs, *arguments)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
