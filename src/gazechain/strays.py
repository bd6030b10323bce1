"""Fixations far from all the rest: a blink, a glance off the screen, a slip of the tracker.

A Gaussian's log density falls with the square of the distance, so one stray could cost a model
thousands of bits. Every model therefore keeps a small share of its probability for one wide
background. Far out, all models then agree, and a stray tells them apart no more.
"""

from typing import NamedTuple

import numpy as np

from gazechain.compiled import compiled

SHARE = 0.01  # of a model's probability that goes to the background
BULK = 0.9  # the background's radius holds this share of the training fixations
FAR = 2.5  # a training fixation more than this many radii from the middle is a stray


class Background(NamedTuple):
    """A round Cauchy density, whose log falls only with the log of the distance."""

    x: float  #: its middle, the median position of the training fixations
    y: float
    radius: float  #: its scale

    def are_strays(self, points: np.ndarray) -> np.ndarray:
        """Which points are too far away to learn from."""
        return _is_far(np.hypot(points[:, 0] - self.x, points[:, 1] - self.y), self.radius)

    def mix_into(self, log_density: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Give the background its share of a density, whose log at ``points`` is given."""
        return with_background(log_density, points, self)

    def scatter(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Replace the background's share of simulated ``points`` by draws from it."""
        n = len(points)
        stretch = 1 / np.sqrt(rng.chisquare(1, (n, 1)))
        wide = rng.normal([self.x, self.y], self.radius * stretch, (n, 2))
        return np.where(rng.random((n, 1)) < SHARE, wide, points)


@compiled
def with_background(
    log_density: np.ndarray, points: np.ndarray, background: Background
) -> np.ndarray:
    """:meth:`Background.mix_into`, for compiled code."""
    x, y, radius = background
    mixed = np.empty(len(points))
    for t in range(len(points)):
        squared = radius**2 + (points[t, 0] - x) ** 2 + (points[t, 1] - y) ** 2
        squared = min(squared, 1e200)  # a tracker's code may be the largest number it can write
        cauchy = radius / (2 * np.pi * squared * np.sqrt(squared))
        mixed[t] = np.log((1 - SHARE) * np.exp(log_density[t]) + SHARE * cauchy)
    return mixed


def _is_far(distance: np.ndarray, radius: float) -> np.ndarray:
    return distance > FAR * radius * (1 + 1e-9)  # rounding must not decide on the limit itself


def find_background(points: np.ndarray) -> tuple[Background, np.ndarray]:
    """The background for these training positions, and which of them are strays."""
    ordered, last = np.sort(points, axis=0), len(points) - 1
    x, y = ((ordered[last // 2] + ordered[(last + 1) // 2]) / 2).tolist()  # np.median is slow
    distance = np.hypot(points[:, 0] - x, points[:, 1] - y)
    radius = float(np.sort(distance)[int(BULK * last)])
    return Background(x, y, radius), _is_far(distance, radius)
