"""Step 4: regions, densities and chain as one model. With k = 1 it is the paper's null.

With ``grid=True`` this is the paper's procedure exactly. Otherwise densities are read exactly,
and three safeguards stop one stray fixation from deciding a score:

- a training fixation that is far from all the rest shapes no region;
- each density is mixed with a little of a wide background, from :mod:`gazechain.strays`;
- a region that is too small to give a bandwidth borrows that of the whole image.
"""

from typing import NamedTuple

import numpy as np

from gazechain.clustering import Clustering, kmeans, label_regions
from gazechain.kernels import log_kernel_density
from gazechain.markov import chain, density, regions
from gazechain.models import Model
from gazechain.scanpaths import Scanpaths
from gazechain.strays import Background, find_background

TOO_FEW = f"a region has fewer than {density.MIN_POINTS} fixations"
NO_SPREAD = "a region has no spread along x or y"


class Method(NamedTuple):
    """The choices that the analyst makes. :func:`gazechain.cross_validate` explains them."""

    clustering: Clustering = kmeans
    neighbours: int | None = None
    grid: bool = False
    seed: int = 0


class Training:
    """What the chains of every k share: the training fixations Y, prepared once."""

    def __init__(self, paths: Scanpaths, method: Method) -> None:
        self.paths, self.method = paths, method
        self.background: Background | None = None
        self.is_stray = np.zeros(len(paths.points), bool)
        if not method.grid:
            self.background, self.is_stray = find_background(paths.points)
        self.points = paths.points.compress(~self.is_stray, axis=0)
        self.rising = self.points.argsort(axis=0)

    def label(self, ks: list[int]) -> list[np.ndarray]:
        """Cluster the fixations into regions, once for each k."""
        clustering, _, grid, seed = self.method
        return label_regions(clustering, self.points, ks, seed, as_given=grid)

    def whole_bandwidth(self) -> np.ndarray:
        """The bandwidth of all the fixations as one region."""
        one_region = np.zeros(len(self.points), int)
        return density.region_bandwidths(self.points, self.rising, one_region, 1)


class Chain(Model):
    """The paper's model of one image: k regions, their densities and the moves between them."""

    k: int  #: the number of regions
    centres: np.ndarray  #: each region's mean position
    bandwidths: np.ndarray  #: each region's kernel width along x and along y
    states: np.ndarray  #: the region of each fixation in ``paths``

    def __init__(self, training: Training, labels: np.ndarray, k: int) -> None:
        self.paths, self.training, self.labels, self.k = training.paths, training, labels, k
        points = training.points

        self.centres = regions.region_centres(points, labels, k)
        self.bandwidths = density.region_bandwidths(points, training.rising, labels, k)
        if density.is_incomplete(self.bandwidths):
            self._handle_small_regions()

        self.states = labels
        if len(labels) < len(self.paths.points):  # strays join regions as new fixations do
            self.states = self.assign(self.paths.points)
            self.states[~training.is_stray] = labels
        self.counts = chain.count_states(self.states, self.paths.link, k)

    def _handle_small_regions(self) -> None:
        smallest = np.bincount(self.labels, minlength=self.k).min()
        if smallest > 0 and not self.training.method.grid:
            missing = np.isnan(self.bandwidths)
            self.bandwidths = np.where(missing, self.training.whole_bandwidth(), self.bandwidths)
        if density.is_incomplete(self.bandwidths):
            self.reason = TOO_FEW if smallest < density.MIN_POINTS else NO_SPREAD

    @property
    def initial_counts(self) -> np.ndarray:
        """The paper's c: scanpaths that start in each region."""
        return self.counts[chain.STARTS]

    @property
    def transition_counts(self) -> np.ndarray:
        """The paper's m: moves from the row's region to the column's."""
        return self.counts[: self.k]

    @property
    def initial(self) -> np.ndarray:
        """The posterior mean of the initial probabilities, pi."""
        return chain.posterior_mean(self.initial_counts)

    @property
    def transitions(self) -> np.ndarray:
        """The posterior mean of the transition matrix, p."""
        return chain.posterior_mean(self.transition_counts)

    def assign(self, points: np.ndarray) -> np.ndarray:
        """The state of a new fixation at each row of ``points``."""
        neighbours = self.training.method.neighbours
        if neighbours is None:
            return regions.nearest_centre(self.centres, points)
        known = self.training.points
        return regions.neighbours_vote(known, self.labels, self.k, points, neighbours)

    def log_region_density(self, points: np.ndarray, states: np.ndarray) -> np.ndarray:
        """log f_s(X) for each row X of ``points``, where s is its entry in ``states``."""
        known, background = self.training.points, self.training.background
        if background is None:
            points = density.snap_to_grid(points)
        log_f = log_kernel_density(known, self.labels, self.bandwidths, points, states)
        return log_f if background is None else background.mix_into(log_f, points)

    def log_terms(self, scanpath: Scanpaths) -> np.ndarray:
        """log P(S_t | the states before) + log f_s(X_t), for each fixation of a new scanpath."""
        if self.reason:
            return np.full(len(scanpath.points), np.nan)
        states = self.assign(scanpath.points)
        log_chances = chain.log_state_chances(self.counts, states, scanpath.link)
        return log_chances + self.log_region_density(scanpath.points, states)

    def log_worth_of_order(self, scanpath: Scanpaths) -> float:
        """What a new scanpath's log likelihood would lose if moves forgot where they came from."""
        return chain.log_worth_of_order(self.counts, self.assign(scanpath.points), scanpath.link)

    def draw(self, length: int, rng: np.random.Generator) -> np.ndarray:
        """Draw pi and p from their posteriors, then the states, then a position for each."""
        initial = rng.dirichlet(self.initial_counts + chain.PRIOR)
        transitions = np.array([rng.dirichlet(m + chain.PRIOR) for m in self.transition_counts])
        states = chain.draw_states(initial, transitions, (1, length), rng)[0]
        bumps = [rng.choice(np.flatnonzero(self.labels == s)) for s in states]
        points = rng.normal(self.training.points[bumps], self.bandwidths[states])
        background = self.training.background
        return points if background is None else background.scatter(points, rng)


def fit_chains(paths: Scanpaths, ks: list[int], method: Method) -> list[Chain]:
    """Fit the model to one image's training scanpaths, once for each number of regions."""
    training = Training(paths, method)
    return [Chain(training, labels, k) for k, labels in zip(ks, training.label(ks))]
