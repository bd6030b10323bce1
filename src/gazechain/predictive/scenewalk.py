"""SceneWalk, in its basic, subtractive form.

Engbert, Trukenbrod, Barthelmé and Wichmann (2015), Journal of Vision 15(1):14. The eye is drawn
to interesting places near it, and pushed away from where it has lately been.
"""

import numpy as np

from gazechain.checks import positive, whole_number
from gazechain.fitting import fit_null
from gazechain.models import Model
from gazechain.scanpaths import FIRST, FOLLOWS, Scanpaths, Window
from gazechain.strays import find_background

USUAL_SECONDS = 0.25  # stands in for a duration that is not known
EPSILON = np.finfo(float).eps


def _sum_to_one(cells: np.ndarray) -> np.ndarray:
    return cells * (1 / cells.sum())


class SceneWalk(Model):
    """An attention map less an inhibition map, on a grid, mixed with the usual background.

    It predicts neither a first fixation nor one after a gap. Durations are taken to be in
    milliseconds, and an unknown one to be 250. A simulated scanpath starts where a training
    one did, and takes its durations at random from the training fixations.

    Args:
        paths: The training scanpaths.
        window: The image's extent (x0, x1, y0, y1).
        bandwidth: The smoothing of the fixation map. It is in the data's unit, as the sigmas are.
        sigma_a: The reach of attention.
        sigma_f: The reach of inhibition.
        omega_a: The rate at which attention fades, per second.
        omega_f: The rate at which inhibition fades.
        lam: The power that sharpens attention.
        gamma: The power that sharpens inhibition.
        c: The strength of inhibition.
        zeta: The chance of a fixation anywhere in the window.
        floor: The weight of an even layer under the fixation map, which has weight 1.
        cells: The number of cells along each side of the window.
    """

    def __init__(
        self,
        paths: Scanpaths,
        window: Window,
        *,
        bandwidth: float,
        sigma_a: float,
        sigma_f: float,
        omega_a: float = 10.0,
        omega_f: float = 1.0,
        lam: float = 1.0,
        gamma: float = 1.0,
        c: float = 0.1,
        zeta: float = 0.05,
        floor: float = 0.05,
        cells: int = 64,
    ) -> None:
        positive(bandwidth=bandwidth, sigma_a=sigma_a, sigma_f=sigma_f, floor=floor)
        positive(omega_a=omega_a, omega_f=omega_f, lam=lam, gamma=gamma, c=c, zeta=zeta)
        if zeta > 1:
            raise ValueError(f"zeta is a chance, so it cannot be {zeta!r}")
        x0, x1, y0, y1 = window
        positive(**{"the window's width": x1 - x0, "the window's height": y1 - y0})
        self.paths, self.reason = paths, fit_null(paths).reason
        self.background, _ = find_background(paths.points)
        self.sigma_a, self.omega_a, self.lam = sigma_a, omega_a, lam
        self.sigma_f, self.omega_f, self.gamma = sigma_f, omega_f, gamma
        self.c, self.zeta, self.cells = c, zeta, whole_number("cells", cells, least=2)

        self.corner, self.size = np.array([x0, y0]), np.array([x1 - x0, y1 - y0]) / self.cells
        along_x, along_y = self._gaussians(paths.points, bandwidth)
        smoothed = _sum_to_one(along_x.T @ along_y)
        self.map = _sum_to_one(smoothed + floor / self.cells**2)  #: indexed by x, then y

    def _gaussians(self, points: np.ndarray, sigma: float) -> np.ndarray:
        """The two factors of a round Gaussian on each point, at the centres of the cells."""
        centres = self.corner[:, None] + self.size[:, None] * (np.arange(self.cells) + 0.5)
        offsets = points.T[:, :, None] - centres[:, None, :]
        return np.exp(-np.minimum((offsets / sigma) ** 2 / 2, 30))  # never quite zero

    def _cell(self, points: np.ndarray) -> np.ndarray:
        """The cell of each point, or the nearest cell if it is outside the window."""
        return ((points - self.corner) / self.size).clip(0, self.cells - 1).astype(int)

    def _fixate(self, maps: np.ndarray, cell: np.ndarray, duration: float) -> np.ndarray:
        """Update attention and inhibition in place, and give each cell's chance of being next."""
        seconds = USUAL_SECONDS if np.isnan(duration) else duration / 1000
        here = (self.corner + self.size * (cell + 0.5))[None]
        attended = _sum_to_one(np.outer(*self._gaussians(here, self.sigma_a)) * self.map)
        inhibited = _sum_to_one(np.outer(*self._gaussians(here, self.sigma_f)))
        maps[0] = attended + np.exp(-self.omega_a * seconds) * (maps[0] - attended)
        maps[1] = inhibited + np.exp(-self.omega_f * seconds) * (maps[1] - inhibited)
        potential = _sum_to_one(maps[0] ** self.lam) - self.c * _sum_to_one(maps[1] ** self.gamma)
        aimed = _sum_to_one(np.maximum(potential, 1e-100))  # even, if inhibition wins everywhere
        return (1 - self.zeta) * aimed + self.zeta / self.cells**2

    def log_terms(self, scanpath: Scanpaths) -> np.ndarray:
        points, chance = scanpath.points, np.full(len(scanpath.points), np.nan)
        if self.reason:
            return chance
        cells, maps = self._cell(points), np.full((2, *self.map.shape), EPSILON)
        for t in range(1, len(points)):
            chance[t] = self._fixate(maps, cells[t - 1], scanpath.duration[t - 1])[tuple(cells[t])]

        in_cells = (points - self.corner) / self.size
        inside = ((in_cells >= 0) & (in_cells <= self.cells)).all(axis=1)
        log_density = np.where(inside, np.log(chance / self.size.prod()), -np.inf)
        terms = self.background.mix_into(log_density, points)
        return np.where(scanpath.link == FOLLOWS, terms, np.nan)

    def draw(self, length: int, rng: np.random.Generator) -> np.ndarray:
        path, maps = np.empty((length, 2)), np.full((2, *self.map.shape), EPSILON)
        path[0] = rng.choice(self.paths.points[self.paths.link == FIRST])
        for t in range(1, length):
            chances = self._fixate(maps, self._cell(path[t - 1]), rng.choice(self.paths.duration))
            cell = np.divmod(rng.choice(chances.size, p=chances.ravel()), self.cells)
            point = self.corner + self.size * (cell + rng.random((1, 2)))
            path[t] = self.background.scatter(point, rng)[0]
        return path
