import shutil

import pytest

from mixclimb.store.store import Store
from tests.support.inline import Inline
from tests.support.rounds import tiny_round


@pytest.fixture(scope="session")
def first_run(corpus, tmp_path_factory):
    inline = Inline(Store(str(tmp_path_factory.mktemp("first-run"))))
    return inline, inline.run(tiny_round(corpus))


@pytest.fixture
def outcome(first_run):
    return first_run[1]


@pytest.fixture
def inline(first_run, tmp_path):
    """Runs against a copy of the store in which the tiny round has finished."""
    return Inline(Store(str(shutil.copytree(first_run[0].store.root, tmp_path / "store"))))
