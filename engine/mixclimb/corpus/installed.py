"""Real and varied text that every installation already has: the documentation and code of its packages."""

import gzip
import hashlib
import html
import inspect
import json
import re
import sysconfig
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

_SHORTEST, _LONGEST = 400, 4000
_PASSAGE_LINES = 40
_DOCSTRING = re.compile(r'"""(.*?)"""', re.DOTALL)
_TAG = re.compile(r"<[^>]*>")


def docstrings(path: Path) -> Iterator[str]:
    return (inspect.cleandoc(text) for text in _DOCSTRING.findall(path.read_text("utf-8", errors="replace")))


def code(path: Path) -> Iterator[str]:
    lines = _DOCSTRING.sub("", path.read_text("utf-8", errors="replace")).splitlines()
    # The first passage of a file is mostly its licence.
    return ("\n".join(lines[at : at + _PASSAGE_LINES]) for at in range(_PASSAGE_LINES, len(lines), _PASSAGE_LINES))


def api_prose(path: Path) -> Iterator[str]:
    for operation in json.loads(gzip.decompress(path.read_bytes()))["operations"].values():
        yield " ".join(html.unescape(_TAG.sub("", operation.get("documentation", ""))).split())


@dataclass(frozen=True)
class PackageText:
    """One kind of text: the files of an installed package that match the patterns, and how to read them."""

    package: str | None
    """The package that holds the files. None is Python's standard library."""
    patterns: tuple[str, ...]
    read: Callable[[Path], Iterator[str]]

    def files(self) -> list[Path]:
        """Returns the files in an order that is random, but the same wherever the package is installed."""
        spec = find_spec(self.package) if self.package else None
        if self.package and spec is None:
            raise ModuleNotFoundError(name=self.package)
        root = Path(str(spec.origin)).parent if spec else Path(sysconfig.get_path("stdlib"))
        names = {path.relative_to(root) for pattern in self.patterns for path in root.glob(pattern)}
        kept = [name for name in names if "tests" not in name.parts]
        return [root / name for name in sorted(kept, key=lambda name: hashlib.sha256(bytes(name)).digest())]

    def texts(self, files: list[Path], characters: int, seen: set[str]) -> Iterator[str]:
        """Yields about `characters` of passages. Those in `seen` are left out, and the rest are added to it."""
        for text in (text for path in files for text in self.read(path)):
            if _SHORTEST <= len(text) <= _LONGEST and text not in seen:
                seen.add(text)
                yield text
                if (characters := characters - len(text)) <= 0:
                    return


PACKAGE_TEXTS = {
    "algebra": PackageText("sympy", ("**/*.py",), docstrings),
    "graphs": PackageText("networkx", ("**/*.py",), docstrings),
    "numerics": PackageText("scipy", ("**/*.py",), docstrings),
    "deep-learning": PackageText("torch", ("**/*.py",), docstrings),
    "language-models": PackageText("transformers", ("**/*.py",), docstrings),
    "python-library": PackageText(
        None, ("*.py", "asyncio/*.py", "email/*.py", "http/*.py", "logging/*.py"), docstrings
    ),
    "python-code": PackageText("torch", ("**/*.py",), code),
    "cpp-code": PackageText("pyarrow", ("include/**/*.h",), code),
    "cloud-services": PackageText("botocore", ("data/*/*/service-2.json.gz",), api_prose),
}
