import numpy as np
import pytest

from mixclimb.corpus.overlap import Overlaps, words_of

LONG = "A baker sells 12 loaves each morning and twice as many each evening. How many loaves does she sell in a week?"
SHORT = "Which gas do plants take in from the air?"
CHINESE = "一位面包师每天早上卖出十二个面包，晚上卖出的数量是早上的两倍，她一周一共卖出多少个面包？"  # noqa: RUF001
NUMBERS = "Count: " + " ".join(map(str, range(30)))


@pytest.mark.parametrize(
    ("text", "tasks"),
    [
        (f"Quiz night!\n{LONG} Answer: 252", {0}),
        (" ".join(LONG.split()[3:16]), {0}),
        (" ".join(LONG.split()[3:15]) + " cakes", set()),
        (LONG.upper().replace(" ", "\u00a0\n").replace("12", "**\uff11\uff12**"), {0}),
        (f"{SHORT} {LONG}", {0, 1}),
        (SHORT.replace("air", "soil"), set()),
        ("Why is the sky blue?", set()),
        (f"题目：{CHINESE}", {1}),  # noqa: RUF001
        (CHINESE[:20], set()),
        (NUMBERS, set()),
        ("", set()),
    ],
)
def test_what_counts_as_a_long_run_of_words(text, tasks):
    overlaps = Overlaps([[LONG, NUMBERS], [SHORT, "Why is the sky blue?", CHINESE]], 13)
    assert dict(overlaps.find(["first", text, "last"])) == ({1: tasks} if tasks else {})


def test_a_vowel_sign_does_not_end_a_word():
    assert words_of("संयुक्त राज्य अमेरिका, के") == ["संयुक्त", "राज्य", "अमेरिका", "के"]


def test_a_run_does_not_reach_from_one_document_into_the_next():
    assert not list(Overlaps([[LONG]], 13).find([" ".join(LONG.split()[:10]), " ".join(LONG.split()[10:20])]))
    assert not list(Overlaps([["too short"]], 13).find([LONG]))


def test_it_agrees_with_comparing_every_run():
    random = np.random.default_rng(0)
    vocabulary = np.array([first + second for first in "abcdefgh" for second in "abcdefgh"])
    examples, texts = (random.choice(vocabulary, size).tolist() for size in ((20, 40), (2500, 100)))
    for text in texts[::7]:
        start, length = random.integers(20), random.integers(8, 20)
        text[50 : 50 + length] = examples[random.integers(20)][start : start + length]
    runs = {tuple(example[at : at + 13]) for example in examples for at in range(28)}
    expected = [
        number for number, text in enumerate(texts) if any(tuple(text[at : at + 13]) in runs for at in range(88))
    ]
    assert len(expected) > 100
    assert [number for number, _ in Overlaps([map(" ".join, examples)], 13).find(map(" ".join, texts))] == expected
