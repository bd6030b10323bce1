import numpy as np
import oracle
import pytest
from gazechain.density import AUTHORS_GRID, _exp, bandwidth, log_density, snap_to_grid
from hypothesis import given
from hypothesis import strategies as st


@given(st.integers(0, 999), st.integers(3, 60))
def test_the_density_is_the_plain_sum_even_far_away(seed, n):
    rng = np.random.default_rng(seed)
    points, at = (rng.normal(size=(n, 2)) * [1, 30], rng.normal(size=(3, 2)) * [[1], [50], [1e5]])
    ours = log_density(points, at, bandwidth(points))
    assert np.isfinite(ours).all()
    assert ours == pytest.approx(oracle.log_kde(points, at), rel=1e-11)


def test_the_fast_exponential_is_the_librarys():
    z = -np.geomspace(1e-9, 1e3, 2000)
    assert [_exp(value) for value in z] == pytest.approx(np.exp(z), rel=0, abs=1e-13)


def test_a_density_without_a_bandwidth_or_a_position_is_nan():
    points, at = np.eye(2), np.array([[0, 0], [np.nan, 0]])
    assert np.isnan(log_density(points, at, bandwidth(points))).all()
    assert np.isnan(log_density(points, at, np.ones(2))).tolist() == [False, True]


def test_the_density_integrates_to_one():
    points, axis = np.random.default_rng(0).normal(size=(20, 2)), np.arange(-8, 8, 0.1)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    assert np.exp(log_density(points, grid, bandwidth(points))).sum() == pytest.approx(100)


def test_too_few_or_unspread_points_have_no_bandwidth():
    assert np.isnan(bandwidth(np.eye(2))).all()
    assert np.isnan(bandwidth(np.array([[0, 5], [1, 5], [2, 5]]))).tolist() == [False, True]


def test_the_grid_is_read_strictly_below_the_point():
    xs, ys = AUTHORS_GRID
    points = np.array([[xs[7], ys[7] + 1e-6], [-9999, 9999]])
    assert snap_to_grid(points).tolist() == [[xs[6], ys[7]], [xs[0], ys[-1]]]
