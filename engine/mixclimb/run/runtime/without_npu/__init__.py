"""Keeps torch_npu out of the steps that have no device. Their pods have no driver, without which it cannot load."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path


def hide_torch_npu() -> None:
    """Makes torch_npu look uninstalled, in this process and in those that it starts. Call it before importing torch.

    Turning off torch's own loading of it is not enough, since `transformers` imports it whenever it can be found.
    """
    if find_spec("torch_npu") is None:
        return
    sys.modules["torch_npu"] = None  # type: ignore[assignment]
    os.environ["TORCH_DEVICE_BACKEND_AUTOLOAD"] = "0"
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))
