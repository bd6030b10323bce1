"""The Markov chain over regions, with Jeffreys' Dirichlet prior on its probabilities.

A fixation's *context* is what the chain conditions on: the state before it, or the start of
a scanpath. Counts are kept in one table with a row per context and a column per state.
Rows 0 to k - 1 hold transitions, row k first fixations, and row k + 1 all fixations.
The last row predicts a fixation whose predecessor is unknown.
"""

import numpy as np

from gazechain.compiled import compiled

FOLLOWS, FIRST, RESUMES = 0, 1, 2
PRIOR = 0.5


@compiled
def _context(states: np.ndarray, link: np.ndarray, t: int, k: int) -> int:
    if link[t] == FOLLOWS:
        return states[t - 1]
    return k if link[t] == FIRST else k + 1


@compiled
def count_states(states: np.ndarray, link: np.ndarray, k: int) -> np.ndarray:
    """Count the states that come after each context, as an array of shape (k + 2, k)."""
    counts = np.zeros((k + 2, k))
    for t in range(len(states)):
        counts[k + 1, states[t]] += 1
        if link[t] != RESUMES:
            counts[_context(states, link, t, k), states[t]] += 1
    return counts


@compiled
def _draw(urns: np.ndarray, row: int, state: int) -> float:
    """Log probability of drawing ``state`` from an urn, which then gains that state."""
    total = 0.0
    for weight in urns[row]:
        total += weight
    urns[row, state] += 1
    return np.log((urns[row, state] - 1) / total)


@compiled
def log_path_probability(
    ks: np.ndarray,
    labels: np.ndarray,
    link: np.ndarray,
    states: np.ndarray,
    states_link: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Score new paths of ``states`` under the posterior that ``labels`` give, for each k.

    The posterior expectation of a path's probability is a ratio of gamma functions. Since
    Gamma(a + 1) = a Gamma(a), that ratio is a product with one factor per fixation: the
    chance of its state in a Polya urn that has seen the path so far. Returns the factors'
    logarithms, shaped like ``states``, for the chain and for a mixture with no memory.
    """
    markov, memoryless = np.empty(states.shape), np.empty(states.shape)
    for row, k in enumerate(ks):
        posterior = count_states(labels[row], link, k) + PRIOR
        urns, path = posterior, states[row]
        for t in range(len(path)):
            if t == 0 or states_link[t] == FIRST:
                urns = posterior.copy()  # one held-out observer teaches nothing about another
            memoryless[row, t] = markov[row, t] = _draw(urns, k + 1, path[t])
            if states_link[t] != RESUMES:
                markov[row, t] = _draw(urns, _context(path, states_link, t, k), path[t])
    return markov, memoryless
