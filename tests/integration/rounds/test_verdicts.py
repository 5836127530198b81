"""Waves, guards, repetition and predictions, in rounds that really train."""

import json
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from ruamel.yaml import YAML

from mixclimb.driver.report import load_report
from mixclimb.run.runtime.training import LocalDraw, batches_of
from mixclimb.search import compare
from tests.support.rounds import merged, mixclimb_here, read_jsonl, resource, tiny_round, write_jsonl, write_resource


def page_of(store, name="tiny"):
    return Path(store.uri(f"reports/{name}/report.md")).read_text()


def test_the_interval_comes_from_the_stored_score_of_each_example(outcome):
    def examples(run):
        table = pq.read_table(run.examples.uri)
        bits, sizes = table["bits"].to_numpy(), table["bytes"].to_numpy()
        return run.loss + (bits - run.loss * sizes) / sizes.mean()

    (verdict,) = outcome.verdicts
    (by_hand,) = compare({arm.name: list(map(examples, arm.runs)) for arm in outcome.arms}, ["uniform"])
    (of_seeds,) = compare({arm.name: [run.loss for run in arm.runs] for arm in outcome.arms}, ["uniform"])
    assert verdict.covers_examples
    assert verdict.interval == verdict.task_intervals["algebra"] == pytest.approx(by_hand.interval)
    assert verdict.interval[0] < of_seeds.interval[0]


def test_a_guarded_round_in_waves_is_reported_and_answers_what_if(inline, corpus, tmp_path):
    code = write_jsonl(tmp_path / "code.jsonl", read_jsonl(corpus / "pool" / "cpp-code.jsonl")[-6:])
    tasks = [{"name": "algebra", "uri": f"{corpus}/tasks/algebra.jsonl"}]
    tasks.append({"name": "code", "uri": str(code), "weight": 0, "guard": 0.02})
    target = {"seeds": None, "maxSeeds": 2, "baselines": ["natural"]}
    evaluation = {"tasks": tasks, "decontaminate": False, "limit": 4}
    outcome = inline.run(tiny_round(corpus, evaluation=evaluation, search={"iterations": [5, 1]}, target=target))
    assert outcome.trials[1].weights == pytest.approx(outcome.shares)
    assert all(trial.loss == trial.tasks[0].loss for trial in outcome.trials)
    ((guard,),) = (verdict.guards for verdict in outcome.verdicts)
    assert (guard.task, guard.gain) == ("code", outcome.verdicts[0].tasks["code"])
    assert all(
        low <= outcome.selection.weights[name] <= high for name, (low, high) in outcome.selection.outlook.ranges.items()
    )
    page = page_of(inline.store)
    for part in (
        "## Guards",
        "## Proxy and target",
        "Plausible range",
        "Another iteration of 1 proxy run",
        "proxy-005",
    ):
        assert part in page

    def predict(*arguments):
        return mixclimb_here("predict", "tiny", *arguments, "--store", inline.store.root)

    chosen = json.loads(predict("--json").stdout)
    assert (chosen["against"], chosen["warnings"], chosen["tasks"]["code"]["gainInterval"][0] >= -0.02001) == (
        "natural",
        [],
        True,
    )
    (home,) = (cluster.name for cluster in outcome.clusters if next(iter(cluster.domains)) == "algebra")
    more = json.loads(predict(f"{home}=2x", "--from", "natural", "--json").stdout)
    assert more["weights"][home] == pytest.approx(2 * outcome.shares[home])
    assert more["tasks"]["algebra"]["gain"] > 0 > more["tasks"]["code"]["gain"]
    assert "worse than natural on code, whose guard is 0.02" in predict(f"{home}=1").stdout
    for arguments, message in [
        (["--from", "best"], "--from: the round has no mixture 'best'"),
        (["x=1"], "x is not a"),
    ]:
        assert ((refused := predict(*arguments)).returncode, message in refused.stderr) == (2, True)


def test_a_round_without_a_finished_search_predicts_nothing(inline, corpus):
    inline.run(tiny_round(corpus, search={"iterations": [3, 1, 1]}), until="propose")
    refused = mixclimb_here("predict", "tiny", "--store", inline.store.root)
    assert (refused.returncode, "no finished search" in refused.stderr) == (2, True)


def test_an_arm_run_by_hand_is_in_the_rounds_report_for_as_long_as_it_compares(inline, corpus, outcome):
    own = inline.run(resource("TargetArm", "mine", {"round": "tiny", "weights": outcome.arms[1].weights, "seeds": 1}))
    assert (dict(inline.ran).keys() <= {"decks"}, len(own.runs)) == (True, 1)
    gain = outcome.arms[0].runs[0].loss - own.loss
    assert f"Its gain on found is {gain:.4f}" in page_of(inline.store)
    inline.run(tiny_round(corpus, target={"seeds": 1}))
    assert [arm.name for arm in load_report(inline.store, "tiny").comparable_arms] == ["mine"]
    inline.run(tiny_round(corpus, target={"tokens": 16384}), until="anneal")
    assert "mine ran before the round's data, target or tasks changed" in page_of(inline.store).replace("\\", "")


def test_a_proxy_goes_round_in_its_share_of_each_cluster(inline, corpus):
    step = inline.run(tiny_round(corpus, search={"maxEpochs": 50, "repeatTokens": "400K"}), until="anneal")
    draw = max(step.draws, key=lambda each: each.rows)
    blocks = [inline.store.uri(block.path) for block in draw.blocks]
    local = LocalDraw(**dict(draw) | {"blocks": blocks})
    schedule = step.schedule.model_copy(update={"batch_rows": 1})
    rows = np.concatenate([batch.tokens for batch in batches_of([local], schedule, step.seed)])
    distinct = (draw.distinct_tokens - 1) // schedule.context
    assert (len(rows), len(np.unique(rows, axis=0))) == (draw.rows, distinct)
    assert draw.rows > 3 * distinct


def test_a_production_round_with_focus_and_the_strongest_baseline_costs_under_half(shared, tmp_path):
    document = YAML(typ="safe").load(shared / "contract" / "production.yaml")
    target = {"seeds": None, "baselines": ["strongest"], "domainMixtures": None}
    changes = {"focus": {"tokens": "20B"}, "search": {"iterations": [6, 3, 3]}, "target": target}
    file = write_resource(tmp_path, merged(document, {"spec": changes}))
    planned = json.loads(mixclimb_here("plan", file, "--store", tmp_path / "store", "--json").stdout)
    assert [(each["runs"], each["fewestRuns"]) for each in planned["training"]] == [(12, None), (4, None), (6, 4)]
    assert 300 < planned["leastDeviceHours"] < planned["deviceHours"] <= 430
    assert "4 to 6" in mixclimb_here("plan", file, "--store", tmp_path / "store").stdout
