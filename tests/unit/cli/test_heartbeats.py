import pytest

from mixclimb.cli.step import _heartbeats
from mixclimb.steps.base import Heartbeat
from mixclimb.store import paths
from mixclimb.store.store import Store
from tests.support.servers import eventually


@pytest.mark.parametrize("kind", ["assemble", "tokenise", "spread", "pack", "enrol", "export", "deliver", "transfer"])
def test_a_step_that_knows_only_its_share_tells_the_operator_too(tmp_path, kind):
    store, step = Store(str(tmp_path)), f"{kind}-{'0' * 32}"
    with _heartbeats(store, step, lambda share: None) as progress:
        progress(0.25)
        assert eventually(lambda: store.load(paths.HEARTBEAT.format(step=step), Heartbeat), pause=0.01).share == 0.25
