"""Keys, digests and defaults stay as they were released, or users' stores would be recomputed or wrongly reused."""

import json

import pytest

from mixclimb.plan.setup import Setup, ShardSetup
from mixclimb.steps.kinds import KINDS
from tests.support.released import HOW_TO_PIN, PINS, id_under, keyed_fields, pinned_steps, read_pins
from tests.support.rounds import read_jsonl

KEYS = read_pins("keys.yaml")
SETUPS = read_jsonl(PINS / "setups.jsonl")


@pytest.fixture(scope="module")
def steps():
    return pinned_steps()


def by_field(models):
    return {f"{model}.{field}": default for model, fields in models.items() for field, default in fields.items()}


@pytest.mark.parametrize("name", KEYS)
def test_a_step_keeps_the_key_that_it_had_in_each_version(steps, name):
    assert {version: id_under(steps[name], version) for version in KEYS[name]} == KEYS[name]


def test_no_version_is_lowered(steps):
    assert [name for name, ids in KEYS.items() if steps[name].version < max(ids)] == []


def test_every_kind_has_pinned_settings(steps):
    missing = sorted(KINDS.keys() - {step.kind for step in steps.values()})
    assert not missing, f"add settings for {missing} to {PINS / 'steps.yaml'}, and {HOW_TO_PIN}"


def test_the_present_version_of_every_step_is_pinned(steps):
    missing = [name for name, step in steps.items() if step.version not in KEYS.get(name, {})]
    assert not missing, f"if stored results of {missing} are to be made again, say so in CHANGELOG.md, and {HOW_TO_PIN}"


def test_a_translation_finds_the_journal_that_it_began(steps):
    step = steps["translate"]
    assert step.journal_of(step.share.shards[0].shard) == "steps/journal-1a752dc625da24eaf99c584839b31c9a"


@pytest.mark.parametrize("pin", SETUPS, ids=[pin["name"] for pin in SETUPS])
def test_a_stored_setup_keeps_its_digest(pin):
    kind = {"Setup": Setup, "ShardSetup": ShardSetup}[pin["kind"]]
    assert kind.model_validate_json(json.dumps(pin["stored"])).digest == pin["digest"]


def test_no_default_changes():
    pinned, present = by_field(read_pins("defaults.yaml")), by_field(keyed_fields())
    assert {field: present.get(field, "(gone)") for field in pinned} == pinned


def test_every_field_is_pinned():
    missing = sorted(by_field(keyed_fields()).keys() - by_field(read_pins("defaults.yaml")).keys())
    assert not missing, f"to pin {missing}, {HOW_TO_PIN}"
