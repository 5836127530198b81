import random
from collections import Counter

import pytest

from mixclimb.api.translation import Languages
from mixclimb.translate.checks import Checks
from mixclimb.translate.numbers import number_fault
from mixclimb.translate.passages import Passage
from tests.support.translations import number_faults, read_ntrex

CASES = [
    ("de", "1,200.50 tons", ["1.200,50 Tonnen", "1 200,5 Tonnen", "1,200.50 Tonnen"], ["1,2 Tonnen", "120 050 Tonnen"]),
    ("de", "1,200 men", ["1200 Mann", "1’200 Mann"], ["1,2 Mann", "viele Männer", "12.000 Mann", "200 Mann"]),
    ("de", "3.5 percent", ["3,5 %"], ["35 %", "5,3 %", "3 %"]),
    ("de", "in vol. 4", ["in Band 4", "im vierten Band", "in Bd. IV"], ["im Band", "in Band 5", "in Band fünf"]),
    ("de", "25 of 300", ["fünfundzwanzig von dreihundert"], ["zwanzig von 300"]),
    ("de", "p < .05", ["p < 0,05", "p < .05"], ["p < 0,5"]),
    ("fr", "345 users", ["345 usagers"], ["345 000 usagers"]),
    ("de", "1 book", ["ein Buch"], ["7 Bücher"]),
    ("de", "2.5 billion", ["2,5 Milliarden", "2,5 Mrd.", "2.500 Millionen"], ["2,5 Billionen", "2,5 Millionen", "2,5"]),
    ("de", "5 to 6 million", ["5 bis 6 Mio.", "5 Millionen bis 6 Millionen", "fünf bis sechs Millionen"], ["6 Mio."]),
    ("de", "at 7:30 pm", ["um 19.30 Uhr", "um 19:30", "um halb acht"], ["um 17.30 Uhr", "um 19 Uhr"]),
    ("de", "in the 1980s", ["in den 80ern", "in den achtziger Jahren"], ["in den 1990ern", "damals"]),
    ("de", "on 9/11/2018", ["am 11.09.2018", "am 11. September 2018"], ["am 11.09.2019"]),
    ("de", "50 miles", ["50 Meilen", "80 km"], ["60 Meilen"]),
    ("de", "$200 (£150)", ["200 Dollar"], ["viel Geld"]),
    ("de", "40 (25 women)", ["40 (25 Frauen)"], ["40 Leute"]),
    ("fr", "the 19th century", ["le XIXe siècle"], ["le XXe siècle"]),
    ("fr", "72 of 10,000", ["soixante-douze sur 10\u202f000"], ["72 sur 1\u202f000"]),
    ("es", "2.5 billion", ["2500 millones", "2,5 mil millones"], ["2,5 billones", "2,5 millones"]),
    ("ru", "3 million in 2019", ["3 млн в 2019 году", "три миллиона в 2019-м"], ["3 миллиарда в 2019 году"]),
    ("ja", "120 million", ["1億2000万", "1億2千万", "１.２億"], ["120万", "12億"]),
    ("zh", "15,000 and 12", ["1.5万和十二", "一万五千和12"], ["15万和12", "1.5万"]),
    ("ko", "25 million", ["2천500만", "2,500만"], ["250만"]),
    ("hi", "2.5 billion in 1947", ["१९४७ में 250 करोड़", "1947 में 2.5 अरब"], ["१९४८ में 2.5 अरब"]),
    ("ar", "1,200.5", ["١٢٠٠٫٥", "١٬٢٠٠٫٥"], ["١٣٠٠٫٥"]),
    ("th", "in 2018", ["ในปี 2561"], ["ในปี 2013"]),
    ("fi", "12 men", ["kaksitoista miestä"], ["21 miestä"]),
]
CURRENCIES = [
    (
        "de",
        "It is $50.",
        ["50 $", "$50", "50 US-Dollar", "50 USD", "fünfzig Dollar"],
        ["50 Euro", "50 €", "EUR 50", "50"],
    ),
    ("de", "$50 and €60", ["50 $ und 60 €", "60 Euro und 50 Dollar"], ["50 € und 60 $"]),
    ("de", "£3m", ["3 Millionen Pfund", "3 Mio. £"], ["3 Millionen Euro", "3 Mio. Dollar"]),
    ("de", "50 dollars", ["50 $"], ["50 Euro", "50 Franken"]),
    ("de", "fifty dollars", ["fünfzig Dollar"], ["fünfzig Euro"]),
    ("de", "USD 50", ["50 Dollar"], ["50 CHF", "50"]),
    ("de", "$0.50", ["50 Cent"], ["0,50 €"]),
    ("de", "It weighs 50 pounds.", ["50 Pfund", "23 Kilo"], []),
    ("fr", "$5 million", ["5 millions de dollars", "5 M$"], ["5 millions d’euros"]),
    ("es", "$50", ["50 dólares"], ["50 euros", "50 pesos"]),
    ("ru", "$50", ["50 долларов", "50 долл. США"], ["50 рублей", "50 евро"]),
    ("ja", "$50", ["50ドル", "50米ドル"], ["50円", "50ユーロ"]),
    ("zh", "$50", ["50美元"], ["50欧元", "50元"]),
    ("zh-TW", "£50", ["50 英鎊"], ["50 歐元"]),
]


@pytest.mark.parametrize(
    ("fault", "target", "source", "sound", "faulty"),
    [("numbers", *case) for case in CASES] + [("currency", *case) for case in CURRENCIES],
)
def test_a_value_may_be_written_in_any_way_but_not_lost_or_changed(fault, target, source, sound, faulty):
    found = {reply: number_fault(source, reply, Languages(source="en", target=target)) for reply in sound + faulty}
    assert found == dict.fromkeys(sound) | dict.fromkeys(faulty, fault)


@pytest.mark.parametrize(
    ("language", "source", "sound", "faulty"),
    [
        ("de", "1.200 Euro", "€1,200", "€1.2"),
        ("zh", "600万人", "six million", "600 people"),
        ("fr", "à 15 h", "at 3 pm", "at 5 pm"),
    ],
)
def test_a_source_is_read_in_its_own_language(language, source, sound, faulty):
    languages = Languages(source=language, target="en")
    assert [number_fault(source, reply, languages) for reply in (sound, faulty)] == [None, "numbers"]


@pytest.mark.parametrize("text", ["9" * 5000, "1." * 3000, "1 million " * 500, "5 万" * 300, "$" * 3000 + "1", "½ m²"])
def test_any_text_has_its_own_numbers(text):
    assert number_fault(text, text, Languages(source="en", target="de")) is None


def test_vowel_signs_do_not_make_a_loop():
    source = "The minister said that the government's work on the scheme for the farmers had been done."
    reply = "मंत्री ने कहा कि किसानों की कीमतों के कारण सरकार का काम किया जा चुका है कि की के को का।"
    checks = Checks(Languages(source="en", target="hi"), None)
    assert checks.fault([Passage(source)], [reply]) is None
    assert checks.fault([Passage(source)], [reply + " सरकार का काम" * 5]) == "loop"


def test_faults_injected_into_human_translations_are_caught(shared):
    languages, draw, tried, caught = Languages(source="en", target="de"), random.Random(1), Counter(), Counter()
    for document in read_ntrex(shared / "data"):
        for pair in zip(document["en"], document["de"], strict=True):
            for fault, spoiled in number_faults(*pair, draw).items():
                tried[fault] += 1
                caught[fault] += number_fault(*spoiled, languages) is not None
    assert len(tried) == 5
    assert min(caught[fault] / tried[fault] for fault in tried) > 0.9
