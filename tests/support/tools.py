"""The servers and clients that tests run, from conda-forge: `python -m tests.support.tools` installs them."""

import asyncio
import os
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PREFIX = ROOT / ".tools" / "conda"
PACKAGES = [
    "etcd ==3.4.16",
    "kubernetes-client ==1.34.3",
    "kubernetes-helm",
    "kubernetes-server ==1.34.3",
    "minio-server",
    "openssl",
    "prometheus",
]


def tool(name):
    path = PREFIX / "bin" / name
    assert path.exists(), f"{path} is missing; `make test` installs it"
    return str(path)


def system_tool(name, package):
    """For what conda-forge lacks."""
    import pytest

    if (path := shutil.which(name)) is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
            f"{name} is missing; Debian has it in {package}"
        )
    return path


async def install():
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], PACKAGES, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=PREFIX, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install())
