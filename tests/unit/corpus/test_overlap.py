import unicodedata

import numpy as np
import pytest

from mixclimb.corpus.overlap import Overlaps, ShortExamples
from mixclimb.corpus.words import words_of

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


UNSPACED = {
    "thai": "แม่ค้าขายมะม่วงได้วันละสิบสองผลในตอนเช้าและขายได้อีกสองเท่าในตอนเย็นเธอขายได้ทั้งหมดกี่ผลในหนึ่งสัปดาห์",
    "lao": "ແມ່ຄ້າຂາຍໝາກມ່ວງໄດ້ມື້ລະສິບສອງໜ່ວຍໃນຕອນເຊົ້າແລະຂາຍໄດ້ອີກສອງເທົ່າໃນຕອນແລງລາວຂາຍໄດ້ທັງໝົດຈັກໜ່ວຍ",
    "khmer": "អ្នកលក់ម្នាក់លក់ស្វាយបានដប់ពីរផ្លែនៅពេលព្រឹកហើយលក់បានទ្វេដងនៅពេលល្ងាចតើគាត់លក់បានប៉ុន្មានផ្លែក្នុងមួយសប្តាហ៍",
    "myanmar": "ဈေးသည်တစ်ယောက်သည်မနက်တိုင်းသရက်သီးဆယ့်နှစ်လုံးရောင်းပြီးညနေတိုင်းနှစ်ဆရောင်းသည်တစ်ပတ်လျှင်ဘယ်နှစ်လုံးရောင်းရသနည်း",
    "tibetan": "ཚོང་པ་ཞིག་གིས་ཞོགས་པ་རེར་ཀུ་ཤུ་བཅུ་གཉིས་བཙོངས་ན་བདུན་ཕྲག་གཅིག་ལ་ག་ཚོད་བཙོངས་སམ་",
    "japanese": "パン屋は毎朝十二個のパンを売り夕方にはその二倍を売ります一週間で何個売りますか",
    "rare han": "".join(map(chr, range(0x20000, 0x20028))),
}


@pytest.mark.parametrize("script", UNSPACED)
def test_a_script_without_spaces_is_found_inside_other_text_however_it_is_broken(script):
    example = UNSPACED[script]
    start, letters = example[:9], words_of(example)
    broken = "\u200b".join(letters)
    texts = [start + example + start, broken, start * 9, example[: len(example) // 4]]
    assert dict(Overlaps([[example]], 13).find(texts)) == {0: {0}, 1: {0}}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("كَتَبَ الْوَلَدُ", "كتب الولـــد"),
        ("שָׁלוֹם עוֹלָם", "שלום עולם"),
        ("café Việt", unicodedata.normalize("NFD", "café Việt")),
        ("\u0958ानून क्\u200dष", "क\u093cानून क्ष"),
        ("Silben\u00adtrennung İstanbul", "Silbentrennung istanbul"),
        ("замо\u0301к", "замок"),
        ("1,200", "1200"),
        ("1200 km", "1.200 km"),
        ("$12,345,678.50", "12345678.50"),
        ("1\u202f200", "1,200"),
        ("1,20,000", "120000"),
        ("\u0661\u0662\u0660\u0660", "1,200"),
    ],
)
def test_the_ways_to_write_a_word_or_a_number_match_each_other(one, other):
    question = "Which of the eight towns has {} on its sign?"
    for example, text in ((one, other), (other, one)):
        found = Overlaps([[question.format(example)]], 13).find(map(question.format, [text, "1,300"]))
        assert dict(found) == {0: {0}}


def test_a_long_number_counts_as_one_word():
    example = "In 1990 some 2000000 people lived in the valley of the long river, far from any town"
    texts = [" ".join(example.split()[:count]) for count in (12, 13)]
    assert dict(Overlaps([[example]], 13).find(texts)) == {1: {0}}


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


def test_turkish_is_found_in_capitals():
    question = "Işık hızı boşlukta saniyede kaç kilometre olarak kabul edilir?"  # noqa: RUF001
    assert list(Overlaps([[question]], 13).find([question.upper()])) == [(0, {0})]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("As we know, a NEW moon occurs about every month!", True),
        ("A new moon occurs about every year.", False),
        ("Sum: 1,200 + 70 + 5 + 6 + 7 + 8 + 9 + 1 = 1306 in all", True),
        ("Blue whale.", True),
        ("The blue whale is large.", False),
        ("", False),
    ],
)
def test_examples_that_are_too_short_for_a_run_are_found_whole(text, found):
    examples = ["A new moon occurs about every month.", "1200 + 70 + 5 + 6 + 7 + 8 + 9 + 1 = 1306", "blue whale"]
    assert ShortExamples(examples, 13).are_in(text) == found
