import numpy as np
import pytest

from mixclimb.cluster.census import count_tokens, keywords
from mixclimb.cluster.embed import Embedding, check_vectors
from mixclimb.cluster.kmeans import fit_centroids
from mixclimb.cluster.merge import SLACK, balanced_merge
from mixclimb.errors import BadInputError, RunError
from tests.support.rounds import EMBEDDER


@pytest.mark.parametrize("seed", range(15))
def test_the_merge_gives_exactly_k_clusters_within_capacity(seed):
    random = np.random.default_rng(seed)
    count, sizes = int(random.integers(2, 12)), random.lognormal(0, 2 if seed % 3 == 0 else 0.5, 120)
    sizes[:5] = 0
    merge = balanced_merge(random.normal(size=(120, 16)), sizes, count, seed)
    loads = np.bincount(merge.groups, weights=sizes)
    assert len(loads) == count
    assert loads.min() > 0
    assert loads.tolist() == sorted(loads, reverse=True)
    assert merge.overflows or loads.max() <= (1 + SLACK) * sizes.sum() / count


def test_k_means_and_the_merge_recover_separate_topics():
    random = np.random.default_rng(0)
    topics = np.repeat(np.arange(4), 200)
    vectors = (5 + np.eye(4, 16)[topics] + random.normal(0, 0.1, (800, 16))).astype(np.float32)
    centroids = fit_centroids(vectors, 24, 0, centre=True)
    fine = centroids.nearest(vectors)
    groups = balanced_merge(centroids.vectors.astype(float), np.bincount(fine).astype(float), 4, 0).groups[fine]
    assert len(set(zip(topics, groups, strict=True))) == 4


def test_too_few_distinct_groups_are_refused():
    with pytest.raises(BadInputError, match="only 2 distinct groups"):
        balanced_merge(np.eye(4), np.array([1.0, 0, 0, 1]), 3, 0)


@pytest.mark.parametrize("seed", range(20))
def test_the_assured_count_of_tokens_is_really_there(seed):
    random = np.random.default_rng(seed)
    sizes = random.lognormal(7, 1, 5000).astype(int) + 10
    tokens = (sizes / random.uniform(2, 5, 5000)).astype(int)
    count = count_tokens(tokens[:300], sizes[:300], sizes.sum())
    assert 0.8 * tokens.sum() < count.assured <= tokens.sum()
    assert count.estimate == pytest.approx(tokens.sum(), rel=0.1)
    assert count_tokens(tokens, sizes, sizes.sum()).assured == tokens.sum()


def test_keywords_tell_groups_apart():
    words = keywords([["the star shines", "the star burns"], ["the cell grows", "the cell splits"]])
    assert [each[0] for each in words] == ["star", "cell"]


@pytest.mark.parametrize("mode", ["static", "full"])
def test_a_real_model_puts_like_texts_together(mode):
    texts = ["Planets orbit the sun.", "The moon orbits a planet.", "Bake the bread with flour.", "\u200b"]
    vectors = Embedding(EMBEDDER, None, mode, 64, remote_code=False)(texts)
    check_vectors(vectors, "these")
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    assert units[0] @ units[1] > units[0] @ units[2] + 0.1


@pytest.mark.parametrize("broken", [0, np.nan, np.inf])
def test_a_broken_vector_is_caught(broken):
    with pytest.raises(RunError, match="1 zero or non-finite"):
        check_vectors(np.array([[1, 2], [broken, 0]], np.float32), "these")
