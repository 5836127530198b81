"""`mixclimb plan` says what a run then does, and a stage can be done again."""

import json
import os
import shutil
from pathlib import Path

import pytest

from mixclimb.api.load import parse_resource
from mixclimb.errors import RunError
from mixclimb.plan.setup import RoundRecord
from mixclimb.preview.preview import preview
from mixclimb.run.local import LocalPlanner
from mixclimb.store import paths
from tests.support.rounds import mixclimb, resource, tiny_round, write_resource


def expected_steps(inline, document, redo=()):
    return preview(parse_resource(document), inline.store, Path(), list(redo))


def runs_of(seen):
    return sum(each.runs - each.reused for each in seen.training)


def test_a_new_round_is_foreseen_whole_and_nothing_is_written(empty, first_run, outcome, corpus):
    seen = expected_steps(empty, tiny_round(corpus))
    assert runs_of(seen) == 1 + 4 + 2 + 4
    assert seen.tokens == 15 * 1024 + 6 * 8192 + sum(run.tokens for arm in outcome.arms for run in arm.runs)
    assert not Path(empty.store.root).exists()
    done = expected_steps(first_run[0], tiny_round(corpus))
    assert (done.finished, done.tokens, done.edits) == (True, 0, [])


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"target": {"seeds": 3}}, "spec.target.seeds"),
        ({"target": {"tokens": 10240}}, "spec.target.tokens"),
        ({"search": {"iterations": [3, 1, 2]}}, "spec.search.iterations"),
        ({"search": {"parallelism": 1}}, "spec.search.parallelism"),
        ({"target": {"base": {"pretrainTokens": "8K"}}}, "spec.target.base.pretrainTokens"),
        ({"redo": {"arms": 1}}, "spec.redo.arms"),
    ],
)
def test_an_edit_is_named_and_costs_no_more_than_was_said(inline, corpus, changes, field):
    seen = expected_steps(inline, document := tiny_round(corpus, **changes))
    assert [edit.field for edit in seen.edits] == [field]
    before = {path.name for path in Path(inline.store.root).glob("steps/*")}
    inline.run(document)
    ran_in = {stage for step, stage in inline.plan(document).finished.items() if step not in before}
    assert ran_in <= {each.stage for each in seen.stages if each.later}
    # A search may come to the same rows again, and the baseline's runs are found only after it.
    spared = 5 if "iterations" in field else 0
    spared += sum(each.runs - each.reused for each in seen.training if each.what == "arms on the proxy")
    assert runs_of(seen) - spared <= inline.ran["anneal"] + inline.ran["pretrain"] <= runs_of(seen)


def test_a_file_that_changed_is_named_too(empty, corpus, tmp_path):
    data = shutil.copytree(corpus, tmp_path / "data")
    empty.run(tiny_round(data), until="embed")
    with (data / "general" / "library.jsonl").open("a") as file:
        file.write('{"text": "more"}\n')
    assert [edit.field for edit in expected_steps(empty, tiny_round(data)).edits] == ["spec.general"]


def test_a_new_target_budget_spares_the_search_and_may_change_all_that_follows_the_selection(inline, corpus):
    inline.run(tiny_round(corpus, export={"tokens": 30_000}))
    seen = expected_steps(inline, tiny_round(corpus, export={"tokens": 30_000}, target={"tokens": "64K"}))
    to_run = {each.what: each.runs - each.reused for each in seen.training if each.tokens}
    assert to_run == {"arms on the proxy": 2, "target runs": 4}
    assert seen.edits[0].runs_again.endswith("arms, export, report may run again")

    seen = expected_steps(inline, tiny_round(corpus, export={"tokens": 30_000}, redo={"arms": 1}))
    # The export's card stops naming the verdicts until there are new ones.
    assert seen.edits[0].runs_again == "arms, export will run; report may run again"


def test_a_mixture_whose_decks_have_yet_to_be_dealt_is_foreseen_too(inline):
    seen = expected_steps(inline, resource("TargetArm", "mine", {"round": "tiny", "weights": {"c00": 0.5, "c01": 0.5}}))
    assert seen.tokens == 2 * 12288


def test_a_production_round_is_planned_without_its_data(shared, tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "AWS_ENDPOINT_URL"}
    result = mixclimb("plan", shared / "contract" / "production.yaml", "--json", cwd=tmp_path, env=environment)
    seen = json.loads(result.stdout)
    assert seen["tokens"] == (35 + 5) * 640 * 10**6 + 15 * 3 * 10**9
    assert 500 < seen["deviceHours"] < 2000
    assert "AWS_ENDPOINT_URL" in seen["unchecked"][0]
    assert not list(tmp_path.iterdir())


def test_a_stage_is_done_again_once_and_only_for_its_own_name(inline, corpus, outcome):
    assert runs_of(expected_steps(inline, tiny_round(corpus), ["arms"])) == 4
    again = inline.run(tiny_round(corpus), redo=["arms"])
    assert inline.ran == {"anneal": 4, "evaluate": 4, "judge": 1}
    assert inline.run(tiny_round(corpus)) == again
    other = inline.run(tiny_round(corpus, "other"))
    assert not inline.ran
    assert other.arms[0].runs[0].checkpoint != again.arms[0].runs[0].checkpoint


def test_a_fresh_run_reuses_nothing(inline, first_run, corpus):
    planner = LocalPlanner(parse_resource(tiny_round(corpus)), inline.store, Path(), ["all"])
    assert not planner.plan().finished
    inline.run(tiny_round(corpus))
    assert inline.ran.total() == len(first_run[0].plan(tiny_round(corpus)).finished)


def test_a_file_may_hold_several_resources(inline, corpus, tmp_path):
    by_hand = resource("ProxyExperiment", "mine", {"round": "tiny", "weights": {"c00": 0.5, "c01": 0.5}})
    (file := tmp_path / "all.yaml").write_text("\n---\n".join(map(json.dumps, [tiny_round(corpus), by_hand])))
    planned = json.loads(mixclimb("plan", file, "--store", inline.store.root, "--json").stdout)["resources"]
    assert [each["tokens"] for each in planned] == [0, 8192]
    result = json.loads(mixclimb("run", file, "--store", inline.store.root, "--json").stdout)
    assert [(each["name"], each["steps"]["ran"]) for each in result["resources"]] == [("tiny", 0), ("mine", 2)]


def test_the_search_goes_on_without_a_run_that_diverges(inline, corpus, tmp_path):
    document = tiny_round(corpus, proxy={"training": {"learningRate": 0.004, "finalRateShare": 0.5}}, target=None)
    failed = inline.run(document, until="anneal").id
    planner = LocalPlanner(parse_resource(document), inline.store, Path())
    assert [child.state for child in planner.plan({failed: "it diverged"}).children] == [
        "abandoned",
        "running",
        "running",
    ]
    document["spec"]["search"]["maxFailures"] = 0
    plan = LocalPlanner(parse_resource(document), inline.store, Path()).plan({failed: "it diverged"})
    assert plan.problem == "1 proxy runs failed, and spec.search.maxFailures is 0. proxy-000: it diverged"


def test_a_plan_says_so_if_too_many_runs_have_failed_to_go_on(inline, corpus):
    document = tiny_round(corpus, proxy={"training": {"finalRateShare": 0.5}}, target=None)
    failed = inline.run(document, until="anneal").id
    inline.store.save(paths.ROUND.format(name="tiny"), RoundRecord(abandoned={failed: "it diverged"}))
    document["spec"]["search"]["maxFailures"] = 0
    with pytest.raises(RunError, match="maxFailures is 0"):
        expected_steps(inline, document)


def test_a_budget_stops_a_local_run(inline, corpus, tmp_path):
    changes = {"target": {"seeds": 4, "compute": {"devices": 1}}, "budget": {"deviceHours": 1e-6}}
    file = write_resource(tmp_path, tiny_round(corpus, **changes))
    result = mixclimb("run", file, "--store", inline.store.root, env=os.environ | {"MIXCLIMB_DEVICE": "cpu"})
    assert (result.returncode, "spec.budget.deviceHours is 1e-06" in result.stderr) == (1, True)
    assert len([charge for charge in inline.store.charges("MixtureRound/tiny") if charge.devices]) == 1


@pytest.mark.parametrize("command", ["plan", "run"])
def test_a_stage_that_the_file_lacks_cannot_be_done_again(corpus, tmp_path, command):
    file = write_resource(tmp_path, tiny_round(corpus, target=None))
    result = mixclimb(command, file, "--redo", "arms", cwd=tmp_path)
    assert result.returncode == 2
    assert "no stage 'arms' in this file, only read, cluster, decks, bases, search" in result.stderr


def test_the_decks_of_the_arms_are_foreseen_during_the_search(inline, corpus):
    def more_decks(**changes):
        stages = expected_steps(inline, tiny_round(corpus, **changes)).stages
        return next(each.later for each in stages if each.stage == "decks")

    assert more_decks(search={"iterations": [3, 1, 1]})
    assert not more_decks(search={"iterations": [3, 1, 1]}, target=None)
    assert not more_decks()
