"""The mixture of bumps as a model of one image, in the data's own units."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gazechain.checks import positions
from gazechain.fitting import fit_null
from gazechain.models import Model
from gazechain.predictive import bumps
from gazechain.scanpaths import FIRST, FOLLOWS, RESUMES, Scanpaths
from gazechain.strays import SHARE, find_background

MAX_FIXATIONS = 10_000  # on one image in one condition
OFF = -50.0  # the log weight of a kind of bump that is left out
ROUND_FEATURES, ROUND_TRAITS = list(bumps.FEATURES[:12]), list(bumps.TRAITS[:2])


class Constants(NamedTuple):
    """A table of constants, checked and ready for compiled code."""

    values: np.ndarray  #: a row for each trait, and a column for each feature
    guarded: bool = True  #: whether the model guards against strays


def read_constants(table: pd.DataFrame) -> Constants:
    """Check a table of constants.

    One with only the first 12 features, a weight and a width is the special case of version 0.1.0:
    round bumps that stay in place, with no steps and no guard against strays.
    """
    later = {*bumps.FEATURES, *bumps.TRAITS} - {*ROUND_FEATURES, *ROUND_TRAITS}
    is_round = later.isdisjoint([*table.index, *table.columns])
    needed = (ROUND_FEATURES, ROUND_TRAITS) if is_round else (bumps.FEATURES, bumps.TRAITS)
    given = table.reindex(index=needed[0], columns=needed[1]).astype(float)
    if len(missing := np.argwhere(~np.isfinite(given.to_numpy()))):
        row, column = missing[0]
        raise ValueError(
            f"constants need a finite {given.columns[column]} for {given.index[row]!r} "
            "(read a saved table with index_col=0)"
        )
    values = np.zeros((len(bumps.TRAITS), len(bumps.FEATURES)))
    values[bumps.WEIGHT, bumps.STEP] = OFF
    values[: given.shape[1], : given.shape[0]] = given.T
    return Constants(values, guarded=not is_round)


def check_size(paths: Scanpaths) -> None:
    """Refuse an image whose every fixation would cost too much to compare with every other."""
    if len(paths.points) > MAX_FIXATIONS:
        raise ValueError(
            f"image {paths.image} ({paths.condition}) has {len(paths.points):,} fixations "
            f"and the limit is {MAX_FIXATIONS:,}: score a sample of its observers"
        )


class Predictor(Model):
    """The mixture of bumps on one image, as :func:`~gazechain.fit_predictor` gives it."""

    def __init__(self, paths: Scanpaths, constants: Constants) -> None:
        self.paths, self.constants, self.reason = paths, constants, fit_null(paths).reason
        if self.reason:
            return
        self.background, _ = find_background(paths.points)
        is_stray = self._are_strays(paths.points)
        after_stray = np.concatenate([[False], is_stray[:-1]])
        link = np.where(after_stray & (paths.link == FOLLOWS), RESUMES, paths.link)[~is_stray]
        path, points = paths.path[~is_stray], paths.points[~is_stray]
        link[np.diff(path, prepend=-1) != 0] = FIRST
        self.middle = points.mean(axis=0)
        self.spread = np.hypot(*(points - self.middle).T).mean()
        self.crowd = bumps.gather(self._scaled(points), link)

    def _scaled(self, points: np.ndarray) -> np.ndarray:
        return (points - self.middle) / self.spread

    def _are_strays(self, points: np.ndarray) -> np.ndarray:
        return self.background.are_strays(points) & self.constants.guarded

    def _log_with_background(self, scaled_density: np.ndarray, points: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):  # far enough out, only the background is left
            log_density = np.log(scaled_density) - 2 * np.log(self.spread)
        guarded = self.constants.guarded
        return self.background.mix_into(log_density, points) if guarded else log_density

    def _next(self, history: np.ndarray) -> bumps.Bumps:
        is_stray = self._are_strays(history)
        since_stray = int(np.argmax(np.append(is_stray[::-1], True)))
        past = self._scaled(history[~is_stray])
        return bumps.next_bumps(self.crowd, past, since_stray, self.constants.values)

    def log_density(self, at: ArrayLike, *, history: ArrayLike = ()) -> np.ndarray:
        """Natural log density of the next fixation, at each (x, y) row of ``at``.

        ``history`` is the scanpath so far, oldest first and without gaps.
        """
        mixture, points = self._next(positions("history", history)), positions("at", at)
        return self._log_with_background(bumps.density(mixture, self._scaled(points)), points)

    def _along(
        self, scanpath: Scanpaths, values: np.ndarray, with_slopes: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        points, is_stray = self._scaled(scanpath.points), self._are_strays(scanpath.points)
        density, slopes = bumps.path_density(
            self.crowd, points, scanpath.link, is_stray, values, with_slopes
        )
        return self._log_with_background(density, scanpath.points), slopes

    def log_terms(self, scanpath: Scanpaths) -> np.ndarray:
        if self.reason:
            return np.full(len(scanpath.points), np.nan)
        return self._along(scanpath, self.constants.values, with_slopes=False)[0]

    def log_terms_and_slopes(
        self, scanpath: Scanpaths, values: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The log terms under other constants, and each term's gradient in them."""
        terms, slopes = self._along(scanpath, values, with_slopes=True)
        factor = (1 - SHARE) * np.exp(-terms) / self.spread**2
        return terms, slopes * factor[:, None, None]

    def draw(self, length: int, rng: np.random.Generator) -> np.ndarray:
        path = np.empty((length, 2))
        for t in range(length):
            mixture = self._next(path[:t])
            j = rng.choice(len(mixture.weights), p=mixture.weights)
            tail = np.sqrt(bumps.FREEDOM / rng.chisquare(bumps.FREEDOM))
            along, across = rng.normal(0, mixture.widths[j] * tail)
            cos, sin = mixture.axes[j]
            offset = along * cos - across * sin, along * sin + across * cos
            path[t] = self.middle + self.spread * (mixture.centres[j] + offset)
            if self.constants.guarded:
                path[t] = self.background.scatter(path[t : t + 1], rng)[0]
        return path
