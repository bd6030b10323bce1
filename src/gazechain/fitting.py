"""The paper's model fitted to one image, for looking at rather than for scoring."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gazechain.chain import PRIOR, count_states
from gazechain.kmeans import kmeans
from gazechain.regions import Clustering, centres
from gazechain.scanpaths import Scanpaths, only_image, split_images


@dataclass(frozen=True)
class Chain:
    """Regions, numbered from 0 left to right, and the counts of moves between them."""

    paths: Scanpaths  #: the fixations that it was fitted to
    states: np.ndarray  #: each fixation's region
    centres: np.ndarray  #: each region's mean position
    initial_counts: np.ndarray  #: scanpaths that start in each region
    transition_counts: np.ndarray  #: moves from the row's region to the column's

    @property
    def initial(self) -> np.ndarray:
        """The posterior mean of the initial probabilities."""
        return _posterior_mean(self.initial_counts)

    @property
    def transitions(self) -> np.ndarray:
        """The posterior mean of the transition matrix."""
        return _posterior_mean(self.transition_counts)


def _posterior_mean(counts: np.ndarray) -> np.ndarray:
    return (counts + PRIOR) / (counts + PRIOR).sum(axis=-1, keepdims=True)


def fit_chain(
    fixations: pd.DataFrame | Scanpaths, k: int, *, seed: int = 0, clustering: Clustering = kmeans
) -> Chain:
    """Fit k regions and a Markov chain to the fixations on one image in one condition."""
    paths = fixations if isinstance(fixations, Scanpaths) else only_image(split_images(fixations))
    if not 1 <= k <= len(np.unique(paths.points, axis=0)):
        raise ValueError(f"k must be from 1 to the number of distinct positions, not {k}")
    labels = clustering(paths.points, np.array([k]), seed)[0]
    middle = centres(paths.points, labels, k)
    left_to_right = np.argsort(middle[:, 0], kind="stable")
    states = np.argsort(left_to_right)[labels]
    counts = count_states(states, paths.link, k).astype(int)
    return Chain(paths, states, middle[left_to_right], counts[k], counts[:k])
