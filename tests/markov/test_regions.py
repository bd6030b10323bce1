"""k-means, the other clustering methods, and assignment to regions."""

import numpy as np
import pytest
from gazechain.kmeans import kmeans
from gazechain.regions import centres, nearest_centre, nearest_neighbours
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid

from gazechain.clustering import gaussian_mixture, hierarchical

KS = np.arange(2, 11)


def clumps(seed, n=130):
    rng = np.random.default_rng(seed)
    return rng.uniform(-400, 400, (5, 2))[rng.integers(5, size=n)] + rng.normal(0, 70, (n, 2))


def sum_of_squares(points, labels):
    return sum(points[labels == s].var(axis=0).sum() * (labels == s).sum() for s in set(labels))


def test_the_objective_is_as_good_as_scikit_learns():
    ratios = [
        sum_of_squares(points, labels)
        / KMeans(k, init="random", n_init=10, random_state=0).fit(points).inertia_
        for points in map(clumps, range(8))
        for k, labels in zip(KS, kmeans(points, KS))
    ]
    assert np.mean(ratios) <= 1 and np.median(ratios) <= 1 + 1e-9


@given(st.integers(0, 999), st.integers(2, 6))
def test_no_single_move_lowers_the_objective(seed, k):
    points = clumps(seed, 25)
    labels = kmeans(points, [k], seed)[0]
    least = sum_of_squares(points, labels)
    assert set(labels) == set(range(k))
    for i, other in np.ndindex(len(points), k):
        moved = np.where(np.arange(len(points)) == i, other, labels)
        assert sum_of_squares(points, moved) >= least * (1 - 1e-4)


def test_one_k_does_not_depend_on_the_others_or_on_the_order_of_points():
    points, order = clumps(0), np.random.default_rng(0).permutation(130)
    assert (kmeans(points[order], [7])[0] == kmeans(points, KS)[5][order]).all()


def test_duplicates_leave_spare_regions_empty():
    labels = kmeans(np.repeat([[0.0, 0], [1, 1]], 5, axis=0), [4])[0]
    assert sorted(np.bincount(labels, minlength=4)) == [0, 0, 5, 5]


@pytest.mark.parametrize("distance", [1e4, 1e9, 1e12])
def test_a_far_outlier_gets_its_own_region_and_leaves_the_rest_alone(distance):
    rng = np.random.default_rng(0)
    points = np.r_[rng.normal(0, 1, (20, 2)), rng.normal(30, 1, (20, 2)), [[distance, 0]]]
    best = min(
        (kmeans(points, [3], seed)[0] for seed in range(5)),
        key=lambda labels: sum_of_squares(points, labels),
    )
    assert adjusted_rand_score(best, [0] * 20 + [1] * 20 + [2]) == 1


@pytest.mark.parametrize("metric", ["cityblock", "euclidean", "chebyshev"])
@pytest.mark.parametrize("linkage", ["ward", "complete", "average"])
def test_trees_are_cut_as_scipy_cuts_them(metric, linkage):
    points = clumps(1, 60)
    tree = hierarchy.linkage(pdist(points, metric), linkage)
    for k, ours in zip(KS, hierarchical(metric, linkage)(points, KS, 0)):
        assert set(ours) == set(range(k))
        assert adjusted_rand_score(ours, hierarchy.fcluster(tree, k, "maxclust")) == 1


@pytest.mark.parametrize("k", [2, 4, 7])
def test_the_mixture_is_scikit_learns_from_the_same_start(k):
    points = clumps(k)
    points = (points - points.mean(axis=0)) / (points - points.mean(axis=0)).std()
    start = kmeans(points, [k])[0]
    groups = [points[start == s] for s in range(k)]
    peer = GaussianMixture(
        k,
        weights_init=np.bincount(start) / len(start),
        means_init=[group.mean(axis=0) for group in groups],
        precisions_init=[np.linalg.inv(np.cov(g.T, ddof=0) + 1e-6 * np.eye(2)) for g in groups],
    )
    assert (gaussian_mixture(points, [k])[0] == peer.fit_predict(points)).mean() > 0.98


def test_assignment_is_scikit_learns():
    points, at, ks = clumps(2), clumps(3, 200), np.array([2, 5])
    labels = kmeans(points, ks)
    by_centre = nearest_centre(ks, points, labels, at)[1]
    assert (by_centre == NearestCentroid().fit(points, labels[1]).predict(at)).all()
    assert (by_centre == cdist(at, centres(points, labels[1], 5)).argmin(axis=1)).all()
    by_vote = nearest_neighbours(ks, points, labels, at, 9)[0]  # two regions cannot tie
    assert (by_vote == KNeighborsClassifier(9).fit(points, labels[0]).predict(at)).all()


def test_a_tied_vote_goes_to_the_nearest_voter():
    points, labels = np.array([[0.0, 0], [10, 0]]), np.array([[0, 1]])
    at = np.array([[4.0, 0], [6, 0]])
    assert nearest_neighbours(np.array([2]), points, labels, at, 99).tolist() == [[0, 1]]
