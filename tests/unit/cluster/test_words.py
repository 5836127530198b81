import unicodedata

import numpy as np
import pytest

from mixclimb.cluster.census import domain_shares, stretches_of
from mixclimb.cluster.words import WordTable, keywords, likeliest_groups, passages

# For each script: two subjects, and three phrases that are said of both.
SUBJECTS = {
    "english": ("star", "cell", ["the {} shines", "one {} grows", "{} and more"]),
    "thai": ("ดาวเคราะห์", "ฟุตบอล", ["เราชอบ{}มาก", "{}อยู่ที่นี่", "เขาดู{}ทุกวัน"]),
    "lao": ("ດາວເຄາະ", "ບານເຕະ", ["ເຮົາມັກ{}ຫຼາຍ", "{}ຢູ່ນີ້", "ລາວເບິ່ງ{}ທຸກມື້"]),
    "khmer": ("ព្រះចន្ទ", "បាល់ទាត់", ["យើងចូលចិត្ត{}ណាស់", "{}នៅទីនេះ", "គាត់មើល{}រាល់ថ្ងៃ"]),
    "myanmar": ("နက္ခတ်တာရာ", "ဘောလုံး", ["ငါ{}ကြိုက်တယ်", "{}ဒီမှာ", "သူ{}နေ့တိုင်းကြည့်"]),
    "tibetan": ("སྐར་མ", "རྐང་རྩེད", ["ང་{}་ལ་དགའ།", "{}་འདིར་འདུག", "ཁོས་{}་བལྟས།"]),
    "chinese": ("行星", "足球比赛", ["我们喜欢{}。", "{}在这里", "他每天看{}的照片"]),
    "japanese": ("惑星", "サッカー", ["私は{}が好きです", "{}はここです", "彼も{}を見ます"]),
    "korean": ("행성", "축구", ["나는 {} 좋아요", "{} 여기 있다", "그는 {} 본다"]),
    "hindi": ("सितारा", "क्रिकेट", ["हमें {} पसंद है", "{} यहाँ है", "वह {} देखता है"]),
    "tamil": ("நட்சத்திரம்", "கால்பந்து", ["எனக்கு {} பிடிக்கும்", "{} இங்கே", "அவன் {} பார்த்தான்"]),
}


def keywords_of(*groups):
    return keywords([WordTable.of(texts, [1] * len(texts)) for texts in groups])


@pytest.mark.parametrize("script", SUBJECTS)
def test_the_first_keyword_is_the_subject_and_a_text_falls_in_its_group(script):
    *subjects, phrases = SUBJECTS[script]
    samples = [[phrase.format(subject) for phrase in phrases] for subject in subjects]
    found = keywords_of(*samples)
    assert [each[0] for each in found] == subjects
    assert not any(word in subject for each, subject in zip(found, subjects, strict=True) for word in each[1:])
    assert likeliest_groups(samples, [f"{subject} {subject}" for subject in subjects]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("marked", "word"),
    [("كَوْكَبٌ", "كوكب"), ("כּוֹכָב", "כוכב"), (unicodedata.normalize("NFD", "planète"), "planète")],
)
def test_a_word_is_the_same_with_its_marks_written_out(marked, word):
    assert keywords_of([marked, word], ["other"])[0] == [word]
    assert likeliest_groups([["other"], [word]], [marked]).tolist() == [1]


def test_keywords_and_passages_go_by_tokens():
    texts, tokens = ["the whale dives"] * 3 + ["the cookie banner"] * 40, [2000] * 3 + [30] * 40
    found = keywords([WordTable.of(texts, tokens), WordTable.of(["the cell grows"] * 40, [1] * 40)])
    assert found[0][:2] == ["dives", "whale"]
    assert passages(texts[::-1], tokens[::-1]).count("the whale dives") >= 2
    assert passages(["one"], [1]) == ["one"]


def test_a_book_is_read_all_through_and_not_at_its_title_page():
    book = "title " * 100 + "chapter " * 20_000 + "ending " * 20_000
    assert {word for text in stretches_of(book, 0.5) for word in text.split()} == {"chapter", "ending"}
    assert stretches_of(" A short one. ", 0.5) == ["A short one."]


def test_domains_share_the_tokens_with_documents_that_have_none():
    domains, sizes, tokens = ["chinese", "english", None], np.array([10, 10, 10]), np.array([6, 2, 2])
    shares = domain_shares({"english": 2000, "chinese": 1000}, 4000, domains, sizes, tokens)
    assert list(shares.items()) == [("chinese", pytest.approx(1 / 2)), ("english", pytest.approx(1 / 3))]
