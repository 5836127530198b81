import json
import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import StaticEmbedding

from mixclimb.cluster.embed import Embedding
from mixclimb.cluster.loading import load_embedder, rebuild_position_tables
from mixclimb.devices import Device, open_device
from mixclimb.errors import BadInputError, RunError
from tests.support import models
from tests.support.rounds import EMBEDDER, clustering_round

EXACT = Device(torch.device("cpu"), "cpu", torch.float32)
TEXTS = [
    "Planets orbit the sun. " * 40,
    "The moon orbits a planet.",
    "Bake the bread with flour.",
    "\u200b",
    " " * 9000 + "late start, and" + " " * 900 + "a gap " * 50,
    "行星绕着太阳转。" * 100,
]
# It needs what stella's code needs: xformers unless two settings are off, and a method that transformers has dropped.
OWN_CODE = """
import pathlib
from transformers import BertConfig, BertModel
pathlib.Path({mark!r}).touch()

class Config(BertConfig):
    model_type = "own"

class Model(BertModel):
    config_class = Config

    def __init__(self, config):
        assert not (config.use_memory_efficient_attention or config.unpad_inputs), "please install xformers"
        super().__init__(config)

    def forward(self, input_ids, attention_mask, **_):
        if self.config.masks_heads:
            self.get_head_mask(None, self.config.num_hidden_layers)
        bias = self.get_extended_attention_mask(attention_mask, input_ids.shape)
        return self.encoder(self.embeddings(input_ids), attention_mask=bias)
"""


@pytest.fixture(scope="module")
def folder():
    return models.download(EMBEDDER, models.EMBEDDER_FOLDER)


@pytest.fixture
def model(folder):
    return load_embedder(str(folder), None, remote_code=False)


def embed(model, texts=TEXTS, mode="full", device=EXACT):
    return np.concatenate(list(Embedding(model, mode, 64, device).vectors(texts, "shard-7")))


@pytest.mark.parametrize(("device", "cosine"), [(EXACT, 0.999999), (open_device(accelerator=False), 0.999)])
def test_the_vectors_are_those_of_the_library_in_their_order(model, device, cosine):
    model.max_seq_length = 64
    texts = TEXTS * 8
    assert ((model.encode(texts) * embed(model, texts, device=device)).sum(axis=1) > cosine).all()


def test_the_static_mode_is_the_mean_of_the_token_vectors(model):
    table = model[0].auto_model.get_input_embeddings().weight.detach().numpy()
    ids = model.tokenizer(TEXTS, add_special_tokens=False, truncation=True, max_length=64).input_ids
    vectors = embed(model, TEXTS * 400, "static")
    assert len(vectors) == 2400
    for vector, tokens in zip(vectors[-6:], ids, strict=True):
        assert not tokens or vector == pytest.approx(table[tokens].mean(axis=0), abs=1e-6)


def test_a_model_with_no_transformer_works_too(model):
    static = SentenceTransformer(modules=[StaticEmbedding(model.tokenizer, embedding_dim=8)], device="cpu")
    assert embed(static, TEXTS[1:3]) == pytest.approx(static.encode(TEXTS[1:3], normalize_embeddings=True), abs=1e-6)
    assert embed(static).any(axis=1).all()


def spoil(model, when, value):
    def hook(module, inputs, output):
        output["sentence_embedding"][when(output["attention_mask"])] = value

    model.register_forward_hook(hook)


def test_a_vector_that_is_nan_only_in_a_padded_batch_is_made_again(model):
    expected = embed(model)
    spoil(model, lambda mask: ~mask.bool().all(dim=1), np.nan)
    assert embed(model) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("value", [0, np.nan, np.inf])
def test_a_broken_vector_fails_at_once_and_names_the_shard(model, value):
    spoil(model, lambda mask: mask.sum(dim=1) == 2, value)
    with pytest.raises(RunError, match="1 zero or non-finite vectors for shard-7"):
        embed(model)


def test_position_tables_that_loading_left_as_junk_are_rebuilt():
    class Embeddings(torch.nn.Module):
        def _init_rope(self, config):
            self.inv_freq = torch.full((4,), config.rope_theta)

    model = torch.nn.Sequential(inner := Embeddings())
    model.config, inner.inv_freq = SimpleNamespace(rope_theta=2.0), torch.full((4,), np.nan)
    inner.register_buffer("position_ids", torch.full((6,), 1 << 40), persistent=False)
    rebuild_position_tables(model)
    assert (inner.position_ids.tolist(), inner.inv_freq.tolist()) == ([0, 1, 2, 3, 4, 5], [2.0] * 4)


@pytest.fixture
def own_code(folder, tmp_path, monkeypatch):
    """A copy of the model that runs OWN_CODE."""
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "modules"))
    copy = shutil.copytree(folder, tmp_path / "model")
    (copy / "own.py").write_text(OWN_CODE.format(mark=str(tmp_path / "ran")))
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    settings = {"use_memory_efficient_attention": True, "unpad_inputs": True, "masks_heads": False}
    (copy / "config.json").write_text(json.dumps(json.loads((copy / "config.json").read_text()) | own | settings))
    return copy


def test_code_that_wants_xformers_and_an_earlier_transformers_embeds_as_it_should(own_code, model):
    assert embed(load_embedder(str(own_code), None, remote_code=True)) == pytest.approx(embed(model), abs=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"unpad_inputs": True}, r"embedder\.model: .*please install xformers.*all-MiniLM-L6-v2 is one that does"),
        ({"masks_heads": True}, r"embedder\.model: .*get_head_mask.*all-MiniLM-L6-v2 is one that does"),
        ({"masks_haeds": True}, r"embedder\.options: the model's configuration has no masks_haeds"),
    ],
)
def test_a_model_that_cannot_run_with_its_options_stops_the_round(own_code, empty, corpus, options, message):
    embedder = {"model": str(own_code), "mode": "full", "trustRemoteCode": True, "options": options}
    with pytest.raises(BadInputError, match=message):
        empty.run(clustering_round(corpus, clustering={"embedder": embedder}))


def test_a_models_own_code_runs_only_when_it_is_trusted(own_code, tmp_path):
    copy, mark = own_code, tmp_path / "ran"
    with pytest.raises(BadInputError, match="trustRemoteCode"):
        load_embedder(str(copy), None, remote_code=False)
    assert not mark.exists()
    assert embed(load_embedder(str(copy), None, remote_code=True)).shape == (6, 384)
    assert mark.exists()


@pytest.mark.parametrize("weights", [None, b"version https://git-lfs.github.com/spec/v1\n"])
def test_a_folder_without_its_weights_is_bad_input(folder, tmp_path, weights):
    copy = shutil.copytree(folder, tmp_path / "model", ignore=shutil.ignore_patterns("*.safetensors", "*.bin"))
    if weights:
        (copy / "model.safetensors").write_bytes(weights)
    with pytest.raises(BadInputError, match=r"embedder\.model: the model does not load"):
        load_embedder(str(copy), None, remote_code=False)


def test_an_npu_that_is_not_there_is_never_replaced_by_the_cpu(tmp_path, monkeypatch):
    (tmp_path / "torch_npu.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(torch, "npu", SimpleNamespace(device_count=lambda: 0), raising=False)
    with pytest.raises(RunError, match=r"sees 0 npu devices.*permissions"):
        open_device(accelerator=True)
    del sys.modules["torch_npu"]
