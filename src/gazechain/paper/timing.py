"""When fixations happen. The data have no onsets, so time is the running sum of durations."""

import numpy as np
import pandas as pd

from gazechain.fitting import Chain
from gazechain.scanpaths import FOLLOWS, Scanpaths
from gazechain.table import SCANPATH

WATCHED = (500, 4000)  # ms: the stretch of a trial that Section 3 studies
LATE = 2000  # ms: Section 2.2 splits a trial here


def end_times(fixations: pd.DataFrame) -> pd.Series:
    """The time at which each fixation of a sorted table ends, if saccades take none."""
    return fixations.groupby(SCANPATH)["duration"].cumsum()


def jump_rates(fixations: pd.DataFrame) -> pd.DataFrame:
    """Each scanpath's ``rate``: fixations that end strictly inside ``WATCHED``, per second."""
    inside = end_times(fixations).between(*WATCHED, inclusive="neither")
    jumps = fixations.assign(rate=inside).groupby(SCANPATH)["rate"].sum()
    return (jumps * 1000 / (WATCHED[1] - WATCHED[0])).reset_index()


def is_late(paths: Scanpaths) -> np.ndarray:
    """Whether each fixation on an image ends at ``LATE`` or after."""
    durations = np.split(paths.duration, np.flatnonzero(np.diff(paths.path)) + 1)
    return np.concatenate([np.cumsum(own) for own in durations]) >= LATE


def early_late_counts(chain: Chain) -> tuple[np.ndarray, np.ndarray]:
    """Count states by (period, region), and transitions by (origin, period, destination)."""
    k, states, late = len(chain.centres), chain.states, is_late(chain.paths).astype(int)
    visits, moves = np.zeros((2, k), int), np.zeros((k, 2, k), int)
    arrivals = np.flatnonzero(chain.paths.link == FOLLOWS)
    np.add.at(visits, (late, states), 1)
    np.add.at(moves, (states[arrivals - 1], late[arrivals - 1], states[arrivals]), 1)
    return visits, moves
