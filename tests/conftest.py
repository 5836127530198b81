import gc
import os
import uuid
from pathlib import Path

import pytest

from tests.support import servers
from tests.support.rounds import write_corpus

TESTS = Path(__file__).resolve().parent

pytest_plugins = ["tests.support.fixtures"]

# No test may find the credentials or the cluster of the machine that it runs on.
for name in [name for name in os.environ if name.startswith(("AWS_", "KUBE", "HELM_", "MIXCLIMB_"))]:
    del os.environ[name]
os.environ |= {
    "AWS_ACCESS_KEY_ID": "made-up-key",
    "AWS_SECRET_ACCESS_KEY": "made-up-secret",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_EC2_METADATA_DISABLED": "true",
    "HF_DATASETS_OFFLINE": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "KUBECONFIG": os.devnull,
    "OMP_NUM_THREADS": "1",
}


# Importing torch and transformers otherwise spends a fifth of its time looking for garbage.
gc.set_threshold(50_000)

LONGEST_FIRST = [
    "cluster",
    "integration/rounds/test_arms.py",
    "integration/translate/test_shards.py",
    "integration/cli/test_first_steps.py",
    "integration/rounds/test_command.py",
    "cluster/test_upgrade.py",
    "integration/rounds/test_backends.py",
]
OWN_CONTROL_PLANE = ["test_upgrade.py", "test_oldest.py"]


def group_of(item):
    """Groups tests by their file, but for those that share the session's control plane, so that only one is started."""
    path = item.path.relative_to(TESTS)
    return "cluster" if path.parts[0] == "cluster" and path.name not in OWN_CONTROL_PLANE else str(path)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Gives each group to one worker. The longest go first and unit tests last, so that workers end together."""
    ranks = {group: rank for rank, group in enumerate(LONGEST_FIRST)}
    items.sort(key=lambda item: (ranks.get(group_of(item), len(ranks)), group_of(item).startswith("unit/")))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))


@pytest.fixture(scope="session")
def shared():
    """The public data sets and example resources that are kept beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{folder} holds no data")
    return folder


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """A folder with a small pool of real text, general data and tasks."""
    return write_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with servers.minio(tmp_path_factory.mktemp("minio")) as endpoint:
        os.environ["AWS_ENDPOINT_URL"] = endpoint
        yield servers.s3_client()


@pytest.fixture
def bucket(minio):
    name = f"test-{uuid.uuid4().hex[:8]}"
    minio.create_bucket(Bucket=name)
    return f"s3://{name}"
