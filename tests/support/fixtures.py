"""Fixtures that run real steps."""

import shutil

import pytest

from mixclimb.store.store import Store
from tests.support.inline import Inline
from tests.support.rounds import read_jsonl, tiny_round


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


@pytest.fixture(scope="session")
def tiny_gpt2(corpus, tmp_path_factory):
    """A checkpoint of another family, with dropout, and a tokenizer that does not open a text with its start token."""
    from transformers import GPT2Config, GPT2LMHeadModel, GPT2Tokenizer

    folder, texts = (
        tmp_path_factory.mktemp("gpt2"),
        [row["text"] for row in read_jsonl(corpus / "general" / "library.jsonl")],
    )
    (tokenizer := GPT2Tokenizer().train_new_from_iterator(texts, 500, show_progress=False)).save_pretrained(folder)
    ends = {"bos_token_id": tokenizer.eos_token_id, "eos_token_id": tokenizer.eos_token_id}
    GPT2LMHeadModel(GPT2Config(vocab_size=500, n_positions=64, n_embd=32, n_layer=1, n_head=2, **ends)).save_pretrained(
        folder
    )
    return folder


@pytest.fixture
def empty(tmp_path):
    return Inline(Store(str(tmp_path / "store")))
