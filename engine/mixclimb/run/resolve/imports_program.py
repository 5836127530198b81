"""Prints the files of a trainer's own code. The trainer's Python runs this, and none of the trainer's code is run.

A package counts whole, since it may load its parts by name. An installed one counts only if the command names it.
"""

import ast
import json
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

# These start a trainer, and are no part of it.
_LAUNCHERS = {"torch", "torch_npu", "accelerate", "deepspeed"}
_INSTALLED = [Path(each).resolve() for each in (*site.getsitepackages(), site.getusersitepackages())]
_STANDARD = Path(sysconfig.get_path("stdlib")).resolve()


def _imports_of(path: Path) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):  # Such a file is counted all the same, but imports nothing.
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module


def _files_of(name: str, *, named: bool) -> list[Path]:
    spec = None if name in _LAUNCHERS or name == "__main__" else find_spec(name)
    if spec is None:
        return []
    places = list(spec.submodule_search_locations or ([spec.origin] if spec.has_location and spec.origin else []))
    files = []
    for place in (Path(each).resolve() for each in places):
        is_installed = any(folder in place.parents for folder in _INSTALLED)
        if named if is_installed else _STANDARD not in place.parents:
            files += [place] if place.is_file() else [*place.rglob("*.py"), *place.rglob("*.so")]
    return files


def main(scripts: list[str], modules: list[str]) -> list[str]:
    paths = list(map(Path, scripts))
    sys.path[:0] = [str(path.parent) for path in paths]
    found, wanted, seen = set(), [(name, True) for name in modules], set()
    for path in paths:
        # pip writes a small script for each program that it installs, which imports the program's package.
        is_a_program = path.suffix != ".py" and path.parent == Path(sysconfig.get_path("scripts")).resolve()
        found.update([] if is_a_program else [path])
        wanted += [(name, is_a_program) for name in _imports_of(path)]
    while wanted:
        module, named = wanted.pop()
        if (key := (module.partition(".")[0], named)) not in seen:
            seen.add(key)
            files = _files_of(key[0], named=named)
            found.update(files)
            wanted += [(name, False) for file in files if file.suffix == ".py" for name in _imports_of(file)]
    return sorted(map(str, found))


if __name__ == "__main__":
    print(json.dumps(main(**json.loads(sys.argv[1]))))
