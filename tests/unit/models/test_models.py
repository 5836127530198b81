import math

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer
from transformers import AutoModelForCausalLM, AutoTokenizer

from mixclimb.api.presets import PRESETS
from mixclimb.corpus.tokenizer import START_OF_DOCUMENT, Encoder, train_tokenizer
from mixclimb.errors import RunError
from mixclimb.evaluate.examples import Example, split_examples
from mixclimb.evaluate.likelihood import bits_of_endings, score_examples
from mixclimb.train.loop import Trainer
from mixclimb.train.models import load_model, new_model, save_model
from mixclimb.train.schedule import annealing

TEXT = "Der Bär frisst Honig. The bear eats honey. "


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory):
    path = tmp_path_factory.mktemp("tokenizer") / "tokenizer.json"
    train_tokenizer([TEXT * 20], 280, path)
    return path


@pytest.fixture
def model(tokenizer):
    return new_model(PRESETS["nano"].architecture, 32, Encoder(tokenizer), seed=0)


def batches(tokenizer, steps):
    (tokens,) = Encoder(tokenizer).encode([TEXT * 40])
    return [np.array([tokens[step + row :][:33] for row in range(0, 28, 7)]) for step in range(steps)]


def test_training_never_passes_its_budget_and_anneals_linearly():
    schedule = annealing(100_000, 128, 1024, 0.01, 0.05)
    assert (schedule.steps, schedule.tokens) == (97, 99_328)
    rates = [schedule.rate(step) for step in range(schedule.steps + 1)]
    assert rates[:11] == [0.01] * 11
    assert np.diff(rates[10:]) == pytest.approx(np.full(87, -0.0095 / 87))


def test_a_trained_model_knows_its_text_and_picks_it(model, tokenizer):
    losses = list(Trainer(model).train(batches(tokenizer, 60), annealing(60 * 128, 32, 128, 0.01, 0.05)))
    assert losses[-1] < losses[0] / 4
    question = Example(text="Who?", choices=["xq zv", "bear eats honey. Der Bär frisst Honig"], answer=1)
    known, strange, asked = score_examples(
        model, Encoder(tokenizer), [Example(text=TEXT), Example(text="xq zv"), question], 32
    )
    assert known.bytes == len(TEXT) + 1
    assert known.bits / known.bytes < strange.bits / strange.bytes / 3
    assert (known.correct, asked.correct) == (None, True)


def test_a_saved_model_and_optimiser_go_on_as_if_never_stopped(model, tokenizer, tmp_path):
    schedule, trainer = annealing(3 * 128, 32, 128, 0.01, 0.05), Trainer(model)
    list(trainer.train(batches(tokenizer, 3), schedule))
    save_model(model, tokenizer, tmp_path / "model")
    trainer.save_optimiser(tmp_path / "optimiser")
    resumed = Trainer(load_model(tmp_path / "model"))
    resumed.load_optimiser(tmp_path / "optimiser")
    assert list(resumed.train(batches(tokenizer, 3), schedule)) == list(trainer.train(batches(tokenizer, 3), schedule))

    assert AutoModelForCausalLM.from_pretrained(tmp_path / "model").config.model_type == "llama"
    assert AutoTokenizer.from_pretrained(tmp_path / "model")(TEXT).input_ids == next(Encoder(tokenizer).encode([TEXT]))


def test_a_run_that_diverges_fails(model, tokenizer):
    model.lm_head.weight.data[0, 0] = math.nan
    with pytest.raises(RunError, match="diverged at step 1"):
        list(Trainer(model).train(batches(tokenizer, 1), annealing(128, 32, 128, 0.01, 0.05)))


def test_bits_agree_with_the_models_own_loss_whatever_the_padding(model):
    pairs = [([0, 5, 6], [7, 8, 9, 10]), ([0], list(range(20, 45))), ([0], [3])]
    for (prompt, ending), bits in zip(pairs, bits_of_endings(model, pairs, 32), strict=True):
        loss = model(torch.tensor([prompt + ending]), labels=torch.tensor([[-100] * len(prompt) + ending])).loss
        assert bits == pytest.approx(loss.item() * len(ending) / math.log(2), rel=1e-5)


def test_each_token_of_a_long_text_is_scored_once(model):
    torch.nn.init.zeros_(model.lm_head.weight)
    bits = bits_of_endings(model, [([0] * 50, [1] * length) for length in (31, 32, 33, 100)], 32)
    assert bits == pytest.approx([length * math.log2(model.config.vocab_size) for length in (31, 32, 33, 100)])


def test_a_document_cannot_spell_a_special_token(tokenizer):
    encoder = Encoder(tokenizer)
    assert next(encoder.documents([f"a {START_OF_DOCUMENT} b"])).count(encoder.start) == 1


def test_a_book_gives_the_same_tokens_in_pieces_as_whole(tokenizer):
    texts = ["short", (TEXT + "  it's 1234\n\n熊吃蜂蜜。") * 4000, "after"]
    whole = [each.ids for each in Tokenizer.from_file(str(tokenizer)).encode_batch(texts)]
    assert list(Encoder(tokenizer).encode(texts)) == whole


def test_an_examples_side_depends_on_its_text_alone():
    examples = [Example(text=f"Example {number}") for number in range(400)]
    parts = split_examples(examples, "both", None)
    assert 160 < len(parts["search"]) == 400 - len(parts["verdict"]) < 240
    copies = [Example(text=f" {example.text.upper()}\n") for example in parts["search"][::-1]]
    assert not split_examples(copies, "both", None)["verdict"]
    assert split_examples(examples[::-1], "both", 10) == {part: members[:10] for part, members in parts.items()}
    assert not split_examples(examples, "verdict", None)["search"]
