import joblib
import numpy as np
import oracle
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from gazechain import bayes_factors, cross_validate, fit_chain, fit_null
from gazechain.clustering import gaussian_mixture, hierarchical
from gazechain.scanpaths import deal_folds, one_image
from gazechain.simulation import MarkovModel, simulate_scanpaths

CENTRES = np.array([[-300, 0], [0, 250], [300, -100]])
START = np.array([0.2, 0.5, 0.3])
STICKY = np.array([[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.25, 0.05, 0.7]])
MODEL = MarkovModel(CENTRES, 40, START, STICKY)


def scores(fixations, **options):
    return bayes_factors(cross_validate(fixations, **options))


def strips(points, ks, seed=0):
    return np.array([points[:, 0].argsort().argsort() * k // len(points) for k in ks])


@pytest.mark.parametrize("robust", [False, True])
def test_every_fold_equals_the_oracle_on_fixed_labels(study, robust):
    ragged = study.query("image == 1 and condition == 'a' and (observer != 'B' or order == 1)")
    ragged = ragged.assign(x=ragged.x.mask(ragged.index == ragged.index[3], 5000))  # a stray
    paths = {name: own[["x", "y"]].to_numpy() for name, own in ragged.groupby("observer")}
    folds = cross_validate(ragged, ks=[2, 5], clustering=strips, robust=robust)
    assert len(folds) == 3 * 5
    for row in folds.itertuples():
        others = [path for name, path in paths.items() if name != row.observer]
        loglik, from_order = oracle.score(others, paths[row.observer], row.k, strips, robust)
        null, _ = oracle.score(others, paths[row.observer], 1, strips, robust)
        assert row.fixations == len(paths[row.observer])
        assert row.loglik == pytest.approx(loglik, rel=1e-11)
        assert row.log2_bf == pytest.approx((null - loglik) / np.log(2), rel=1e-9, abs=1e-9)
        assert row.log2_order == pytest.approx(-from_order / np.log(2), abs=1e-9)
        assert row.log2_density + row.log2_order == pytest.approx(row.log2_bf, abs=1e-9)


@pytest.mark.parametrize("options", [{}, {"grid": True}, {"robust": False}, {"neighbours": 3}])
def test_a_fitted_chain_scores_as_the_sweep_does(options):
    table = simulate_scanpaths(MODEL).drop(index=[4, 40])  # with gaps
    new = one_image(table.query("observer == 1"))
    chain = fit_chain(table.query("observer > 1"), 4, seed=2, **options)
    fold = cross_validate(table, seed=2, **options).query("k == 4 and observer == 1")
    assert chain.log_terms(new).sum() == pytest.approx(fold.loglik.item())


def test_a_chain_shows_its_counts_and_their_posterior_means():
    x = [0, 1, 100, 2, 101, 102, 103]
    table = pd.DataFrame({"observer": list("aaabbbb"), "image": 1, "x": x, "y": range(7)})
    chain = fit_chain(table, 2.0, seed=np.int32(1))
    assert chain.states.tolist() == [0, 0, 1, 0, 1, 1, 1]
    assert chain.initial_counts.tolist() == [2, 0]
    assert chain.transition_counts.tolist() == [[1, 2], [0, 2]]
    assert chain.initial == pytest.approx([2.5 / 3, 0.5 / 3])
    assert chain.transitions.ravel() == pytest.approx([1.5 / 4, 2.5 / 4, 0.5 / 3, 2.5 / 3])
    assert chain.assign([[-5, 0], [60, 0]]).tolist() == [0, 1]
    with pytest.raises(ValueError, match="regions from 0 to 1"):
        chain.log_region_density([[0, 0]], 2)


def test_the_papers_numbers_are_those_of_the_first_release(study, root):
    stored = pd.read_csv(root / "tests/reference/release_0_1_scores.csv")
    ties = study.round(
        {"x": -1, "y": -1}
    )  # equal distances, which a tree settles by the order of its points
    ours = {
        "centre": cross_validate(study, grid=True, seed=3),
        "vote": cross_validate(study, grid=True, neighbours=9),
        "mixture": cross_validate(study, grid=True, clustering=gaussian_mixture),
        "tree": cross_validate(ties, grid=True, clustering=hierarchical("chebyshev", "complete")),
        "gaps": cross_validate(study[study.order % 5 != 3], grid=True),
        "exact": cross_validate(study, robust=False),
    }
    for name, folds in ours.items():
        np.testing.assert_allclose(bayes_factors(folds).log2_bf, stored[name], atol=1e-8)


def test_we_agree_with_the_authors_program(real, root):
    folds = cross_validate(real("colour"), grid=True, neighbours=9)
    null = pd.read_csv(root / "tests/reference/authors_null_loglik.csv")
    both = folds[folds.k == 1].merge(null, on=["image", "condition", "observer"])
    assert len(both) == 1792
    np.testing.assert_allclose(both.loglik_x, both.loglik_y, rtol=1e-9)

    theirs = pd.read_csv(root / "book/_data/authors_scores.csv")
    both = bayes_factors(folds).merge(theirs, on=["image", "condition"])
    gaps = (both.log2_bf_x - both.log2_bf_y).abs()
    # Two runs of their program differ by 0.04 and 0.4, and correlate at 0.996.
    assert len(both) == 180 and gaps.median() < 0.06 and gaps.quantile(0.9) < 0.6
    assert both.log2_bf_x.corr(both.log2_bf_y, method="spearman") > 0.99


def test_the_true_k_and_transition_matrix_are_recovered():
    assert [scores(simulate_scanpaths(MODEL, seed=seed)).k.item() for seed in range(8)] == [3] * 8
    chain = fit_chain(simulate_scanpaths(MODEL, observers=1000), 3)
    np.testing.assert_allclose(chain.transitions, STICKY, atol=0.03)
    np.testing.assert_allclose(chain.initial, START, atol=0.05)
    np.testing.assert_allclose(chain.centres, CENTRES, atol=3)


def test_independent_draws_show_no_order_effect():
    def order_parts(model):
        images = [simulate_scanpaths(model, seed=s).assign(image=s) for s in range(30)]
        return scores(pd.concat(images), ks=[3]).log2_order

    memoryless = order_parts(MODEL._replace(transitions=np.tile(START, (3, 1))))
    assert 0 < memoryless.mean() < 1  # the small price of parameters that are not needed
    assert (order_parts(MODEL) < -1).all()


def test_a_central_start_is_not_order():
    centres, start = np.vstack([CENTRES, [0, 0]]), [0, 0, 0, 1]
    model = MarkovModel(centres, 30, start, np.tile([*START, 0], (4, 1)))
    images = [simulate_scanpaths(model, seed=s).assign(image=s) for s in range(30)]
    assert scores(pd.concat(images), ks=[4]).log2_order.mean() > 0


OPTIONS = [
    {},
    {"robust": False},
    {"folds": 3},
    {"neighbours": 1},
    {"neighbours": 4, "folds": 2},
    {"clustering": gaussian_mixture},
    {"clustering": hierarchical("euclidean", "ward")},
    {"clustering": hierarchical("chebyshev", "complete"), "neighbours": 3},
    {"clustering": hierarchical("cityblock", "average")},
]
every_option = pytest.mark.parametrize("options", OPTIONS, ids=range(len(OPTIONS)))
cell_sizes = st.sampled_from([1e-6, 1, 20, 50])  # a coarse grid of positions makes many ties


def on_cells(table, size):
    return table.assign(x=(table.x / size).round() * size, y=(table.y / size).round() * size)


@every_option
@settings(max_examples=8)
@given(seed=st.integers(0, 999), size=cell_sizes)
def test_row_order_names_workers_and_other_images_change_nothing(study, options, seed, size):
    table = on_cells(study.query("image < 3"), size)
    expected = scores(table, seed=seed, n_jobs=1, **options).query("image == 2")
    rng = np.random.default_rng(seed)
    names = dict(zip("ABCDEFGHIJ", rng.permutation(10)))
    other = table.query("image == 2").sample(frac=1, random_state=rng)
    other = other.assign(image="renamed", observer=other.observer.map(names))
    ours = scores(other, seed=seed, n_jobs=2, **options)
    np.testing.assert_allclose(ours.log2_bf, expected.log2_bf, rtol=1e-9)


@every_option
@settings(max_examples=8)
@given(
    scale=st.floats(1e-4, 1e4),
    shift=st.tuples(st.floats(-1e3, 1e3), st.floats(-1e3, 1e3)),
    signs=st.sampled_from([(1, -1), (-1, 1), (-1, -1), (1, 1)]),
    size=cell_sizes,
)
def test_units_origin_and_directions_change_nothing(study, options, scale, shift, signs, size):
    table = on_cells(study, size)
    moved = table.copy()
    moved[["x", "y"]] = (table[["x", "y"]].to_numpy() * signs + shift) * scale
    before, after = (cross_validate(t, n_jobs=1, **options).log2_bf for t in (table, moved))
    np.testing.assert_allclose(after, before, atol=1e-5)


@pytest.mark.parametrize("distance", [400, 700, 1100, 3000, 32768, 1e8, 1.7e308])
def test_one_stray_at_any_distance_moves_a_score_little(real, distance):
    table = real("colour").query("image % 6 == 1").copy()
    before = scores(table).log2_bf
    moved = table.groupby(["image", "condition"]).sample(1, random_state=0).index
    angle = np.random.default_rng(0).uniform(0, 2 * np.pi, len(moved))
    table.loc[moved, "x"], table.loc[moved, "y"] = (
        distance * np.cos(angle),
        distance * np.sin(angle),
    )
    change = (scores(table).log2_bf - before).abs()
    assert change.notna().all() and change.median() < 1 and change.max() < 4


def test_many_strays_leave_no_image_unscored(study):
    rng, table = np.random.default_rng(0), study.copy()
    lost = rng.random(len(table)) < 0.06
    table.loc[lost, ["x", "y"]] = rng.normal(0, 3000, (lost.sum(), 2))
    assert (scores(table).log2_bf - scores(study).log2_bf).abs().max(skipna=False) < 8
    assert scores(table, robust=False).log2_bf.isna().any()


def test_seeds_differ_and_repeat(study):
    first, again, other = (cross_validate(study, seed=seed) for seed in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda t: t[t.observer == 1], "fewer than 2 observers"),
        (lambda t: t[(t.order == 1) & (t.observer < 4)], "fewer than 3 fixations"),
        (lambda t: t.assign(y=5.0), "no spread"),
        (lambda t: t.assign(x=1.0, y=1.0), "fewer than 3 fixations"),
    ],
)
def test_an_image_that_cannot_be_scored_says_why_and_others_go_on(spoil, reason):
    good = simulate_scanpaths(MODEL)
    result = scores(pd.concat([good, spoil(good).assign(image=2)]))
    assert result.log2_bf[0] == scores(good).log2_bf[0] and result.reason[0] == ""
    assert np.isnan(result.log2_bf[1]) and pd.isna(result.k[1]) and reason in result.reason[1]


def test_a_diagonal_line_and_some_duplicates_are_scored():
    table = simulate_scanpaths(MODEL)
    assert np.isfinite(scores(table.assign(y=table.x)).log2_bf.item())
    assert np.isfinite(
        scores(table.assign(x=table.x.round(-1), y=table.y.round(-1))).log2_bf.item()
    )


def test_the_paper_puts_a_k_out_where_a_region_is_too_small():
    table = simulate_scanpaths(MODEL)
    table.loc[0, "x"] = 1e5
    assert scores(table, grid=True).reason.item() == "a region has fewer than 3 fixations"
    with pytest.raises(ValueError, match="cannot simulate: a region has fewer"):
        fit_chain(table, 2, grid=True).simulate()


def test_an_empty_region_borrows_nothing():
    def one_too_few(points, ks, seed):
        return strips(points, ks - 1)

    result = scores(simulate_scanpaths(MODEL), ks=[3], clustering=one_too_few)
    assert result.log2_bf.isna().all() and "fewer than 3" in result.reason.item()


def test_a_null_that_cannot_be_fitted_gives_every_k_its_reason():
    table = simulate_scanpaths(MODEL)
    table["x"] = np.select([table.order <= 3, table.order > 12], [-100, 100], 0)  # its IQR is 0

    def sides(points, ks, seed):
        return [np.where(points[:, 0] == 0, np.arange(len(points)) % 2, points[:, 0] > 0)]

    assert not fit_chain(table, 2, clustering=sides, robust=False).reason
    assert "no spread" in scores(table, ks=[2], clustering=sides, robust=False).reason.item()


def test_one_failed_fold_puts_a_k_out():
    folds = cross_validate(simulate_scanpaths(MODEL), ks=[2, 3])
    folds.loc[(folds.k == 3) & (folds.observer == 4), "log2_bf"] = np.nan
    assert bayes_factors(folds).k.item() == 2


def test_grouped_folds_keep_each_observer_whole():
    table = simulate_scanpaths(MODEL, observers=23)
    assert sorted(np.bincount(deal_folds(one_image(table), 5, seed=0))) == [4, 4, 5, 5, 5]
    nulls = [cross_validate(table, folds=5, seed=s).query("k == 1").loglik for s in (0, 0, 1)]
    assert nulls[0].equals(nulls[1]) and not nulls[0].equals(nulls[2])  # only the deal differs
    assert cross_validate(table, folds=23).equals(cross_validate(table))
    assert scores(table, folds=5).log2_bf.item() == pytest.approx(
        scores(table).log2_bf.item(), abs=1
    )


@pytest.mark.parametrize(
    "options",
    [
        {"seed": -1},
        {"seed": None},
        {"ks": 3},
        {"ks": []},
        {"ks": [2.5]},
        {"ks": [300]},
        {"neighbours": 0},
        {"folds": 1},
    ],
)
def test_bad_options_are_refused(study, options):
    with pytest.raises(ValueError, match="must be"):
        cross_validate(study, **options)


@pytest.mark.parametrize("move", [lambda v: v / 30, lambda v: v + 600, lambda v: v * 5])
def test_the_grid_refuses_other_coordinates(study, move):
    with pytest.raises(ValueError, match="1280 x 1024"):
        cross_validate(study.assign(x=move(study.x), y=move(study.y)), grid=True)


def test_the_grid_takes_an_image_whose_fixations_keep_to_one_half(study):
    assert cross_validate(study.assign(y=study.y.abs()), grid=True).log2_bf.notna().any()


def test_the_papers_predictions_sum_to_at_most_one_and_do_not_see_the_future():
    train = simulate_scanpaths(MODEL)
    history = train[["x", "y"]].to_numpy()[:3]
    nodes = np.mgrid[-900:900:20, -900:900:20].reshape(2, -1).T
    futures = pd.DataFrame(np.vstack([[*history, node] for node in nodes]), columns=["x", "y"])
    new = one_image(futures.assign(image=1, observer=futures.index // 4))
    for k, least in [(1, 0.999), (3, 0.8), (5, 0.8)]:
        steps = fit_chain(train, k, robust=False).log_terms(new).reshape(-1, 4)
        assert (steps[:, :3] == steps[0, :3]).all()
        assert least < np.exp(steps[:, 3]).sum() * 20**2 < 1.001


def test_the_default_null_is_a_density_and_draws_from_it():
    null = fit_null(simulate_scanpaths(MODEL))
    u = np.linspace(-12, 12, 600)  # x = 100 sinh(u) reaches far into the tails
    nodes, cells = 100 * np.sinh(u), 100 * np.cosh(u) * (u[1] - u[0])
    at = np.stack(np.meshgrid(nodes, nodes), -1).reshape(-1, 2)
    mass = np.exp(null.log_region_density(at, 0)) * np.outer(cells, cells).ravel()
    assert mass.sum() == pytest.approx(1, abs=1e-4)

    drawn = null.simulate(observers=100, length=1000)[["x", "y"]].to_numpy()
    for inside in (lambda p: np.hypot(*p.T) > 1500, lambda p: np.hypot(*p.T) < 200):
        assert inside(drawn).mean() == pytest.approx(mass[inside(at)].sum(), rel=0.15)


def test_a_chain_simulates_scanpaths_like_its_own():
    chain = fit_chain(simulate_scanpaths(MODEL, observers=300), 3, robust=False)
    again = fit_chain(chain.simulate(observers=1000, seed=1), 3)
    np.testing.assert_allclose(again.transitions, chain.transitions, atol=0.03)
    np.testing.assert_allclose(again.initial, chain.initial, atol=0.05)
    np.testing.assert_allclose(again.centres, chain.centres, atol=3)
    assert chain.simulate(seed=1).equals(chain.simulate(seed=1))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"transitions": STICKY * 2}, r"sum to 1 in each row, but \[1.4, 0.4, 0.2\] sums to 2"),
        ({"initial": [0.5, 0.5]}, r"initial must have shape \(3,\)"),
        ({"initial": [1.5, -0.5, 0]}, "must hold probabilities"),
        ({"spread": -1}, "standard deviation"),
    ],
)
def test_a_model_that_is_not_one_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        simulate_scanpaths(MODEL._replace(**change))


@pytest.mark.parametrize(("observers", "message"), [(3000, "folds=10"), (7000, "limit is 100,000")])
def test_sizes_beyond_the_limits_are_refused(observers, message):
    with pytest.raises(ValueError, match=message):
        cross_validate(simulate_scanpaths(MODEL, observers=observers))


def test_a_dask_cluster_gives_identical_results(study):
    from distributed import Client

    expected = cross_validate(study)
    local = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with Client(**local) as client, joblib.parallel_config(backend="dask"):
        assert_frame_equal(cross_validate(study), expected, check_exact=True)
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_fit_chain_wants_one_image(study):
    with pytest.raises(ValueError, match="this table has 6"):
        fit_chain(study, 2)
