"""Gaussian kernel densities in the plane, in log space so that no tail underflows."""

import numpy as np

from gazechain.compiled import compiled

MIN_POINTS = 3
AUTHORS_GRID = (np.linspace(-640, 640, 100), np.linspace(-512, 512, 100))


def snap_to_grid(points: np.ndarray) -> np.ndarray:
    """Move points to where the authors read their density: the grid node strictly below."""
    return np.column_stack(
        [
            nodes[np.maximum(np.searchsorted(nodes, values) - 1, 0)]
            for nodes, values in zip(AUTHORS_GRID, points.T)
        ]
    )


@compiled
def _quantile(ordered: np.ndarray, p: float) -> float:
    position = p * (len(ordered) - 1)
    below = int(position)
    return ordered[below] + (position - below) * (ordered[below + 1] - ordered[below])


@compiled
def _rule_of_thumb(ordered: np.ndarray) -> float:
    """The paper's kernel width for sorted values, or NaN if they cannot give one."""
    n = len(ordered)
    if n < MIN_POINTS:
        return np.nan
    total = squares = 0.0
    for i in range(n):
        offset = ordered[i] - ordered[n // 2]
        total, squares = total + offset, squares + offset * offset
    sd = np.sqrt((squares - total * total / n) / (n - 1))
    iqr = _quantile(ordered, 0.75) - _quantile(ordered, 0.25)
    return 1.06 * min(sd, iqr / 1.34) * n**-0.2 if iqr > 0 else np.nan


def bandwidth(points: np.ndarray) -> np.ndarray:
    """The kernel's standard deviation on each axis: 1.06 min(sd, IQR / 1.34) n^(-1/5).

    It is NaN for fewer than three points, or on an axis whose quartiles coincide.
    """
    return np.array([_rule_of_thumb(np.sort(axis)) for axis in np.asarray(points, float).T])


@compiled
def _exp(z: float) -> float:
    """exp(z) for z <= 0, within 1e-13: the series for exp(z / 64), to the power 64.

    Unlike the library's, it can be worked out for many values at once.
    """
    z, series = max(z, -45.0) / 64, 1.0  # anything less is lost to rounding
    for term in range(8, 0, -1):
        series = 1 + series * z * (1 / term)
    return series**64


@compiled
def _log_density_at(
    xs: np.ndarray, ys: np.ndarray, x: float, y: float, hx: float, hy: float, terms: np.ndarray
) -> float:
    """Log-sum-exp over the kernels: scaled by the largest, the sum cannot underflow.

    ``terms`` is working space. The loops that fill it take many kernels at once.
    """
    n, per_hx, per_hy = len(xs), 1 / hx, 1 / hy
    for i in range(n):
        terms[i] = -0.5 * (((x - xs[i]) * per_hx) ** 2 + ((y - ys[i]) * per_hy) ** 2)
    largest, total = -np.inf, 0.0
    for i in range(n):
        largest = max(largest, terms[i])
    for i in range(n):
        terms[i] = _exp(terms[i] - largest)
    for i in range(n):
        total += terms[i]
    return largest + np.log(total * per_hx * per_hy / (2 * np.pi * n))


@compiled
def log_density(points: np.ndarray, at: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Log kernel density of ``points`` at each row of ``at``, with a width for each axis."""
    xs, ys, result = points[:, 0].copy(), points[:, 1].copy(), np.empty(len(at))
    terms = np.empty(len(points))
    for t in range(len(at)):
        result[t] = _log_density_at(xs, ys, at[t, 0], at[t, 1], widths[0], widths[1], terms)
    return result


@compiled
def log_region_density(
    ks: np.ndarray, points: np.ndarray, labels: np.ndarray, at: np.ndarray, states: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Log density of each row of ``at`` under the region that ``states`` assigns it to.

    ``labels`` and ``states`` have a row for each k. A row of the result is NaN if any region
    has no bandwidth. Also returns the size of each k's smallest region.
    """
    result, smallest = np.empty(states.shape), np.empty(len(ks), np.int64)
    by_x, by_y = np.argsort(points[:, 0].copy()), np.argsort(points[:, 1].copy())
    shape = max(ks), len(points)
    xs, ys, sorted_ys = np.empty(shape), np.empty(shape), np.empty(shape)
    terms = np.empty(len(points))
    for row, k in enumerate(ks):
        # Dealing sorted points to their regions leaves each region sorted.
        size, filled = np.zeros((2, k), np.int64)
        for i, j in zip(by_x, by_y):
            a, b = labels[row, i], labels[row, j]
            xs[a, size[a]], ys[a, size[a]] = points[i, 0], points[i, 1]
            sorted_ys[b, filled[b]] = points[j, 1]
            size[a] += 1
            filled[b] += 1
        smallest[row] = min(size)
        hx, hy = np.empty((2, k))
        for s in range(k):
            hx[s] = _rule_of_thumb(xs[s, : size[s]])
            hy[s] = _rule_of_thumb(sorted_ys[s, : size[s]])
        if np.isnan(hx.sum() + hy.sum()):
            result[row] = np.nan
            continue
        for t, s in enumerate(states[row]):
            n, x, y = size[s], at[t, 0], at[t, 1]
            result[row, t] = _log_density_at(xs[s, :n], ys[s, :n], x, y, hx[s], hy[s], terms)
    return result, smallest
