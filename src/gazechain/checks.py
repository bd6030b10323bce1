"""Checks of what users pass in. Compiled code checks nothing, so all of it passes here first."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

NUMBERS = (int, float, np.integer, np.floating)


def whole_number(name: str, value: object, least: int) -> int:
    """``value`` as a plain int. NumPy's integers and floats such as 3.0 are accepted."""
    if isinstance(value, NUMBERS) and value >= least and float(value).is_integer():
        return int(value)
    raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")


def optional_whole_number(name: str, value: object, least: int) -> int | None:
    """:func:`whole_number`, for an option that may be left as None."""
    return None if value is None else whole_number(name, value, least)


def positive(**values: float) -> None:
    """Refuse any of these that is not one positive number, whose square a float can hold."""
    for name, value in values.items():
        if not (isinstance(value, NUMBERS) and 1e-150 < float(value) < 1e150):
            raise ValueError(f"{name} must be positive and finite, not {value!r}")


def positions(name: str, values: ArrayLike) -> np.ndarray:
    """A fresh array with a finite x and y in each row."""
    points = np.array(values, float, order="C", ndmin=2)
    if points.size == 0:
        return np.empty((0, 2))
    if points.shape[1:] != (2,):
        raise ValueError(f"{name} must have rows of x and y, not shape {points.shape}")
    if not np.isfinite(points).all():
        raise ValueError(f"{name} must be finite, not {points[~np.isfinite(points)][0]}")
    return points


def points_and_ks(points: ArrayLike, ks: Iterable[int]) -> tuple[np.ndarray, np.ndarray]:
    """The two inputs of a clustering method, as arrays."""
    checked = positions("points", points)
    counts = [whole_number("each k", k, least=1) for k in ks]
    if len(checked) == 0 or not counts:
        raise ValueError(f"there must be points and ks, not {len(checked)} and {len(counts)}")
    return checked, np.array(counts)


def probabilities(name: str, values: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    """An array of this shape, each of whose rows is a probability distribution."""
    chances = np.asarray(values, float)
    if chances.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {chances.shape}")
    for row in np.atleast_2d(chances):
        if not ((row >= 0).all() and abs(row.sum() - 1) < 1e-6):
            raise ValueError(
                f"{name} must hold probabilities that sum to 1 in each row, but {row.tolist()} "
                f"sums to {row.sum():g}: divide each row by its sum"
            )
    return chances
