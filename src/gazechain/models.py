"""The one interface that every model of a scanpath has."""

import numpy as np
import pandas as pd

from gazechain.checks import whole_number
from gazechain.scanpaths import Scanpaths
from gazechain.table import fixation_table


class Model:
    """A model of one image, fitted to some observers and ready for a new one.

    A model of your own inherits from this class and defines :meth:`log_terms`. To simulate,
    it defines :meth:`draw` as well.
    """

    paths: Scanpaths  #: the scanpaths that it was fitted to
    reason: str = ""  #: why it could not be fitted, or empty if it could

    def __init__(self, paths: Scanpaths) -> None:
        self.paths = paths

    def log_terms(self, scanpath: Scanpaths) -> np.ndarray:
        """The natural log density of each fixation of a new scanpath, given those before it.

        The terms add up to the scanpath's log likelihood. A term is NaN where the model
        makes no prediction.
        """
        raise NotImplementedError(f"{type(self).__name__} must define log_terms(scanpath)")

    def draw(self, length: int, rng: np.random.Generator) -> np.ndarray:
        """The positions of one new scanpath, of shape (length, 2)."""
        raise NotImplementedError(f"to simulate, {type(self).__name__} must define draw")

    def simulate(self, *, observers: int = 10, length: int = 15, seed: int = 0) -> pd.DataFrame:
        """Draw new scanpaths as a fixation table, with no durations and no window."""
        observers = whole_number("observers", observers, least=1)
        length = whole_number("length", length, least=1)
        rng = np.random.default_rng(whole_number("seed", seed, least=0))
        if self.reason:
            raise ValueError(f"this model cannot simulate: {self.reason}")
        points = np.concatenate([self.draw(length, rng) for _ in range(observers)])
        table = pd.DataFrame(points, columns=["x", "y"])
        table["observer"] = table.index // length + 1
        return fixation_table(table.assign(image=self.paths.image, condition="simulated"))
