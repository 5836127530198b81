"""`mixclimb demo`."""

import json
import sys
import tempfile
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from mixclimb.cli.options import DEFAULT_STORE, JsonOption, StoreOption
from mixclimb.cli.run import run
from mixclimb.corpus.installed import PACKAGE_TEXTS
from mixclimb.errors import BadInputError

_TARGETS = ("algebra", "graphs")
_POOL_CHARACTERS = 1_000_000
_TASK_CHARACTERS = 150_000
_HELD_OUT_SHARE = 0.15


def demo(
    folder: Annotated[Path, typer.Option(help="Where the text and round.yaml are written.")] = Path("mixclimb-demo"),
    store: StoreOption = DEFAULT_STORE,
    as_json: JsonOption = False,
) -> None:
    """Runs a whole small round on the documentation and code of the installed packages."""
    resource = folder / "round.yaml"
    if not resource.exists():
        write_demo(folder)
    print(f"Running {resource}. Edit it and run it again, and only what changed is computed.", file=sys.stderr)
    run(resource, store, as_json)


def write_demo(folder: Path) -> None:
    if folder.is_file() or any(folder.glob("*")):
        raise BadInputError(f"{folder} is not an empty folder, and has no round.yaml; choose another --folder")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".mixclimb-demo-") as scratch:
        draft, seen = Path(scratch, "demo"), set[str]()
        for name, shelf in PACKAGE_TEXTS.items():
            sources = shelf.files()
            if name in _TARGETS:
                # Whole files are held out, because the docstrings of one file often paraphrase each other.
                cut = round(len(sources) * _HELD_OUT_SHARE)
                _write(draft / "tasks" / f"{name}.jsonl", name, shelf.texts(sources[:cut], _TASK_CHARACTERS, seen))
                sources = sources[cut:]
            _write(draft / "pool" / f"{name}.jsonl", name, shelf.texts(sources, _POOL_CHARACTERS, seen))
        (draft / "round.yaml").write_bytes((files("mixclimb.cli") / "demo.yaml").read_bytes())
        draft.replace(folder)


def _write(path: Path, source: str, texts: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps({"text": text, "source": source}) + "\n" for text in texts), encoding="utf-8")
