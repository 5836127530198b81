"""What a new user does first."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

from mixclimb.api.load import load_resources
from mixclimb.cli.demo import write_demo
from mixclimb.cli.starter import write_starter
from mixclimb.errors import BadInputError
from mixclimb.store.store import Store
from tests.support.inline import Inline
from tests.support.rounds import mixclimb, read_jsonl, run_json, tiny_round, write_jsonl
from tests.support.tools import ROOT


def test_init_writes_a_round_that_runs_to_an_export(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [row for path in (corpus / "pool").iterdir() for row in read_jsonl(path)]
    write_jsonl(
        tmp_path / "My: #text" / "a.jsonl", [{"body": row["text"], "meta": {"source": row["source"]}} for row in rows]
    )
    assert mixclimb("init", "My: #text").returncode == 0
    document = YAML(typ="safe").load(tmp_path / "round.yaml")
    assert document["spec"]["pool"] == {"uri": "My: #text", "textColumn": "body", "domainColumn": "meta.source"}
    document["spec"]["search"]["iterations"], document["spec"]["target"]["seeds"] = [2], 1
    outcome = Inline(Store(".mixclimb")).run(document)
    assert read_jsonl(next((tmp_path / "my-text-mix").glob("train-*")))
    assert len(outcome.verdicts) == 3
    again = mixclimb("init", "My: #text")
    assert (again.returncode, "round.yaml exists" in again.stderr) == (2, True)


def test_init_knows_each_kind_of_goal(corpus, tmp_path):
    exams = write_jsonl(tmp_path / "Exams 1.jsonl", [{"question": "a", "choices": ["b", "c"], "answer": 0}])
    write_starter(str(corpus / "pool"), [str(exams), str(corpus / "tasks")], [], path := tmp_path / "a" / "round.yaml")
    (resource,) = load_resources(path)
    assert [(task.name, task.type) for task in resource.spec.evaluation.tasks] == [
        ("exams-1", "choice"),
        ("tasks", "text"),
    ]


def test_init_says_why_a_corpus_will_not_do(corpus, tmp_path):
    with pytest.raises(BadInputError, match="a round needs at least 40 of 100,000"):
        write_starter(str(corpus / "tasks"), [], [], tmp_path / "round.yaml")
    with pytest.raises(BadInputError, match=r"no column 'body' .* text, source"):
        write_starter(str(corpus / "pool"), [], ["body"], tmp_path / "round.yaml")
    assert not list(tmp_path.iterdir())


def test_init_guesses_nothing_that_would_mislead(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [row for path in (corpus / "pool").iterdir() for row in read_jsonl(path)]
    pool = write_jsonl(tmp_path / "a.jsonl", [rows[0] | {"source": ["a", "b"]}, *rows])
    pool.write_text(pool.read_text() + '{"text": "cut o')
    exams = write_jsonl(tmp_path / "goals" / "a.jsonl", [{"question": "a", "options": ["b", "c"], "answer": 1}])
    for glob in ("*.jsonl", "**/*.jsonl"):
        with pytest.raises(BadInputError, match="would match"):
            write_starter(glob, [], [], tmp_path / "round.yaml", skip_damaged=True)
    with pytest.raises(BadInputError, match="'options'; rename that to choices"):
        write_starter("a.jsonl", [str(exams)], [], tmp_path / "round.yaml", skip_damaged=True)
    write_starter("*.jsonl", [], [], path := tmp_path / "work" / "round.yaml", skip_damaged=True)
    (resource,) = load_resources(path)
    assert (resource.spec.pool.skip_damaged, resource.spec.pool.domain_column) == (True, None)


def test_init_writes_no_round_whose_export_would_lie_in_what_it_reads(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(corpus, tmp_path / "data"))
    for pool, goal in ((".", "tasks"), ("pool", "."), ("p*/*.jsonl", "tasks")):
        with pytest.raises(BadInputError, match="would match"):
            write_starter(pool, [goal], [], Path("round.yaml"))
    write_starter("pool/*.jsonl", ["tasks"], [], Path("round.yaml"))
    assert Inline(Store(".mixclimb")).plan(YAML(typ="safe").load(Path("round.yaml"))).wanted


def test_inspect_keeps_a_label_from_acting_on_the_terminal(tmp_path):
    pool = write_jsonl(tmp_path / "a.jsonl", [{"text": "a", "source": "b\x9b2J\u202e"}])
    assert '"b\ufffd2J\ufffd": 1' in mixclimb("inspect", pool, "--domain-column", "source").stdout


def test_the_comparison_of_corpora_runs_and_german_teaches_german(tmp_path):
    write_demo(demo := tmp_path / "demo")
    file = shutil.copy(ROOT / "docs" / "examples" / "compare-corpora.yaml", demo)
    results = {each["name"]: each for each in run_json(file, tmp_path / "store")["resources"]}
    assert results["on-german"]["loss"] < results["on-english"]["loss"]


def test_an_editor_finds_a_wrong_field():
    schema = json.loads(mixclimb("schema").stdout)
    for changes in ({"clustering": {"clustres": 3}}, {"proxy": {"tokens": "lots"}}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(tiny_round("data", **changes), schema)


def test_help_imports_nothing_heavy():
    program = "import sys, mixclimb.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.split()
    assert "typer" in loaded
    assert not {"numpy", "pydantic", "boto3", "torch", "pyarrow", "jinja2"} & set(loaded)


def test_a_missing_extra_is_named_with_its_command(shared, tmp_path):
    program = "import sys; sys.modules['babel'] = None; from mixclimb.cli.main import main; main()"
    command = [sys.executable, "-c", program, "run", shared / "contract" / "translation.yaml"]
    assert "pip install '.[translate]'" in subprocess.run(command, capture_output=True, text=True, cwd=tmp_path).stderr


@pytest.mark.parametrize(("command", "missing", "extra"), [("demo", "sympy", "engine"), ("doctor", "torch_npu", "npu")])
def test_demo_and_doctor_name_a_missing_extra_too(tmp_path, command, missing, extra):
    program = f"import sys; sys.modules[{missing!r}] = None; from mixclimb.cli.main import main; main()"
    options = {"cwd": tmp_path, "env": os.environ | {"MIXCLIMB_DEVICE": "npu"}}
    result = subprocess.run([sys.executable, "-c", program, command], capture_output=True, text=True, **options)
    assert f"pip install '.[{extra}]'" in result.stdout + result.stderr
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
