import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gazechain import bumps, density, predictive
from gazechain.predictive import CONSTANTS, estimate_constants, fit_predictor, score_scanpaths
from gazechain.scanpaths import FIRST, FOLLOWS, RESUMES
from gazechain.simulation import random_model, simulate_scanpaths

ARRAY = np.array(CONSTANTS.T, order="C")
seeds = st.integers(0, 10_000)


def study(seed=0, observers=5, length=8):
    model = random_model((0, 800, 0, 600), np.random.default_rng(seed))
    return simulate_scanpaths(model, observers=observers, length=length, seed=seed)


def xy(table):
    return np.column_stack([table.x, table.y])


def oracle(known, path):
    """One scanpath's log density, bump by bump, with SciPy's Student t."""
    middle = xy(known).mean(axis=0)
    spread = np.linalg.norm(xy(known) - middle, axis=1).mean()
    crowd, own = ((xy(table) - middle) / spread @ [1, 1j] for table in (known, path))
    place = dict(zip(zip(known.observer, known.order), crowd))
    mine, number = dict(zip(path.order, own)), known.groupby("observer").cumcount() + 1
    total = 0

    def close(offset):
        return 1 / (1 + abs(offset / 0.2) ** 2)

    def describe(kind, z, now, before):
        f = {kind: 1, "crowding": np.log1p(100 * np.mean(close(crowd - z) ** 2))}
        if now is not None and kind != "jump":
            way = (z - now) / (abs(z - now) + 0.02)
            f["distance"] = np.log(abs(z - now) + 0.2)
            f["distance squared"] = f["distance"] ** 2
            f["horizontal"], f["cardinal"] = (way**2).real, (way**4).real
            if before is not None:
                heading = (now - before) / (abs(now - before) + 0.02)
                f["onward"] = (way * heading.conjugate()).real
        return f

    for t, (order, target) in enumerate(mine.items()):
        now, before = mine.get(order - 1), mine.get(order - 2)
        listed = [(0j, 1, {"background": 1})]
        for ((who, step), z), rank in zip(place.items(), number):
            f = describe("others", z, now, before)
            f["same time"] = -abs(np.log(rank / (t + 1)))
            if now is not None and (who, step - 1) in place:
                f["same route"] = close(place[who, step - 1] - now)
            listed.append((z, 1 / len(crowd), f))
        for step, z in list(mine.items())[:t]:
            kind = "jump" if step == order - 1 else "return"
            listed.append((z, 1, describe(kind, z, now, before)))
        centres, shares, features = zip(*listed)
        shape = np.exp(pd.DataFrame(features, columns=CONSTANTS.index).fillna(0) @ CONSTANTS)
        offsets = (target - np.array(centres)) / shape.width.to_numpy()
        heights = stats.multivariate_t([0, 0], df=6).pdf(np.c_[offsets.real, offsets.imag])
        heights /= (shape.width * spread) ** 2
        total += np.log(np.average(heights, weights=shape.weight * np.array(shares)))
    return total


@pytest.mark.parametrize("gaps", [[], [2, 11, 12, 20]])
def test_scores_agree_with_a_slow_oracle(gaps):
    table = study(observers=3).drop(index=gaps)
    for row in score_scanpaths(table).itertuples():
        held = table.observer == row.observer
        known, path = table[~held], table[held]
        null = density.log_density(xy(known), xy(path), density.bandwidth(xy(known)))
        assert row.loglik == pytest.approx(oracle(known, path))
        assert row.bits == pytest.approx((row.loglik - null.sum()) / np.log(2) / len(path))


@pytest.mark.parametrize("past", [0, 1, 2, 7])
def test_each_density_integrates_to_one(past):
    table = study()
    predictor = fit_predictor(table.query("observer > 1"))
    u = np.linspace(-6, 6, 500)  # x = 100 sinh(u) reaches far into the tails
    nodes, cells = 100 * np.sinh(u), 100 * np.cosh(u) * (u[1] - u[0])
    at = np.stack(np.meshgrid(400 + nodes, 300 + nodes), -1).reshape(-1, 2)
    heights = np.exp(predictor.log_density(at, history=xy(table)[:past]))
    assert 0.9999 < heights @ np.outer(cells, cells).ravel() < 1 + 1e-6


@given(seeds, st.integers(1, 7))
def test_no_density_sees_the_future(seed, cut):
    table = study(seed)
    predictor, path = fit_predictor(table.query("observer > 1")), xy(table)[:8]
    link = np.r_[FIRST, [FOLLOWS] * 7]
    whole = bumps.log_path_density(predictor.crowd, path, link, ARRAY)[0]
    told_only_the_past = [predictor.log_density(path[t], history=path[:t])[0] for t in range(8)]
    assert whole == pytest.approx(told_only_the_past)

    path[cut:], link[cut:] = path[cut:] + 99, RESUMES
    changed = bumps.log_path_density(predictor.crowd, path, link, ARRAY)[0]
    assert (changed[:cut] == whole[:cut]).all() and changed[cut] != whole[cut]


@given(seeds, st.floats(-6, 6), st.floats(-1e4, 1e4))
def test_units_origin_and_row_order_play_no_part(seed, power, shift):
    table, unit = study(seed), 10**power
    moved = table.assign(x=(table.x + shift) * unit, y=(shift - table.y) * unit)
    moved = moved.sample(frac=1, random_state=seed)
    assert score_scanpaths(moved, n_jobs=1).bits.to_numpy() == pytest.approx(
        score_scanpaths(table, n_jobs=1).bits.to_numpy(), abs=1e-6
    )


def test_other_images_and_workers_play_no_part():
    both = score_scanpaths(pd.concat([study(), study(1).assign(image=2)]), n_jobs=2)
    pd.testing.assert_frame_equal(both[:5], score_scanpaths(study(), n_jobs=1))


def test_a_wild_fixation_has_a_finite_score():
    table = study()
    table.loc[3, "x"] = 1e9
    assert np.isfinite(score_scanpaths(table).loglik).all()


def test_simulated_first_fixations_match_the_density():
    predictor = fit_predictor(study())
    drawn = xy(predictor.simulate(observers=4000, length=1))
    nodes = np.arange(2.5, 800, 5)
    at = np.stack(np.meshgrid(nodes, nodes, indexing="ij"), -1).reshape(-1, 2)
    cells = 25 * np.exp(predictor.log_density(at)).reshape(8, 20, 8, 20).sum((1, 3))
    counts = np.histogram2d(*drawn.T, bins=8, range=[(0, 800)] * 2)[0]
    common = 4000 * cells > 10
    seen, expected = counts[common], 4000 * cells[common]
    rest = 4000 - seen.sum(), 4000 - expected.sum()
    assert stats.chisquare([*seen, rest[0]], [*expected, rest[1]]).pvalue > 0.001


def test_simulated_scanpaths_match_the_density():
    # A log density's gradient has mean zero on draws from that density, and only there.
    predictor, link = fit_predictor(study()), np.r_[FIRST, [FOLLOWS] * 7]
    paths = xy(predictor.simulate(observers=500, length=8)).reshape(-1, 8, 2)

    def least_p(paths):
        slopes = [bumps.log_path_density(predictor.crowd, p, link, ARRAY)[1] for p in paths]
        return stats.ttest_1samp(slopes, 0).pvalue.min()

    assert least_p(paths) > 0.01 / ARRAY.size
    assert least_p(np.random.default_rng(0).permutation(paths, axis=1)) < 1e-8


def test_simulation_is_seeded_and_is_a_fixation_table():
    predictor = fit_predictor(study())
    first = predictor.simulate(observers=3, length=4, seed=1)
    pd.testing.assert_frame_equal(first, predictor.simulate(observers=3, length=4, seed=1))
    assert (first.x != predictor.simulate(observers=3, length=4).x).all()
    assert first.order.tolist() == [1, 2, 3, 4] * 3
    assert first.observer.tolist() == [1] * 4 + [2] * 4 + [3] * 4


def test_gradient_matches_finite_differences():
    table = study()
    link = np.r_[FIRST, [FOLLOWS] * 3, RESUMES, [FOLLOWS] * 3]
    inputs = fit_predictor(table.query("observer > 1")).crowd, xy(table)[:8], link
    gradient = bumps.log_path_density(*inputs, ARRAY)[1]
    for step, slope in zip(1e-6 * np.eye(24).reshape(24, 2, 12), gradient.ravel()):
        up, down = (bumps.log_path_density(*inputs, ARRAY + s)[0].sum() for s in (step, -step))
        assert slope == pytest.approx((up - down) / 2e-6, abs=1e-5)


def test_estimation_finds_order_only_where_there_is_some():
    ordered = fit_predictor(study()).simulate(observers=30, length=15)
    shuffled = ordered.assign(order=np.random.default_rng(0).permutation(15).tolist() * 30)
    found, none = estimate_constants(ordered), estimate_constants(shuffled)
    assert found.weight["onward"] > 0.4 > abs(none.weight["onward"])
    fitted = score_scanpaths(shuffled, constants=none).loglik.sum()
    assert fitted > score_scanpaths(shuffled).loglik.sum()


def test_without_history_features_the_history_is_ignored():
    without = [name for name in bumps.FEATURES[1:] if name not in ("background", "crowding")]
    table = study()
    predictor = fit_predictor(table, constants=estimate_constants(table, without=without))
    assert predictor.log_density(xy(table), history=xy(table)[:5]) == pytest.approx(
        predictor.log_density(xy(table))
    )


def test_constants_are_the_optimum_on_the_odd_colour_images(real):
    odd = real("colour").query("image % 2 == 1")
    assert (estimate_constants(odd) - CONSTANTS).abs().max(axis=None) < 0.1


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        (study(observers=1), "fewer than 2 observers"),
        (study(observers=2, length=2), predictive.NO_SPREAD),
        (study().assign(y=3.0), predictive.NO_SPREAD),
    ],
)
def test_an_image_that_cannot_be_scored_gives_a_reason(table, reason):
    scores = score_scanpaths(pd.concat([table, study().assign(image=2)]))
    bad, good = scores.query("image == 1"), scores.query("image == 2")
    assert bad[["loglik", "bits"]].isna().all(axis=None) and (bad.reason == reason).all()
    assert good.bits.notna().all() and (good.reason == "").all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: fit_predictor(t.assign(image=t.observer)), "this table has 5"),
        (lambda t: fit_predictor(t.assign(x=0)), "no spread"),
        (lambda t: fit_predictor(t).log_density([1, 2, 3]), r"shape \(1, 3\)"),
        (lambda t: fit_predictor(t).log_density([1, 2], history=[1, np.nan]), "not nan"),
        (lambda t: fit_predictor(t).simulate(length=0), "length .* not 0"),
        (lambda t: score_scanpaths(t, constants=CONSTANTS.drop("jump")), "'jump'"),
        (lambda t: score_scanpaths(study(observers=101, length=100)), "10,100"),
        (lambda t: estimate_constants(t, without=["colour"]), "'colour'"),
        (lambda t: estimate_constants(t.query("observer == 1")), "no scanpath"),
    ],
)
def test_bad_input_is_quoted(call, message):
    with pytest.raises(ValueError, match=message):
        call(study())
