"""The field's simplest rival: where people look, times how far the eye likes to move."""

import numpy as np

from gazechain.checks import positive
from gazechain.fitting import fit_null
from gazechain.models import Model
from gazechain.scanpaths import FOLLOWS, Scanpaths
from gazechain.strays import find_background


def _normal(offsets: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The density of a Gaussian with upright axes. The first axis of each array is x and y."""
    squared = offsets[0] ** 2 / variances[0] + offsets[1] ** 2 / variances[1]
    return np.exp(-np.minimum(squared / 2, 300)) / (2 * np.pi * np.sqrt(variances.prod(axis=0)))


class MapTimesKernel(Model):
    """A fixation map times a saccade kernel on the present fixation, scaled to integrate to 1.

    Both are mixtures of Gaussians, so their product is one too, and its integral is exact.
    Lengths are in units of the background's radius, which holds 90% of the training fixations.

    Args:
        paths: The training scanpaths.
        bandwidth: The width of the map's bump on each training fixation.
        floor: The weight of one wide bump in the map, where all the others together have 1.
        short: The width of the kernel's part for short saccades, along x.
        long: The same for long saccades. Their part has weight 1.
        level: The same for level saccades.
        aspect: The height over the width, in the short and the long part.
        thin: The same in the level part.
        short_weight: The weight of the short part.
        level_weight: The weight of the level part.
    """

    def __init__(
        self,
        paths: Scanpaths,
        *,
        bandwidth: float = 0.06,
        floor: float = 0.2,
        short: float = 0.2,
        long: float = 0.8,
        level: float = 0.5,
        aspect: float = 0.8,
        thin: float = 0.1,
        short_weight: float = 0.3,
        level_weight: float = 0.1,
    ) -> None:
        positive(bandwidth=bandwidth, floor=floor, short=short, long=long, level=level)
        positive(aspect=aspect, thin=thin, short_weight=short_weight, level_weight=level_weight)
        self.paths, self.reason = paths, fit_null(paths).reason
        self.background, is_stray = find_background(paths.points)
        x, y, radius = self.background
        known = paths.points[~is_stray]

        self.centres = np.vstack([known, [x, y]]).T.copy()
        self.map_weights = np.r_[np.full(len(known), 1 / len(known)), floor] / (1 + floor)
        widths = np.r_[np.full(len(known), bandwidth), 0.6]
        self.map_variances = np.tile((widths * radius) ** 2, (2, 1))
        self.kernel_weights = np.array([short_weight, 1, level_weight])
        kernel = np.array([[short, long, level], [short * aspect, long * aspect, level * thin]])
        self.kernel_variances = (kernel * radius) ** 2

    def _overlaps(self, here: np.ndarray) -> np.ndarray:
        """The integral of each kernel part times each map bump, for each row of ``here``."""
        offsets = here.T[:, :, None, None] - self.centres[:, None, None, :]
        variances = self.kernel_variances[:, :, None] + self.map_variances[:, None, :]
        return _normal(offsets, variances) * np.outer(self.kernel_weights, self.map_weights)

    def log_terms(self, scanpath: Scanpaths) -> np.ndarray:
        points, moved = scanpath.points, np.flatnonzero(scanpath.link == FOLLOWS)
        if self.reason:
            return np.full(len(points), np.nan)
        offsets = points.T[:, :, None] - self.centres[:, None, :]
        density = _normal(offsets, self.map_variances) @ self.map_weights

        # From a stray, the kernel reaches nothing, and the map predicts alone.
        moved = moved[~self.background.are_strays(points[moved - 1])]
        saccades = (points[moved] - points[moved - 1]).T[:, :, None]
        kernel = _normal(saccades, self.kernel_variances) @ self.kernel_weights
        density[moved] *= kernel / self._overlaps(points[moved - 1]).sum(axis=(1, 2))
        return self.background.mix_into(np.log(density), points)

    def draw(self, length: int, rng: np.random.Generator) -> np.ndarray:
        path = np.empty((length, 2))
        for t in range(length):
            if t == 0 or self.background.are_strays(path[t - 1 : t])[0]:
                j = rng.choice(len(self.map_weights), p=self.map_weights)
                mean, variance = self.centres[:, j], self.map_variances[:, j]
            else:
                overlaps = self._overlaps(path[t - 1 : t]).ravel()
                chosen = rng.choice(len(overlaps), p=overlaps / overlaps.sum())
                part, j = divmod(chosen, len(self.map_weights))
                of_map, of_kernel = self.map_variances[:, j], self.kernel_variances[:, part]
                variance = 1 / (1 / of_map + 1 / of_kernel)
                mean = variance * (self.centres[:, j] / of_map + path[t - 1] / of_kernel)
            path[t] = self.background.scatter(rng.normal(mean, np.sqrt(variance), (1, 2)), rng)[0]
        return path
