"""The inhomogeneous pair correlation function of points in a rectangle."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from gazechain.compiled import compiled
from gazechain.intensity import checked_points, corners

_NONE, _TRANSLATION, _ISOTROPIC = range(3)
_CORRECTIONS = {"translation": _TRANSLATION, "isotropic": _ISOTROPIC}


@compiled
def _isotropic_weight(x: float, y: float, d: float, box: np.ndarray) -> float:
    """One over the share inside the window of a circle of radius d, and at most 100."""
    gaps = x - box[0, 0], y - box[0, 1], box[1, 0] - x, box[1, 1] - y
    lost, before = 0.0, np.arccos(gaps[3] / d) if gaps[3] < d else 0.0
    for gap in gaps:
        angle = np.arccos(gap / d) if gap < d else 0.0
        lost += 2 * angle - max(angle + before - np.pi / 2, 0)  # arcs meet at a corner
        before = angle
    return 1 / max(1 - lost / (2 * np.pi), 0.01)


@compiled
def _runs(r: np.ndarray, h: float) -> tuple[np.ndarray, np.uint64]:
    """For each of len(r) equal bins of distance, the run of ``r`` that it can touch.

    All runs have one length, which spares the inner loop a search and a branch.
    """
    first, step = np.empty(len(r) + 1, np.intp), (r[-1] + h) / len(r)
    low = high = length = 0
    for cell in range(len(first)):
        while low < len(r) and r[low] <= cell * step - h:
            low += 1
        while high < len(r) and r[high] < (cell + 1) * step + h:
            high += 1
        first[cell], length = low, max(length, high - low)
    return np.minimum(first, len(r) - length).astype(np.uint64), np.uint64(length)


@compiled
def _pair_sums(
    xy: np.ndarray,
    weight: np.ndarray,
    group: np.ndarray,
    r: np.ndarray,
    h: float,
    box: np.ndarray,
    edge: int,
    between: bool,
) -> np.ndarray:
    """Sum the kernel over ordered pairs within each group, and from it to the rest.

    A sweep from left to right keeps one point's pairs at a time, so memory is linear.
    """
    order = np.argsort(xy[:, 0])
    if not between:
        order = order[np.argsort(group[order], kind="mergesort")]
    x, y, weight, group = xy[order, 0], xy[order, 1], weight[order], group[order]
    sums = np.zeros((1 + between, group.max() + 1, len(r)))
    (a, b), reach, (first, length) = box[1] - box[0], r[-1] + h, _runs(r, h)
    near, starts = np.empty(len(x), np.uint64), np.empty(len(x), np.uint64)
    gaps, weights = np.empty(len(x)), np.empty(len(x))
    per_bin, per_h2 = len(r) / reach, 1 / h**2
    for i in range(len(x)):  # find, weigh, add: as one loop, each would stall the next
        found, own = 0, sums[0, group[i]]
        for j in range(i + 1, len(x)):
            if x[j] - x[i] >= reach or (group[i] != group[j] and not between):
                break
            near[found] = j
            found += (x[j] - x[i]) ** 2 + (y[j] - y[i]) ** 2 < reach**2
        for p in range(found):
            m = near[p]
            dx, dy = x[m] - x[i], abs(y[m] - y[i])
            d, w = np.sqrt(dx * dx + dy * dy), 0.75 / h * weight[i] * weight[m]
            if edge == _TRANSLATION:
                w *= a * b / ((a - dx) * (b - dy))
            elif edge == _ISOTROPIC:
                there = _isotropic_weight(x[i], y[i], d, box)
                w *= (there + _isotropic_weight(x[m], y[m], d, box)) / 2
            gaps[p], weights[p], starts[p] = d, w, first[int(d * per_bin)]
        for p in range(found):
            m, d, w, start = near[p], gaps[p], weights[p], starts[p]
            if group[i] == group[m]:
                for k in range(start, start + length):
                    own[k] += 2 * w * max(1 - (r[k] - d) ** 2 * per_h2, 0.0)
            else:
                for k in range(start, start + length):
                    term = w * max(1 - (r[k] - d) ** 2 * per_h2, 0.0)
                    sums[1, group[i], k] += term
                    sums[1, group[m], k] += term
    return sums


@compiled
def _circumference(r: np.ndarray, h: float) -> np.ndarray:
    """2 pi times the integral of kernel(r - s) s over s > 0, which is r from h on."""
    return 2 * np.pi * np.where(r < h, h * (3 - r / h) * (1 + r / h) ** 3 / 16, r)


def _distances(r: ArrayLike, half_width: float) -> np.ndarray:
    if not 0 < half_width < np.inf:
        raise ValueError(f"half_width must be positive, not {half_width}")
    at = np.array(r, float, ndmin=1)
    rising = at.ndim == 1 and len(at) and (at[1:] > at[:-1]).all()
    if not (rising and at[0] >= 0 and at[-1] < np.inf):
        raise ValueError(f"r must be increasing distances of 0 or more, not {at}")
    return at


def _numbered(groups: ArrayLike | None, n: int) -> np.ndarray:
    if groups is None:
        return np.zeros(n, np.intp)
    if np.shape(groups) != (n,):
        raise ValueError(f"{n} points need {n} groups, not shape {np.shape(groups)}")
    return np.unique(np.asarray(groups), return_inverse=True)[1]


def pair_correlation(
    points: ArrayLike,
    r: ArrayLike,
    *,
    window: ArrayLike,
    half_width: float,
    intensity: ArrayLike | None = None,
    correction: Literal["translation", "isotropic"] = "translation",
    groups: ArrayLike | None = None,
) -> np.ndarray:
    """Estimate g(r): how common pairs at distance r are, where 1 is independent points.

    ``points`` has rows of x, y in ``window``, which is (x0, x1, y0, y1). ``intensity``
    is one number or one for each point, and is used as given. Without it the pattern
    counts as uniform, with intensity sqrt(n (n - 1)) / area. ``half_width`` is the
    Epanechnikov kernel's: sqrt(5) times spatstat's ``bw``. Below that distance the
    divisor r gives way to its kernel average, so there is no pole at 0. The isotropic
    correction is unbiased only up to half the window's diagonal.

    With ``groups``, a label for each point, each group is a pattern of its own. The
    result then has a row for each label in sorted order, NaN for a group of one point.
    """
    xy, box = checked_points(points, window, 2), corners(window)
    at, h = _distances(r, half_width), float(half_width)
    group, (a, b) = _numbered(groups, len(xy)), (box[1] - box[0]).tolist()
    if correction not in _CORRECTIONS:
        raise ValueError(f"correction {correction!r} is not in {list(_CORRECTIONS)}")
    if at[-1] + h > min(a, b):
        raise ValueError(
            f"r + half_width reaches {at[-1] + h:g}, "
            f"beyond the window's shorter side of {min(a, b):g}"
        )
    n = np.bincount(group)
    if intensity is None:
        intensity = np.sqrt(n * np.maximum(n - 1, 1))[group] / (a * b)
    rate = np.asarray(intensity, float)
    if rate.shape not in ((), group.shape):
        raise ValueError(f"{len(xy)} points, but intensity has shape {rate.shape}")
    for end in rate.min(), rate.max():
        if not 0 < end < np.inf:
            raise ValueError(f"intensity must be positive and finite, not {end}")

    weight, edge = np.divide(1, rate, out=np.empty(len(xy))), _CORRECTIONS[correction]
    sums = _pair_sums(xy, weight, group, at, h, box, edge, False)[0]
    g = sums / (a * b * _circumference(at, h))
    return g[0] if groups is None else np.where(n[:, None] > 1, g, np.nan)


def pair_counts(
    points: ArrayLike, r: ArrayLike, *, groups: ArrayLike, half_width: float
) -> np.ndarray:
    """Ordered pairs per unit distance: within each group, and from it to the rest.

    The result has shape (2, groups, distances). No edge correction is made.
    """
    everywhere = np.array([-1e150, 1e150, -1e150, 1e150])
    xy, at = checked_points(points, everywhere, 1), _distances(r, half_width)
    group, box, h = _numbered(groups, len(xy)), corners(everywhere), float(half_width)
    return _pair_sums(xy, np.ones(len(xy)), group, at, h, box, _NONE, True)


def deviation(g: ArrayLike, r: ArrayLike) -> np.ndarray:
    """The integral of (g - 1)^2 over the range of ``r``, for each curve in ``g``."""
    return np.trapezoid((np.asarray(g) - 1) ** 2, np.asarray(r))
