"""Cutting a named source by its own columns."""

import numpy as np
import pyarrow as pa
import pytest

from mixclimb.api.data import NamedSource
from mixclimb.cluster.kmeans import fit_centroids
from mixclimb.cluster.labels import combinations_of, quantile_edges, quantile_labels
from mixclimb.cluster.partition import KeptClusters
from mixclimb.plan.sources import cluster_names_of


@pytest.mark.parametrize(
    ("scores", "count", "expected"),
    [
        ([5, 1, 4, 2, 6, 3], 3, ["q3", "q1", "q2", "q1", "q3", "q2"]),
        ([0, 0, 0, 0, 1, 2], 2, ["q1", "q1", "q1", "q1", "q2", "q2"]),
        ([0, 1, 2, 2, 2, 2], 2, ["q1", "q1", "q2", "q2", "q2", "q2"]),
        ([7, 7, 7], 3, ["q2", "q2", "q2"]),
        ([1, np.nan, 2], 2, ["q1", None, "q2"]),
        ([np.nan], 2, [None]),
        (range(10), 10, [f"q{at:02}" for at in range(1, 11)]),
    ],
)
def test_quantiles_are_as_even_as_equal_scores_allow(scores, count, expected):
    scores = np.array(scores, float)
    assert quantile_labels(scores, quantile_edges(scores, count)).to_pylist() == expected


def test_each_document_has_the_combination_of_its_labels():
    columns = [pa.array(["a", "b", None, "a"]), pa.array(["x", "x", "y", "x"])]
    combinations, numbers = combinations_of(columns, 4)
    assert [combinations[at] for at in numbers] == [("a", "x"), ("b", "x"), ("(none)", "y"), ("a", "x")]
    assert len(combinations) == 3


def test_no_two_combinations_have_one_name():
    fields = {"name": "web", "uri": "a", "labelColumns": ["topic", "kind"], "quantiles": {"edu": 2}}
    combinations = [("a-b", "c", "q1"), ("a", "b-c", "q1"), ("a", "b", "q2")]
    first, second, third = cluster_names_of(NamedSource.model_validate(fields), combinations)
    assert first != second
    assert (first[:-7], second[:-7], third) == ("web-a-b-c-edu-q1", "web-a-b-c-edu-q1", "web-a-b-edu-q2")


def test_new_documents_of_the_same_kind_fit_as_well_as_those_that_were_fitted_on():
    random = np.random.default_rng(0)
    centres = random.normal(size=(8, 64))
    old, new = ((centres[np.arange(400) % 8] + 2 * random.normal(size=(400, 64))).astype("f4") for _ in range(2))
    centroids = fit_centroids(old, 16, 0, centre=False)
    fit = centroids.cosines(new).mean()
    assert centroids.held_out_cosines(old).mean() == pytest.approx(fit, abs=0.02)
    assert centroids.cosines(old).mean() > fit + 0.05


def test_a_kept_merge_places_what_now_passes_and_drops_what_has_emptied():
    centroids = np.array([[1, 0], [0, 1], [-1, 0], [-0.9, 0.1]])
    totals = np.array([[5, 50], [0, 0], [5, 50], [5, 50]], float)
    (groups, audit), left = KeptClusters.of(totals, None, 1).as_before(centroids, np.array([0, 1, 2, -1]))
    assert (groups.tolist(), left.tolist()) == ([0, -1, 1, 1], [0, 2])
    assert audit.shares == pytest.approx([1 / 3, 2 / 3])
