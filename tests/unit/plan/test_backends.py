"""Each trainer and each export format, planned on made-up manifests."""

from typing import get_args

import pytest

from mixclimb.api.data import ExportFormat
from mixclimb.api.training import Backend
from mixclimb.errors import BadInputError
from mixclimb.export.formats import format_of
from mixclimb.plan.backends import backend_of
from tests.support.made_up import GROUP_TOKENS, MadeUpStore
from tests.support.refused import SERVED, TRANSLATION
from tests.support.rounds import tiny_arm, tiny_round

TASKS = {"tasks": [{"name": "exam", "uri": "exam", "type": "choice"}]}
MODEL_STEPS = {
    *("tokenizer", "convert", "adopt", "receive", "initialise"),
    *("pretrain", "anneal", "outsource", "evaluate", "benchmark"),
}
CHECKPOINT = {"preset": None, "scratch": None, "pretrainTokens": None, "checkpoint": "base"}
SETTINGS = {"command": {"command": ["train"]}}


def model(backend, **changes):
    return {"backend": backend, "base": CHECKPOINT, "tokens": 8192} | SETTINGS.get(backend, {}) | changes


def model_steps(store):
    return [work.step.kind for work in store.done if work.step.kind in MODEL_STEPS]


def arm(backend, **changes):
    return tiny_arm("data", evaluation=TASKS, **model(backend, **changes))


FROM_A_CHECKPOINT = {
    "builtin": ["adopt", "evaluate", "anneal", "evaluate"],
    "command": ["adopt", "evaluate", "outsource", "evaluate"],
    "nanochat": ["convert", "receive", "benchmark", "outsource", "benchmark"],
}


@pytest.mark.parametrize("backend", get_args(Backend))
def test_a_data_arm_is_trained_and_scored_by_its_own_backend(store, backend):
    outcome = store.run(arm(backend)).outcome
    assert model_steps(store) == FROM_A_CHECKPOINT[backend]
    assert ([run.tokens for run in outcome.runs], outcome.data.documents) == ([8192], 2000)
    assert outcome.base.loss != outcome.loss
    assert not {"embed", "propose", "judge"} & set(store.ran)


@pytest.mark.parametrize(
    ("backend", "changes", "steps"),
    [
        ("builtin", {"base": {"scratch": True}}, "tokenizer initialise anneal evaluate"),
        (
            "builtin",
            {"base": {"scratch": None, "pretrainTokens": "16K"}},
            "tokenizer pretrain evaluate anneal evaluate",
        ),
        (
            "command",
            {"base": {"scratch": None, "pretrainTokens": "16K"}},
            "tokenizer pretrain evaluate outsource evaluate",
        ),
        (
            "nanochat",
            {
                "base": {"preset": "d20", "scratch": None, "pretrainTokens": "16K"},
                "training": {"context": 128, "batchTokens": 1024},
            },
            "convert outsource benchmark outsource benchmark",
        ),
    ],
)
def test_a_preset_is_made_by_the_backend_that_can(store, backend, changes, steps):
    assert store.run(arm(backend, **changes)).outcome
    assert model_steps(store) == steps.split()


@pytest.mark.parametrize("backend", get_args(Backend))
def test_a_round_trains_its_proxies_and_arms_with_its_backend(store, backend):
    outcome = store.run(tiny_round("data", evaluation=TASKS, proxy=model(backend), target=model(backend))).outcome
    *_, trains, scores = FROM_A_CHECKPOINT[backend]
    assert set(model_steps(store)) == set(FROM_A_CHECKPOINT[backend])
    assert store.ran[trains] == 4 + 1 + 2 * 2 < store.ran[scores]
    assert [verdict.shares_examples for verdict in outcome.verdicts] == [backend == "nanochat"]


def test_runs_of_different_trainers_have_different_protocols():
    rounds = (tiny_round("data", evaluation=TASKS, proxy=model(backend)) for backend in get_args(Backend))
    protocols = [MadeUpStore().run(each, until="anneal").record.history.protocol for each in rounds]
    assert len({tuple(protocol.items()) for protocol in protocols}) == len(protocols)


def test_another_command_trains_again_from_the_same_base(store):
    store.run(arm("command"))
    store.run(arm("command", command=["train", "--faster"]))
    assert dict(store.ran) == {"outsource": 1, "evaluate": 1}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tokens": 2 * GROUP_TOKENS}, r"spec.tokens needs [\d,]+ tokens of the data in one run"),
        ({"tokens": "1B"}, "spec.tokens needs 1,000,000,000 tokens of the data, which cannot hold"),
        ({"training": {"context": 256}}, "spec.training.context is 256, but the base's is only 128"),
    ],
)
def test_a_data_arm_is_refused_in_its_own_fields_before_any_device_is_used(store, changes, message):
    with pytest.raises(BadInputError, match=message):
        store.run(arm("builtin", **changes))
    assert not {"evaluate", "anneal"} & set(store.ran)


TRAINING_FILES = {
    "parquet": ["train-00000-of-00001.parquet"],
    "jsonl": ["train-00000-of-00001.jsonl"],
    "nanochat": ["shard_00000.parquet"],
    **dict.fromkeys(["megatron", "datatrove", "olmo", "weights"], ()),
}


@pytest.mark.parametrize("name", get_args(ExportFormat))
def test_each_format_is_exported_and_only_its_training_files_are_translated(store, name):
    translation = TRANSLATION | {"translator": SERVED} if TRAINING_FILES[name] else None
    export = {"format": name, "tokens": "100K"}
    assert store.run(tiny_round("data", target=None, export=export, translation=translation)).outcome.export
    (step,) = (work.step for work in store.done if work.step.kind == "export")
    assert (step.format, bool(step.ranks)) == (name, name == "nanochat")
    scans = [work.step for work in store.done if (work.stage, work.step.kind) == ("translate", "scan")]
    assert [file.name for scan in scans for file in scan.files] == [*TRAINING_FILES[name]]


@pytest.mark.parametrize("choose", [backend_of, format_of])
def test_an_unknown_backend_or_format_is_not_taken_for_a_known_one(choose):
    with pytest.raises(AssertionError, match="levanter"):
        choose("levanter")
