"""Records what a user's training command is, so that a changed trainer trains again."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

from mixclimb.errors import BadInputError
from mixclimb.steps.refs import Argument, CommandRef, TrainerCode
from mixclimb.store.files import sha256_of

_WORD = re.compile(r"""[^\s"'`;&|()<>=]+""")
_PYTHON = re.compile(r"python[\d.]*")
_SHELL = re.compile(r"#!.*\b(ba|z|da)?sh\b")
_MODULE = re.compile(r"[A-Za-z_][\w.]*")
_MODULE_OPTION = re.compile(r"-[BEIOsSu]*m|--module")
_SETTINGS = (".yaml", ".yml", ".toml")  # Not JSON, which scripts often write anew for each run.
_COMMENT_OR_CONTINUATION = re.compile(r"^\s*#.*|\\\n", re.MULTILINE)
_REDIRECTION = re.compile(r">\s*([^\s;&|]+)")
_SEARCH_SECONDS = 120


def pin_command(command: list[str], folder: Path | None) -> CommandRef:
    """Counts an argument that is a file by its content, and so too the code that the command runs or imports."""
    folder, program, arguments = folder or Path.cwd(), command[0], []
    if not (found := shutil.which(folder / program if "/" in program else program)):
        raise BadInputError(f"there is no program {program} that can be run")
    for word in command:
        option, _, name = word.partition("=") if word.startswith("-") else ("", "", word)
        if os.path.isfile(path := folder / name):  # noqa: PTH113 - Path's own raises for a long word.
            arguments.append(Argument(word=word, identity=option, file=str(path), digest=sha256_of(path)))
        else:
            arguments.append(Argument(word=word, identity=word, file=None, digest=None))
    named = {Path(argument.file).resolve() for argument in arguments if argument.file}
    files = sorted(map(str, _code_of([str(found), *command[1:]], folder) - named))
    code = None
    if files:
        changed = max(Path(file).stat().st_mtime for file in files)
        code = TrainerCode(digest=digest_of_code(files), files=files, changed=changed)
    return CommandRef(arguments=arguments, folder=str(folder), code=code)


def digest_of_code(files: list[str]) -> str:
    """Hashes the files' names and contents, and not their folders, so that a trainer that is moved stays the same."""
    contents = sorted((path.name, sha256_of(path) if path.is_file() else "") for path in map(Path, files))
    return hashlib.sha256(json.dumps(contents).encode()).hexdigest()


def _code_of(command: list[str], folder: Path) -> set[Path]:
    """Follows shell scripts to their settings and to the Python that they start, and that to what it imports."""
    texts, homes, words = [" ".join(command)], [folder], list[str]()
    found, scripts, search_path = set[Path](), set[Path](), list[Path]()
    pythons, written = [], set[str]()
    while texts:
        text = _COMMENT_OR_CONTINUATION.sub(" ", texts.pop())
        written.update(Path(name.strip("\"'")).name for name in _REDIRECTION.findall(text))
        new_words = _WORD.findall(text)
        words += new_words
        for before, word in pairwise(["", *new_words]):
            if _is_python(word):
                pythons.append(shutil.which(folder / word if "/" in word else word))
            if before in ("cd", "pushd", "PYTHONPATH"):
                named = [place for part in word.split(":") for place in _places(part, homes) if place.is_dir()]
                search_path += named
                homes += [] if before == "PYTHONPATH" else named
            places = _places(f"{word}/__main__.py" if _is_python(before) else word, homes) + _places(word, homes)
            for path in filter(Path.is_file, places):
                with path.open(errors="replace") as file:
                    first_line = file.readline(200)
                if path.suffix == ".py" or (first_line.startswith("#!") and "python" in first_line):
                    scripts.add(path)
                    pythons.append(shutil.which(first_line[2:].split()[-1]) if first_line.startswith("#!") else None)
                elif (path.suffix == ".sh" or _SHELL.match(first_line)) and path not in found:
                    found.add(path)
                    homes.append(path.parent)
                    texts.append(path.read_text(errors="replace"))
                elif path.suffix in _SETTINGS and path.name not in written:
                    found.add(path)
    modules = {name for option, name in pairwise(words) if _MODULE_OPTION.fullmatch(option)}
    imports = set[str]()
    if any(map(_is_python, words)):
        modules |= {word[2:] for word in words if word.startswith("-m")}
        imports = {name.rstrip(",") for word, name in pairwise(words) if word in ("import", "from")}
    request = {
        "scripts": sorted(map(str, scripts)),
        "modules": sorted(filter(_MODULE.fullmatch, modules)),
        "imports": sorted(filter(_MODULE.fullmatch, imports)),
    }
    if not any(request.values()):
        return found
    python = next((str(each) for each in pythons if each and _is_python(str(each))), sys.executable)
    return found | _imported(python, request | {"folders": [*map(str, search_path), str(folder)]}, folder)


def _places(word: str, homes: list[Path]) -> list[Path]:
    """Lists the files and folders that a word may name. A variable, as in "$HERE/train.py", stands for any home."""
    name = word.partition("/")[2] if word.startswith(("$", "/")) else word
    places = [homes[0] / word, *(home / name for home in homes)]
    return list(dict.fromkeys(place.resolve() for place in places if os.path.exists(place)))  # noqa: PTH110


def _is_python(word: str) -> bool:
    return bool(_PYTHON.fullmatch(word.rpartition("/")[2]))


def _imported(python: str, request: dict[str, list[str]], folder: Path) -> set[Path]:
    """Asks the trainer's own Python, since only that knows where its packages are."""
    command = [python, str(Path(__file__).with_name("imports_program.py")), json.dumps(request)]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=_SEARCH_SECONDS)
    if result.returncode:
        cause = result.stderr.strip().rpartition(os.linesep)[2]
        raise BadInputError(f"{python} cannot list the trainer's code: {cause}")
    return {Path(file) for file in json.loads(result.stdout.splitlines()[-1])}
