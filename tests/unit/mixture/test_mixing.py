from collections import Counter

import numpy as np
import pytest

from mixclimb.corpus.order import shuffled
from mixclimb.mixture.batches import Prefix, mixed_batches
from mixclimb.mixture.blocks import FIRST_BLOCK_TOKENS, whole_blocks
from mixclimb.mixture.deal import Dealer
from mixclimb.mixture.limits import Limits
from mixclimb.mixture.quotas import apportion, rows_in, split_rows, tokens_for

SEEDS = range(30)


@pytest.mark.parametrize("seed", SEEDS)
def test_quotas_add_up_and_stay_within_supply(seed):
    random = np.random.default_rng(seed)
    rows, count = int(random.integers(1, 10**6)), int(random.integers(2, 40))
    supply = np.ceil(random.dirichlet(np.ones(count)) * rows * 1.5)
    weights = Limits.of(count, ceiling=supply / rows).fit(random.dirichlet(np.full(count, 0.2)))
    counts = np.array(apportion(weights.tolist(), rows))
    assert counts.sum() == rows
    assert (np.abs(counts - weights * rows) < 1).all()
    assert (counts <= supply).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_fitting_meets_the_limits_and_keeps_the_free_proportions(seed):
    random = np.random.default_rng(seed)
    limits = Limits.of(6, random.uniform(0, 0.1, 6), random.uniform(0.2, 0.6, 6))
    wanted = random.dirichlet(np.full(6, 0.5))
    fitted = limits.fit(wanted)
    assert fitted.sum() == pytest.approx(1)
    assert limits.allow(fitted)
    ratios = (fitted / wanted)[(fitted > limits.floor) & (fitted < limits.ceiling)]
    assert ratios == pytest.approx(np.full(len(ratios), ratios[0]))


def test_the_general_share_counts_tokens():
    assert split_rows(1000, 0.3) == (700, 300)
    assert split_rows(2, 0.99) == (1, 1)
    assert rows_in(tokens_for(7, 128), 128) == 7
    assert rows_in(tokens_for(7, 128) - 1, 128) == 6


def test_the_seeded_order_never_changes():
    assert shuffled(np.arange(8), 1).tolist() == [2, 4, 7, 0, 6, 5, 3, 1]


def test_a_subset_keeps_its_order():
    assert shuffled(np.arange(0, 100, 3), 5).tolist() == [at for at in shuffled(np.arange(100), 5) if at % 3 == 0]


def deal(tmp_path, documents, order, depth):
    asked = []

    def tokens_at(positions):
        asked.extend(positions.tolist())
        return (documents[position] for position in positions)

    dealer = Dealer(tokens_at, np.array([5 * len(each) for each in documents]), 70_000, tmp_path / str(depth))
    dealer.prepare([(order, depth)])
    assert len(asked) == len(set(asked))
    return list(dealer.blocks(order, depth)), asked


def test_a_deeper_deck_adds_blocks_and_changes_none(tmp_path):
    random = np.random.default_rng(0)
    documents = [random.integers(70_000, size=random.integers(1, 900)).tolist() for _ in range(1000)]
    order = shuffled(np.arange(len(documents)), 3)
    everything = np.concatenate([documents[position] for position in order])
    shallow, asked = deal(tmp_path, documents, order, whole_blocks(FIRST_BLOCK_TOKENS + 1))
    deep, _ = deal(tmp_path, documents, order, whole_blocks(10**7))
    assert np.array_equal(np.concatenate(deep), everything)
    assert [block.tolist() for block in shallow] == [block.tolist() for block in deep[:2]]
    assert len(asked) < len(documents) / 4


def rows_of(counts, seed=0):
    decks = [np.arange(1001) + 10_000 * deck for deck in range(len(counts))]
    prefixes = [Prefix(deck, np.split(decks[deck], [33, 500]), rows) for deck, rows in enumerate(counts)]
    return [tuple(row) for batch in mixed_batches(prefixes, 10, 4, seed) for row in batch.tolist()]


def test_a_mixture_reads_a_prefix_of_each_deck_once():
    starts = [0 + 10 * row for row in range(60)] + [10_000 + 10 * row for row in range(20)]
    assert sorted(rows_of([60, 20])) == [tuple(range(start, start + 11)) for start in starts]


def test_nearby_mixtures_see_their_common_rows_in_one_order():
    first, second = rows_of([60, 20]), rows_of([56, 24])
    assert [row for row in first if row in second] == [row for row in second if row in first]
    assert first != rows_of([60, 20], seed=1)


def test_repetition_goes_round_the_whole_deck():
    assert Counter(Counter(rows_of([152])).values()) == {2: 52, 1: 48}
