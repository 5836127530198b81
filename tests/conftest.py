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


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes the cluster's tests, so that there is one control plane. The others go file by file."""
    for item in items:
        path = item.path.relative_to(TESTS)
        item.add_marker(pytest.mark.xdist_group("cluster" if path.parts[0] == "cluster" else str(path)))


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
