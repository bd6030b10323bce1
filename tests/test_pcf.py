import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import quad

from gazechain import pair_correlation, pcf

REFERENCE = Path(__file__).parent / "reference" / "pcf"
SETTINGS = json.loads((REFERENCE / "settings.json").read_text())
WINDOW, R = (0, 10, 0, 8), np.linspace(0, 3, 7)


def kernel(x, h):
    return np.maximum(0.75 / h * (1 - (x / h) ** 2), 0)


def uniform(n, seed=0):
    return np.random.default_rng(seed).uniform(0, (10, 8), (n, 2))


@pytest.mark.parametrize("name", SETTINGS)
@pytest.mark.parametrize(
    ("correction", "column", "tolerance"),
    [
        ("translation", "trans_r_sum", 1e-9),
        ("isotropic", "iso_r_sum", 1e-9),
        ("translation", "trans_r", 1e-4),  # pcfinhom itself bins the distances
    ],
)
def test_agrees_with_spatstat(name, correction, column, tolerance):
    points = pd.read_csv(REFERENCE / f"{name}_points.csv")
    curves = pd.read_csv(REFERENCE / f"{name}_pcf.csv")
    g = pair_correlation(
        points[["x", "y"]],
        curves.r,
        window=SETTINGS[name]["window"],
        intensity=points.intensity,
        half_width=SETTINGS[name]["half_width"],
        correction=correction,
    )
    assert_allclose(g, curves[column], rtol=0, atol=tolerance)


@given(st.integers(0, 999), st.integers(2, 30), st.floats(0.05, 3))
def test_equals_the_plain_sum_at_uneven_distances(seed, n, h):
    rng = np.random.default_rng(seed)
    xy, rate = uniform(n, seed), rng.uniform(0.5, 2, n)
    r = np.r_[0, np.sort(rng.uniform(0, 5, 8))]
    i, j = np.nonzero(~np.eye(n, dtype=bool))
    dx, dy = np.abs(xy[i] - xy[j]).T
    weight = 1 / (rate[i] * rate[j] * (10 - dx) * (8 - dy))
    radius = [quad(lambda s, c: kernel(c - s, h) * s, max(c - h, 0), c + h, (c,))[0] for c in r]
    expected = kernel(r[:, None] - np.hypot(dx, dy), h) @ weight / (2 * np.pi) / radius
    g = pair_correlation(xy, r, window=WINDOW, intensity=rate, half_width=h)
    assert_allclose(g, expected, rtol=1e-9, atol=1e-12)


@given(st.floats(0.01, 100), st.sampled_from(["translation", "isotropic"]))
def test_units_origin_axes_and_row_order_do_not_matter(scale, correction):
    xy, curve = uniform(30), partial(pair_correlation, correction=correction)
    moved = curve(
        scale * (xy[::-1, ::-1] - 3),
        scale * R,
        window=scale * np.array([-3, 5, -3, 7]),
        half_width=scale * 0.5,
    )
    assert_allclose(moved, curve(xy, R, window=WINDOW, half_width=0.5), rtol=1e-8)


@pytest.mark.parametrize("correction", ["translation", "isotropic"])
def test_small_uniform_patterns_average_1_even_at_0(correction):
    groups = np.repeat(np.arange(20_000), 5)
    g = pair_correlation(
        uniform(len(groups)), R, window=WINDOW, half_width=1, correction=correction, groups=groups
    )
    assert (abs(g.mean(axis=0) - 1) < 4 * g.std(axis=0) / np.sqrt(len(g))).all()


def test_groups_are_separate_patterns_in_sorted_order():
    xy, labels = uniform(21), np.array(["b", "a"] * 10 + ["c"])
    curve = partial(pair_correlation, r=R, window=WINDOW, half_width=0.5)
    expected = [curve(xy[labels == "a"]), curve(xy[labels == "b"]), R * np.nan]
    assert_allclose(curve(xy, groups=labels), expected)


def test_deviation_is_the_integral_of_the_squared_gap():
    r = np.linspace(0, 2, 2001)
    assert_allclose(pcf.deviation([1 + r, r**0], r), [8 / 3, 0], atol=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"points": [[1, 1], [11, 2]]}, r"1 of 2 points are outside .* \[11.0, 2.0\]"),
        ({"points": [[1, 1], [np.nan, 2]]}, "nan"),
        ({"points": [[1, 1]]}, "2 or more points, not 1"),
        ({"points": np.ones((2, 5))}, r"\(2, 5\)"),
        ({"intensity": [1, 0, 1]}, "positive and finite, not 0"),
        ({"intensity": -2}, "not -2"),
        ({"intensity": np.nan}, "not nan"),
        ({"intensity": [1, 1]}, r"3 points, but intensity has shape \(2,\)"),
        ({"half_width": 0}, "half_width must be positive"),
        ({"half_width": 1e-320}, "half_width must be positive"),
        ({"half_width": [1, 2]}, r"not \[1, 2\]"),
        ({"r": [0, np.nan]}, "increasing"),
        ({"r": [2, 1]}, "increasing"),
        ({"r": [-1, 1]}, "0 or more"),
        ({"r": []}, "increasing"),
        ({"r": [1, 8]}, "reaches 8.5, beyond the window's shorter side of 8"),
        ({"correction": "border"}, "'border'"),
        ({"groups": [1, 2]}, "3 points need 3 groups"),
    ],
)
def test_bad_input_is_named(change, message):
    good = {"points": uniform(3), "r": R, "window": WINDOW, "half_width": 0.5}
    with pytest.raises(ValueError, match=message):
        pair_correlation(**good | change)


def test_pair_counts_are_the_plain_sums_and_check_their_input():
    xy, groups = uniform(25), np.arange(25) % 3
    near = kernel(R[:, None, None] - np.linalg.norm(xy[:, None] - xy, axis=2), 1)
    near *= 1 - np.eye(25)
    within, to_rest = pcf.pair_counts(xy.tolist(), R, groups=groups, half_width=1)
    for group in range(3):
        own = groups == group
        assert_allclose(within[group], near[:, own][:, :, own].sum(axis=(1, 2)))
        assert_allclose(to_rest[group], near[:, own][:, :, ~own].sum(axis=(1, 2)))
    for bad, message in [([[0, np.inf]], "finite"), ([], "1 or more"), (xy[:2], "2 groups")]:
        with pytest.raises(ValueError, match=message):
            pcf.pair_counts(bad, R, groups=[1], half_width=1)
