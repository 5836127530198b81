import json

import pytest

from mixclimb.run.runtime.snapshots import Snapshots
from mixclimb.steps.refs import Artifact
from mixclimb.store.store import Store


@pytest.fixture
def snapshots(tmp_path):
    return Snapshots(Store(str(tmp_path / "store")), "anneal-1")


@pytest.fixture
def save(snapshots, tmp_path):
    def part(steps, attempt, rank, ranks):
        (folder := tmp_path / "part").mkdir()
        (folder / "a.safetensors").write_text(f"{steps} {attempt} {rank}")
        snapshots.save(folder, [1.0] * steps, attempt, rank, ranks)

    return part


def contents(snapshots):
    return sorted(snapshots.store.files.read(snapshots.store.uri(file.path)) for file in snapshots.latest().files)


def test_a_snapshot_counts_and_replaces_the_earlier_ones_only_once_every_rank_has_uploaded(snapshots, save, tmp_path):
    save(5, 1, 0, 2)
    assert snapshots.latest() is None
    save(5, 1, 1, 2)
    save(9, 1, 1, 2)
    save(9, 2, 0, 2)
    assert contents(snapshots) == [b"5 1 0", b"5 1 1"], "the parts of two attempts make no snapshot"
    for rank in range(12):
        save(10, 3, rank, 12)
    assert (len(contents(snapshots)), len(snapshots.latest().losses)) == (12, 10)
    assert len(list(tmp_path.glob("store/steps/anneal-1/snapshots/*"))) == 24


def test_a_snapshot_of_the_first_release_is_found_and_later_replaced(snapshots, save, tmp_path):
    name = "steps/anneal-1/snapshots/000000000002-0a1b2c3d"
    state = {"path": f"{name}.safetensors", "sha256": "d"}
    record = {"format": 1, "state": state, "losses": [3.0, 2.0]}
    snapshots.store.files.write(snapshots.store.uri(f"{name}.json"), json.dumps(record).encode())
    assert (snapshots.latest().files, snapshots.latest().losses) == ([Artifact(**state)], [3.0, 2.0])
    save(3, 1, 0, 1)
    assert not (tmp_path / "store" / f"{name}.json").exists()
