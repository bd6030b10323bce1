"""A standard form for a pattern of points, so that a clustering depends on its shape alone."""

import numpy as np

from gazechain.compiled import compiled


@compiled
def _offsets(values: np.ndarray) -> np.ndarray:
    """Measure one axis from a typical value, toward its longer tail."""
    mean, skew = values.sum() / len(values), 0.0
    for value in values:
        skew += (value - mean) ** 3
    aim = mean + np.cbrt(skew / len(values)) / 100  # the nudge avoids ties
    typical = values[0]
    for value in values:
        if abs(value - aim) < abs(typical - aim):
            typical = value
    return values - typical if skew > 0 else typical - values


@compiled
def standard_form(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Remove the origin, the unit, the axes' directions and the order of the rows.

    Returns x and y, sorted by x and then by y, and the row that each came from. They are in
    single precision, which also rounds away what a change of unit does to the last digits.
    """
    dx, dy = _offsets(points[:, 0]), _offsets(points[:, 1])
    scale = max(np.abs(dx).max(), np.abs(dy).max(), 1e-300)
    x, y = (dx / scale).astype(np.float32), (dy / scale).astype(np.float32)
    order = np.argsort(x + 1e-9 * y.astype(np.float64))
    return x[order], y[order], order
