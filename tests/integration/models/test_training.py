"""Training on one device: what its memory decides, compilation, mixtures of experts, and the released results."""

import shutil
import sys
from dataclasses import replace
from functools import partial
from runpy import run_path
from types import SimpleNamespace

import pytest
import torch
from transformers import AutoConfig

from mixclimb import devices
from mixclimb.api.presets import PRESETS
from mixclimb.corpus.tokenizer import train_tokenizer
from mixclimb.devices import Device, open_device
from mixclimb.errors import BadInputError, DeviceError, DeviceMemoryError, RunError
from mixclimb.train.loop import Trainer
from mixclimb.train.memory import GIB, ModelSize
from mixclimb.train.models import balancing_weight_of, empty_model, load_model, size_of, write_preset
from mixclimb.train.placing import Layout, bytes_kept, place_for_scoring
from tests.support.released import Release
from tests.support.tiny_models import BATCHES, CONTEXT, ROWS, SCHEDULE, losses_of, trainer_on, write_models

CPU = Device(torch.device("cpu"), "cpu", torch.float32)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    write_models(folder := tmp_path_factory.mktemp("models"))
    return folder


@pytest.fixture(scope="module")
def released_trainer(tmp_path_factory):
    release = Release.unpack(tmp_path_factory.mktemp("release"))
    return run_path(str(release.root / "engine" / "mixclimb" / "train" / "loop.py"))["Trainer"]


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
def test_one_cpu_trains_bit_for_bit_as_the_release_did_and_reads_its_files(
    models, released_trainer, tmp_path, precision
):
    device = replace(CPU, precision=precision)
    old = released_trainer(load_model(models / "llama"), device, SCHEDULE, 3)
    new, resumed = (trainer_on(models / "llama", device, 3 * CONTEXT)[2] for _ in range(2))
    assert losses_of(new, end=4) == losses_of(old, end=4)
    old.save_state(tmp_path / "old", weights=False)
    new.state.save_optimiser(tmp_path / "new")
    assert (tmp_path / "new").read_bytes() == (tmp_path / "old").read_bytes()

    old.save_state(tmp_path / "snapshot.safetensors", weights=True)
    resumed.state.load(tmp_path)
    assert losses_of(resumed, 4, 8) == losses_of(old, 4, 8)

    old.save_state(tmp_path / "snapshot.safetensors", weights=False)
    old = released_trainer(load_model(models / "llama"), device, SCHEDULE, 3)
    old.load_state(tmp_path / "snapshot.safetensors")
    annealing = trainer_on(models / "llama", device, 3 * CONTEXT)[2]
    annealing.state.load(tmp_path)
    assert losses_of(annealing, end=3) == losses_of(old, end=3)


def test_less_memory_makes_a_smaller_micro_batch_and_then_recomputes_with_the_same_losses(models):
    expected, kept = losses_of(trainer_on(models / "llama", CPU)[2], end=4), []
    for memory, wanted in {2e6: Layout(ROWS), 1.3e6: Layout(2), 0.9e6: Layout(1, recompute=True)}.items():
        model, layout, trainer = trainer_on(models / "llama", replace(CPU, memory=int(memory)), None)
        kept.append(bytes_kept(model, CPU, 8, CONTEXT))
        assert layout == wanted
        assert losses_of(trainer, end=4) == pytest.approx(expected, abs=1e-5)
    assert kept[0] == kept[1] > 5 * kept[2]
    with pytest.raises(DeviceMemoryError, match=r"43,\d+ parameters, and training it takes at least .* on one device"):
        trainer_on(models / "llama", replace(CPU, memory=600_000))


def test_what_a_pass_keeps_is_counted_as_if_it_were_kept(models):
    model, kept = load_model(models / "llama"), []
    with torch.autograd.graph.saved_tensors_hooks(lambda tensor: kept.append(tensor.untyped_storage()), id):
        model(input_ids=torch.zeros((2, CONTEXT), dtype=torch.int64), use_cache=False)
    assert bytes_kept(model, CPU, 2, CONTEXT) == sum({each.data_ptr(): each.nbytes() for each in kept}.values())


@pytest.mark.parametrize("memory", [GIB, 900_000], ids=["kept", "recomputed"])
def test_all_layers_share_one_compiled_graph_and_train_as_they_do_without(models, monkeypatch, memory):
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    monkeypatch.setattr("torch.compile", partial(torch.compile, backend=backend, fullgraph=True))
    compiled = trainer_on(models / "llama", replace(CPU, memory=memory, compiles=True))[2]
    assert losses_of(compiled, end=3) == pytest.approx(losses_of(trainer_on(models / "llama", CPU)[2], end=3), abs=1e-5)
    assert len(graphs) == 2, "one for the layers, and one for the loss"


@pytest.mark.parametrize(
    ("family", "settings", "weight"),
    [
        ("qwen3_moe", {}, 0.001),
        ("jetmoe", {}, 0.01),
        ("doge", {"is_moe": True}, 0.001),
        ("doge", {"is_moe": False}, None),
        ("llama4_text", {}, None),
        ("llama", {}, None),
    ],
)
def test_only_a_model_that_computes_a_balancing_loss_has_a_weight_for_it(family, settings, weight, tmp_path):
    AutoConfig.for_model(family, num_hidden_layers=2, **settings).save_pretrained(tmp_path)
    assert balancing_weight_of(empty_model(tmp_path)) == weight


def test_a_mixture_of_experts_gets_the_gradients_of_its_own_loss_with_the_balancing(models, monkeypatch):
    reference, tokens = load_model(models / "mixtral"), torch.from_numpy(BATCHES[0])
    targets = tokens[:, 1:].contiguous()
    reference(input_ids=tokens[:, :-1], labels=targets, shift_labels=targets, output_router_logits=True).loss.backward()
    torch.nn.utils.clip_grad_norm_(reference.parameters(), 1.0)
    monkeypatch.setattr("torch.optim.AdamW.zero_grad", lambda *_, **__: None)
    routers = []
    for weight in (0.5, None):
        Trainer(model := load_model(models / "mixtral"), CPU, SCHEDULE, ROWS, weight).step(0, BATCHES[0])
        routers.append(model.model.layers[0].mlp.gate.weight.grad)
    torch.testing.assert_close(routers[0], reference.model.layers[0].mlp.gate.weight.grad)
    assert routers[0].norm() > 2 * routers[1].norm()


@pytest.mark.parametrize("family", ["llama", "gemma3", "mixtral"])
def test_a_model_too_large_to_score_in_float32_is_scored_with_half_of_the_memory(models, family):
    device, sizes, logits = replace(CPU, precision=torch.bfloat16), [], []
    for memory in (GIB, 200_000):
        model = place_for_scoring(models / family, replace(device, memory=memory))
        sizes.append(sum(each.nbytes for each in model.parameters()))
        with device.in_bfloat16():
            logits.append(model(input_ids=torch.from_numpy(BATCHES[0])).logits)
    assert sizes[1] < 0.55 * sizes[0]
    # Autocasting leaves the experts in float32.
    torch.testing.assert_close(logits[1], logits[0], atol=0.02 if family == "mixtral" else 0, rtol=0)


@pytest.mark.parametrize("name", ["small", "d28", "qwen3-0.6b"])
def test_the_size_of_a_preset_is_known_without_building_it(name, tmp_path, monkeypatch):
    sizes, shape = [], PRESETS[name].architecture
    monkeypatch.setattr("transformers.PreTrainedModel.save_pretrained", lambda model, _: sizes.append(size_of(model)))
    train_tokenizer([], 257, tmp_path / "tokenizer.json")
    with torch.device("meta"):
        write_preset(shape, 128, tmp_path / "tokenizer.json", 0, tmp_path)
    assert dict(ModelSize.of_preset(shape, 257)) == pytest.approx(dict(sizes[0]), rel=0.001)


def test_a_snapshot_that_cannot_be_written_is_an_ordinary_failure(models, tmp_path):
    (tmp_path / "shard-00001-model-00001-of-00001.safetensors").mkdir()
    with pytest.raises(RunError, match=r"the state of training cannot be written.*Is a directory"):
        trainer_on(models / "llama", CPU)[2].state.save_part(tmp_path)


@pytest.fixture
def npu(monkeypatch):
    """Stands in for torch_npu, with one device of 64 GiB that computes on the CPU."""
    backend = SimpleNamespace(
        device_count=lambda: 1,
        is_initialized=lambda: False,
        set_device=lambda index: None,
        get_device_name=lambda index: "Ascend910B3",
        mem_get_info=lambda index: (60 * GIB, 64 * GIB),
        get_device_properties=lambda index: SimpleNamespace(total_memory=64 * GIB),
        is_bf16_supported=lambda: True,
    )
    monkeypatch.setenv("MIXCLIMB_DEVICE", "npu")
    monkeypatch.setitem(sys.modules, "torch_npu", backend)
    stand_in = {"npu": backend, "ones": torch.ones, "bfloat16": torch.bfloat16}
    stand_in["device"] = lambda kind, index: torch.device("cpu", index)
    monkeypatch.setattr(devices, "torch", SimpleNamespace(**stand_in, __version__="2.10.0"))
    return backend


def test_an_accelerator_has_its_free_memory_or_the_limit_that_is_set(npu, monkeypatch):
    assert (open_device(accelerator=True).memory, devices.device_memory()) == (60 * GIB, 64 * GIB)
    monkeypatch.setenv("MIXCLIMB_DEVICE_GIB", "16")
    assert (open_device(accelerator=True).memory, devices.device_memory()) == (16 * GIB, 16 * GIB)
    for wrong in ("16Gi", "0", "-1", "inf"):
        monkeypatch.setenv("MIXCLIMB_DEVICE_GIB", wrong)
        with pytest.raises(BadInputError, match="MIXCLIMB_DEVICE_GIB must be a number above 0"):
            open_device(accelerator=True)


def test_an_npu_compiles_only_with_its_own_triton_and_a_c_compiler(npu, monkeypatch, tmp_path):
    monkeypatch.setattr(shutil, "which", lambda name: name == "gcc")
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.setattr(devices, "find_spec", lambda name: name == "triton")
    assert not open_device(accelerator=True).compiles
    (tmp_path / "triton_ascend-3.2.0.dist-info").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    assert open_device(accelerator=True).compiles
    monkeypatch.setenv("TORCHDYNAMO_DISABLE", "1")
    assert not open_device(accelerator=True).compiles
    monkeypatch.delenv("TORCHDYNAMO_DISABLE")
    monkeypatch.setattr(shutil, "which", lambda name: None)
    assert not open_device(accelerator=True).compiles


def test_a_device_that_is_absent_or_faulty_is_the_fault_of_its_node(npu, monkeypatch):
    def fails(kind):
        def call(*_):
            raise kind("error code is 507033")

        return call

    with pytest.raises(DeviceError, match="sees 1 npu devices"):
        open_device(accelerator=True, rank=1)
    devices.torch.ones = torch.zeros
    with pytest.raises(DeviceError, match="does not work: it got a small product wrong"):
        open_device(accelerator=True)
    npu.set_device = fails(RuntimeError)
    with pytest.raises(DeviceError, match="does not work: error code is 507033"):
        open_device(accelerator=True)
    monkeypatch.setattr(devices, "import_module", fails(ImportError))
    with pytest.raises(DeviceError, match="check this node's driver"):
        open_device(accelerator=True)
