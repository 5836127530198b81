"""Finds the user's own programs on this machine, and records what they are."""

import os
import subprocess
import sys
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from mixclimb.errors import BadInputError
from mixclimb.steps.refs import NanochatRef
from mixclimb.store.files import sha256_of
from mixclimb.store.folder import LocalFiles

_CHECKOUT, _PYTHON, _INPUTS = "MIXCLIMB_NANOCHAT", "MIXCLIMB_NANOCHAT_PYTHON", "NANOCHAT_BASE_DIR"
_COMET_PYTHON = "MIXCLIMB_COMET_PYTHON"
# nanochat would download what is missing, with TLS checks off.
NANOCHAT_INPUTS = ("tokenizer", "eval_bundle", "eval_stem")


@dataclass(frozen=True)
class NanochatInstallation:
    checkout: Path
    inputs: Path
    python: str

    @classmethod
    def here(cls) -> "NanochatInstallation":
        checkout = Path(os.environ.get(_CHECKOUT, "")).absolute()
        if _CHECKOUT not in os.environ or not (checkout / "scripts" / "mid_train.py").is_file():
            raise BadInputError(f"{_CHECKOUT} must name a checkout of nanochat-npu, with scripts/mid_train.py")
        inputs = Path(os.environ.get(_INPUTS, "~/.cache/nanochat")).expanduser().absolute()
        return cls(checkout, inputs, os.environ.get(_PYTHON, sys.executable))

    def identity(self) -> NanochatRef:
        """Identifies the checkout by its commit and uncommitted changes, and its inputs by their content."""

        def git(*arguments: str) -> bytes:
            command = ["git", "-c", f"safe.directory={self.checkout}", "-C", str(self.checkout), *arguments]
            if (result := subprocess.run(command, capture_output=True)).returncode:
                problem = f"the commit of {self.checkout} cannot be read; it must be a git checkout"
                raise BadInputError(f"{_CHECKOUT}: {problem}")
            return result.stdout

        changes = git("diff", "HEAD")
        commit = git("rev-parse", "HEAD").decode().strip()
        if changes:
            commit += f"+{sha256(changes).hexdigest()[:12]}"
        tokenizer, *tasks = map(self._digest, NANOCHAT_INPUTS)
        return NanochatRef(commit=commit, tokenizer=tokenizer, tasks=sha256("".join(tasks).encode()).hexdigest())

    def _digest(self, folder: str) -> str:
        paths = [Path(entry.uri) for entry in LocalFiles().list(str(self.inputs / folder))]
        if not paths or not all(path.stat().st_size for path in paths):
            raise BadInputError(f"{self.inputs / folder} is missing or has an empty file; stage it, or set {_INPUTS}")
        contents = [(str(path.relative_to(self.inputs)), sha256_of(path)) for path in paths]
        return sha256(str(contents).encode()).hexdigest()


def comet_python() -> str:
    if not os.access(python := os.environ.get(_COMET_PYTHON, ""), os.X_OK):
        raise BadInputError(
            f"for cometkiwi, {_COMET_PYTHON} must name a Python that has unbabel-comet; on a cluster, name a profile "
            "with the comet image in filter.labels.compute"
        )
    return python
