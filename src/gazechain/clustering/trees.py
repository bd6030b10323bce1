"""Hierarchical clustering: SciPy builds the tree, and we cut it at every k at once."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from gazechain.checks import points_and_ks
from gazechain.compiled import compiled

MAX_POINTS = 20_000  # a tree needs the distance between every pair: 3 GB at this size


@compiled
def _cut(merges: np.ndarray, k: int) -> np.ndarray:
    """Label the leaves by undoing the last k - 1 merges. SciPy's ``cut_tree`` is far slower."""
    n = len(merges) + 1
    labels = np.zeros(2 * n - 1, np.int64)  # the leaves, and then the node of each merge
    for undone in range(1, n):  # from the root down
        left, right, parent = merges[-undone, 0], merges[-undone, 1], labels[-undone]
        labels[left] = parent
        labels[right] = undone if undone < k else parent
    return labels[:n]


@dataclass(frozen=True)
class Tree:
    """A clustering method that builds one tree, and cuts it for each k."""

    metric: str
    linkage: str

    def __call__(self, points: ArrayLike, ks: Iterable[int], seed: int = 0) -> np.ndarray:
        leaves, counts = points_and_ks(points, ks)
        if len(leaves) > MAX_POINTS:
            raise ValueError(
                f"hierarchical clustering takes at most {MAX_POINTS:,} fixations on an image, "
                f"not {len(leaves):,}: use k-means, or a sample of the observers"
            )
        if len(leaves) == 1:
            return np.zeros((len(counts), 1), np.int64)
        tree = hierarchy.linkage(pdist(leaves, self.metric), self.linkage)
        merges = tree[:, :2].astype(np.int64, order="C")
        return np.array([_cut(merges, k) for k in counts])
