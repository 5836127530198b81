"""Finds the user's own programs on this machine, and records what they are."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from mixclimb.backends.nanochat import FLAGS_OF_THE_BRANCH
from mixclimb.errors import BadInputError
from mixclimb.steps.refs import NanochatRef
from mixclimb.store.files import sha256_of
from mixclimb.store.folder import LocalFiles

_CHECKOUT, _PYTHON, _INPUTS = "MIXCLIMB_NANOCHAT", "MIXCLIMB_NANOCHAT_PYTHON", "NANOCHAT_BASE_DIR"
_COMET_PYTHON = "MIXCLIMB_COMET_PYTHON"
# nanochat would download what is missing, with TLS checks off.
NANOCHAT_INPUTS = ("tokenizer", "eval_bundle", "eval_stem")
_IMPORT_OF_NPU = re.compile(r"^(import|from) torch_npu\b", re.MULTILINE)
# It must not import torch_npu, and it must see it where that is hidden: this may be a pod without a device.
_HAS_NPU = "import importlib.util as u, sys; sys.modules.pop('torch_npu', None); assert u.find_spec('torch_npu')"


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
        if not shutil.which(python := os.environ.get(_PYTHON, sys.executable)):
            raise BadInputError(f"{_PYTHON} is {python}, which is no program")
        return cls(checkout, inputs, python)

    def check(self, devices: int | None) -> None:
        """Refuses a checkout whose scripts could not start, which would otherwise show only after the clustering."""
        files = [*self.checkout.glob("scripts/*.py"), *self.checkout.glob("nanochat/*.py")]
        sources = {path: path.read_text(encoding="utf-8", errors="replace") for path in sorted(files)}
        for flag in FLAGS_OF_THE_BRANCH:
            if not any(flag in source for source in sources.values()):
                raise BadInputError(f"the scripts in {self.checkout} have no {flag}; check out the branch dev-data-mix")
        library = (path for path in sources if path.parent.name == "nanochat")
        if importer := next((path for path in library if _IMPORT_OF_NPU.search(sources[path])), None):
            cause = f"{importer} always imports torch_npu, so it runs only on Ascend"
            if not devices:
                raise BadInputError(f"{cause}; set compute.devices")
            if subprocess.run([self.python, "-c", _HAS_NPU], capture_output=True).returncode:
                raise BadInputError(f"{cause}, but {self.python} has no torch_npu; install it, or set {_PYTHON}")

    def identity(self) -> NanochatRef:
        """Identifies the checkout by its commit and uncommitted changes, and its inputs by their content."""
        changes = self._git("diff", "HEAD")
        commit = self._git("rev-parse", "HEAD").decode().strip()
        if changes:
            commit += f"+{sha256(changes).hexdigest()[:12]}"
        tokenizer, *tasks = map(self._digest, NANOCHAT_INPUTS)
        return NanochatRef(commit=commit, tokenizer=tokenizer, tasks=sha256("".join(tasks).encode()).hexdigest())

    def _git(self, *arguments: str) -> bytes:
        if not shutil.which("git"):
            raise BadInputError(f"git is needed to read the commit of {self.checkout}; install it")
        # In an image the checkout is root's. Git reads another user's repository if it is named, while before 2.38 it
        # ignores safe.directory on its command line.
        named = ["--git-dir=.git"] if (self.checkout / ".git").exists() else []
        result = subprocess.run(["git", "-C", str(self.checkout), *named, *arguments], capture_output=True)
        if result.returncode:
            problem = f"the commit of {self.checkout} cannot be read; it must be a git checkout"
            raise BadInputError(f"{_CHECKOUT}: {problem}")
        return result.stdout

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
