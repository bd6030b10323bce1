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

    Points are swept from left to right and no pair is stored, so memory stays linear.
    """
    order = np.argsort(xy[:, 0])
    if not between:
        order = order[np.argsort(group[order], kind="mergesort")]
    x, y, weight, group = xy[order, 0], xy[order, 1], weight[order], group[order]
    sums = np.zeros((1 + between, group.max() + 1, len(r)))
    (a, b), reach, peak = box[1] - box[0], r[-1] + h, 0.75 / h
    # A table of the first r that a distance can touch saves a search for every pair.
    cells, per_h2 = len(r) / reach, 1 / h**2
    first = np.searchsorted(r, np.arange(len(r) + 1) / cells - h)
    for i in range(len(x)):
        for j in range(i + 1, len(x)):
            dx, dy, apart = x[j] - x[i], abs(y[j] - y[i]), group[i] != group[j]
            if dx >= reach or (apart and not between):
                break
            if dx * dx + dy * dy >= reach * reach:
                continue
            d, w = np.sqrt(dx * dx + dy * dy), peak * weight[i] * weight[j]
            if edge == _TRANSLATION:
                w *= a * b / ((a - dx) * (b - dy))
            elif edge == _ISOTROPIC:
                there = _isotropic_weight(x[i], y[i], d, box)
                w *= (there + _isotropic_weight(x[j], y[j], d, box)) / 2
            for k in range(first[int(d * cells)], len(r)):
                if r[k] >= d + h:
                    break
                term = w * max(1 - (r[k] - d) ** 2 * per_h2, 0.0)
                if apart:
                    sums[1, group[i], k] += term
                    sums[1, group[j], k] += term
                else:
                    sums[0, group[i], k] += 2 * term
    return sums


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
    group, (a, b) = _numbered(groups, len(xy)), box[1] - box[0]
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
    if len(bad := rate[~((rate > 0) & (rate < np.inf))]):
        raise ValueError(f"intensity must be positive and finite, not {bad[0]}")

    weight, edge = np.ones(len(xy)) / rate, _CORRECTIONS[correction]
    sums = _pair_sums(xy, weight, group, at, h, box, edge, False)[0]
    t = at[at < h] / h  # here, divide by the integral of kernel(r - s) s over s > 0
    radius = np.concatenate([h * (3 - t) * (1 + t) ** 3 / 16, at[len(t) :]])
    g = sums / (2 * np.pi * a * b * radius)
    g[n < 2] = np.nan
    return g[0] if groups is None else g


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
