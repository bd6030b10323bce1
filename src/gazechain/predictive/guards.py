"""What the models of this package check before they use a setting or a fixation."""

import numpy as np

from gazechain.strays import FAR, Background


def positive(**settings: float) -> None:
    """Refuse any setting that is not a finite number above zero."""
    for name, value in settings.items():
        if not (isinstance(value, (int, float, np.number)) and 0 < value < np.inf):
            raise ValueError(f"{name} must be a positive number, not {value!r}")


def are_strays(points: np.ndarray, background: Background) -> np.ndarray:
    """Which fixations are too far away to say anything about the next one."""
    distance = np.hypot(points[:, 0] - background.x, points[:, 1] - background.y)
    return distance > FAR * background.radius * (1 + 1e-9)  # rounding must not decide
