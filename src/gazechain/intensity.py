"""The intensity of a point pattern in a rectangle: expected points per unit area."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import fixed_quad
from scipy.special import ndtr, ndtri

from gazechain.compiled import compiled

Edge = Literal["uniform", "diggle", "none"]


def corners(window: ArrayLike) -> np.ndarray:
    """The lower and upper corner of a window (x0, x1, y0, y1), as two rows."""
    ends = np.asarray(window, float)
    if ends.shape != (4,) or not (
        -np.inf < ends[0] < ends[1] < np.inf and -np.inf < ends[2] < ends[3] < np.inf
    ):
        raise ValueError(f"a window is (x0, x1, y0, y1), low before high, not {ends}")
    return ends.reshape(2, 2).T


@compiled
def _between(xy: np.ndarray, box: np.ndarray) -> np.ndarray:
    x, y = xy[:, 0], xy[:, 1]
    return (box[0, 0] <= x) & (x <= box[1, 0]) & (box[0, 1] <= y) & (y <= box[1, 1])


def is_inside(points: ArrayLike, window: ArrayLike) -> np.ndarray:
    """Whether each point is in the window or on its edge."""
    xy = np.ascontiguousarray(points, float)
    if xy.ndim != 2 or xy.shape[1] != 2:
        raise ValueError(f"points must be rows of x, y, not shape {xy.shape}")
    return _between(xy, corners(window))


def checked_points(points: ArrayLike, window: ArrayLike, least: int) -> np.ndarray:
    """``points`` as an array, if there are ``least`` or more, all in the window."""
    xy = np.ascontiguousarray(points, float)
    inside = is_inside(xy, window)
    if len(xy) < least:
        raise ValueError(f"need {least} or more points, not {len(xy)}")
    if np.count_nonzero(inside) < len(xy):
        stray = xy[~inside]
        raise ValueError(
            f"{len(stray)} of {len(xy)} points are outside the window {window!s}, "
            f"such as {stray[0].tolist()}: drop them, as gazechain.pairs.within does"
        )
    return xy


def _widths(sigma: ArrayLike) -> np.ndarray:
    widths = np.asarray(sigma, float)
    if widths.shape not in ((), (2,)) or not ((widths > 0) & (widths < np.inf)).all():
        raise ValueError(f"sigma must be one or two positive numbers, not {widths}")
    return widths * np.ones(2)


def _mass(xy: np.ndarray, window: ArrayLike, widths: np.ndarray) -> np.ndarray:
    """The share of a kernel at each point that is inside the window, on each axis."""
    low, high = corners(window)
    return ndtr((high - xy) / widths) - ndtr((low - xy) / widths)


def scott_sigma(points: np.ndarray) -> np.ndarray:
    """Scott's rule of thumb for sigma on each axis: sd n^(-1/6)."""
    return np.std(points, axis=0, ddof=1) * len(points) ** (-1 / 6)


@compiled
def _bumps(xy: np.ndarray, weight: np.ndarray, at: np.ndarray, own: bool) -> np.ndarray:
    """Sum unit Gaussians. At their ``own`` centres, visit each pair of others once."""
    total = np.zeros(len(at))
    for i in range(len(at)):
        for j in range(i if own else len(xy)):
            bump = np.exp(-((at[i, 0] - xy[j, 0]) ** 2 + (at[i, 1] - xy[j, 1]) ** 2) / 2)
            total[i] += weight[j] * bump
            if own:
                total[j] += weight[i] * bump
    return total


def kernel_intensity(
    points: ArrayLike,
    *,
    window: ArrayLike,
    sigma: ArrayLike,
    at: ArrayLike | None = None,
    edge: Edge = "uniform",
    leave_one_out: bool = False,
) -> np.ndarray:
    """The Gaussian kernel intensity at the points themselves, or at the rows of ``at``.

    ``sigma`` is the kernel's standard deviation, or one for each axis. To make up for
    what spills out of the window, ``edge="uniform"`` divides by the mass inside it of a
    kernel where the estimate is read, which is unbiased for uniform points.
    ``"diggle"`` divides each point's kernel by its own mass, so the estimate integrates
    to the number of points.
    """
    if edge not in ("uniform", "diggle", "none"):
        raise ValueError(f"edge must be 'uniform', 'diggle' or 'none', not {edge!r}")
    if leave_one_out and at is not None:
        raise ValueError("leave_one_out reads the points themselves, so it takes no at")
    xy, widths = checked_points(points, window, 1), _widths(sigma)
    where = xy if at is None else checked_points(at, window, 0)
    weight = np.full(len(xy), 1 / (2 * np.pi * widths.prod()))
    if edge == "diggle":
        weight /= _mass(xy, window, widths).prod(axis=1)
    total = _bumps(xy / widths, weight, where / widths, at is None)
    if at is None and not leave_one_out:
        total += weight
    if edge == "uniform":
        total /= _mass(where, window, widths).prod(axis=1)
    return total


def kernel_density(points: ArrayLike, *, window: ArrayLike, sigma: ArrayLike) -> np.ndarray:
    """The default :func:`kernel_intensity` at the points, scaled to integrate to 1."""
    rate = kernel_intensity(points, window=window, sigma=sigma)
    xy, widths, (low, high) = np.asarray(points, float), _widths(sigma), corners(window)

    def gain(t: np.ndarray) -> np.ndarray:  # what the correction adds, along each axis
        nodes = low + t[:, None] * (high - low)
        boost = (1 / _mass(nodes, window, widths) - 1) * (high - low) / widths
        z = (xy / widths)[..., None] - (nodes / widths).T
        return np.exp(-z * z / 2) * boost.T / np.sqrt(2 * np.pi)

    total = _mass(xy, window, widths) + fixed_quad(gain, 0, 1, n=32)[0]
    return rate / total.prod(axis=1).sum()


def intensity_grid(
    points: ArrayLike, *, window: ArrayLike, sigma: ArrayLike, nodes: int = 128
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The default :func:`kernel_intensity` on a grid, as x, y, z for ``contourf``."""
    xy, widths = checked_points(points, window, 1), _widths(sigma)
    low, high = corners(window)
    grid = np.linspace(low, high, nodes)
    scale = np.sqrt(2 * np.pi) * widths * _mass(grid, window, widths)
    bumps = np.exp(-(((grid - xy[:, None]) / widths) ** 2) / 2) / scale
    return grid[:, 0], grid[:, 1], bumps[..., 1].T @ bumps[..., 0]


def draw_points(
    points: ArrayLike, size: int, *, window: ArrayLike, sigma: ArrayLike, rng: np.random.Generator
) -> np.ndarray:
    """Draw from Diggle's intensity: pick points, and jitter them inside the window."""
    xy, widths = checked_points(points, window, 1), _widths(sigma)
    low, high = corners(window)
    picks = rng.integers(len(xy), size=size)
    below, above = ndtr((low - xy) / widths), ndtr((high - xy) / widths)
    jitter = widths * ndtri(rng.uniform(below[picks], above[picks]))
    return np.clip(xy[picks] + jitter, low, high)  # rounding can overstep the edge
