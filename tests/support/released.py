"""What users' stores depend on: the pins in tests/released, and the released code itself.

`python -m tests.support.released` pins what has no pin yet: a new field, a new version of a step, or new settings in
steps.yaml. It never changes a pin.
"""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import get_args
from unittest.mock import patch

import pytest
from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from ruamel.yaml import YAML, CommentedMap

from mixclimb.plan.setup import Setup, ShardSetup
from mixclimb.steps.keys import UNKEYED
from mixclimb.steps.kinds import KINDS
from tests.support.rounds import mixclimb
from tests.support.tools import ROOT

COMMIT = "f561cf1"
PINS = ROOT / "tests" / "released"
HOW_TO_PIN = "run `python -m tests.support.released`"


@dataclass(frozen=True)
class Release:
    """The released commit, unpacked. It runs in other processes, on the packages that are installed here."""

    root: Path

    @classmethod
    def unpack(cls, folder):
        archive = subprocess.run(["git", "-C", ROOT, "archive", COMMIT], capture_output=True)
        if archive.returncode:
            reason = f"this checkout's history lacks the released commit {COMMIT}: {archive.stderr.decode()}"
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        release = cls(folder)
        # If today's code were imported in its place, every test of an upgrade would pass.
        where = [sys.executable, "-c", "import mixclimb; print(mixclimb.__file__)"]
        assert subprocess.check_output(where, env=os.environ | release.environment, text=True).startswith(str(folder))
        return release

    @property
    def environment(self):
        return {"PYTHONPATH": f"{self.root / 'engine'}{os.pathsep}{self.root / 'operator'}"}

    def mixclimb(self, *arguments):
        result = mixclimb(*arguments, env=os.environ | self.environment)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def run(self, documents, folder, store):
        """Runs resources in order, and returns what `--json` prints."""
        (file := folder / "resources.yaml").write_text("\n---\n".join(map(json.dumps, documents)))
        return json.loads(self.mixclimb("run", file, "--store", store, "--workers", 1, "--json"))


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
