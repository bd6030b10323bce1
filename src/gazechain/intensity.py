"""The intensity of a point pattern in a rectangle: expected points per unit area."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import fixed_quad
from scipy.special import ndtr, ndtri

from gazechain.checks import positions, whole_number
from gazechain.compiled import compiled

Edge = Literal["uniform", "diggle", "none"]


def corners(window: ArrayLike) -> np.ndarray:
    """The lower and upper corner of a window (x0, x1, y0, y1), as two rows."""
    ends = np.asarray(window, float)
    if ends.shape == (4,):
        x0, x1, y0, y1 = ends.tolist()
        if -np.inf < x0 < x1 < np.inf and -np.inf < y0 < y1 < np.inf:
            return ends.reshape(2, 2).T
    raise ValueError(f"a window is (x0, x1, y0, y1), low before high, not {ends}")


@compiled
def _in_box(xy: np.ndarray, box: np.ndarray) -> np.ndarray:
    x, y = xy[:, 0], xy[:, 1]
    (x0, y0), (x1, y1) = box
    return (x0 <= x) & (x <= x1) & (y0 <= y) & (y <= y1)


def is_inside(points: ArrayLike, window: ArrayLike) -> np.ndarray:
    """Whether each point is in the window or on its edge."""
    xy = np.ascontiguousarray(points, float)
    if xy.ndim != 2 or xy.shape[1] != 2:
        raise ValueError(f"points must be rows of x, y, not shape {xy.shape}")
    return _in_box(xy, corners(window))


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


def _checked_widths(sigma: ArrayLike) -> np.ndarray:
    """The kernel's standard deviation along x and along y."""
    widths = np.asarray(sigma, float)
    are_positive = ((widths > 0) & (widths < np.inf)).all()
    if widths.shape not in ((), (2,)) or not are_positive:
        raise ValueError(f"sigma must be one or two positive numbers, not {widths}")
    return np.full(2, widths)


def _mass_inside(xy: np.ndarray, window: ArrayLike, widths: np.ndarray) -> np.ndarray:
    """The share of a kernel at each point that is inside the window, on each axis."""
    low, high = corners(window)
    return ndtr((high - xy) / widths) - ndtr((low - xy) / widths)


def _axis_kernels(xy: np.ndarray, grid: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Each point's Gaussian density at each node, along each axis: (points, 2, nodes)."""
    z = (xy / widths)[:, :, None] - (grid / widths).T
    return np.exp(-(z**2) / 2) / (np.sqrt(2 * np.pi) * widths[:, None])


def scott_sigma(points: ArrayLike) -> np.ndarray:
    """Scott's rule of thumb for sigma on each axis: sd n^(-1/6)."""
    xy = positions("points", points)
    return xy.std(axis=0, ddof=1) * len(xy) ** (-1 / 6)


@compiled
def _bump(dx: float, dy: float) -> float:
    return np.exp(-(dx**2 + dy**2) / 2)


@compiled
def _bumps_at(xy: np.ndarray, weight: np.ndarray, at: np.ndarray) -> np.ndarray:
    """The weighted sum of the points' unit Gaussians, at each row of ``at``."""
    total = np.zeros(len(at))
    for i in range(len(at)):
        for j in range(len(xy)):
            total[i] += weight[j] * _bump(at[i, 0] - xy[j, 0], at[i, 1] - xy[j, 1])
    return total


@compiled
def _bumps_of_others(xy: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The same sum at each point itself, without its own bump. Each pair is visited once."""
    total = np.zeros(len(xy))
    for i in range(len(xy)):
        for j in range(i):
            bump = _bump(xy[i, 0] - xy[j, 0], xy[i, 1] - xy[j, 1])
            total[i] += weight[j] * bump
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
    xy = checked_points(points, window, least=1)
    widths = _checked_widths(sigma)

    peak = np.full(len(xy), 1 / (2 * np.pi * widths.prod()))
    if edge == "diggle":
        peak /= _mass_inside(xy, window, widths).prod(axis=1)

    if at is None:
        where = xy
        total = _bumps_of_others(xy / widths, peak)
        if not leave_one_out:
            total += peak
    else:
        where = checked_points(at, window, least=0)
        total = _bumps_at(xy / widths, peak, where / widths)

    if edge == "uniform":
        total /= _mass_inside(where, window, widths).prod(axis=1)
    return total


def kernel_density(points: ArrayLike, *, window: ArrayLike, sigma: ArrayLike) -> np.ndarray:
    """The default :func:`kernel_intensity` at the points, scaled to integrate to 1."""
    rate = kernel_intensity(points, window=window, sigma=sigma)
    xy, widths = np.asarray(points, float), _checked_widths(sigma)
    low, high = corners(window)

    # A point's corrected kernel is a product over the axes. Along each, its integral is the
    # plain kernel's mass, which is known, plus what the edge correction adds.
    def added_by_correction(fractions: np.ndarray) -> np.ndarray:
        grid = low + fractions[:, None] * (high - low)
        boost = 1 / _mass_inside(grid, window, widths) - 1
        return _axis_kernels(xy, grid, widths) * (boost * (high - low)).T

    added, _ = fixed_quad(added_by_correction, 0, 1, n=32)
    along_axes = _mass_inside(xy, window, widths) + added
    return rate / along_axes.prod(axis=1).sum()


def intensity_grid(
    points: ArrayLike, *, window: ArrayLike, sigma: ArrayLike, nodes: int = 128
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The default :func:`kernel_intensity` on a grid, as x, y, z for ``contourf``."""
    xy = checked_points(points, window, least=1)
    widths = _checked_widths(sigma)
    low, high = corners(window)
    grid = np.linspace(low, high, whole_number("nodes", nodes, least=1))
    kernels = _axis_kernels(xy, grid, widths) / _mass_inside(grid, window, widths).T
    along_x, along_y = kernels[:, 0], kernels[:, 1]
    return grid[:, 0], grid[:, 1], along_y.T @ along_x


def draw_points(
    points: ArrayLike, size: int, *, window: ArrayLike, sigma: ArrayLike, rng: np.random.Generator
) -> np.ndarray:
    """Draw from Diggle's intensity: pick points, and jitter them inside the window."""
    xy = checked_points(points, window, least=1)
    widths = _checked_widths(sigma)
    low, high = corners(window)
    picks = rng.integers(len(xy), size=size)

    # Invert the normal distribution function, between its levels at the window's two edges.
    at_low, at_high = ndtr((low - xy) / widths), ndtr((high - xy) / widths)
    jitter = widths * ndtri(rng.uniform(at_low[picks], at_high[picks]))
    return np.clip(xy[picks] + jitter, low, high)  # rounding can overstep the edge
