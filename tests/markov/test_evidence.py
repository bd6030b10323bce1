import joblib
import numpy as np
import oracle
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from gazechain import bayes_factors, cross_validate, evidence, fit_chain
from gazechain.scanpaths import split_images
from gazechain.simulation import MarkovModel, simulate_scanpaths

CENTRES = np.array([[-300, 0], [0, 250], [300, -100]])
START = np.array([0.2, 0.5, 0.3])
STICKY = np.array([[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.25, 0.05, 0.7]])
MODEL = MarkovModel(CENTRES, 40, START, STICKY)


def scores(fixations, **options):
    return bayes_factors(cross_validate(fixations, **options))


def strips(points, ks, seed=0):
    return np.array([points[:, 0].argsort().argsort() * k // len(points) for k in ks])


def test_every_fold_equals_the_oracle_on_fixed_labels(study):
    ragged = study.query("image == 1 and condition == 'a' and (observer != 'B' or order == 1)")
    paths = {name: own[["x", "y"]].to_numpy() for name, own in ragged.groupby("observer")}
    folds = cross_validate(ragged, ks=[2, 5], clustering=strips)
    assert len(folds) == 3 * 5
    for row in folds.itertuples():
        others = [path for name, path in paths.items() if name != row.observer]
        labels = strips(np.concatenate(others), [row.k])[0]
        labels = np.split(labels, np.cumsum([len(path) for path in others])[:-1])
        loglik = oracle.loglik(others, labels, paths[row.observer], row.k)
        null = oracle.log_kde(np.concatenate(others), paths[row.observer]).sum()
        assert row.loglik == pytest.approx(loglik, rel=1e-11)
        assert row.log2_bf == pytest.approx((null - loglik) / np.log(2), abs=1e-9)
        assert row.log2_density + row.log2_order == pytest.approx(row.log2_bf, abs=1e-9)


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


@given(st.integers(0, 999), st.sampled_from([None, 3]))
def test_row_order_names_workers_and_other_images_change_nothing(study, seed, folds):
    expected = scores(study, seed=seed, folds=folds, n_jobs=1).query("image == 2")
    rng = np.random.default_rng(seed)
    names = dict(zip("ABCDEFGHIJ", rng.permutation(10)))
    other = study.query("image == 2").sample(frac=1, random_state=rng)
    other = other.assign(image="renamed", observer=other.observer.map(names))
    ours = scores(other, seed=seed, folds=folds, n_jobs=2)
    assert list(ours.k) == list(expected.k)
    np.testing.assert_allclose(ours.log2_bf, expected.log2_bf, rtol=1e-10)


@given(
    st.floats(1e-4, 1e4),
    st.floats(-1e3, 1e3),
    st.floats(-1e3, 1e3),
    st.sampled_from([1, -1]),
    st.booleans(),
)
def test_units_origin_and_the_direction_of_y_change_nothing(study, scale, dx, dy, up, whole):
    study = study.round() if whole else study  # whole pixels make ties
    moved = study.assign(x=(study.x + dx) * scale, y=(up * study.y + dy) * scale)
    np.testing.assert_allclose(
        cross_validate(moved).log2_bf, cross_validate(study).log2_bf, atol=1e-6
    )


def test_seeds_differ_and_repeat(study):
    first, again, other = (cross_validate(study, seed=seed) for seed in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda t: t[t.observer == 1], "fewer than 2 observers"),
        (lambda t: t[(t.order == 1) & (t.observer < 6)], "fewer than 3 fixations"),
        (lambda t: t.assign(y=5.0), "no spread"),
        (lambda t: t.assign(x=1.0, y=1.0), "fewer than 3 fixations"),
        (lambda t: t.assign(x=t.x.mask(t.index == 0, 1e12)), "fewer than 3 fixations"),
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


def test_one_failed_fold_puts_a_k_out():
    folds = cross_validate(simulate_scanpaths(MODEL), ks=[2, 3])
    folds.loc[(folds.k == 3) & (folds.observer == 4), "log2_bf"] = np.nan
    assert bayes_factors(folds).k.item() == 2


def test_grouped_folds_keep_each_observer_whole():
    table = simulate_scanpaths(MODEL, observers=23)
    paths = split_images(table)[0]
    fold = pd.Series(evidence.deal_folds(paths, 5, seed=0)).groupby(paths.path)
    assert (fold.nunique() == 1).all() and set(fold.first().value_counts()) == {4, 5}
    assert cross_validate(table, folds=23).equals(cross_validate(table))
    assert scores(table, folds=5).log2_bf.item() == pytest.approx(
        scores(table).log2_bf.item(), abs=1
    )


@pytest.mark.parametrize(
    "options",
    [{"seed": -1}, {"ks": []}, {"ks": [2.5]}, {"ks": [300]}, {"neighbours": 0}, {"folds": 1}],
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
    futures = np.vstack([[*history, node] for node in nodes])
    new = pd.DataFrame(futures, columns=["x", "y"]).assign(image=1, condition="simulated")
    new["observer"] = [f"z{i // 4}" for i in new.index]
    paths = split_images(pd.concat([train[new.columns].astype({"observer": str}), new]))[0]
    fold = np.where(np.arange(len(paths.points)) < len(train), -1, 0)

    terms = evidence.hold_out(paths, np.array([1, 3, 5]), fold=fold)
    steps = (terms.density + terms.markov)[:, fold == 0].reshape(3, -1, 4)
    assert (steps[:, :, :3] == steps[:, :1, :3]).all()
    null, *markov = np.exp(steps[:, :, 3]).sum(axis=1) * 20**2
    assert null == pytest.approx(1, abs=1e-3)
    assert 0.8 < min(markov) <= max(markov) <= 1 + 1e-3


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
