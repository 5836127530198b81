"""A TargetArm on its own data: its bases, its tasks, its ranks, and what stopping it costs."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest
from lm_eval.tasks import TaskManager
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from mixclimb.api.suites import SUITES
from mixclimb.api.training import Compute
from mixclimb.errors import BadInputError, RunError, StoppedError
from mixclimb.run.execute import execute
from mixclimb.run.runtime.snapshots import Snapshots
from mixclimb.steps.base import Order
from mixclimb.store import paths
from mixclimb.store.store import Store
from tests.support.rounds import MIXCLIMB, mixclimb, tiny_arm, write_jsonl
from tests.support.servers import eventually, free_port

NO_PRESET = {"preset": None, "scratch": None}
SUMS = [{"question": f"What is {n} + 1?", "choices": [str(n + 1), "void"], "answer": 0} for n in range(12)]


@pytest.fixture
def from_gpt2(corpus, tiny_gpt2):
    def arm(**changes):
        training = {"batchTokens": 256, "learningRate": 0.003}
        return tiny_arm(corpus, **{"base": NO_PRESET | {"checkpoint": str(tiny_gpt2)}, "training": training} | changes)

    return arm


def test_the_arm_of_the_contract_anneals_a_model_from_the_hub(shared, tmp_path):
    result = mixclimb("run", shared / "contract" / "arm.yaml", "--store", tmp_path, "--json", "--workers", "1")
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout)
    (run,) = found["runs"]
    assert run["tokens"] == 8192
    assert 1 < found["base"]["tasks"][0]["loss"] < 1.4
    assert run["tasks"][0]["loss"] == pytest.approx(found["base"]["tasks"][0]["loss"], abs=0.05)
    assert AutoModelForCausalLM.from_pretrained(run["checkpoint"]).config.model_type == "gpt2"
    assert AutoTokenizer.from_pretrained(run["checkpoint"])("Hello").input_ids == [15496]


def test_an_arm_from_scratch_warms_up_and_another_goes_on_from_each_of_its_seeds(empty, corpus):
    second = tiny_arm(corpus, "second", base=NO_PRESET | {"arm": "first"}, data={"uri": f"{corpus}/general"}, seeds=2)
    with pytest.raises(BadInputError, match=r"spec\.base\.arm: .* no finished TargetArm named first"):
        empty.run(second)
    document = tiny_arm(corpus, "first", seeds=2)
    assert empty.run(document, until="anneal").schedule.warm_up_steps == 1
    first = empty.run(document)
    assert first.base is None
    assert first.runs[0].loss != first.runs[1].loss

    found = empty.run(second)
    assert found.base.loss == pytest.approx(first.loss)
    assert found.protocol == first.protocol
    assert [run.loss for run in found.runs] == pytest.approx([run.loss for run in first.runs], abs=0.005)
    assert empty.run(tiny_arm(corpus, "first", evaluation={"limit": 2})).protocol != first.protocol


def test_a_checkpoint_can_lend_just_its_shape(empty, from_gpt2, tiny_gpt2):
    (run,) = empty.run(from_gpt2(base=NO_PRESET | {"checkpoint": str(tiny_gpt2), "scratch": True})).runs
    assert empty.ran["initialise"] == 1
    assert run.curve[-1] < run.curve[0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"training": {"context": 128}}, "spec.training.context is 128, but the base's is only 64"),
        ({"tokens": 100}, "spec: tokens is 100, which is less than one batch of 256"),
        ({"tokens": "200K"}, "spec.tokens needs 199,936 tokens of the data"),
        ({"data": {"textColumn": "body"}}, "spec.data.textColumn: "),
        ({"base": NO_PRESET | {"checkpoint": "./absent"}}, "spec.base.checkpoint: there are no files"),
        ({"base": NO_PRESET | {"arm": "arm"}}, "spec.base.arm names this arm itself"),
        ({"compute": {"devices": 8}}, "8 ranks cannot share a batch of 4 sequences"),
    ],
)
def test_what_cannot_be_trained_is_refused_in_the_arms_own_fields(empty, from_gpt2, changes, message):
    empty.ran = {}
    with pytest.raises(BadInputError, match=message):
        empty.run(from_gpt2(**changes))
    assert "anneal" not in empty.ran


@pytest.mark.parametrize(("lost", "message"), [("model.safetensors", "does not load"), ("tokenizer.json", "tokenizer")])
def test_a_checkpoint_that_is_not_whole_is_refused(empty, from_gpt2, tiny_gpt2, tmp_path, lost, message):
    path = shutil.copytree(tiny_gpt2, tmp_path / "base") / lost
    path.unlink() if lost == "tokenizer.json" else path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(BadInputError, match=message):
        empty.run(from_gpt2(base=NO_PRESET | {"checkpoint": str(tmp_path / "base")}))


def test_a_suite_from_a_folder_keeps_a_result_for_each_example(empty, from_gpt2, tmp_path):
    for name, member in SUITES["stem"].items():
        solved = [row | {"answer": f"Add one.\n#### {row['choices'][0]}"} for row in SUMS]
        write_jsonl(tmp_path / "stem" / f"{name}.jsonl", SUMS if member.type == "choice" else solved)
    found = empty.run(
        from_gpt2(evaluation={"tasks": None, "suite": "stem", "suiteUri": str(tmp_path / "stem"), "limit": None})
    )
    assert {task.name: task.verdict for task in found.tasks} == dict.fromkeys(SUITES["stem"], 12) | {
        "gsm8k_cot": 7,
        "math_cot_500": 8,
    }
    assert found.runs[0].tasks[0].centred == pytest.approx(2 * found.runs[0].tasks[0].accuracy - 1)
    rows = pq.read_table(next(tmp_path.glob("store/steps/evaluate-*/*/examples.parquet"))).to_pylist()
    assert [(len(row["choice_bits"]), row["output"] is None) for row in rows] == [(2, True)] * 48 + [(0, False)] * 15


@pytest.mark.parametrize("until", [["Q:"], "Q:"])
def test_harness_tasks_give_their_own_prompts(empty, from_gpt2, tmp_path, monkeypatch, until):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    # Indexing the harness's own tasks takes seconds.
    monkeypatch.setattr("lm_eval.tasks.TaskManager", partial(TaskManager, include_defaults=False))
    data = {
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": str(write_jsonl(tmp_path / "sums.jsonl", SUMS))}},
    }
    common = data | {"test_split": "test", "doc_to_text": "Q: {{question}}\nA:", "tag": "sums"}
    (tmp_path / "tasks").mkdir()
    for name, settings in {
        "pick": {"output_type": "multiple_choice", "doc_to_choice": "choices", "doc_to_target": "answer"},
        "write": {
            "output_type": "generate_until",
            "doc_to_target": "{{choices[0]}}",
            "generation_kwargs": {"until": until},
        },
    }.items():
        (tmp_path / "tasks" / f"{name}.yaml").write_text(json.dumps(common | settings | {"task": name}))
    tasks = [{"name": "sums", "harness": "sums", "uri": str(tmp_path / "tasks"), "shots": 1}]
    assert empty.run(from_gpt2(evaluation={"tasks": tasks, "limit": None})).runs[0].tasks[0].accuracy is not None
    examples = [json.loads(line) for line in next(tmp_path.glob("store/steps/split-*/*/verdict.jsonl")).open()]
    pick, write = sorted((each for each in examples if "is 3 +" in each["text"]), key=lambda each: "generation" in each)
    assert (pick["endings"], write["endings"], write["generation"]["stop"]) == ([" 4", " void"], [" 4"], ["Q:"])
    assert pick["prompt"].count("Q: ") == 2
    assert pick["prompt"].endswith("\n\nQ: What is 3 + 1?\nA:")

    write_jsonl(tmp_path / "sums.jsonl", SUMS[:5])
    assert empty.run(from_gpt2(evaluation={"tasks": tasks, "limit": None})).tasks[0].verdict == 10


@pytest.fixture
def anneal(empty, from_gpt2):
    return empty.run(from_gpt2(tokens=25_600), until="anneal")


def unbroken(step, store, tmp_path):
    return execute(
        Order.of(step), Store(str(shutil.copytree(store.root, tmp_path / "unbroken"))), lambda share, **gauges: None
    )


def as_job(step, store, tmp_path, **environment):
    store.save(paths.ORDER.format(step=step.id), Order.of(step, step.compute.devices or 0))
    command = [MIXCLIMB, "step", step.id, "--store", store.root, "--message-file", tmp_path / "message"]
    return subprocess.Popen(
        command, env=os.environ | {"MIXCLIMB_DEVICE": "cpu"} | environment, stderr=subprocess.PIPE, text=True
    )


def test_a_run_that_is_stopped_and_killed_ends_with_the_weights_of_an_unbroken_one(empty, anneal, tmp_path):
    expected, snapshots = unbroken(anneal, empty.store, tmp_path), Snapshots(empty.store, anneal.id)
    with pytest.raises(StoppedError, match="go on from step 7 of 100"):
        execute(
            Order.of(anneal), empty.store, lambda share, **gauges: share == 0.07 and signal.raise_signal(signal.SIGTERM)
        )

    with as_job(anneal, empty.store, tmp_path, MIXCLIMB_SNAPSHOT_SECONDS="0", TMPDIR=str(tmp_path)) as job:
        folder = Path(empty.store.uri(f"steps/{anneal.id}/snapshots"))
        eventually(lambda: any(int(each.name[:12]) > 30 for each in folder.glob("0*.json")), pause=0.02)
        job.kill()
    taken, shares = len(snapshots.latest().losses), []
    resumed = execute(Order.of(anneal), empty.store, lambda share, **gauges: shares.append(share))
    assert len(shares) == 100 - taken <= 71
    assert (resumed.files, resumed.results) == (expected.files, expected.results)
    assert snapshots.latest() is None


def test_training_goes_on_while_a_snapshot_uploads(empty, anneal, monkeypatch):
    monkeypatch.setenv("MIXCLIMB_SNAPSHOT_SECONDS", "0")
    trained, saved, save = threading.Event(), [], Snapshots.save

    def slow_save(snapshots, folder, losses, *others):
        saved.append((len(losses), trained.wait(120)))
        save(snapshots, folder, losses, *others)

    monkeypatch.setattr(Snapshots, "save", slow_save)
    execute(Order.of(anneal), empty.store, lambda share, **gauges: share == 1 and trained.set())
    assert saved == [(1, True)]
    assert Snapshots(empty.store, anneal.id).latest() is None


def test_a_model_that_cannot_fit_is_refused_before_any_step_takes_a_device(empty, from_gpt2, monkeypatch):
    monkeypatch.setattr("mixclimb.run.local.accelerators_here", lambda: 1)
    monkeypatch.setattr("mixclimb.run.local.device_memory_here", lambda: 500_000)
    with pytest.raises(BadInputError, match=r"spec\.compute: the model has 30,816 parameters, and training it takes"):
        empty.run(from_gpt2(compute={"devices": 1}))
    assert not empty.ran.keys() & {"evaluate", "anneal"}


def test_two_ranks_follow_the_curve_of_one_across_an_eviction_and_a_move_to_two_sharded_nodes(
    empty, from_gpt2, tiny_gpt2, tmp_path
):
    # Sharding a single layer would save nothing.
    base = shutil.copytree(tiny_gpt2, tmp_path / "base")
    AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(base, n_layer=3)).save_pretrained(base)
    training = {"batchTokens": 128, "learningRate": 0.003, "precision": "float32"}
    anneal = empty.run(
        from_gpt2(base=NO_PRESET | {"checkpoint": str(base)}, tokens=12_800, training=training), "anneal"
    )
    expected = unbroken(anneal, empty.store, tmp_path)
    with as_job(anneal.model_copy(update={"compute": Compute(devices=2)}), empty.store, tmp_path) as job:
        next(line for line in job.stderr if "% done" in line)
        job.terminate()
        job.communicate()
    assert job.returncode == 75
    assert "told to stop" in (tmp_path / "message").read_text()
    assert 1 <= len(Snapshots(empty.store, anneal.id).latest().losses) < 100

    gang = anneal.model_copy(update={"compute": Compute(devices=1, nodes=2)})
    environment = {"MIXCLIMB_MASTER": f"127.0.0.1:{free_port()}", "MIXCLIMB_DEVICE_GIB": "0.002"}
    nodes = [as_job(gang, empty.store, tmp_path, **environment, MIXCLIMB_NODE_RANK=rank) for rank in "01"]
    logs = [node.communicate(timeout=180)[1] for node in nodes]
    assert [node.returncode for node in nodes] == [0, 0], logs
    assert "the model is sharded over 2 devices" in logs[0]
    assert len(list(Path(empty.store.uri(f"steps/{anneal.id}/manifests")).iterdir())) == 1
    found = eventually(lambda: empty.store.manifest(anneal.id))
    assert found.results["streams"] == expected.results["streams"]
    assert found.results["curve"] == pytest.approx(expected.results["curve"], abs=0.0001)


def test_scoring_that_runs_out_of_memory_is_tried_again_without_training_again(empty, corpus, monkeypatch):
    def exhausted(*_):
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr("mixclimb.evaluate.scoring.Scorer.score", exhausted)
        with pytest.raises(MemoryError):
            empty.run(tiny_arm(corpus))
    assert empty.ran["anneal"] == 1
    empty.run(tiny_arm(corpus))
    assert empty.ran == {"evaluate": 1}


def test_too_little_scratch_disk_is_found_before_the_first_step(empty, anneal, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=100_000))
    with pytest.raises(RunError, match="GB of scratch disk"):
        execute(Order.of(anneal), empty.store, lambda share, **gauges: pytest.fail("it trained"))


def test_eight_npus_that_cannot_be_seen_fail_at_once_and_the_doctor_says_so(empty, anneal, tmp_path):
    answers = "device_count=lambda: 0, is_available=lambda: False, is_initialized=lambda: False"
    (tmp_path / "torch_npu.py").write_text(f"import types, torch\ntorch.npu = types.SimpleNamespace({answers})")
    environment = {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path]), "MIXCLIMB_DEVICE": ""}
    with as_job(anneal.model_copy(update={"compute": Compute(devices=8)}), empty.store, tmp_path, **environment) as job:
        doctor = mixclimb("doctor", "--store", empty.store.root, env=os.environ | environment)
        job.communicate()
    assert (job.returncode, doctor.returncode) == (72, 1)
    for message in ((tmp_path / "message").read_text(), doctor.stdout):
        assert "sees 0 npu devices; check the driver, the image, and this user's permissions" in message


def test_the_doctor_trains_a_few_steps(tmp_path):
    from mixclimb.cli.checkup import checkup

    found = {name: (passed, finding) for name, passed, finding in checkup(str(tmp_path), 0, "nano")}
    assert [passed for passed, _ in found.values()] == [True] * 4, found
    assert "tokens/s; the loss fell" in found["training"][1]
