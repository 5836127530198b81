import numpy as np
import pytest

from mixclimb.api.data import Quality
from mixclimb.cluster.census import count_tokens
from mixclimb.cluster.distance import distance_merge
from mixclimb.cluster.kmeans import fit_centroids
from mixclimb.cluster.merge import SLACK
from mixclimb.cluster.partition import KeptClusters
from mixclimb.cluster.tally import good_enough, tally
from mixclimb.cluster.vectors import read_vectors, sample_vectors, write_vectors
from mixclimb.corpus.sampling import DOCUMENT, SampleRequest, chances_of, first_documents, large_ones_sooner
from mixclimb.errors import BadInputError


def kept_clusters(sizes):
    return KeptClusters.of(np.column_stack([sizes > 0, sizes]).astype(float), None, 2)


@pytest.mark.parametrize("seed", range(15))
def test_the_merge_gives_exactly_k_clusters_within_capacity(seed):
    random = np.random.default_rng(seed)
    count, sizes = int(random.integers(2, 12)), random.lognormal(0, 2 if seed % 3 == 0 else 0.5, 120)
    sizes[:5] = 0
    groups, audit = kept_clusters(sizes).balanced(random.normal(size=(120, 16)), count, seed)
    assert (groups[:5] == -1).all()
    assert audit.shares == pytest.approx(np.bincount(groups[5:], sizes[5:]) / sizes.sum())
    assert audit.shares == sorted(audit.shares, reverse=True)
    assert len(audit.shares) == count
    assert min(audit.shares) > 0
    assert max(audit.shares) <= (1 + SLACK) / count or "fitted nowhere" in audit.advice[0]


@pytest.mark.parametrize("method", ["balanced", "distance"])
def test_k_means_and_the_merge_recover_separate_topics(method):
    random = np.random.default_rng(0)
    topics = np.repeat(np.arange(4), 200)
    vectors = (5 + np.eye(4, 16)[topics] + random.normal(0, 0.1, (800, 16))).astype(np.float32)
    centroids = fit_centroids(vectors.copy(), 24, 0, centre=True)
    fine, points = centroids.nearest(vectors), centroids.vectors.astype(float)
    found = kept_clusters(np.bincount(fine))
    groups, audit = found.balanced(points, 4, 0) if method == "balanced" else found.by_distance(points, 15, 0.9)
    assert len(set(zip(topics, groups[fine], strict=True))) == len(audit.shares) == 4
    assert audit.cosines["mean"] > 0.9


def test_one_blob_swallows_the_pool_by_distance_but_not_when_balanced():
    random = np.random.default_rng(0)
    points = np.vstack([np.eye(32)[0] + random.normal(0, 0.08, (195, 32)), np.eye(32)[1:6]])
    found = kept_clusters(np.ones(200))
    assert max(found.by_distance(points, 6, 0.9)[1].shares) == 0.975
    assert max(found.balanced(points, 6, 0)[1].shares) <= (1 + SLACK) / 6


def test_the_distance_merge_fuses_into_the_mean_by_documents():
    groups, fusions = distance_merge(np.array([[0.0], [1], [3], [10], [20]]), np.array([3.0, 1, 1, 1, 1]), 5, 100)
    assert (groups.tolist(), fusions) == ([0, 0, 0, 1, 2], [1, 2.75])


def test_labels_do_not_depend_on_chunks_or_on_the_file(tmp_path):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(10_000, 8)).astype(np.float16).astype(np.float32)
    centroids = fit_centroids(vectors[:500].copy(), 16, 0, centre=False)
    sample = write_vectors(np.array_split(vectors, 7), 10_000, tmp_path / "v.npy", 100, lambda share, **gauges: None)
    assert np.array_equal(np.load(tmp_path / "v.npy"), vectors)
    with (tmp_path / "v.npy").open("rb") as file:
        labels = np.concatenate([centroids.nearest(chunk) for chunk in read_vectors(file)[1]])
        file.seek(0)
        assert np.array_equal(sample_vectors(file, 30), sample[:30])
    assert np.array_equal(labels, (vectors @ centroids.vectors.T).argmax(axis=1))


def test_too_few_distinct_groups_are_refused():
    with pytest.raises(BadInputError, match="only 2 distinct groups"):
        KeptClusters.of(np.array([[1.0, 1], [0, 0], [1, 1]]), None, 3)


@pytest.mark.parametrize(
    ("scores", "kept"),
    [
        ([[3, 3, 3]], True),
        ([[4.3, 4.3, 1.9]], False),
        ([[2.9, 3, 3]], False),
        ([[5, 5, 1], [3, 3, 3]], True),
        ([[4, np.nan, 4], [4, 4, np.nan]], True),
        ([[1, np.nan, np.nan]], False),
        ([[np.nan] * 3], True),
    ],
)
def test_a_cluster_is_pruned_by_its_mean_and_by_each_column(scores, kept):
    labels, sizes = np.array([0] * len(scores) + [1]), np.arange(1, len(scores) + 2) ** 5
    totals = tally(labels, 2, sizes, np.array([*scores, [4, 4, 4]], float))
    assert good_enough(totals, Quality(columns=["a", "b", "c"])).tolist() == [kept, True]


@pytest.mark.parametrize(("score", "message"), [(0, "b holds only zeros"), (np.nan, "b holds no score")])
def test_a_column_that_says_nothing_is_refused(score, message):
    with pytest.raises(BadInputError, match=message):
        good_enough(tally(np.array([0]), 1, np.array([1]), np.array([[4, score]])), Quality(columns=["a", "b"]))


@pytest.mark.parametrize("books", [0, 2])
@pytest.mark.parametrize("seed", range(15))
def test_the_assured_count_of_tokens_is_really_there(seed, books):
    random, documents = np.random.default_rng(seed), np.zeros(10_000, DOCUMENT)
    documents["position"], documents["size"] = np.arange(10_000), random.lognormal(5.5, 1, 10_000) + 10
    documents["size"][:books] = 2_000_000
    sizes = documents["size"].astype(int)
    tokens = (sizes / np.where(sizes > 10**6, 1.1, random.uniform(2, 5, 10_000))).astype(int)
    (sample,) = first_documents(np.split(documents, 4), [SampleRequest(seed, 0, 0, 300)], large_ones_sooner)
    at = sample["position"]
    count = count_tokens(tokens[at], sizes[at], sizes[at], chances_of(sample, seed), sizes.sum())
    assert 0.85 * tokens.sum() < count.assured <= tokens.sum()
    assert count.estimate == pytest.approx(tokens.sum(), rel=0.06)
    assert count_tokens(tokens, sizes, sizes, np.ones(10_000), sizes.sum()).assured == tokens.sum()
