"""Prints the files of a trainer's own code. The trainer's Python runs this, and none of the trainer's code is run.

A package counts whole, since it may load its parts by name. An installed one counts only if the command names it.
"""

# The trainer's Python may be older than ours.
from __future__ import annotations

import ast
import json
import re
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

# These start a trainer, and are no part of it.
_LAUNCHERS = {"torch", "torch_npu", "accelerate", "deepspeed"}
_INSTALLED = {"site-packages", "dist-packages"}
_EXTENDS_IMPORTS = re.compile(r"'import_module'|'sys'.*'path'.*'(insert|append)'")
_STANDARD = Path(sysconfig.get_path("stdlib")).resolve()


def _imports_of(path: Path) -> Iterator[str]:
    """Yields the modules that a file imports, and adds to the search path the folders that it may add itself."""
    with suppress(SyntaxError, ValueError):  # Such a file is counted all the same, but imports nothing.
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module
            elif isinstance(node, ast.Call) and _EXTENDS_IMPORTS.search(called := ast.dump(node.func)):
                constants = [each.value for each in ast.walk(node) if isinstance(each, ast.Constant)]
                texts = [each for each in constants if isinstance(each, str)]
                if "'import_module'" in called:
                    yield from (text for text in texts[:1] if text.partition(".")[0].isidentifier())
                else:
                    homes = (Path.cwd(), path.parent, path.parent.parent)
                    sys.path += [str(home.joinpath(*texts)) for home in homes]


def _files_of(name: str, *, named: bool) -> list[Path]:
    spec = None if name in _LAUNCHERS or name == "__main__" else find_spec(name)
    if spec is None:
        return []
    places = list(spec.submodule_search_locations or ([spec.origin] if spec.has_location and spec.origin else []))
    files = []
    for place in (Path(each).resolve() for each in places):
        is_installed = not _INSTALLED.isdisjoint(place.parts)
        if named if is_installed else _STANDARD not in place.parents:
            files += [place] if place.is_file() else _package_files(place)
    return files


def _package_files(folder: Path) -> list[Path]:
    """Lists a package's code, without the hidden copies and locks that editors leave."""
    files = (file for pattern in ("*.py", "*.so") for file in folder.rglob(pattern) if file.is_file())
    return [file for file in files if not any(part.startswith(".") for part in file.relative_to(folder).parts)]


def main(scripts: list[str], modules: list[str], imports: list[str], folders: list[str]) -> list[str]:
    paths = list(map(Path, scripts))
    inherited = [each for each in sys.path if Path(each) != Path(__file__).resolve().parent]
    sys.path[:] = [*(str(path.parent) for path in paths), *folders, *inherited]
    found, wanted, seen = set(), [(name, True) for name in modules], set()
    wanted += [(name, False) for name in imports]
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
