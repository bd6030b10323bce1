from itertools import product

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazechain.markov import chain
from gazechain.scanpaths import FIRST, FOLLOWS, RESUMES

path_of_states = st.lists(st.integers(0, 2), min_size=1, max_size=12)


def end_to_end(paths):
    link = [[FIRST] + [FOLLOWS] * (len(path) - 1) for path in paths]
    return np.concatenate(paths), np.concatenate(link)


def score(training, paths):
    return chain.log_state_chances(chain.count_states(*end_to_end(training), 3), *end_to_end(paths))


@given(
    st.lists(path_of_states, min_size=1, max_size=5),
    st.lists(path_of_states, min_size=1, max_size=3),
)
def test_the_urn_is_the_ratio_of_gamma_functions_for_each_path_alone(training, paths):
    expected = sum(oracle.log_path(training, path, 3) for path in paths)
    assert score(training, paths)[0].sum() == pytest.approx(expected)
    from_order = sum(oracle.log_order(training, path, 3) for path in paths)
    assert score(training, paths)[1].sum() == pytest.approx(from_order, abs=1e-12)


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
    counts = chain.count_states(*end_to_end([[0, 1, 1, 2]]), 3)
    link = np.array([FIRST, FOLLOWS, third, FOLLOWS])
    logs = [chain.log_state_chances(counts, np.array(p), link) for p in product(range(3), repeat=4)]
    with_memory, from_order = np.sum(logs, axis=2).T
    assert np.exp(with_memory).sum() == pytest.approx(1)
    assert np.exp(with_memory - from_order).sum() == pytest.approx(1)


def test_no_training_transition_crosses_observers_or_gaps():
    states = np.array([0, 0, 1, 1, 0, 0])
    link = np.array([FIRST, FOLLOWS, FIRST, FOLLOWS, RESUMES, FOLLOWS])
    counts = chain.count_states(states, link, 2)
    assert counts[:2].tolist() == [[2, 0], [0, 1]] and counts[chain.STARTS].tolist() == [1, 1]
    assert counts[chain.VISITS].tolist() == [4, 2] and counts[chain.ARRIVALS].tolist() == [2, 1]


def test_a_held_out_gap_is_no_transition():
    counts = chain.count_states(*end_to_end([[0, 0, 0, 1], [0, 0]]), 2)
    link = np.array([FIRST, RESUMES, FOLLOWS])
    logs, from_order = chain.log_state_chances(counts, np.array([0, 0, 1]), link)
    # The start; then 5 visits, the start and a half, of 8; then row 0, which the gap left alone.
    assert np.exp(logs) == pytest.approx([2.5 / 3, 6.5 / 8, 1.5 / 5])
    assert from_order[:2].tolist() == [0, 0]


def test_the_posterior_mean_adds_one_half():
    assert chain.posterior_mean(np.array([[0, 3], [1, 1]])).tolist() == [[1 / 8, 7 / 8], [0.5, 0.5]]
