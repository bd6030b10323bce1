"""Bayes factors by cross-validation over observers.

Every Bayes factor is the null over the Markov model, so **small values favour Markov**.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gazechain.chain import FIRST, log_path_probability
from gazechain.density import MIN_POINTS, log_region_density, snap_to_grid
from gazechain.kmeans import kmeans
from gazechain.regions import Clustering, nearest_centre, nearest_neighbours
from gazechain.scanpaths import Scanpaths, map_images, split_images

MAX_FIXATIONS = 100_000  # on one image in one condition
MAX_FOLDS_TIMES_FIXATIONS = 50_000_000
REASONS = np.array(
    [
        "",
        "fewer than 2 observers",
        f"a region has fewer than {MIN_POINTS} fixations",
        "a region has no spread along x or y",
    ],
    dtype=object,
)


class HeldOut(NamedTuple):
    """Natural-log terms, with a row per k and a column per fixation, each held out."""

    state: np.ndarray  #: the region that the fixation was assigned to
    density: np.ndarray  #: its density in that region
    markov: np.ndarray  #: the probability of that region under the chain
    memoryless: np.ndarray  #: the same under a mixture that ignores order
    problem: np.ndarray  #: an index into ``REASONS``


def deal_folds(paths: Scanpaths, folds: int | None, seed: int) -> np.ndarray:
    """Give each fixation a fold: its observer's own, or one of ``folds`` shared ones."""
    if folds is None or folds >= len(paths.observers):
        return paths.path
    by_position = np.lexsort(paths.points[paths.link == FIRST].T)  # names play no part
    dealt = np.random.default_rng(seed).permutation(by_position)
    return (np.argsort(dealt) % folds)[paths.path]


def hold_out(
    paths: Scanpaths,
    ks: np.ndarray,
    *,
    seed: int = 0,
    clustering: Clustering = kmeans,
    neighbours: int | None = None,
    grid: bool = False,
    fold: np.ndarray | None = None,
) -> HeldOut:
    """Score every fixation on one image with a model fitted to the other folds.

    By default each observer is a ``fold``. Fixations in fold -1 train but are not scored.
    """
    shape = (len(ks), len(paths.points))
    state, problem = np.zeros(shape, int), np.ones(shape, int)
    density, markov, memoryless = np.full((3, *shape), np.nan)
    if len(paths.observers) < 2:
        return HeldOut(state, density, markov, memoryless, problem)

    read_at = snap_to_grid(paths.points) if grid else paths.points
    fold, parts = paths.path if fold is None else fold, []
    for held in range(fold.max() + 1):
        test = fold == held
        train = ~test
        known, new = paths.points.compress(train, 0), paths.points.compress(test, 0)
        labels = clustering(known, ks, seed)
        if neighbours is None:
            states = nearest_centre(ks, known, labels, new)
        else:
            states = nearest_neighbours(ks, known, labels, new, neighbours)
        heights, smallest = log_region_density(ks, known, labels, read_at.compress(test, 0), states)
        chances = log_path_probability(ks, labels, paths.link[train], states, paths.link[test])
        parts.append((states, heights, *chances, smallest[:, None]))

    scored = np.argsort(fold, kind="stable")[np.count_nonzero(fold < 0) :]
    *terms, smallest = (np.concatenate(part, axis=1) for part in zip(*parts))
    state[:, scored], density[:, scored], markov[:, scored], memoryless[:, scored] = terms
    problem = np.where(smallest < MIN_POINTS, 2, 3)[:, fold]
    return HeldOut(state, density, markov, memoryless, problem * np.isnan(density))


def _score_image(
    paths: Scanpaths, ks: np.ndarray, folds: int | None, seed: int, **options: Any
) -> dict[str, np.ndarray]:
    """Add up one image's terms by scanpath. The first of ``ks`` is 1, the null."""
    terms = hold_out(paths, ks, seed=seed, fold=deal_folds(paths, folds, seed), **options)
    starts = np.flatnonzero(paths.link == FIRST)
    density, markov, memoryless = (
        np.add.reduceat(term, starts, axis=1)
        for term in (terms.density, terms.markov, terms.memoryless)
    )
    null, loglik, mixture = density[0], density + markov, density + memoryless
    problem = terms.problem[:, starts]
    return {
        "k": np.repeat(ks, len(starts)),
        "observer": np.tile(paths.observers, len(ks)),
        "fixations": np.tile(np.bincount(paths.path), len(ks)),
        "loglik": loglik.ravel(),
        "log2_bf": (null - loglik).ravel() / np.log(2),
        "log2_density": (null - mixture).ravel() / np.log(2),
        "log2_order": (mixture - loglik).ravel() / np.log(2),
        "reason": REASONS[np.where(problem > 0, problem, problem[0])].ravel(),
    }


def _check_size(paths: Scanpaths, folds: int | None) -> None:
    n, name = len(paths.points), f"image {paths.image} ({paths.condition})"
    if n > MAX_FIXATIONS:
        raise ValueError(
            f"{name} has {n:,} fixations and the limit is {MAX_FIXATIONS:,}: "
            "score a sample of its observers"
        )
    if n * min(folds or n, len(paths.observers)) > MAX_FOLDS_TIMES_FIXATIONS:
        raise ValueError(
            f"{name} has {len(paths.observers):,} observers, too many to hold out one by one: "
            "group them with folds=10 (--folds 10)"
        )


def _check_grid(images: list[Scanpaths]) -> None:
    """Refuse data that the authors' grid would clip, or merge into a few cells."""
    points = np.concatenate([paths.points for paths in images])
    low, high = np.quantile(points, [0.025, 0.975], axis=0)
    screen = np.array([640, 512])
    inside = (low > -screen).all() and (high < screen).all()
    if not (inside and (low < 0).any() and (high - low).max() > 100):
        raise ValueError(
            "the authors' grid is for pixels from the centre of a 1280 x 1024 screen, but most "
            f"of these data have x in [{low[0]:g}, {high[0]:g}] and y in [{low[1]:g}, "
            f"{high[1]:g}]: leave out grid=True (--paper)"
        )


def cross_validate(
    fixations: pd.DataFrame,
    *,
    seed: int = 0,
    ks: Iterable[int] = range(2, 11),
    clustering: Clustering = kmeans,
    neighbours: int | None = None,
    grid: bool = False,
    folds: int | None = None,
    n_jobs: int = -1,
) -> pd.DataFrame:
    """Score each observer's scanpath with models fitted to the other observers.

    Args:
        fixations: A fixation table.
        seed: Fixes the random starts of the clustering, and the grouping into ``folds``.
        ks: The numbers of regions to try. The null, k = 1, is always included.
        clustering: A function ``(points, ks, seed)`` that returns a row of labels, from 0
            to k - 1, for each k. The default is k-means with 10 random starts.
        neighbours: Assign held-out fixations by a vote of this many neighbours, instead of
            to the nearest centre.
        grid: Read densities off the authors' 100 x 100 grid, instead of exactly.
        folds: Hold out observers in this many groups, instead of one at a time.
        n_jobs: The number of workers, as joblib counts them.

    Returns:
        A row per ``image``, ``condition``, ``k`` and held-out ``observer``, with the number
        of ``fixations``, their natural ``loglik`` and ``log2_bf``. That is the sum of
        ``log2_density`` (the null over a mixture of the regions with no memory) and
        ``log2_order`` (that mixture over the chain). Where it is NaN, ``reason`` says why.
    """
    tried = np.array(sorted({1, *ks}))
    for name, value, least in [
        ("seed", seed, 0),
        ("each k", tried[0], 1),
        ("the largest k", tried[-1], 2),
        ("neighbours", neighbours, 1),
        ("folds", folds, 2),
    ]:
        if value is not None and (not isinstance(value, int | np.integer) or value < least):
            raise ValueError(f"{name} must be a whole number of at least {least}, not {value}")
    images = split_images(fixations)
    for paths in images:
        _check_size(paths, folds)
    if grid:
        _check_grid(images)

    options: dict = {"clustering": clustering, "neighbours": neighbours, "grid": grid}
    score = partial(_score_image, ks=tried, folds=folds, seed=seed, **options)
    scored = map_images(score, images, n_jobs=n_jobs)
    names = pd.DataFrame([paths[:2] for paths in images], columns=["image", "condition"])
    rows = names.loc[names.index.repeat([len(part["k"]) for part in scored])]
    columns = {name: np.concatenate([part[name] for part in scored]) for name in scored[0]}
    return rows.reset_index(drop=True).assign(**columns).infer_objects()


def bayes_factors(folds: pd.DataFrame) -> pd.DataFrame:
    """Score each image and condition: the mean log2 Bayes factor at its best k of 2 or more.

    A k is out if any fold could not be fitted. If every k is out, the score is NaN and
    ``reason`` gives the cause at the smallest k. ``folds`` comes from :func:`cross_validate`.
    """
    image, parts = ["image", "condition"], ["log2_bf", "log2_density", "log2_order"]
    markov = folds[folds["k"] > 1]
    groups = markov.groupby([*image, "k"])
    # bincount keeps a NaN, and its last digit does not depend on the other groups.
    group, sizes = groups.ngroup(), groups.size()
    means = pd.DataFrame({p: np.bincount(group, markov[p]) / sizes for p in parts}).reset_index()
    best = means.sort_values([*image, "log2_bf", "k"]).drop_duplicates(image)
    failures = markov[markov["log2_bf"].isna()].sort_values("k", kind="stable")
    scores = best.merge(failures.drop_duplicates(image)[[*image, "reason"]], how="left")
    scored = scores["log2_bf"].notna()
    return scores.assign(
        k=scores["k"].astype("Int64").where(scored), reason=scores["reason"].mask(scored, "")
    )
