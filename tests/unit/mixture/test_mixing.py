from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from mixclimb.corpus.order import shuffled
from mixclimb.corpus.sampling import DOCUMENT, SampleRequest, first_documents, shard_after_shard
from mixclimb.mixture.batches import Prefix, mixed_batches
from mixclimb.mixture.blocks import FIRST_BLOCK_TOKENS, whole_blocks
from mixclimb.mixture.deal import Dealer, Demand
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


class Pool:
    """Documents of made-up tokens, in shards and groups."""

    def __init__(self, seed, count=1000, groups=3):
        random = np.random.default_rng(seed)
        self.tokens = [random.integers(70_000, size=random.integers(1, 900)).tolist() for _ in range(count)]
        self.documents = np.zeros(count, DOCUMENT)
        self.documents["position"], self.documents["group"] = np.arange(count), random.integers(groups, size=count)
        self.documents["size"] = [len(each) * random.uniform(1, 12) for each in self.tokens]
        self.cuts, self.asked = np.sort(random.integers(count, size=6)), []
        self.documents["shard"] = np.searchsorted(self.cuts, np.arange(count), side="right")

    def order(self, seed, group):
        return shuffled(np.flatnonzero(self.documents["group"] == group), seed)

    def first_documents(self, wishes, **options):
        return first_documents(np.split(self.documents, self.cuts), wishes, **options)

    def dealer(self, scratch):
        def tokens_at(positions):
            self.asked += positions.tolist()
            return (self.tokens[position] for position in positions)

        return Dealer(self.first_documents, tokens_at, 70_000, scratch)


def test_sampling_shard_by_shard_gives_the_start_of_the_whole_order():
    random = np.random.default_rng(0)
    documents = np.zeros(50_000, DOCUMENT)
    documents["position"], documents["size"] = np.arange(50_000), random.integers(1, 99, 50_000)
    order = shuffled(np.arange(50_000), 4)
    wishes = [
        SampleRequest(4, 0, documents["size"][order[:700]].sum()),
        SampleRequest(4, 0, 1, documents=30),
        SampleRequest(4, 0, 1e9),
        SampleRequest(4, 1, 9),
    ]
    found = first_documents(np.split(documents, 50), wishes)
    assert [each["position"].tolist() for each in found] == [order[:count].tolist() for count in (700, 30, 50_000, 0)]


def test_shards_in_order_are_used_up_one_after_another():
    (found,) = Pool(0).first_documents([SampleRequest(1, 0, 1e9)], order=shard_after_shard)
    assert (np.diff(found["shard"].astype(int)) >= 0).all()
    assert (np.diff(found["position"]) < 0).any()


def test_a_deeper_deck_adds_blocks_and_changes_none(tmp_path):
    def blocks(depth):
        dealer = pool.dealer(tmp_path / str(depth))
        return list(dealer.blocks(dealer.deal([Demand(3, 0, depth)])[0], depth))

    pool = Pool(0, groups=1)
    shallow = blocks(whole_blocks(FIRST_BLOCK_TOKENS + 1))
    assert len(set(pool.asked)) == len(pool.asked) < len(pool.tokens) / 4
    deep = blocks(whole_blocks(10**7))
    assert np.array_equal(np.concatenate(deep), np.concatenate([pool.tokens[at] for at in pool.order(3, 0)]))
    assert [block.tolist() for block in shallow] == [block.tolist() for block in deep[:2]]


@pytest.mark.parametrize("seed", SEEDS)
def test_any_feasible_mixture_is_built_exactly_and_repeats_nothing(tmp_path, seed):
    random, pool, context = np.random.default_rng(seed), Pool(seed, count=300), 32
    streams = [np.concatenate([pool.tokens[at] for at in pool.order(seed, group)]) for group in range(3)]
    supply = np.array([rows_in(len(stream), context) for stream in streams])
    # Every fifth takes the last row that there is.
    rows = supply.sum() if seed % 5 == 0 else random.integers(1, supply.sum())
    quotas = apportion(Limits.of(3, ceiling=supply / rows).fit(random.dirichlet([0.3] * 3)).tolist(), int(rows))

    def build(scratch):
        dealer = pool.dealer(scratch)
        demands = [Demand(seed, group, whole_blocks(tokens_for(quota, context))) for group, quota in enumerate(quotas)]
        decks = [list(dealer.blocks(deck, of.tokens)) for of, deck in zip(demands, dealer.deal(demands), strict=True)]
        prefixes = [Prefix(group, decks[group], quota) for group, quota in enumerate(quotas) if quota]
        return [(each.streams[0], each.tokens[0].tolist()) for each in mixed_batches(prefixes, context, 1, seed)]

    with ThreadPoolExecutor(2) as threads:
        built, again = threads.map(build, [tmp_path / "a", tmp_path / "b"])
    wanted = [
        (group, streams[group][row * context :][: context + 1].tolist())
        for group in range(3)
        for row in range(quotas[group])
    ]
    assert built == again
    assert sorted(built) == sorted(wanted)
    assert len(built) == rows


def rows_of(counts, seed=0):
    decks = [np.arange(1001) + 10_000 * deck for deck in range(len(counts))]
    prefixes = [Prefix(deck, np.split(decks[deck], [33, 500]), rows) for deck, rows in enumerate(counts)]
    return [tuple(row) for batch in mixed_batches(prefixes, 10, 4, seed) for row in batch.tokens.tolist()]


def test_a_mixture_reads_a_prefix_of_each_deck_once():
    starts = [0 + 10 * row for row in range(60)] + [10_000 + 10 * row for row in range(20)]
    assert sorted(rows_of([60, 20])) == [tuple(range(start, start + 11)) for start in starts]


def test_nearby_mixtures_see_their_common_rows_in_one_order():
    first, second = rows_of([60, 20]), rows_of([56, 24])
    assert [row for row in first if row in second] == [row for row in second if row in first]
    assert first != rows_of([60, 20], seed=1)


def test_repetition_goes_round_the_whole_deck():
    assert Counter(Counter(rows_of([152])).values()) == {2: 52, 1: 48}
