"""What users' stores depend on: the pins in tests/released, and the released code itself.

`python -m tests.support.released` pins what has no pin yet: a new field, a new version of a step, or new settings in
steps.yaml. It never changes a pin.
"""

import sys
from typing import get_args
from unittest.mock import patch

from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from ruamel.yaml import YAML, CommentedMap

from mixclimb.plan.setup import Setup, ShardSetup
from mixclimb.steps.keys import UNKEYED
from mixclimb.steps.kinds import KINDS
from tests.support.tools import ROOT

PINS = ROOT / "tests" / "released"
HOW_TO_PIN = "run `python -m tests.support.released`"


def read_pins(name):
    return YAML(typ="safe", pure=True).load(PINS / name)


def pinned_steps():
    """Returns the steps of steps.yaml by their names, each of which starts with its kind."""
    steps = read_pins("steps.yaml")["steps"]
    return {name: KINDS[name.split()[0]].model_validate(settings) for name, settings in steps.items()}


def id_under(step, version):
    with patch.object(type(step), "version", version):
        return step.changed().id


def keyed_fields():
    """Returns the default of each field, by model, for every model that a step or a setup can hold."""
    kind_of = {model: kind for kind, model in KINDS.items()}
    waiting, models = [*KINDS.values(), Setup, ShardSetup], {}
    while waiting:
        annotation = waiting.pop()
        waiting += get_args(annotation)
        if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
            continue
        name = kind_of.get(annotation, annotation.__name__)
        if name not in models:
            models[name] = annotation
            annotation.model_rebuild()
            waiting += [field.annotation for field in annotation.model_fields.values()]
        assert models[name] is annotation, f"two models have the name {name}, so their pins cannot be told apart"
    return {
        name: {field.alias: _default_of(field) for field in model.model_fields.values()}
        for name, model in models.items()
    }


def _default_of(field):
    """A required field is pinned too, since giving it a default would drop that value from keys."""
    if UNKEYED in field.metadata:
        return "(unkeyed)"
    if field.is_required():
        return "(required)"
    default = field.get_default(call_default_factory=True)
    if isinstance(default, BaseModel):
        # Its own defaults are pinned under its own name.
        return default.model_dump(mode="json", exclude_defaults=True)
    return to_jsonable_python(default)


def _add_pins(file, heading, found):
    pins, yaml, merged = read_pins(file), YAML(), {}
    for name in sorted(found | pins):
        merged[name] = CommentedMap(sorted((found.get(name, {}) | pins.get(name, {})).items()))
        merged[name].fa.set_flow_style()
    yaml.width = sys.maxsize
    with (PINS / file).open("w") as stream:
        stream.write(f"# {heading} To add to it, {HOW_TO_PIN}.\n")
        yaml.dump(merged, stream)


if __name__ == "__main__":
    ids = {name: {step.version: step.id} for name, step in pinned_steps().items()}
    _add_pins("keys.yaml", "The id of each step of steps.yaml, by version.", ids)
    _add_pins("defaults.yaml", "The defaults that keys leave out, by model.", keyed_fields())
