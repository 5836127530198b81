"""The servers and clients that tests run, from conda-forge: `python -m tests.support.tools` installs them."""

import asyncio
import os
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
OLDEST_KUBERNETES = "1.25.3"
"""The chart takes 1.26 and later. conda-forge has nothing from 1.26 to 1.28, so the one before stands in."""
PACKAGES = {
    "conda": [
        "etcd ==3.4.16",
        "kubernetes-client ==1.34.3",
        "kubernetes-helm",
        "kubernetes-server ==1.34.3",
        "minio-server",
        "openssl",
        "prometheus",
    ],
    "oldest": [f"kubernetes-server =={OLDEST_KUBERNETES}"],
}


def tool(name, folder="conda"):
    path = ROOT / ".tools" / folder / "bin" / name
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

    for folder, packages in PACKAGES.items():
        records = await solve(["conda-forge"], packages, virtual_packages=VirtualPackage.detect())
        await install(records, target_prefix=ROOT / ".tools" / folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install())
