import pytest

from tests.support.made_up import MadeUpStore


@pytest.fixture
def store():
    return MadeUpStore()
