"""The encoder gives the ids of the tokenizer itself, whether or not it goes by words."""

import json
import random
import sys

import numpy as np
import pytest
from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers

from mixclimb.corpus.tokenizer import save_with_start
from mixclimb.corpus.whole_encoder import WholeEncoder
from mixclimb.corpus.word_cuts import KNOWN_PATTERNS, word_starts

WHITE_SPACE = [chr(code) for code in range(sys.maxunicode + 1) if chr(code).isspace()] + ["\u180e", "\u200b"]
PARTS = [*"      \n\n\r\tab.'12é\u0301я中😀<\0", "'s", "'ll", "<tool>", "<end>", "the", "  ", " \u00a0", " \u3000"]


def byte_level(**options):
    return pre_tokenizers.ByteLevel(**{"add_prefix_space": False} | options)


def split_by(pattern):
    return pre_tokenizers.Sequence([pre_tokenizers.Split(Regex(pattern), "isolated"), byte_level(use_regex=False)])


# The pre-tokenizer, the normalizer, an added token, and whether it can go by words.
KINDS = {
    "gpt2": (byte_level(), None, None, True),
    "a space in front": (byte_level(add_prefix_space=True), None, None, True),
    "llama3": (split_by(KNOWN_PATTERNS[0]), None, None, True),
    "qwen": (split_by(KNOWN_PATTERNS[1]), normalizers.NFC(), AddedToken("<tool>", normalized=False), True),
    "neox": (byte_level(), None, AddedToken("  "), False),
    "a token that takes spaces": (byte_level(), None, AddedToken("<tool>", rstrip=True), False),
    "digits first": (pre_tokenizers.Sequence([pre_tokenizers.Digits(), byte_level()]), None, None, False),
    "lines": (split_by(r"[^\n]+"), None, None, False),
    "stripped": (byte_level(), normalizers.Strip(), None, False),
    "sentencepiece": (pre_tokenizers.Metaspace(split=False), None, None, False),
}


def texts(seed, count):
    draw = random.Random(seed)
    return ["".join(draw.choices(PARTS * 8 + WHITE_SPACE, k=draw.randrange(40))) for _ in range(count)]


@pytest.mark.parametrize("kind", KINDS)
def test_the_ids_are_the_tokenizers_own(kind, tmp_path, monkeypatch):
    monkeypatch.setattr("mixclimb.corpus.whole_encoder._CHARACTERS_CUT_AT_ONCE", 3000)
    monkeypatch.setattr("mixclimb.corpus.whole_encoder._MOST_KNOWN_BYTES", 50_000)
    pre_tokenizer, normalizer, added, by_words = KINDS[kind]
    tokenizer = Tokenizer(models.BPE())
    # Trained without splitting, it has merges across any cut, so a wrong one shows.
    tokenizer.pre_tokenizer = pre_tokenizer if kind == "sentencepiece" else byte_level(use_regex=False)
    tokenizer.train_from_iterator(texts(0, 1000), trainers.BpeTrainer(vocab_size=1200, special_tokens=["<end>"]))
    tokenizer.pre_tokenizer, tokenizer.normalizer = pre_tokenizer, normalizer
    tokenizer.add_tokens([added] if added else [])
    save_with_start(tokenizer, "<end>", tmp_path / "tokenizer.json")
    assert (word_starts(json.loads(tokenizer.to_str())) is not None) == by_words

    tokenizer.encode_special_tokens = True
    encoder = WholeEncoder(tmp_path / "tokenizer.json")
    for given in (texts(1, 2000), [""], [" "], ["a  ", "b"]):
        lengths, ids = map(np.concatenate, zip(*encoder.encode_in_batches(given), strict=True))
        found = [each.tolist() for each in np.split(ids, np.cumsum(lengths)[:-1])]
        assert found == [each.ids for each in tokenizer.encode_batch(given, add_special_tokens=False)]
