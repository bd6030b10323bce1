"""The alternatives to k-means in Section 2.1: hierarchical clustering and a Gaussian mixture."""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from gazechain.compiled import compiled
from gazechain.kmeans import kmeans
from gazechain.regions import Clustering


@compiled
def _cut(merges: np.ndarray, ks: np.ndarray) -> np.ndarray:
    """Undo the last k - 1 merges of a tree, for each k. SciPy's ``cut_tree`` is far slower."""
    n = len(merges) + 1
    labels = np.zeros((len(ks), 2 * n - 1), np.int64)
    for row, k in enumerate(ks):
        for undone in range(1, n):
            left, right = merges[-undone]
            labels[row, left] = parent = labels[row, -undone]
            labels[row, right] = undone if undone < k else parent
    return labels[:, :n].copy()


def hierarchical(metric: str, linkage: str) -> Clustering:
    """Agglomerative clustering with one of SciPy's metrics and linkages."""

    def cluster(points: np.ndarray, ks: np.ndarray, seed: int = 0) -> np.ndarray:
        if len(points) < 2:
            return np.zeros((len(ks), len(points)), int)
        tree = hierarchy.linkage(pdist(points, metric), linkage)
        return _cut(tree[:, :2].astype(int), np.asarray(ks))

    return cluster


@compiled
def _log_component(x: np.ndarray, y: np.ndarray, weight: np.ndarray, out: np.ndarray) -> None:
    """Fit a Gaussian to weighted points. Fill ``out`` with the log of its share x density."""
    total, mx, my, xx, xy, yy = 1e-15, 0.0, 0.0, 0.0, 0.0, 0.0
    for i, w in enumerate(weight):
        total, mx, my = total + w, mx + w * x[i], my + w * y[i]
        xx, xy, yy = xx + w * x[i] ** 2, xy + w * x[i] * y[i], yy + w * y[i] ** 2
    mx, my = mx / total, my / total
    xx, yy = xx / total - mx**2 + 1e-6, yy / total - my**2 + 1e-6  # never singular
    xy = xy / total - mx * my
    determinant = xx * yy - xy**2
    peak = np.log(total / len(x) / (2 * np.pi * np.sqrt(determinant)))
    half = 0.5 / determinant
    for i in range(len(x)):
        dx, dy = x[i] - mx, y[i] - my
        out[i] = peak - half * (yy * dx**2 - 2 * xy * dx * dy + xx * dy**2)


@compiled
def _expectation_maximisation(x: np.ndarray, y: np.ndarray, labels: np.ndarray) -> np.ndarray:
    k, n = labels.max() + 1, len(x)
    weights, logs, before = np.zeros((k, n)), np.empty((k, n)), -np.inf
    for i in range(n):
        weights[labels[i], i] = 1
    for _ in range(100):
        for j in range(k):
            _log_component(x, y, weights[j], logs[j])
        loglik = 0.0
        for i in range(n):
            largest, total = -np.inf, 0.0
            for j in range(k):
                largest = max(largest, logs[j, i])
            for j in range(k):
                gap = logs[j, i] - largest
                weights[j, i] = np.exp(gap) if gap > -20 else 0.0
                total += weights[j, i]
            for j in range(k):
                weights[j, i] /= total
            loglik += (largest + np.log(total)) / n
        if abs(loglik - before) < 1e-3:
            break
        before = loglik
    return weights.argmax(axis=0)


def gaussian_mixture(points: np.ndarray, ks: np.ndarray, seed: int = 0) -> np.ndarray:
    """Label points by their most probable component, with full covariances fitted by EM.

    EM starts from k-means and has scikit-learn's stopping rule.
    """
    centred = points - points.mean(axis=0)
    x, y = np.ascontiguousarray(centred.T / (centred.std() or 1))
    return np.array([_expectation_maximisation(x, y, row) for row in kmeans(points, ks, seed)])
