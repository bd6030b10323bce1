"""The density of the next fixation, as a mixture of bumps that the history reweights.

There is a bump on each fixation of the other observers, one on each earlier fixation of
this scanpath, and a wide one in the middle. Each is described by ``FEATURES``. Its log
weight and log width are linear in them, with a row of constants for each of the two.
Lengths are in units of the crowd's spread, so the constants suit any unit and origin.
"""

from typing import NamedTuple

import numpy as np

from gazechain.compiled import compiled
from gazechain.scanpaths import FIRST, FOLLOWS

KINDS = ("others", "return", "jump", "background")
FEATURES = (
    *KINDS,
    *("crowding", "distance", "distance squared"),
    *("onward", "horizontal", "cardinal", "same route", "same time"),
)
OTHERS, RETURN, JUMP, BACKGROUND, CROWDING, DISTANCE, SQUARED = range(7)
ONWARD, HORIZONTAL, CARDINAL, SAME_ROUTE, SAME_TIME = range(7, 12)
FREEDOM = 6  # each bump is a Student t density with these degrees of freedom
NEAR = 0.2  # the length below which two fixations count as neighbours
TINY = 0.02  # the length below which a saccade has no clear direction


class Crowd(NamedTuple):
    """The others' fixations, measured from their ``middle`` in their ``spread``."""

    middle: np.ndarray  #: their mean position
    spread: float  #: their mean distance from it
    points: np.ndarray
    link: np.ndarray
    crowding: np.ndarray  #: log(1 + the percentage of them that are near each one)
    time: np.ndarray  #: the log of each one's number in its scanpath


@compiled
def _closeness(dx: float, dy: float) -> float:
    return NEAR**2 / (NEAR**2 + dx * dx + dy * dy)


@compiled
def _crowding(points: np.ndarray, at: np.ndarray) -> np.ndarray:
    x, y, count = at[:, 0].copy(), at[:, 1].copy(), np.zeros(len(at))
    for i in range(len(points)):
        px, py = points[i, 0], points[i, 1]
        for j in range(len(at)):
            count[j] += _closeness(x[j] - px, y[j] - py) ** 2
    return np.log(1 + 100 * count / len(points))


@compiled
def gather(points: np.ndarray, link: np.ndarray) -> Crowd:
    """Prepare the scanpaths to predict from. They must have some spread."""
    middle = points.sum(axis=0) / len(points)
    spread = np.sqrt(((points - middle) ** 2).sum(axis=1)).mean()
    scaled, number = (points - middle) / spread, np.ones(len(points))
    for j in range(1, len(points)):
        number[j] = 1 if link[j] == FIRST else number[j - 1] + 1
    return Crowd(middle, spread, scaled, link, _crowding(scaled, scaled), np.log(number))


@compiled
def _describe(
    crowd: Crowd, past: np.ndarray, crowding: np.ndarray, link: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Centres and features of the bumps for the fixation after ``past``."""
    n, t = len(crowd.points), len(past)
    centres = np.zeros((n + t + 1, 2))  # the others, the past, and the middle
    for j in range(n + t):
        point = crowd.points[j] if j < n else past[j - n]
        centres[j, 0], centres[j, 1] = point[0], point[1]
    f = np.zeros((len(FEATURES), n + t + 1))
    f[OTHERS, :n], f[RETURN, n:-1], f[BACKGROUND, -1] = 1, 1, 1
    f[CROWDING, :n], f[CROWDING, n:-1] = crowd.crowding, crowding
    f[SAME_TIME, :n] = -np.abs(crowd.time - np.log(t + 1))
    if t == 0 or link[t] != FOLLOWS:
        return centres, f  # nobody knows where the eye is now

    f[RETURN, -2], f[JUMP, -2] = 0, 1
    x, y = past[-1, 0], past[-1, 1]
    heading = past[-1] - past[-2] if t > 1 and link[t - 1] == FOLLOWS else np.zeros(2)
    heading /= np.hypot(heading[0], heading[1]) + TINY
    for j in range(n + t - 1):
        dx, dy = centres[j, 0] - x, centres[j, 1] - y
        length = np.sqrt(dx * dx + dy * dy)
        cos, sin = dx / (length + TINY), dy / (length + TINY)
        f[DISTANCE, j] = np.log(length + NEAR)
        f[SQUARED, j] = f[DISTANCE, j] ** 2
        f[ONWARD, j] = cos * heading[0] + sin * heading[1]
        f[HORIZONTAL, j] = cos**2 - sin**2  # the cosine of twice the angle
        f[CARDINAL, j] = f[HORIZONTAL, j] ** 2 - (2 * cos * sin) ** 2  # of four times
        if j < n and crowd.link[j] == FOLLOWS:
            f[SAME_ROUTE, j] = _closeness(centres[j - 1, 0] - x, centres[j - 1, 1] - y)
    return centres, f


@compiled
def _shape(f: np.ndarray, constants: np.ndarray, n: int) -> np.ndarray:
    """Rows of weights and widths. The ``n`` others share one bump's weight."""
    shape = np.exp(constants @ f)
    shape[0, :n] /= n
    shape[0] /= shape[0].sum()
    return shape


@compiled
def next_bumps(
    crowd: Crowd, past: np.ndarray, link: np.ndarray, constants: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weights, centres and widths of the bumps after ``past``, in the data's own units.

    ``link`` is one longer than ``past``: its last entry is for the fixation to come.
    """
    past = (past - crowd.middle) / crowd.spread
    centres, f = _describe(crowd, past, _crowding(crowd.points, past), link)
    shape = _shape(f, constants, len(crowd.points))
    return shape[0], crowd.middle + centres * crowd.spread, shape[1] * crowd.spread


@compiled
def _height(dx: float, dy: float, width: float) -> tuple[float, float]:
    """A bump's density at an offset, and the slope of its log in the log width."""
    fall = width**2 / (width**2 + (dx * dx + dy * dy) / FREEDOM)
    height = fall ** (FREEDOM // 2 + 1) / (2 * np.pi * width**2)
    return height, FREEDOM - (FREEDOM + 2) * fall


@compiled
def log_mixture(
    weights: np.ndarray, centres: np.ndarray, widths: np.ndarray, at: np.ndarray
) -> np.ndarray:
    """Log density of a mixture of bumps at each row of ``at``."""
    total = np.zeros(len(at))
    for i in range(len(at)):
        for j in range(len(weights)):
            dx, dy = at[i, 0] - centres[j, 0], at[i, 1] - centres[j, 1]
            total[i] += weights[j] * _height(dx, dy, widths[j])[0]
    return np.log(total)


@compiled
def log_path_density(
    crowd: Crowd, points: np.ndarray, link: np.ndarray, constants: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Log density of each fixation of one scanpath, given the ones before it.

    Also returns the gradient of their sum in ``constants``.
    """
    gradient = np.zeros_like(constants)
    points = (points - crowd.middle) / crowd.spread
    crowding, result = _crowding(crowd.points, points), np.empty(len(points))
    for t in range(len(points)):
        centres, f = _describe(crowd, points[:t], crowding[:t], link[: t + 1])
        shape = _shape(f, constants, len(crowd.points))
        parts = np.empty_like(shape)
        for j in range(len(centres)):
            dx, dy = points[t, 0] - centres[j, 0], points[t, 1] - centres[j, 1]
            height, slope = _height(dx, dy, shape[1, j])
            parts[0, j] = shape[0, j] * height
            parts[1, j] = parts[0, j] * slope
        total = parts[0].sum()
        result[t] = np.log(total) - 2 * np.log(crowd.spread)
        parts[0] -= total * shape[0]  # one bump's gain in weight is the others' loss
        gradient += parts @ f.T / total
    return result, gradient
