"""Error rates and power, on simulated studies with all that real ones have besides memory."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from gazechain import bayes_factors, compare_conditions, cross_validate, order_effect
from gazechain.inference import _t_test, describe_order

CELL = ["condition", "observer"]


def simulate(seed, stay=0.0, observers=10, images=8):
    """Hot spots, a central start, calibration offsets, personal tastes and a trend."""
    rng, shape = np.random.default_rng(seed), (images, observers, 15)
    spots = rng.uniform((-400, -300), (400, 300), (images, 4, 2))
    trend = np.linspace(*rng.dirichlet(np.full(4, 2), (2, images)), 15, axis=1)
    pull = trend[:, None] * rng.dirichlet(np.ones(4), (images, observers, 1))
    spot = rng.multinomial(1, pull / pull.sum(axis=3, keepdims=True)).argmax(axis=3)
    for t in range(2, 15):
        spot[..., t] = np.where(rng.random(shape[:2]) < stay, spot[..., t - 1], spot[..., t])
    points = rng.normal(spots[np.arange(images)[:, None, None], spot], 30)
    points[:, :, 0] = rng.normal(0, 10, (images, observers, 2))
    points += rng.normal(0, 15, (observers, 1, 2))

    image, observer, t = np.nonzero(np.arange(15) < rng.integers(8, 16, (images, observers, 1)))
    x, y = points[image, observer, t].T
    pace = rng.lognormal(0, 0.2, observers)[observer]
    columns = {"image": image, "observer": observer, "order": t + 1, "x": x, "y": y}
    return pd.DataFrame(columns).assign(duration=pace * rng.gamma(4, 65, len(x)))


def between(seed, observers=12, **options):
    table = simulate(seed, observers=observers, **options)
    return table.assign(condition=np.where(table.observer % 2, "b", "a"))


def within(seed, slower=1.0, **options):
    """The same people twice. Their paces, which differ widely, stay with them."""
    first = simulate(seed, **options).assign(condition="a")
    noise = np.random.default_rng(seed).lognormal(-0.02, 0.2, (2, len(first)))
    second = first.assign(condition="b", duration=first.duration * slower * noise[1])
    return pd.concat([first.assign(duration=first.duration * noise[0]), second], ignore_index=True)


def holds_its_level(p):
    return stats.binomtest(int(np.less_equal(p, 0.05).sum()), len(p), 0.05).pvalue > 0.01


def test_order_effect_holds_its_level():
    assert holds_its_level([order_effect(simulate(seed)).p.item() for seed in range(300)])


def test_order_effect_has_power():
    effects = pd.concat(order_effect(simulate(seed, stay=0.25)) for seed in range(60))
    assert ((effects.p < 0.05) & (effects.low > 0)).mean() >= 0.9


def test_the_effect_of_staying_put_is_the_one_in_theory():
    rng, spots = np.random.default_rng(0), 1000 * np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    states = rng.integers(4, size=(300, 40))
    for t in range(1, 40):
        states[:, t] = np.where(rng.random(300) < 0.25, states[:, t - 1], states[:, t])
    x, y = rng.normal(spots[states.ravel()], 5).T
    table = pd.DataFrame({"image": 1, "observer": np.repeat(range(300), 40), "x": x, "y": y})
    row = order_effect(table, radius=100).iloc[0]
    in_theory = 0.75 * (0.25 - np.mean(0.25 ** np.arange(2, 5)))
    assert row.effect == pytest.approx(in_theory, abs=0.015)  # three standard errors


def test_the_test_is_nearly_scipys_t_test_but_passes_over_a_trace():
    values = np.random.default_rng(0).normal(0.1, 0.2, 12)
    ours, plain = _t_test(values), stats.ttest_1samp(values, 0)
    assert ours["p"] == pytest.approx(plain.pvalue, rel=0.03)
    assert (ours["low"], ours["high"]) == pytest.approx(plain.confidence_interval(), abs=0.001)
    assert _t_test(values - ours["low"])["p"] == pytest.approx(0.05)
    assert _t_test(0.002 + values / 1000)["p"] > 0.5 > 1e-6 > _t_test(0.01 + values / 1000)["p"]


def test_order_effect_ignores_names_rows_units_and_a_stray():
    table = simulate(0, stay=0.25)
    moved = table.assign(x=table.x / 35 + 9, y=-table.y / 35, observer=99 - table.observer)
    before, after = order_effect(table), order_effect(moved.sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(before, after)
    assert after.attrs["radius"] == pytest.approx(before.attrs["radius"] / 35)
    table.loc[5, "x"] = -32768
    assert order_effect(table).effect.item() == pytest.approx(before.effect.item(), abs=0.01)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda t: t[t.observer < 4],
        lambda t: t[t.observer == 0],
        lambda t: t[t.order <= 3],
        lambda t: t[t.order == 1],
        lambda t: t.assign(x=1.0, y=2.0),
        lambda t: t.assign(image=t.image + 100 * t.observer),
    ],
)
def test_too_few_observers_are_named(spoil):
    effects = order_effect(spoil(simulate(0)))
    assert effects[["low", "high", "p"]].isna().all(axis=None)
    assert describe_order(effects)[0].startswith("Order could not be tested: too few observers")


def test_the_verdict_in_words():
    effects = pd.DataFrame(
        {"condition": list("abc"), "effect": [0.3, -0.2, 0.01], "p": [0.001, 0.01, 0.5]}
    ).assign(observers=9, low=-0.5, high=0.5, reason="")
    stays, leaves, neither = describe_order(effects)
    assert "stay near the last in a (effect 0.30" in stays and "p = 0.0010, 9 observers" in stays
    assert "move away" in leaves and neither.startswith("No effect of order was found in c")


@pytest.mark.parametrize(
    ("design", "measure"), [(between, "rate"), (between, "order"), (within, "rate")]
)
def test_compare_conditions_holds_its_level(design, measure):
    tables = (design(seed, images=3, stay=0.25) for seed in range(150))
    assert holds_its_level([compare_conditions(t, measure, permutations=99).p[0] for t in tables])


def test_a_difference_in_order_is_found():
    sticky = simulate(0, stay=0.5).assign(condition="a")
    plain = simulate(0).assign(condition="b", observer=lambda t: t.observer + 10)
    table = pd.concat([sticky, plain])
    row, effects = compare_conditions(table).iloc[0], order_effect(table).effect
    assert (row.contrast, row["first"], row.design, row.observers) == ("a - b", "a", "between", 20)
    assert row.difference == pytest.approx(effects[0] - effects[1]) and row.p < 0.01
    assert compare_conditions(table, permutations=19).p.item() == 1 / 20  # the real deal counts


def test_a_small_effect_within_observers_is_found():
    rows = pd.concat(compare_conditions(within(seed, 1.08), "rate") for seed in range(20))
    assert set(rows.design) == {"within"} and (rows.p < 0.05).mean() >= 0.9


@pytest.mark.parametrize(("design", "kind"), [(between, "independent"), (within, "samples")])
def test_p_is_scipys_exact_one_and_the_interval_inverts_the_test(design, kind):
    table = design(3)
    rates = 1000 / table.groupby(CELL).duration.mean()

    def exact(shift):
        samples = rates["a"].to_numpy() - shift, rates["b"].to_numpy()
        test = stats.permutation_test(
            samples, lambda a, b: a.mean() - b.mean(), permutation_type=kind
        )
        return test.pvalue

    row = compare_conditions(table, "rate").iloc[0]
    assert row.difference == pytest.approx(rates["a"].mean() - rates["b"].mean())
    assert row.p == pytest.approx(exact(0), abs=0.02)
    assert [exact(row.low), exact(row.high)] == pytest.approx([0.05, 0.05], abs=0.012)


def test_a_function_is_run_again_on_every_deal():
    calls = []

    def against_own_group(table):
        calls.append(table.groupby("observer").condition.first().tolist())
        means = table.groupby(CELL).duration.mean()
        return means.groupby("condition").transform("median")  # it depends on who shares a group

    table = between(1)
    refitted = compare_conditions(table, against_own_group, permutations=99)
    assert len(calls) == 100 and {call.count("a") for call in calls} == {6}
    assert len(set(map(tuple, calls))) > 80
    fixed = compare_conditions(table, against_own_group, refit=False)
    assert fixed.p.item() < 0.01 < 0.05 < refitted.p.item()  # without a refit, a false alarm


@pytest.mark.parametrize("design", [between, within])
def test_refitting_a_measure_that_does_not_need_it_changes_nothing(design):
    table = design(2, images=2)
    fixed, refitted = (compare_conditions(table, "rate", refit=r, permutations=59) for r in (0, 1))
    pd.testing.assert_frame_equal(fixed, refitted)


def test_the_bayes_factor_is_that_of_the_sweep_and_is_refitted(study, monkeypatch):
    calls = []
    monkeypatch.setattr(
        "gazechain.inference.measures.cross_validate",
        lambda *args, **options: calls.append(1) or cross_validate(*args, **options),
    )
    row = compare_conditions(study, "bayes_factor", permutations=19).iloc[0]
    means = bayes_factors(cross_validate(study)).groupby("condition").log2_bf.mean()
    assert row.difference == pytest.approx(means["a"] - means["b"]) and len(calls) == 20


def test_contrasts_and_holm():
    table = simulate(0, observers=18)
    table = table.assign(condition=table.observer % 3)
    table["duration"] *= np.where(table.condition == 2, 1.6, 1)
    pairs = compare_conditions(table, "rate")
    assert pairs.contrast.tolist() == ["0 - 1", "0 - 2", "1 - 2"]
    assert pairs.p_holm.tolist() == pytest.approx(list(multipletests(pairs.p, method="holm")[1]))
    pooled = compare_conditions(table, "rate", contrasts={"rest": {0: 0.5, 1: 0.5, 2: -1}})
    assert pooled.difference.item() == pytest.approx(pairs.difference[1:].mean())


@pytest.mark.parametrize("design", [between, within])
def test_a_seed_fixes_a_comparison_whatever_the_names_and_rows(design):
    table = design(4, images=2)
    renamed = table.assign(observer=table.observer * 5 % 13).sample(frac=1, random_state=0)
    first, again, other = (
        compare_conditions(t, "rate", seed=s) for t, s in [(table, 1), (renamed, 1), (table, 2)]
    )
    pd.testing.assert_frame_equal(first, again)
    assert first.p.item() != other.p.item()


def test_three_against_three_can_never_reach_five_per_cent():
    row = compare_conditions(between(0, observers=6), "rate").iloc[0]
    assert row.p > 0.05 and (row.low, row.high) == (-np.inf, np.inf)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (simulate(0), {}, "only one condition"),
        (within(0).query("condition == 'a' or observer > 2"), {}, "3 of 10 were not in all"),
        (between(0).eval("image = image + 10 * (observer % 2)"), {}, "share no image"),
        (between(0, observers=3), {"measure": "rate"}, "too few observers"),
        (between(0).drop(columns="duration"), {"measure": "rate"}, "needs durations"),
        (between(0), {"measure": "speed"}, "not 'speed'"),
        (between(0), {"measure": lambda t: t.x.mean()}, "indexed by condition and observer"),
        (between(0), {"contrasts": {"c": {"a": 1, "z": -1}}}, "names 'z'"),
        (between(0), {"contrasts": {"c": {"a": 1, "b": 1}}}, "must sum to 0"),
        (between(0), {"permutations": 5}, "at least 19"),
    ],
)
def test_what_cannot_be_compared_is_refused(table, options, message):
    with pytest.raises(ValueError, match=message):
        compare_conditions(table, **options)
