"""A tiny random model of each family that ctranslate2 takes, against what transformers does with the same files."""

import asyncio
import io
import json
import random

import ctranslate2
import pytest
import sentencepiece
import torch
import transformers
from ctranslate2.converters import TransformersConverter
from safetensors.torch import save_file
from transformers.models.mbart.tokenization_mbart import FAIRSEQ_LANGUAGE_CODES

from mixclimb.translate.models import Request
from mixclimb.translate.sentences import SentenceModel
from tests.support.translations import news, shard

TEXT = "the council met on the road."
SIZES = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32}
BART = SIZES | {"encoder_attention_heads": 2, "decoder_attention_heads": 2, "init_std": 0.3}
FAIRSEQ = ["<s>", "<pad>", "</s>", "<unk>"]


def pieces(folder, **settings):
    """Trains the SentencePiece model `pieces.model`, and returns its pieces with their scores."""
    lines, model = news(random.Random(0), 40).splitlines(), io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=model, vocab_size=90, minloglevel=2, num_threads=1, **settings
    )
    (folder / "pieces.model").write_bytes(model.getvalue())
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [(processor.id_to_piece(at), processor.get_score(at)) for at in range(len(processor))]


def numbered(folder, before, after=()):
    """Writes the pieces, between other tokens, to `numbers.json`."""
    tokens = [*before, *(piece for piece, _ in pieces(folder)[3:]), *after]
    (folder / "numbers.json").write_text(json.dumps(numbers := {token: at for at, token in enumerate(tokens)}))
    return numbers


def madlad(folder):
    """Its head is not tied to its embeddings, which its checkpoint has only under the decoder's name."""
    vocabulary = pieces(folder, user_defined_symbols=["<2de>", "<2fr>"])
    tokenizer = transformers.T5Tokenizer(vocab=vocabulary, extra_ids=0, pad_token="<s>")
    sizes = {"vocab_size": len(vocabulary), "d_model": 32, "d_kv": 16, "d_ff": 32, "num_layers": 1, "num_heads": 2}
    config = sizes | {"tie_word_embeddings": False, "decoder_start_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    weights = transformers.T5ForConditionalGeneration(transformers.T5Config(**config)).state_dict()
    del weights["shared.weight"], weights["encoder.embed_tokens.weight"]
    save_file(weights | {"lm_head.weight": torch.randn(len(vocabulary), 32) / 4}, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config | {"model_type": "t5"}))
    return tokenizer, "<2de> ", ["<unk>"]


def marian(folder):
    last, model = (
        len(numbered(folder, ["</s>", "<unk>", ">>deu<<", ">>fra<<"], ["<pad>"])) - 1,
        f"{folder}/pieces.model",
    )
    config = transformers.MarianConfig(vocab_size=last + 1, pad_token_id=last, decoder_start_token_id=last, **BART)
    transformers.MarianMTModel(config).save_pretrained(folder)
    return transformers.MarianTokenizer(model, model, f"{folder}/numbers.json"), ">>deu<< ", ["<pad>"]


def m2m(folder):
    config = transformers.M2M100Config(vocab_size=len(numbered(folder, FAIRSEQ)) + 108, **BART)
    transformers.M2M100ForConditionalGeneration(config).save_pretrained(folder)
    return transformers.M2M100Tokenizer(f"{folder}/numbers.json", f"{folder}/pieces.model"), "", ["</s>", "__de__"]


def nllb(folder):
    tokenizer = transformers.NllbTokenizer(vocab=numbered(folder, FAIRSEQ), merges=[])
    config = transformers.M2M100Config(vocab_size=len(tokenizer) + 2, tokenizer_class="NllbTokenizer", **BART)
    transformers.M2M100ForConditionalGeneration(config).save_pretrained(folder)
    return tokenizer, "", ["</s>", "deu_Latn"]


def _mbart(folder, tokenizer):
    layers = {"normalize_before": True, "tokenizer_class": type(tokenizer).__name__}
    config = transformers.MBartConfig(vocab_size=len(tokenizer), **layers, **BART)
    transformers.MBartForConditionalGeneration(config).save_pretrained(folder)
    return tokenizer


def mbart_25(folder):
    first, last = ([(token, 0.0) for token in each] for each in (FAIRSEQ, [*FAIRSEQ_LANGUAGE_CODES, "<mask>"]))
    return _mbart(folder, transformers.MBartTokenizer(vocab=first + pieces(folder)[3:] + last)), "", ["de_DE"]


def mbart_50(folder):
    return _mbart(folder, transformers.MBart50Tokenizer(vocab=pieces(folder), bos_token="<s>")), "", ["</s>", "de_DE"]


@pytest.fixture
def asked(monkeypatch):
    """Records the inputs. Weights stay in float32, since rounding them would change what a random model writes."""
    inputs, convert = [], TransformersConverter.convert

    class Translator(ctranslate2.Translator):
        def __init__(self, folder, device, **_):
            super().__init__(folder, compute_type="float32")

        def translate_batch(self, batch, **settings):
            inputs.extend(batch)
            return super().translate_batch(batch, **settings)

    monkeypatch.setattr(ctranslate2, "Translator", Translator)
    monkeypatch.setattr(TransformersConverter, "convert", lambda self, folder, quantization: convert(self, folder))
    return inputs


@pytest.mark.filterwarnings("ignore:.*sacremoses")
@pytest.mark.parametrize("family", [madlad, marian, m2m, nllb, mbart_25, mbart_50])
def test_a_model_reads_and_writes_what_it_does_in_transformers(inline, source, tmp_path, asked, family):
    torch.manual_seed(0)
    (folder := tmp_path / "model").mkdir()
    tokenizer, tag, reply_opening = family(folder)
    tokenizer.save_pretrained(folder)
    ids = tokenizer(tag + TEXT, return_tensors="pt").input_ids
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    written = tokenizer.convert_tokens_to_ids(reply_opening)
    for _ in range(4):
        written.append(int(network(input_ids=ids, decoder_input_ids=torch.tensor([written])).logits[0, -1].argmax()))

    planned = inline.run(
        shard(source, {"backend": "ctranslate2", "model": str(folder)}), until="calibrate"
    ).method.model
    converted = tmp_path / "store" / planned.files["weights/model.bin"].path
    model = SentenceModel(converted.parents[1], planned.prompting, 1, accelerator=False)
    reply = asyncio.run(model.translate(Request(TEXT, 8)))
    assert asked == [tokenizer.convert_ids_to_tokens(ids[0].tolist())]
    assert reply.text.replace(" ", "").startswith(
        "".join(tokenizer.convert_ids_to_tokens(written[-4:])).replace("▁", "")
    )
