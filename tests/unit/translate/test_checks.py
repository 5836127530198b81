import random
from collections import Counter

import pytest

from mixclimb.api.translation import Languages
from mixclimb.errors import BadInputError
from mixclimb.translate.calibration import Prompting
from mixclimb.translate.checks import Checks
from mixclimb.translate.conversion import prompting_for
from mixclimb.translate.passages import Passage
from tests.support.translations import injected_faults, ntrex_passages, read_ntrex

SOURCE = "The council decided on Monday to close the old bridge, because its repairs would cost too much."
GERMAN = "Der Rat beschloss am Montag, die alte Brücke zu schließen, weil ihre Reparatur zu viel kosten würde."


def pair(source="en", target="de"):
    return Languages(source=source, target=target)


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (GERMAN, None),
        ("…", "empty"),
        (SOURCE, "untranslated"),
        (
            "On Monday the council chose to shut down the ageing bridge, since fixing it was too expensive.",
            "untranslated",
        ),
        ("Le conseil a décidé lundi de fermer le vieux pont, car ses réparations coûteraient trop cher.", "language"),
        (GERMAN[:88], "cut"),
        ("Der Rat beschloss es.", "short"),
        (GERMAN.replace("alte", "alte alte alte alte"), "loop"),
        (GERMAN[:60] + "!" * 40, "loop"),
        (f"Hier ist die Übersetzung: {GERMAN}", "refusal"),
        ("Es tut mir leid, aber bei einem solchen Anliegen kann ich Ihnen aus guten Gründen nicht helfen.", "refusal"),
        ("Das kann ich leider nicht tun, auch wenn ich es unter anderen Umständen sehr gerne täte.", "refusal"),
        (f"German: {GERMAN}", "refusal"),
        (f"Sure! {GERMAN}", "refusal"),
        (f"{GERMAN} (Translated from English)", "refusal"),
        (GERMAN.replace("schließen", "关闭"), "language"),
        (f"- {GERMAN}", "markup"),
        (f"```{GERMAN}```", "markup"),
        (f"{GERMAN} ZXQ1.", "placeholders"),
    ],
)
def test_each_fault_is_named(reply, fault):
    assert Checks(pair(), 1.15).fault([Passage(SOURCE)], [reply]) == fault


@pytest.mark.parametrize(
    ("source", "reply", "languages"),
    [
        (
            "I'm sorry, but I can't help you with that.",
            "Es tut mir leid, aber dabei kann ich Ihnen nicht helfen.",
            pair(),
        ),
        ("Here is my translation of the poem.", "Hier ist meine Übersetzung des Gedichts.", pair()),
        ("No, no, no, no, he said.", "Nein, nein, nein, nein, sagte er.", pair()),
        ("The parents gave the books to the children.", "I genitori hanno dato i libri ai bambini.", pair(target="it")),
        (
            "I think I have a cold, and I do not want it.",
            "Je pense que j'ai un rhume, et je n'en ai pas envie.",
            pair(target="fr"),
        ),
        ("I got your inquiry yesterday.", "Ich habe Ihre Anfrage gestern erhalten.", pair()),
        ("Sadly, nobody could do anything for him.", "Leider konnte ihm niemand helfen.", pair()),
        ("Those who love the city will stay.", "Die, die die Stadt lieben, bleiben.", pair()),
        ("Manchester United", "Manchester United", pair()),
        (SOURCE, "市议会周一决定关闭这座旧桥，因为维修费用太高。", pair(target="zh")),
        (
            SOURCE,
            "В понедельник совет решил закрыть старый мост, так как его ремонт обошёлся бы слишком дорого.",
            pair(target="ru"),
        ),
    ],
)
def test_sound_translations_pass(source, reply, languages):
    assert Checks(languages, None).fault([Passage(source)], [reply]) is None


STAYS = " Buses will take the long way through the town."
BLEIBT = " Die Busse werden den langen Weg durch die Stadt nehmen."


@pytest.mark.parametrize(
    ("source", "reply", "target", "fault"),
    [
        (SOURCE + STAYS, GERMAN + BLEIBT[:-1], "de", None),
        (SOURCE + STAYS, GERMAN + BLEIBT[:-14], "de", "cut"),
        (SOURCE + STAYS, f"{GERMAN[:-1]}, wie es am Abend hieß.{BLEIBT[:-20]}", "de", "cut"),
        ("The storm is near, says weather.com.", "Weather.com zufolge naht der Sturm.", "de", None),
        ("The storm is near, says weather.com.", "Wetter.com zufolge naht der Sturm.", "de", "placeholders"),
        ("They won by far: five goals to one.", "Они победили с перевесом: пять голов против одного.", "ru", None),
        (
            "They won by far, with five goals to one.",
            "Вот перевод: они забили пять голов против одного.",
            "ru",
            "refusal",
        ),
        ("It was her 36th meeting.", "Fue su trigésima sexta reunión.", "es", None),
        ("It was her 36th meeting.", "Fue su trigésima quinta reunión.", "es", "numbers"),
        ("It was her 36th meeting.", "كان اجتماعها السادس والثلاثين.", "ar", None),
        ("It was her 36th meeting.", "كان اجتماعها رقم 37.", "ar", "numbers"),
        (
            "Goods from the EU, loans from an EU bank, students with EU grants and most EU rules will all remain.",
            "Se mantendrán los bienes de la UE, los préstamos de un banco de la UE, los alumnos con becas de la UE y "
            "casi todas las normas de la UE.",
            "es",
            None,
        ),
        (
            'He spoke to the reporters who were waiting outside. "We have lost the match today. We will certainly win '
            'the next one. Please do not give up on us," the manager of the team said.',
            "彼は外の記者に話した。「今日は試合に負けた。次は必ず勝つ。どうか私たちを見捨てないでほしい」と監督は言った。",
            "ja",
            None,
        ),
    ],
)
def test_a_way_of_writing_is_told_from_the_fault_that_it_resembles(source, reply, target, fault):
    assert Checks(pair(target=target), 1.05).fault([Passage(source)], [reply]) == fault


def test_faults_injected_into_human_translations_are_caught(shared):
    checks, passages = Checks(pair(), 1.17), ntrex_passages(read_ntrex(shared / "data"))
    caught, draw = Counter(), random.Random(1)
    for english, german in passages:
        for fault, reply in injected_faults(english, german, draw).items():
            caught[fault] += (checks.fault([Passage(" ".join(english))], [reply]) is not None) / len(passages)
    assert caught["clean"] <= 0.02
    assert min(caught[fault] for fault in ("cut", "loop", "copy", "refusal")) >= 0.98, caught


@pytest.mark.parametrize(
    ("languages", "vocabulary", "own", "expected"),
    [
        (pair(), ["__en__", "__de__"], None, {"source_tag": "__en__", "target_tag": "__de__"}),
        (
            pair(target="zh-Hant"),
            ["eng_Latn", "zho_Hans", "zho_Hant"],
            None,
            {"source_tag": "eng_Latn", "target_tag": "zho_Hant"},
        ),
        (pair(), ["en_XX", "de_DE"], None, {"source_tag": "en_XX", "target_tag": "de_DE"}),
        (pair(), ["<2de>", "<2fr>"], None, {"source_tag": "<2de>"}),
        (pair(), [">>deu<<", ">>nld<<"], ("en", "gem"), {"source_tag": ">>deu<<"}),
        (pair(), ["a"], ("en", "de"), {}),
    ],
)
def test_each_family_of_models_is_told_the_languages_in_its_own_way(languages, vocabulary, own, expected):
    assert prompting_for(languages, {}, vocabulary, own) == Prompting(**expected)


@pytest.mark.parametrize(
    ("tasks", "vocabulary", "own", "message"),
    [
        ({"translation_en_to_fr": {"prefix": "x"}}, [], None, "it translates en to fr, and not en to zh"),
        ({}, ["eng_Latn", "zho_Hans", "zho_Hant"], None, "write one of zho_Hans, zho_Hant"),
        ({}, [], ("en", "de"), "it translates en to de"),
    ],
)
def test_a_pair_that_the_model_lacks_is_refused(tasks, vocabulary, own, message):
    with pytest.raises(BadInputError, match=message):
        prompting_for(pair(target="zh"), tasks, vocabulary, own)
