"""The book's best model of the next fixation: score it, fit it and simulate from it.

:mod:`gazechain.predictive.bumps` defines the density. It learns an image from the other observers'
fixations on it, in any unit that is the same along x and y, with x horizontal.
"""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import minimize

from gazechain.checks import positions
from gazechain.comparison import compare_models
from gazechain.fitting import fit_null
from gazechain.models import Model
from gazechain.predictive import bumps
from gazechain.predictive.hidden import HiddenMarkov as HiddenMarkov
from gazechain.predictive.hidden import SummedChain as SummedChain
from gazechain.predictive.product import MapTimesKernel as MapTimesKernel
from gazechain.predictive.scenewalk import SceneWalk as SceneWalk
from gazechain.predictive.tuning import TUNED as TUNED
from gazechain.predictive.tuning import tune as tune
from gazechain.scanpaths import FIRST, FOLLOWS, Scanpaths, hold_out, one_image, split_images

MAX_FIXATIONS = 10_000  # on one image in one condition
OFF = -50.0  # the log weight of a kind of bump that is left out
RIDGE = 0.1  # keeps constants finite where the data say little about them

#: What :func:`estimate_constants` gives on the odd-numbered images of the colour data.
CONSTANTS = pd.DataFrame.from_dict(
    {
        "others": (0.00, -0.82),
        "return": (-4.78, -1.48),
        "jump": (-3.13, -0.93),
        "background": (-4.15, -0.65),
        "crowding": (-0.12, -0.66),
        "distance": (-1.18, 0.33),
        "distance squared": (-0.77, -0.17),
        "onward": (0.75, -0.08),
        "horizontal": (0.27, -0.06),
        "cardinal": (0.28, -0.15),
        "same route": (1.91, -0.23),
        "same time": (1.21, 0.11),
    },
    orient="index",
    columns=["weight", "width"],
)


def _as_array(constants: pd.DataFrame | None) -> np.ndarray:
    table = CONSTANTS if constants is None else constants
    values = table.reindex(index=CONSTANTS.index, columns=CONSTANTS.columns)
    if not np.isfinite(values).all(axis=None):
        bad = values.index[~np.isfinite(values).all(axis=1)][0]
        raise ValueError(f"constants need a finite weight and width for {bad!r}")
    return np.array(values.T, float, order="C")


class Predictor(Model):
    """The model of one image, ready for a new observer."""

    def __init__(self, paths: Scanpaths, constants: np.ndarray) -> None:
        if len(paths.points) > MAX_FIXATIONS:
            raise ValueError(
                f"image {paths.image} ({paths.condition}) has {len(paths.points):,} "
                f"fixations to learn from and the limit is {MAX_FIXATIONS:,}: sample its observers"
            )
        self.paths, self.constants, self.reason = paths, constants, fit_null(paths).reason
        if not self.reason:
            self.crowd = bumps.gather(paths.points, paths.link)

    def _next(self, history: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        link = np.r_[FIRST, np.full(len(history), FOLLOWS)]
        return bumps.next_bumps(self.crowd, history, link, self.constants)

    def log_density(self, at: ArrayLike, *, history: ArrayLike = ()) -> np.ndarray:
        """Natural log density of the next fixation, at each (x, y) row of ``at``.

        ``history`` is the scanpath so far, oldest first and without gaps.
        """
        mixture = self._next(positions("history", history))
        return bumps.log_mixture(*mixture, positions("at", at))

    def log_terms(self, scanpath: Scanpaths) -> np.ndarray:
        return bumps.log_path_density(self.crowd, scanpath.points, scanpath.link, self.constants)[0]

    def draw(self, length: int, rng: np.random.Generator) -> np.ndarray:
        path = np.empty((length, 2))
        for t in range(length):
            weights, centres, widths = self._next(path[:t])
            j = rng.choice(len(weights), p=weights)
            stretch = np.sqrt(bumps.FREEDOM / rng.chisquare(bumps.FREEDOM))
            path[t] = rng.normal(centres[j], widths[j] * stretch)
        return path


def score_scanpaths(
    fixations: pd.DataFrame, *, constants: pd.DataFrame | None = None, n_jobs: int = -1
) -> pd.DataFrame:
    """Predict each scanpath, fixation by fixation, from its image's other observers.

    Args:
        fixations: A fixation table.
        constants: A table from ``estimate_constants``, to replace ``CONSTANTS``.
        n_jobs: The number of workers, as joblib counts them.

    Returns:
        A row per ``image``, ``condition`` and held-out ``observer``, with the number of
        ``fixations``, their natural ``loglik``, and the ``bits`` per fixation gained
        over the paper's null. **Larger is better**, unlike a Bayes factor. Where the
        scores are NaN, ``reason`` says why.
    """
    fit = partial(Predictor, constants=_as_array(constants))
    return compare_models(fixations, {"bumps": fit}, n_jobs=n_jobs).drop(columns="model")


def estimate_constants(fixations: pd.DataFrame, *, without: Iterable[str] = ()) -> pd.DataFrame:
    """Find the constants that best predict each scanpath from the other observers.

    The features named in ``without`` are left out. The search starts from a plain
    kernel density, not from ``CONSTANTS``. Score the result on other images.
    """
    without = [without] if isinstance(without, str) else list(without)
    if unknown := [name for name in without if name not in bumps.FEATURES[1:]]:
        choices = ", ".join(bumps.FEATURES[1:])
        raise ValueError(f"cannot leave out {unknown[0]!r}: choose from {choices}")
    fit = partial(Predictor, constants=_as_array(None))
    folds = [
        (model.crowd, scanpath, fit_null(model.paths).log_terms(scanpath).sum())
        for paths in split_images(fixations)
        for _, scanpath, model in hold_out(paths, fit)
        if not model.reason
    ]
    if not folds:
        raise ValueError("no scanpath can be scored: score_scanpaths gives the reasons")

    used, start = ~CONSTANTS.index.isin(without), np.zeros((2, len(bumps.FEATURES)))
    kinds = slice(len(bumps.KINDS))
    start[0, kinds] = np.where(used[kinds], [0, -4, -2, -3], OFF)
    start[1, kinds] = [-2, -2, -1, 0]
    free = np.array([used, used])
    free[0, bumps.OTHERS] = False  # weights count only relative to each other
    size = sum(len(scanpath.points) for _, scanpath, _ in folds)

    def constants(change: np.ndarray) -> np.ndarray:
        values = start.copy()
        values[free] += change
        return values

    def gain(change: np.ndarray) -> tuple[float, np.ndarray]:
        """The gain over the null, and each scanpath's slopes in the free constants."""
        values, total = constants(change), 0.0
        slopes = np.empty((len(folds), *values.shape))
        for i, (crowd, scanpath, null) in enumerate(folds):
            terms, slopes[i] = bumps.log_path_density(crowd, scanpath.points, scanpath.link, values)
            total += terms.sum() - null
        return total, slopes[:, free]

    def loss(step: np.ndarray) -> tuple[float, np.ndarray]:
        change = axes @ step
        total, slopes = gain(change)
        value = RIDGE * change @ change / 2 - total
        return value / size, (RIDGE * change - slopes.sum(axis=0)) @ axes / size

    # The loss curves about equally along each of these axes, which saves most steps.
    slopes = gain(np.zeros(free.sum()))[1]
    slopes -= slopes.mean(axis=0)
    curvature = slopes.T @ slopes / size + 0.01 * np.eye(free.sum())
    axes = np.linalg.inv(np.linalg.cholesky(curvature)).T
    best = minimize(loss, np.zeros(free.sum()), jac=True, method="L-BFGS-B", options={"ftol": 1e-5})
    return pd.DataFrame(constants(axes @ best.x).T, CONSTANTS.index, CONSTANTS.columns)


def fit_predictor(
    fixations: pd.DataFrame | Scanpaths, *, constants: pd.DataFrame | None = None
) -> Predictor:
    """Fit the model to the fixations on one image in one condition."""
    predictor = Predictor(one_image(fixations), _as_array(constants))
    if predictor.reason:
        raise ValueError(f"image {predictor.paths.image} cannot be fitted: {predictor.reason}")
    return predictor
