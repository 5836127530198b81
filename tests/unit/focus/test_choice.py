import random

import numpy as np
import pytest

from mixclimb.focus.choice import NEAR_COPY, NOT_RUNNING_TEXT, SOUND, Goal, Scorer, choose, flaws_of
from mixclimb.focus.coverage import Coverage
from mixclimb.focus.features import Words
from mixclimb.focus.near_copies import bands_of
from tests.support.junk import junk_like

ALPHABETS = {
    "latin": ("abcdefghijklmnopqrstuvwxyz", " ", 6),
    "cyrillic": ("".join(map(chr, range(0x430, 0x450))), " ", 6),
    "devanagari": ([chr(letter) + "\u093f" for letter in range(0x915, 0x939)], " ", 3),
    "han": ("".join(map(chr, range(0x4E00, 0x5600))), "", 2),
    "thai": ("".join(map(chr, range(0xE01, 0xE2E))), "", 4),
}


def writer(script, topic):
    """Writes texts in which each word is followed by one of a few others, as in a language."""
    letters, space, length = ALPHABETS[script]
    draw = random.Random(topic)
    words = ["".join(draw.choices(letters, k=length)) for _ in range(60)]
    following = {word: draw.sample(words, 6) for word in words}

    def write(count):
        for _ in range(count):
            text = [draw.choice(words)]
            while len(text) < 80:
                text.append(draw.choice(following[text[-1]]))
            yield space.join(text)

    return write


def chosen_from(pool, tasks, count, weights=None):
    """Returns about `count` of the pool's numbers, and the flaws of all. A document is taken for 100 tokens."""
    goal, draws = Goal.of(tasks, weights or [1] * len(tasks), pool, 1.0), np.linspace(0, 0.9, len(pool))
    documents, sizes = goal.describe_all(pool, draws), np.full(len(pool), 350)
    scores = goal.empty_set(count * 350).gains(documents.counts, documents.costs)
    flaws = flaws_of(documents.running_text, documents.bands, scores, np.ones(len(pool), bool), draws)
    return choose(goal, documents, sizes, flaws, 100 * count, lambda rows: 100 * len(rows)).rows, flaws


@pytest.mark.parametrize("script", ALPHABETS)
def test_the_documents_of_a_tasks_topic_are_chosen_in_any_script(script):
    topics = [writer(script, topic) for topic in range(5)]
    rows, _ = chosen_from([text for write in topics for text in write(40)], [list(topics[3](10))], 20)
    assert 20 <= len(set(rows)) == len(rows) <= 22
    assert set(rows // 40) == {3}


def test_tasks_count_by_their_weights_and_not_by_their_sizes():
    topics = [writer("latin", topic) for topic in range(5)]
    pool, tasks = [text for write in topics for text in write(60)], [list(topics[0](100)), list(topics[1](10))]
    even, tilted = (np.bincount(chosen_from(pool, tasks, 40, weights)[0] // 60) for weights in ([1, 1], [1, 3]))
    assert abs(even[0] - even[1]) <= 6
    assert tilted[1] > 2 * tilted[0]


def test_junk_with_the_tasks_words_is_passed_over():
    topics = [writer("latin", topic) for topic in range(4)]
    examples, pool = list(topics[0](30)), [text for write in topics for text in write(50)]
    junk = junk_like(examples, 50)
    rows, flaws = chosen_from([*pool, *junk["shuffled"], *junk["keywords"], *junk["copied"]], [examples], 30)
    assert np.mean(flaws[:200] == SOUND) > 0.8
    assert set(flaws[200:300]) == {NOT_RUNNING_TEXT}
    assert np.count_nonzero(flaws[300:] == NEAR_COPY) == 49
    assert np.count_nonzero(rows >= 200) <= 1


def test_a_task_that_is_no_running_text_is_served_by_its_like():
    draw, prose = random.Random(0), list(writer("latin", 0)(100))
    tables = [" ".join(draw.choices("ABCDEFGH", k=150)) for _ in range(60)]
    rows, flaws = chosen_from([*prose, *tables[:40]], [tables[40:]], 10)
    assert NOT_RUNNING_TEXT not in flaws
    assert rows.min() >= 100


def test_flawed_documents_fill_a_budget_that_sound_ones_cannot():
    write = writer("latin", 0)
    sound, (page,) = list(write(5)), write(1)
    rows, _ = chosen_from([*sound, *(f"{page} {number}" for number in range(20))], [list(write(10))], 12)
    assert set(range(5)) < set(rows[:6])
    assert len(set(rows)) >= 12


def test_a_text_is_described_alike_whatever_stands_beside_it():
    texts = ["Short", "a\0b \n 12,5 € naïve 漢字 " * 9, " ", *writer("latin", 0)(2), "x" * 500]
    together = Words.of(texts)
    for number, text in enumerate(texts):
        alone = Words.of([text])
        assert (alone.counts() != together.counts()[[number]]).nnz == 0
        assert bands_of(alone)[0].tolist() == bands_of(together)[number].tolist()
        assert alone.costs()[0] == together.costs()[number]


def test_a_gain_is_the_change_in_the_sets_worth():
    counts = Words.of(["one two two", "three"]).counts()
    pool = np.full(counts.shape[1], 1 / counts.shape[1])
    coverage = Coverage.empty(counts[[0]].toarray()[0] / counts[[0]].sum(), pool, 1e5)

    def worth(held):
        return (coverage.wanted * np.log(held / held.sum())).sum()

    before = coverage.counts.astype(float)
    expected = [(worth(before + row) - worth(before)) / 20 for row in counts.toarray()]
    assert coverage.gains(counts, np.array([4, 4])) == pytest.approx(expected, abs=1e-6)


def test_a_stored_scorer_scores_as_it_did(tmp_path):
    pool, draws = list(writer("latin", 0)(20)), np.linspace(0, 1, 20)
    goal = Goal.of([pool[:5]], [1], pool[:10], 0.5)
    Scorer(goal, goal.empty_set(1000)).save(path := tmp_path / "scorer.npz")
    with path.open("rb") as file:
        again, coverage = Scorer.load(file)
    before, after = goal.describe_all(pool, draws), again.describe_all(pool, draws)
    assert after.running_text.tolist() == before.running_text.tolist()
    assert coverage.gains(*after[:2]).tolist() == goal.empty_set(1000).gains(*before[:2]).tolist()
