"""Two ranks over gloo, with the model whole on each or sharded between them, against one rank."""

import json
import subprocess

import pytest
import torch
from safetensors.torch import load_file

from mixclimb.api.training import Compute
from mixclimb.devices import Device
from mixclimb.run.runtime.snapshots import Snapshots
from mixclimb.run.runtime.subprocesses import torchrun
from mixclimb.run.runtime.workspace import Workspace
from mixclimb.store.store import Store
from mixclimb.train.models import load_model, parameters_in
from tests.support.tiny_models import CASES, SNAPSHOT_STEP, losses_of, trainer_on, write_models
from tests.support.tools import ROOT

# As docs/training.md states them.
TOLERANCES = {torch.float32: 0.0001, torch.bfloat16: 0.005}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_models(folder := tmp_path_factory.mktemp("ranks"))
    command = [*torchrun(Compute(devices=2), "tests.support.tiny_models"), folder]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    return folder


def of_ranks(folder, case):
    return [json.loads((folder / f"{rank}.json").read_text())[case] for rank in range(2)]


def on_one_rank(folder, case):
    family, precision, _ = CASES[case]
    model, _, trainer = trainer_on(folder / family, Device(torch.device("cpu"), "cpu", precision))
    return model, trainer


@pytest.mark.parametrize("case", CASES)
def test_two_ranks_follow_the_curve_of_one_and_one_goes_on_from_their_snapshot(folder, case, tmp_path):
    first, second = of_ranks(folder, case)
    expected, tolerance = losses_of(on_one_rank(folder, case)[1]), TOLERANCES[CASES[case][1]]
    assert expected[-1] < expected[0] - 0.5
    assert first["shards"] == (2 if "sharded" in case else 1)
    assert first["losses"] == second["losses"] == pytest.approx(expected, abs=tolerance)

    store, (_, resumed) = Store(str(folder)), on_one_rank(folder, case)
    files = Snapshots(store, case).latest().files
    workspace = Workspace(store, "", tmp_path, progress=None)
    resumed.state.load(workspace.fetch_folder({f"{at}.safetensors": file for at, file in enumerate(files)}))
    assert losses_of(resumed, start=SNAPSHOT_STEP) == pytest.approx(expected[SNAPSHOT_STEP:], abs=tolerance)


def test_each_of_two_sharded_ranks_holds_half_of_the_state(folder):
    state = 12 * parameters_in(folder / "llama")
    assert [rank["held"] / state for rank in of_ranks(folder, "sharded")] == pytest.approx([0.5, 0.5], abs=0.01)
    assert [rank["held"] / state for rank in of_ranks(folder, "whole")] == pytest.approx([1, 1], abs=0.01)


@pytest.mark.parametrize("case", ["sharded", "whole"])
def test_each_rank_uploads_about_half_of_a_snapshot(folder, case):
    sizes = [(folder / file.path).stat().st_size for file in Snapshots(Store(str(folder)), case).latest().files]
    assert [size / (12 * parameters_in(folder / "llama")) for size in sizes] == pytest.approx([0.5, 0.5], abs=0.1)


@pytest.mark.parametrize("case", ["sharded", "tower, sharded", "experts, sharded"])
def test_a_sharded_run_writes_the_checkpoint_and_the_optimiser_of_one_rank(folder, case, tmp_path):
    model, trainer = on_one_rank(folder, case)
    losses_of(trainer)
    trainer.state.save_optimiser(path := tmp_path / "optimiser.safetensors")
    torch.testing.assert_close(load_model(folder / case).state_dict(), model.state_dict(), atol=1e-3, rtol=0)
    torch.testing.assert_close(load_file(folder / f"{case}.safetensors"), load_file(path), atol=1e-4, rtol=0)


def test_gradients_accumulate_in_the_buckets_and_so_are_held_once(folder):
    assert [rank["storages"] for rank in of_ranks(folder, "whole")] == [1, 1]
