"""Each backend of a spec resolves to a record that the planner takes for that backend."""

from types import SimpleNamespace
from typing import get_args

import pytest

from mixclimb.api.load import parse_resource
from mixclimb.api.training import Backend
from mixclimb.plan.backends import backend_of
from mixclimb.run.resolve import inputs
from mixclimb.steps.refs import NanochatRef
from mixclimb.store.store import Store
from tests.support.rounds import tiny_arm

MODEL = parse_resource(tiny_arm("data")).spec.models["target"]


@pytest.mark.parametrize("name", get_args(Backend))
def test_each_backend_resolves_to_the_class_of_its_name(name, tmp_path, monkeypatch):
    installation = SimpleNamespace(check=lambda devices: None, identity=lambda: NanochatRef(commit="a", tokenizer="b"))
    monkeypatch.setattr(inputs.NanochatInstallation, "here", lambda: installation)
    found = inputs._pin_backend(
        MODEL.model_copy(update={"backend": name, "command": ["true"]}), Store(str(tmp_path)), tmp_path
    )
    assert type(backend_of(found)).__name__.lower() == name


def test_an_unknown_backend_does_not_resolve_to_the_built_in_one(tmp_path):
    with pytest.raises(AssertionError, match="megatron"):
        inputs._pin_backend(MODEL.model_copy(update={"backend": "megatron"}), Store(str(tmp_path)), tmp_path)
