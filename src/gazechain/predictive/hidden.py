"""Rivals whose states are hidden, so that a scanpath's density is a sum over all their paths."""

import numpy as np

from gazechain.checks import positive, whole_number
from gazechain.clustering import kmeans
from gazechain.compiled import compiled
from gazechain.fitting import fit_null
from gazechain.markov.chain import VISITS, draw_states, posterior_mean
from gazechain.markov.model import Chain
from gazechain.models import Model
from gazechain.scanpaths import FIRST, FOLLOWS, Scanpaths
from gazechain.strays import find_background


@compiled
def _forward(
    heights: np.ndarray, link: np.ndarray, chances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The forward algorithm: each fixation's density, and the belief about its state after it.

    ``heights[t, s]`` is the density of fixation t in state s. ``chances`` is laid out like a
    chain's counts: a row for each state to leave, one for a start, and one for after a gap.
    """
    density, belief = np.empty(len(heights)), np.empty_like(heights)
    for t in range(len(heights)):
        if link[t] == FOLLOWS:
            expected = belief[t - 1] @ chances[:-2]
        else:
            expected = chances[-2] if link[t] == FIRST else chances[-1]
        joint = expected * heights[t]
        density[t] = joint.sum()
        belief[t] = joint / density[t]
    return density, belief


def _sum_over_paths(log_heights: np.ndarray, link: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """The log density of each fixation, given those before it. It cannot underflow."""
    largest = log_heights.max(axis=1)
    density, _ = _forward(np.exp(log_heights - largest[:, None]), link, chances)
    return largest + np.log(density)


class SummedChain(Model):
    """The paper's model at its best: every region may have made every fixation.

    The paper scores one path of states, and so loses the probability of all the others. This
    model sums over them, with the posterior mean probabilities.

    Args:
        chain: A result of :func:`gazechain.fit_chain`. With ``grid=True`` it has no background,
            and its densities are read off the authors' grid, so are only nearly normalised.
    """

    def __init__(self, chain: Chain) -> None:
        if not isinstance(chain, Chain):
            raise ValueError(f"chain must come from fit_chain, not be a {type(chain).__name__}")
        self.paths, self.reason, self.chain = chain.paths, chain.reason, chain
        visits = posterior_mean(chain.counts[VISITS])
        self.chances = np.vstack([chain.transitions, chain.initial, visits])

    def log_terms(self, scanpath: Scanpaths) -> np.ndarray:
        n, k = len(scanpath.points), self.chain.k
        if self.reason:
            return np.full(n, np.nan)
        points, states = scanpath.points.repeat(k, axis=0), np.tile(np.arange(k), n)
        log_heights = self.chain.log_region_density(points, states).reshape(n, k)
        return _sum_over_paths(log_heights, scanpath.link, self.chances)

    def draw(self, length: int, rng: np.random.Generator) -> np.ndarray:
        states = draw_states(self.chain.initial, self.chain.transitions, (1, length), rng)[0]
        return self.chain.draw_positions(states, rng)


@compiled
def _gaussians(points: np.ndarray, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The density of each point in each state, kept just above zero."""
    heights = np.empty((len(points), len(means)))
    for s in range(len(means)):
        peak = 1 / (2 * np.pi * np.sqrt(variances[s, 0] * variances[s, 1]))
        for t in range(len(points)):
            squared = (points[t, 0] - means[s, 0]) ** 2 / variances[s, 0]
            squared += (points[t, 1] - means[s, 1]) ** 2 / variances[s, 1]
            heights[t, s] = peak * np.exp(-min(squared / 2, 200.0))
    return heights


@compiled
def _expected_counts(
    heights: np.ndarray, link: np.ndarray, chances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The backward pass: each fixation's state probabilities, and the counts that they imply."""
    _, belief = _forward(heights, link, chances)
    moves, counts = chances[:-2], np.zeros_like(chances)
    expected = belief @ moves  # row t is the forecast for fixation t + 1
    before, surprise = belief.copy(), np.zeros_like(belief)
    for t in range(len(heights) - 1, -1, -1):
        if link[t] == FOLLOWS:
            surprise[t - 1] = belief[t] / expected[t - 1]
            belief[t - 1] *= moves @ surprise[t - 1]
        elif link[t] == FIRST:
            counts[-2] += belief[t]
    counts[:-2] = moves * (before.T @ surprise)
    counts[-1] = belief.sum(axis=0)
    return belief, counts


class HiddenMarkov(Model):
    """A hidden Markov model with Gaussian states, each mixed with the usual background.

    It starts from k-means, and takes a few steps of the Baum-Welch algorithm.

    Args:
        paths: The training scanpaths.
        k: The number of states, or of distinct fixations if that is less.
        widen: Added to each state's sum of squares, in units of the background's radius.
        smooth: Imagined moves out of each state, shared evenly among the k states.
        steps: The number of steps of fitting.
    """

    def __init__(
        self, paths: Scanpaths, k: int, *, widen: float = 0.1, smooth: float = 4, steps: int = 5
    ) -> None:
        k, steps = whole_number("k", k, least=1), whole_number("steps", steps, least=1)
        positive(widen=widen, smooth=smooth)
        self.paths, self.reason = paths, fit_null(paths).reason
        if self.reason:
            return
        self.background, is_stray = find_background(paths.points)
        middle, radius = np.array(self.background[:2]), self.background.radius
        points = paths.points[~is_stray] - middle
        k = min(k, len(np.unique(points @ [1, 1j])))
        belief = np.zeros((len(paths.points), k))
        belief[~is_stray] = np.eye(k)[kmeans(points, [k], 0)[0]]
        counts = np.zeros((k + 2, k))
        for step in range(steps + 1):
            shares = belief[~is_stray]
            sizes = shares.sum(axis=0)[:, None] + 1e-9
            means = shares.T @ points / sizes
            squares = shares.T @ points**2 - sizes * means**2
            self.means, self.variances = middle + means, (squares + widen * radius**2) / sizes
            counts += smooth / k
            self.chances = counts / counts.sum(axis=1, keepdims=True)
            if step < steps:
                heights = _gaussians(paths.points, self.means, self.variances)
                belief, counts = _expected_counts(heights, paths.link, self.chances)

    def log_terms(self, scanpath: Scanpaths) -> np.ndarray:
        n = len(scanpath.points)
        if self.reason:
            return np.full(n, np.nan)
        gaussians = np.log(_gaussians(scanpath.points, self.means, self.variances))
        points = scanpath.points.repeat(len(self.means), axis=0)
        log_heights = self.background.mix_into(gaussians.ravel(), points).reshape(n, -1)
        return _sum_over_paths(log_heights, scanpath.link, self.chances)

    def draw(self, length: int, rng: np.random.Generator) -> np.ndarray:
        states = draw_states(self.chances[-2], self.chances[:-2], (1, length), rng)[0]
        points = rng.normal(self.means[states], np.sqrt(self.variances[states]))
        return self.background.scatter(points, rng)
