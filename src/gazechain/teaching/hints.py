"""Say how an answer differs from the right one, without saying what that is."""

from typing import Any

import numpy as np

TOLERANCE = 0.01  # relative, so that three significant digits always pass
NEAR = 0.1


def _agree(given: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Counts must be exact. Other numbers may be rounded."""
    tolerance = TOLERANCE if right.dtype.kind == "f" else 0
    is_rounding_error = (abs(right) < 1e-12) & (abs(given) < 1e-12)
    is_zero = is_rounding_error & ((right == 0) | (given == 0))
    return np.isclose(given, right, rtol=tolerance, atol=0, equal_nan=True) | is_zero


def _common_slip(given: np.ndarray, right: np.ndarray) -> str:
    """Name the slip, if undoing a common one gives the right answer."""
    with np.errstate(all="ignore"):
        repairs = {
            "check the sign.": [-given],
            "check the units, or share against percentage.": [
                given * factor for factor in (100, 1000, 0.01, 0.001)
            ],
            "check the base of the logarithm.": [given * np.log(2), given / np.log(2)],
            "a ratio may be upside down.": [1 / given],
            "you may have the chance of the opposite event.": [1 - given],
        }
    for slip, repaired in repairs.items():
        if any(_agree(values, right).all() for values in repaired):
            return slip
    return ""


def _numbers_off(given: np.ndarray, right: np.ndarray) -> str:
    wrong = ~_agree(given, right)
    if not wrong.any():
        return ""
    if not np.isfinite(given[wrong]).all():
        return "your answer has a missing or infinite value."
    if _agree(np.sort(given), np.sort(right)).all():
        return "the values are right, but their order is not."
    if slip := _common_slip(given, right):
        return slip
    first = wrong.argmax()
    how = "too large" if given[first] > right[first] else "too small"
    if abs(given[first] - right[first]) < NEAR * abs(right[first]):
        how = f"a little {how}"
    if len(right) == 1:
        return f"your answer is {how}."
    return f"{wrong.sum()} of the {len(right)} values must change. Value {first + 1} is {how}."


def what_is_off(answer: Any, expected: Any) -> str:
    """A hint, or nothing if the answer is right."""
    right = np.ravel(expected)
    kind = {"U": "text", "b": "True or False"}.get(right.dtype.kind, "a number")
    form = f"`answer` should be {kind}." if len(right) == 1 else f"each value should be {kind}."
    try:
        given = np.ravel(np.asarray(answer).tolist())
    except ValueError:  # rows of unequal lengths
        return form
    if given.dtype.kind not in {"U": "U", "b": "biuf"}.get(right.dtype.kind, "iuf"):
        return form
    if len(given) != len(right):
        return f"the number of values should be {len(right)}, and you have {len(given)}."
    if right.dtype.kind == "U":
        given, right = (np.char.lower(np.char.strip(text)) for text in (given, right))
    if right.dtype.kind in "Ub":
        return "" if (given == right).all() else "that is not what the solution finds."
    return _numbers_off(given.astype(float), right)
