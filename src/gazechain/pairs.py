"""Pair correlation for a fixation table: curves, controls and the pair ratio.

A ``window`` here is (x0, x1, y0, y1), or a function from an image to its window. Each
image in each condition has one intensity, estimated from all its fixations. ::

    kept = within(fixations, window)
    r = np.linspace(0, 250, 51)
    curves = scanpath_curves(kept, r, window=window, sigma=140, half_width=15)
    curves.groupby("observer").mean()  # a curve for each observer
    pair_ratio(kept, r, half_width=15).mean()
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal
from zlib import crc32

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gazechain import intensity
from gazechain.pcf import pair_correlation, pair_counts
from gazechain.scanpaths import Scanpaths, Window, map_images, split_images
from gazechain.table import SCANPATH, fixation_table

Windows = Window | Callable[[Any], Window]
Control = Literal["uniform", "intensity", "shuffle"]


def _window(window: Windows, image: object) -> Window:
    return window(image) if callable(window) else window


def _frame(images: list[Scanpaths], parts: list, r: ArrayLike) -> pd.DataFrame:
    names = [(p.image, p.condition, name) for p in images for name in p.observers]
    index = pd.MultiIndex.from_tuples(names, names=SCANPATH)
    return pd.DataFrame(np.vstack(parts), index, pd.Index(np.ravel(r), name="r"))


def within(fixations: pd.DataFrame, window: Windows) -> pd.DataFrame:
    """The fixations that lie in the window or on its edge."""
    table = fixation_table(fixations)
    xy, keep = table[["x", "y"]].to_numpy(), np.zeros(len(table), bool)
    for image, rows in table.groupby("image", observed=True).indices.items():
        keep[rows] = intensity.is_inside(xy[rows], _window(window, image))
    return table[keep]


def _curves(
    paths: Scanpaths, xy: np.ndarray, density: np.ndarray, r: ArrayLike, **options: Any
) -> np.ndarray:
    """A curve for each of a stack of patterns and each of their scanpaths."""
    n, shape = np.bincount(paths.path), (len(xy), len(paths.observers), np.size(r))
    if n.max() < 2:
        return np.full(shape, np.nan)
    # Scaled so that two intensities multiply to n (n - 1) times two densities.
    rate = density * np.sqrt(n * np.maximum(n - 1, 1))[paths.path]
    groups = paths.path + len(n) * np.arange(len(xy))[:, None]
    return pair_correlation(
        xy.reshape(-1, 2), r, intensity=rate.ravel(), groups=groups.ravel(), **options
    ).reshape(shape)


def scanpath_curves(
    fixations: pd.DataFrame, r: ArrayLike, *, window: Windows, sigma: float, half_width: float
) -> pd.DataFrame:
    """The two-step pair correlation: a row per scanpath and a column per distance.

    ``sigma`` smooths the intensity and ``half_width`` smooths the curve. Rows are
    indexed by image, condition and observer. A scanpath of one fixation gives NaN.
    """

    def one(paths: Scanpaths) -> np.ndarray:
        xy, box = paths.points, _window(window, paths.image)
        density = intensity.kernel_density(xy, window=box, sigma=sigma)
        return _curves(paths, xy[None], density, r, window=box, half_width=half_width)[0]

    images = split_images(fixations)
    return _frame(images, [one(paths) for paths in images], r)


def _draw(
    paths: Scanpaths, control: Control, box: Window, replicates: int, seed: int
) -> tuple[np.ndarray, np.ndarray | None]:
    """A stack of control patterns and, for a shuffle, the rows that they came from."""
    rng = np.random.default_rng(
        [seed, crc32(f"{paths.image}/{paths.condition}/{control}".encode())]
    )
    xy = intensity.checked_points(paths.points, box, 1)
    shape = replicates, len(xy), 2
    if control == "shuffle":
        rows = rng.permuted(np.tile(np.arange(len(xy)), (replicates, 1)), axis=1)
        return xy[rows], rows
    if control == "uniform":
        low, high = intensity.corners(box)
        return rng.uniform(low, high, shape), None
    if control != "intensity":
        raise ValueError(f"control {control!r} is not uniform, intensity or shuffle")
    if not np.ptp(xy, axis=0).all():
        raise ValueError(f"fixations on image {paths.image} do not vary in both x and y")
    sigma, size = intensity.scott_sigma(xy), replicates * len(xy)
    drawn = intensity.draw_points(xy, size, window=box, sigma=sigma, rng=rng)
    return drawn.reshape(shape), None


def control_scanpaths(
    fixations: pd.DataFrame, control: Control, *, window: Windows, seed: int = 0
) -> pd.DataFrame:
    """The same table with new positions, in which scanpaths have no memory.

    They are ``"uniform"`` in the window, drawn from the image's ``"intensity"`` at
    Scott's sigma, or a ``"shuffle"`` of the image's fixations among its scanpaths.
    """
    table = fixation_table(fixations)
    table[["x", "y"]] = np.vstack(
        [
            _draw(paths, control, _window(window, paths.image), 1, seed)[0][0]
            for paths in split_images(table)
        ]
    )
    return table


def control_curves(
    fixations: pd.DataFrame,
    control: Control,
    r: ArrayLike,
    *,
    window: Windows,
    sigma: float,
    half_width: float,
    replicates: int = 99,
    seed: int = 0,
) -> np.ndarray:
    """The mean of :func:`scanpath_curves` for many sets of :func:`control_scanpaths`.

    There is a row for each replicate, and each has its intensities estimated afresh.
    """
    if replicates < 1:
        raise ValueError(f"replicates must be 1 or more, not {replicates}")

    def one(paths: Scanpaths) -> tuple[np.ndarray, int]:
        box = _window(window, paths.image)
        xy, rows = _draw(paths, control, box, replicates, seed)
        patterns = xy if rows is None else [paths.points]
        density = np.array([intensity.kernel_density(p, window=box, sigma=sigma) for p in patterns])
        if rows is not None:  # a shuffle leaves the image's intensity as it was
            density = density[0, rows]
        g = _curves(paths, xy, density, r, window=box, half_width=half_width)
        return np.nansum(g, axis=1), np.isfinite(g[0, :, 0]).sum()

    totals, counts = zip(*map_images(one, split_images(fixations)))
    return np.sum(totals, axis=0) / (sum(counts) or np.nan)


def pair_ratio(
    fixations: pd.DataFrame,
    r: ArrayLike,
    *,
    half_width: float,
    by: str | Sequence[str] = ("condition", "observer"),
) -> pd.DataFrame:
    """How much more often two fixations lie r apart if one observer made both.

    The comparison is with pairs that join that observer to the others on the same
    image, so it needs no intensity and no window. Pairs are pooled into a row for each
    value of ``by``, which names any of image, condition and observer. With nothing to
    compare, it is NaN.
    """

    def one(paths: Scanpaths) -> tuple[np.ndarray, np.ndarray]:
        n = np.bincount(paths.path)[:, None]
        same, other = pair_counts(paths.points, r, groups=paths.path, half_width=half_width)
        if len(n) == 1:
            return 0 * same, other
        return same, other * (n - 1) / (n.sum() - n)

    images, levels = split_images(fixations), [by] if isinstance(by, str) else list(by)
    same, expected = (
        _frame(images, list(parts), r).groupby(levels).sum()
        for parts in zip(*map_images(one, images))
    )
    return same / expected.where(expected > 0)
