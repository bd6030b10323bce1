import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy.integrate import quad

from gazechain import datasets, intensity, pair_correlation, pairs, pcf

REFERENCE = Path(__file__).parent / "reference" / "pcf"
SETTINGS = json.loads((REFERENCE / "settings.json").read_text())
WINDOW, R = (0, 10, 0, 8), np.linspace(0, 3, 7)
SMOOTHING = {"window": WINDOW, "sigma": 2, "half_width": 0.5}
CONTROLS = ["uniform", "intensity", "shuffle"]


def kernel(x, h):
    return np.maximum(0.75 / h * (1 - (x / h) ** 2), 0)


def uniform(n, seed=0):
    return np.random.default_rng(seed).uniform(0, (10, 8), (n, 2))


def study(images=2, observers=4, length=6):
    """Simulated scanpaths of uniform points."""
    names = ["image", "observer", "order"]
    index = pd.MultiIndex.from_product([range(n) for n in (images, observers, length)], names=names)
    return pd.DataFrame(uniform(len(index)), index, ["x", "y"]).reset_index()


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


def test_a_scanpath_borrows_its_density_from_the_whole_image():
    table = study()
    image = table.query("image == 1")
    density = intensity.kernel_density(image[["x", "y"]], window=WINDOW, sigma=2)
    own = (image.observer == 2).to_numpy()
    expected = pair_correlation(
        image[own][["x", "y"]],
        R,
        window=WINDOW,
        intensity=np.sqrt(6 * 5) * density[own],
        half_width=0.5,
    )
    curves = pairs.scanpath_curves(table, R, **SMOOTHING)
    assert curves.shape == (8, len(R))
    assert_allclose(curves.loc[1, "all", 2], expected)


def test_single_fixations_and_lone_observers_give_nan():
    assert pairs.scanpath_curves(study(1, 1, 1), R, **SMOOTHING).isna().all(axis=None)
    curves = pairs.scanpath_curves(study().iloc[5:], R, **SMOOTHING)
    assert curves.isna().all(axis=1).tolist() == [True] + [False] * 7
    assert pairs.pair_ratio(study(observers=1), R, half_width=0.5).isna().all(axis=None)


def test_stray_fixations_are_refused_until_dropped():
    table, windows = study(), {0: WINDOW, 1: (0, 5, 0, 8)}
    options = SMOOTHING | {"window": windows.get}
    with pytest.raises(ValueError, match="pairs.within"):
        pairs.scanpath_curves(table, R, **options)
    kept = pairs.within(table, windows.get)
    assert_array_equal(kept.x, table.query("image == 0 or x <= 5").x)
    assert pairs.scanpath_curves(kept, R, **options).notna().any(axis=None)


@pytest.mark.parametrize("control", CONTROLS)
def test_a_control_depends_only_on_its_seed_and_its_image(control):
    draw = partial(pairs.control_scanpaths, control=control, window=WINDOW)
    table = study()
    drawn = draw(table)
    assert_array_equal(drawn[["observer", "order"]], table[["observer", "order"]])
    alone = draw(table.query("image == 1").iloc[::-1])
    assert_frame_equal(alone, drawn.query("image == 1").reset_index(drop=True))
    assert not np.allclose(drawn.x, draw(table, seed=1).x)
    assert (set(alone.x) == set(table.query("image == 1").x)) == (control == "shuffle")


@pytest.mark.parametrize("control", CONTROLS)
def test_control_curves_analyse_controls_as_if_they_were_data(control):
    table = study().iloc[5:]
    drawn = pairs.control_scanpaths(table, control, window=WINDOW)
    curves = pairs.control_curves(table, control, R, replicates=1, **SMOOTHING)
    assert_allclose(curves[0], pairs.scanpath_curves(drawn, R, **SMOOTHING).mean())
    many = pairs.control_curves(table, control, R, replicates=3, **SMOOTHING)
    assert len(np.unique(many, axis=0)) == 3


def test_bad_controls_are_named():
    with pytest.raises(ValueError, match="'poisson'"):
        pairs.control_scanpaths(study(), "poisson", window=WINDOW)
    with pytest.raises(ValueError, match="image 0 do not vary"):
        pairs.control_scanpaths(study().assign(x=1), "intensity", window=WINDOW)
    with pytest.raises(ValueError, match="not 0"):
        pairs.control_curves(study(), "shuffle", R, replicates=0, **SMOOTHING)


def test_pair_ratio_compares_two_means_over_pairs():
    table = study(images=1).iloc[2:]
    xy, own = table[["x", "y"]].to_numpy(), (table.observer == 0).to_numpy()
    near = kernel(R[:, None, None] - np.linalg.norm(xy[:, None] - xy, axis=2), 2)
    same = near[:, np.outer(own, own) & ~np.eye(len(xy), dtype=bool)].mean(axis=1)
    different = near[:, np.outer(own, ~own)].mean(axis=1)
    ratio = pairs.pair_ratio(table, R, half_width=2, by="observer")
    assert_allclose(ratio.loc[0], same / different)


def test_pair_ratio_ignores_a_hot_spot_and_sees_an_observer_who_lingers():
    table, rng = study(100, 10, 10), np.random.default_rng(0)
    table[["x", "y"]] = rng.normal(0, 1, (len(table), 2))
    assert_allclose(pairs.pair_ratio(table, R, half_width=0.5).mean(), 1, atol=0.06)
    table[["x", "y"]] += np.repeat(rng.normal(0, 1, (1000, 2)), 10, axis=0)
    # The gap between two observers has twice the variance, so half the density at 0.
    close = pairs.pair_ratio(table, [0], half_width=0.5, by="condition")
    assert close.iloc[0, 0] == pytest.approx(2, abs=0.2)


def test_real_scanpaths_cluster_more_than_shuffled_ones(real):
    window = partial(datasets.window, "colour")
    table = pairs.within(real("colour").query("image <= 10"), window)
    options = {"r": [15], "window": window, "sigma": 150, "half_width": 15}
    shuffled = pairs.control_curves(table, "shuffle", replicates=19, **options)
    assert pairs.scanpath_curves(table, **options).mean().item() > shuffled.max() > 1
