import math

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from mixclimb.api.presets import PRESETS
from mixclimb.corpus.tokenizer import START_OF_DOCUMENT, Encoder, save_with_start, train_tokenizer
from mixclimb.devices import Device
from mixclimb.errors import RunError
from mixclimb.evaluate.examples import Example, Generation, split_examples, with_shots
from mixclimb.evaluate.likelihood import PLAIN_FAMILIES, Question, bits_of_endings
from mixclimb.evaluate.scoring import Scorer
from mixclimb.train.loop import Trainer, cross_entropy
from mixclimb.train.models import load_model, parameters_in, write_preset
from mixclimb.train.schedule import annealing

EXACT = Device(torch.device("cpu"), "cpu", torch.float32)
TEXT = "Der Bär frisst Honig. The bear eats honey. "


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory):
    path = tmp_path_factory.mktemp("tokenizer") / "tokenizer.json"
    train_tokenizer([TEXT * 20], 280, path)
    return path


@pytest.fixture(scope="module")
def base(tokenizer):
    write_preset(PRESETS["nano"].architecture, 64, tokenizer, 0, tokenizer.with_name("base"))
    return tokenizer.with_name("base")


@pytest.fixture
def model(base):
    return load_model(base)


def train(model, tokenizer, steps, micro_batch_rows=4):
    trainer = Trainer(model, EXACT, annealing(steps * 128, 32, 128, 0.01, 0.05), micro_batch_rows)
    return [trainer.step(*each) for each in enumerate(batches(tokenizer, steps))]


def batches(tokenizer, steps):
    (tokens,) = Encoder(tokenizer).encode([TEXT * 40])
    return [np.array([tokens[step + row :][:33] for row in range(0, 28, 7)]) for step in range(steps)]


def test_a_trained_model_knows_its_text_and_picks_and_writes_it(model, tokenizer):
    losses = train(model, tokenizer, 100)
    assert losses[-1] < losses[0] / 4
    generation = Generation(stop=["."], max_new_tokens=20)
    examples = [
        Example(text=TEXT),
        Example(text="xq zv"),
        Example(text="?", prompt="Honig. The", endings=[" xq zv", " bear eats honey"], answer=1),
        Example(
            text="?", prompt=f"{TEXT * 9}Der Bär frisst Honig. The", endings=[" bear eats honey"], generation=generation
        ),
        Example(text="?", prompt="honey. Der Bär", endings=[" schläft"], generation=generation),
    ]
    known, strange, *asked = Scorer(model, Encoder(tokenizer), 48, opens_prompts=False).score(examples)
    assert known.bytes == len(TEXT) + 1
    assert known.bits / known.bytes < strange.bits / strange.bytes / 3
    assert [(each.correct, each.output) for each in (known, *asked)] == [
        (None, None),
        (True, None),
        (True, " bear eats honey"),
        (False, " frisst Honig"),
    ]


def test_accumulating_gradients_trains_as_the_whole_batch_does(base, tokenizer):
    whole, pieces = (train(load_model(base), tokenizer, 6, rows) for rows in (4, 3))
    assert pieces == pytest.approx(whole, abs=1e-4)


def test_the_loss_and_its_gradient_are_those_of_torch():
    torch.manual_seed(0)
    logits, targets = torch.randn(100, 3000, requires_grad=True), torch.randint(3000, (100,))
    expected = 0.5 * torch.nn.functional.cross_entropy(logits, targets)
    (gradient,) = torch.autograd.grad(expected, logits)
    loss, found = cross_entropy(logits, targets, 0.5)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(found, gradient, atol=1e-8, rtol=1e-4)


def test_a_preset_opens_with_from_pretrained(base, tokenizer):
    assert AutoModelForCausalLM.from_pretrained(base).num_parameters() == parameters_in(base)
    assert AutoTokenizer.from_pretrained(base)(TEXT).input_ids == next(Encoder(tokenizer).documents([TEXT]))


@pytest.mark.parametrize(("name", "millions"), [("d20", 396), ("d28", 1092), ("qwen3-0.6b", 441)])
def test_the_large_presets_have_the_size_of_their_namesakes(tokenizer, monkeypatch, name, millions):
    """Without the embeddings, nanochat's d20 has 393M parameters, its d28 1,079M, and Qwen3-0.6B 440M."""
    counts = []
    monkeypatch.setattr(
        "transformers.PreTrainedModel.save_pretrained",
        lambda model, _: counts.append(model.num_parameters(exclude_embeddings=True)),
    )
    with torch.device("meta"):
        write_preset(PRESETS[name].architecture, 2048, tokenizer, 0, tokenizer.with_name(name))
    assert counts[0] / 1e6 == pytest.approx(millions, abs=1)


def test_a_run_that_diverges_fails(model, tokenizer):
    model.lm_head.weight.data[0, 0] = math.nan
    with pytest.raises(RunError, match="diverged at step 1 of 1, with a loss of nan"):
        train(model, tokenizer, 1)


@pytest.mark.parametrize("family", [*PLAIN_FAMILIES, "bloom", "gemma2"])
def test_bits_agree_with_the_models_own_loss_whether_choices_share_a_pass_or_not(family):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "num_key_value_heads": 2}
    config = AutoConfig.for_model(family, vocab_size=60, intermediate_size=64, initializer_range=0.3, **sizes)
    model = AutoModelForCausalLM.from_config(config).eval()
    questions = [
        Question([0, 5, 6], [[7, 8, 9, 10], [7], [11, 12]]),
        Question([3] * 9, [[4, 5], [6, 7]]),
        Question([3] * 9, [[4], [6]]),
        Question([0], [list(range(20, 45)), list(range(30, 45))]),
    ]
    for (prompt, endings), found in zip(questions, bits_of_endings(model, questions, 32), strict=True):
        for ending, bits in zip(endings, found, strict=True):
            loss = model(torch.tensor([prompt + ending]), labels=torch.tensor([[-100] * len(prompt) + ending])).loss
            assert bits == pytest.approx(loss.item() * len(ending) / math.log(2), rel=1e-4)


def test_shots_go_in_front_and_are_not_scored():
    examples = [Example(text=f"q{n}", prompt=f"Q{n}:", endings=[" no", f" a{n}"], answer=1) for n in range(5)] * 2
    asked = with_shots(examples, 2)
    assert asked == with_shots(examples[::-1], 2)
    shown = sorted(set(range(5)) - {int(each.text[1]) for each in asked}, key=lambda n: examples[n].id)
    assert [each.prompt for each in asked] == [
        "".join(f"Q{n}: a{n}\n\n" for n in shown) + f"Q{each.text[1]}:" for each in asked
    ]
    assert (len(shown), len(asked)) == (2, 6)


@pytest.mark.parametrize(
    ("prompt", "endings", "joined", "tokens", "size"),
    [
        ("ab", ["c", "d"], "bc", [1, 2], 2),
        ("b", ["c", "d"], "bc", [1, 2], 2),
        ("ab", [" c", " d"], "b c", [1, 3], 3),
        ("ab ", ["c", "d"], " c", [1, 2], 1),
        ("他喝", ["茶", "书"], "喝茶", [1, 6], 6),
        ("ab", [" c", " d"], "xy", [2, 2], 2),
    ],
)
def test_all_choices_are_scored_from_before_a_token_that_spans_the_join(
    model, tmp_path, prompt, endings, joined, tokens, size
):
    by_byte = Tokenizer(models.BPE({byte: at for at, byte in enumerate(pre_tokenizers.ByteLevel.alphabet())}, []))
    by_byte.pre_tokenizer, by_byte.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    by_byte.add_special_tokens([START_OF_DOCUMENT])
    by_byte.add_tokens([joined])
    save_with_start(by_byte, START_OF_DOCUMENT, tmp_path / "tokenizer.json")
    torch.nn.init.zeros_(model.lm_head.weight)
    scorer = Scorer(model, Encoder(tmp_path / "tokenizer.json"), 32, opens_prompts=False)
    (score,) = scorer.score([Example(text=prompt, prompt=prompt, endings=endings)])
    assert score.choice_bits == pytest.approx([count * math.log2(model.config.vocab_size) for count in tokens])
    assert score.bytes == size


def test_examples_of_one_stem_are_scored_under_ids_of_their_own(model, tokenizer):
    examples = [Example(text=text, prompt=text, endings=[f" {n}", " no"]) for n, text in enumerate("aab")]
    ids = [each.id for each in Scorer(model, Encoder(tokenizer), 32, opens_prompts=False).score(examples)]
    assert len(set(ids)) == 3
    assert ids[2] == Example(text="b").id


def test_each_token_of_a_long_text_is_scored_once(model):
    torch.nn.init.zeros_(model.lm_head.weight)
    bits = [
        each
        for (each,) in bits_of_endings(model, [Question([0] * 50, [[1] * length]) for length in (31, 32, 33, 100)], 32)
    ]
    assert bits == pytest.approx([length * math.log2(model.config.vocab_size) for length in (31, 32, 33, 100)])


def test_a_document_cannot_spell_a_special_token(tokenizer):
    encoder = Encoder(tokenizer)
    assert next(encoder.documents([f"a {START_OF_DOCUMENT} b"])).count(encoder.start) == 1


def test_a_book_gives_the_same_tokens_in_pieces_as_whole(tokenizer):
    texts = ["short", (TEXT + "  it's 1234\n\n熊吃蜂蜜。") * 4000, "after"]
    whole = [each.ids for each in Tokenizer.from_file(str(tokenizer)).encode_batch(texts, add_special_tokens=False)]
    assert list(Encoder(tokenizer).encode(texts)) == whole


def test_a_text_without_spaces_is_learnt_in_pieces_and_loses_nothing(tmp_path):
    genome = "".join(np.random.default_rng(0).choice(list("ACGT"), 300_000))
    train_tokenizer([genome], 300, tmp_path / "tokenizer.json")
    encoder = Encoder(tmp_path / "tokenizer.json")
    assert encoder.decode(next(encoder.encode([genome]))) == genome


def test_an_examples_side_depends_on_its_text_alone():
    examples = [Example(text=f"Example {number}") for number in range(400)]
    parts = split_examples(examples, "both", None)
    assert 160 < len(parts["search"]) == 400 - len(parts["verdict"]) < 240
    copies = [Example(text=f" {example.text.upper()}\n") for example in parts["search"][::-1]]
    assert not split_examples(copies, "both", None)["verdict"]
    assert split_examples(examples[::-1], "both", 10) == {part: members[:10] for part, members in parts.items()}
    assert not split_examples(examples, "verdict", None)["search"]
