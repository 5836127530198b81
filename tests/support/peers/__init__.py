"""Runs trainers' own readers on an export, each in an environment of its own that borrows torch from this one.

Each script here prints the documents of every folder in the blend, as ids, and each folder's share of what the
trainer's blending gives.
"""

import json
import subprocess
import sys
import sysconfig
from pathlib import Path

PACKAGES = {
    "megatron": ["--no-deps", "megatron-core==0.16.1"],
    "datatrove": ["datatrove==0.10.1"],
    "olmo": ["ai2-olmo-core==3.0.0"],
}


def read_with(peer, export, environments):
    python = environments / peer / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", python.parents[1]], check=True)
        (packages,) = python.parents[1].glob("lib/*/site-packages")
        (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-compile", *PACKAGES[peer]], check=True)
    script, result = Path(__file__).with_name(f"with_{peer}.py"), export.with_name(f"{export.name}.json")
    subprocess.run([python, "-P", script, export, result], check=True, cwd=export.parent)
    return json.loads(result.read_text())
