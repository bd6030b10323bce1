from itertools import product

import numpy as np
import oracle
import pytest
from gazechain.chain import FIRST, FOLLOWS, RESUMES, count_states, log_path_probability
from hypothesis import given
from hypothesis import strategies as st

path_of_states = st.lists(st.integers(0, 2), min_size=1, max_size=12)


def end_to_end(paths):
    link = [[FIRST] + [FOLLOWS] * (len(path) - 1) for path in paths]
    return np.concatenate(paths)[None], np.concatenate(link)


def score(training, paths):
    return log_path_probability(np.array([3]), *end_to_end(training), *end_to_end(paths))


@given(
    st.lists(path_of_states, min_size=1, max_size=5),
    st.lists(path_of_states, min_size=1, max_size=3),
)
def test_the_urn_is_the_ratio_of_gamma_functions_for_each_path_alone(training, paths):
    expected = sum(oracle.log_path(training, path, 3) for path in paths)
    assert score(training, paths)[0].sum() == pytest.approx(expected)


def test_the_closed_form_is_a_large_monte_carlo_average():
    training, path = ([[0, 0, 1, 2, 2], [1, 1, 0], [2, 0, 0]], np.array([0, 0, 0, 1, 1, 2]))
    rng = np.random.default_rng(0)
    draws = np.stack([rng.dirichlet(row + 0.5, 400_000) for row in oracle.counts(training, 3)], 1)
    chances = draws[:, 0, path[0]] * draws[:, 1 + path[:-1], path[1:]].prod(axis=1)
    error = chances.std() / np.sqrt(len(chances))
    assert np.exp(score(training, [path])[0].sum()) == pytest.approx(chances.mean(), abs=4 * error)
    assert error < 0.005 * chances.mean()


@pytest.mark.parametrize("third", [FOLLOWS, RESUMES])
def test_all_paths_have_total_probability_one(third):
    training, link = (end_to_end([[0, 1, 1, 2]]), np.array([FIRST, FOLLOWS, third, FOLLOWS]))
    logs = [
        log_path_probability(np.array([3]), *training, np.array([path]), link)
        for path in product(range(3), repeat=4)
    ]
    assert np.exp(np.sum(logs, axis=(2, 3))).sum(axis=0) == pytest.approx([1, 1])


def test_no_transition_crosses_observers_or_gaps():
    states = np.array([0, 0, 1, 1, 0, 0])
    link = np.array([FIRST, FOLLOWS, FIRST, FOLLOWS, RESUMES, FOLLOWS])
    assert count_states(states, link, 2).tolist() == [[2, 0], [0, 1], [1, 1], [4, 2]]
