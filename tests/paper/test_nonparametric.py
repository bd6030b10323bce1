from itertools import permutations

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from gazechain.paper.nonparametric import anderson_darling, kruskal_test, sheather_jones

column = st.tuples(st.integers(0, 2), st.integers(0, 1)).filter(sum)


@given(st.lists(column, min_size=2, max_size=3))
def test_kruskal_is_scipys_with_every_permutation_listed(columns):
    table = np.transpose(columns)
    assume(table.sum(axis=1).all())
    response = np.concatenate([np.repeat([0.0, 1], counts) for counts in columns])
    dealt = np.array([response, *set(permutations(response))])
    samples = np.split(dealt, table.sum(axis=0).cumsum()[:-1], axis=1)
    observed, *null = stats.kruskal(*samples, axis=1).statistic
    expected = observed, np.mean(np.array(null) >= observed - 1e-9)
    assert kruskal_test(table) == pytest.approx(expected, abs=1e-9)


def test_the_simulated_blocked_null_is_the_exact_one():
    blocks = [[[3, 0, 2], [9, 6, 3]], [[3, 7, 4], [7, 5, 2]], [[0, 0, 0], [1, 2, 7]]]
    (h, exact), (_, simulated) = (kruskal_test(blocks), kruskal_test(blocks, draws=100_000))
    assert h == pytest.approx(sum(kruskal_test(block)[0] for block in blocks))
    assert simulated == pytest.approx(exact, abs=0.006) and 0.1 < exact < 0.9


def test_tables_with_nothing_to_compare_give_one():
    assert kruskal_test([[0, 4], [0, 3]]) == kruskal_test([[0, 0], [2, 3]]) == (0, pytest.approx(1))


def test_a_huge_table_is_not_enumerated():
    with pytest.raises(ValueError, match="draws="):
        kruskal_test(np.full((2, 9), 20))


@pytest.mark.parametrize("power", [1, 1.15, 1.3])
def test_anderson_darling_is_scipys_simulated_test(power):
    values = 5 + 2 * np.random.default_rng(1).random(130) ** power
    known = {"loc": 5, "scale": 2}
    peer = stats.goodness_of_fit(
        stats.uniform, values, known_params=known, n_mc_samples=30_000, rng=0
    )
    statistic, p = anderson_darling(values, 5, 7)
    assert statistic == pytest.approx(peer.statistic)
    assert p == pytest.approx(peer.pvalue, abs=0.01)


def test_anderson_darling_at_its_extremes():
    assert anderson_darling(np.arange(0.5, 100), 0, 100)[1] > 0.999
    assert anderson_darling(np.arange(0.5, 100), 0, 1000)[1] < 1e-6


def test_sheather_jones_is_rs():
    values = (np.arange(1, 81) ** 2 * 37) % 101 + 150 * (np.arange(1, 81) % 3 == 0)
    # R 4.2.2: bw.SJ(x, tol = 1e-9), and the same with nb = 1e7
    assert sheather_jones(values, bins=1000) == pytest.approx(14.4425231, rel=1e-6)
    assert sheather_jones(values) == pytest.approx(14.4359859, rel=1e-5)
