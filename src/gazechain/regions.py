"""Regions of an image: where they are, and which one a new fixation belongs to.

A clustering method is any function ``(points, ks, seed) -> labels`` with a row of labels,
from 0 to k - 1, for each k. :func:`gazechain.kmeans.kmeans` is the paper's.
"""

from collections.abc import Callable

import numpy as np

from gazechain.compiled import compiled

Clustering = Callable[[np.ndarray, np.ndarray, int], np.ndarray]


@compiled
def centres(points: np.ndarray, labels: np.ndarray, k: int) -> np.ndarray:
    """The mean position of each region, NaN for an empty one."""
    sums, sizes = np.zeros((k, 2)), np.zeros((k, 1))
    for i, region in enumerate(labels):
        sums[region, 0] += points[i, 0]
        sums[region, 1] += points[i, 1]
        sizes[region, 0] += 1
    return sums / sizes


@compiled
def nearest_centre(
    ks: np.ndarray, points: np.ndarray, labels: np.ndarray, at: np.ndarray
) -> np.ndarray:
    """Assign each row of ``at`` to the region with the nearest centre, for each k."""
    states = np.zeros((len(ks), len(at)), np.int64)
    for row, k in enumerate(ks):
        middle = centres(points, labels[row], k)
        for t in range(len(at)):
            least = np.inf
            for j in range(k):
                distance = (at[t, 0] - middle[j, 0]) ** 2 + (at[t, 1] - middle[j, 1]) ** 2
                if distance < least:
                    least, states[row, t] = distance, j
    return states


@compiled
def nearest_neighbours(
    ks: np.ndarray, points: np.ndarray, labels: np.ndarray, at: np.ndarray, neighbours: int
) -> np.ndarray:
    """Assign each row of ``at`` by a vote of its nearest ``points``, for each k.

    A tied vote goes to the tied region with the nearest voter.
    """
    states = np.zeros((len(ks), len(at)), np.int64)
    votes = np.zeros(ks.max(), np.int64)
    voters = np.empty(min(neighbours, len(points)), np.int64)
    for t in range(len(at)):
        distance = (points[:, 0] - at[t, 0]) ** 2 + (points[:, 1] - at[t, 1]) ** 2
        for v in range(len(voters)):
            voters[v] = distance.argmin()
            distance[voters[v]] = np.inf
        for row in range(len(ks)):
            votes[:] = 0
            for i in voters:
                votes[labels[row, i]] += 1
            winner = labels[row, voters[0]]
            for i in voters:
                if votes[labels[row, i]] > votes[winner]:
                    winner = labels[row, i]
            states[row, t] = winner
    return states
