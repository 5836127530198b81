"""Hides torch_npu from a Python program that has this folder in PYTHONPATH, before any of its own code runs."""

import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

sys.modules["torch_npu"] = None  # type: ignore[assignment]

# Python runs only the first module of this name, so the one that it would have run is run from here.
sys.path[:] = [folder for folder in sys.path if Path(folder) != Path(__file__).parent]
_this = sys.modules.pop(__name__)
with suppress(ModuleNotFoundError):
    import_module(__name__)
sys.modules.setdefault(__name__, _this)
