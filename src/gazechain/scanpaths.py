"""From the fixation table to arrays, one image at a time, on every core."""

from collections.abc import Callable, Hashable
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

from gazechain.chain import FIRST, FOLLOWS, RESUMES
from gazechain.table import fixation_table

Result = TypeVar("Result")


class Scanpaths(NamedTuple):
    """All scanpaths on one image in one condition, laid end to end."""

    image: Hashable
    condition: Hashable
    observers: np.ndarray  #: each scanpath's observer
    path: np.ndarray  #: each fixation's scanpath, as an index into ``observers``
    link: np.ndarray  #: FIRST, FOLLOWS the fixation before it, or RESUMES after a gap
    points: np.ndarray  #: positions, of shape (n, 2)
    duration: np.ndarray  #: durations, NaN where unknown


def split_images(fixations: pd.DataFrame) -> list[Scanpaths]:
    """Validate a fixation table and cut it into one piece per image and condition."""
    table = fixation_table(fixations)
    image, condition = table["image"].to_numpy(), table["condition"].to_numpy()
    observer, duration = table["observer"].to_numpy(), table["duration"].to_numpy().copy()
    points = np.column_stack([table["x"], table["y"]])

    new_image = np.r_[True, (image[1:] != image[:-1]) | (condition[1:] != condition[:-1])]
    new_path = new_image | np.r_[True, observer[1:] != observer[:-1]]
    gap = np.diff(table["order"], prepend=0) != 1
    link = np.select([new_path, gap], [FIRST, RESUMES], FOLLOWS)

    edges = np.r_[np.flatnonzero(new_image), len(table)]
    return [
        Scanpaths(
            image[a],
            condition[a],
            observer[a:b][new_path[a:b]],
            np.cumsum(new_path[a:b]) - 1,
            link[a:b],
            points[a:b],
            duration[a:b],
        )
        for a, b in zip(edges[:-1], edges[1:])
    ]


def only_image(images: list[Scanpaths]) -> Scanpaths:
    """The one image that a model is to be fitted to."""
    if len(images) > 1:
        raise ValueError(f"select one image in one condition; this table has {len(images)}")
    return images[0]


def map_images(
    function: Callable[[Scanpaths], Result], images: list[Scanpaths], *, n_jobs: int = -1
) -> list[Result]:
    """Apply ``function`` to each image in parallel, with a progress bar on long work.

    The bar goes to standard error. Setting ``TQDM_DISABLE=1`` turns it off.
    """
    parallel = Parallel(n_jobs=n_jobs, prefer="threads", return_as="generator")
    results = parallel(delayed(function)(paths) for paths in images)
    return list(tqdm(results, total=len(images), unit="image", delay=3, leave=False))
