"""Simulated scanpaths, from a Markov model whose parameters are known."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazechain.table import fixation_table

Window = tuple[float, float, float, float]


class MarkovModel(NamedTuple):
    """Round Gaussian regions, and a chain that moves between them."""

    centres: np.ndarray  #: of shape (k, 2)
    spread: float  #: the standard deviation around a centre
    initial: np.ndarray  #: of shape (k,)
    transitions: np.ndarray  #: of shape (k, k), each row summing to 1


def simulate_states(
    initial: np.ndarray, transitions: np.ndarray, shape: tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    """Draw a Markov chain's states, as an array of shape (paths, steps)."""
    states, chances = np.empty(shape, int), np.asarray(initial)
    for t in range(shape[1]):
        thresholds = np.cumsum(chances, axis=-1)[..., :-1]
        states[:, t] = (rng.random((shape[0], 1)) >= thresholds).sum(axis=1)
        chances = np.asarray(transitions)[states[:, t]]
    return states


def _draw(model: MarkovModel, lengths: np.ndarray, rng: np.random.Generator) -> dict:
    states = simulate_states(model.initial, model.transitions, (len(lengths), lengths.max()), rng)
    path, step = np.nonzero(np.arange(lengths.max()) < lengths[:, None])
    x, y = rng.normal(np.asarray(model.centres)[states[path, step]], model.spread).T
    duration = np.ceil(rng.gamma(3, 90, len(path)))
    return {"observer": path + 1, "order": step + 1, "x": x, "y": y, "duration": duration}


def simulate_scanpaths(
    model: MarkovModel, *, observers: int = 10, length: int = 15, seed: int = 0
) -> pd.DataFrame:
    """Simulate a fixation table for one image, with gamma durations of mean 270 ms."""
    columns = _draw(model, np.full(observers, length), np.random.default_rng(seed))
    return fixation_table(pd.DataFrame(columns).assign(image=1, condition="simulated"))


def random_model(window: Window, rng: np.random.Generator) -> MarkovModel:
    """A model with two to five regions well inside ``window``, which the eye tends to stay in."""
    k, (x0, x1, y0, y1) = int(rng.integers(2, 6)), window
    centres = [x0, y0] + rng.uniform(0.2, 0.8, (k, 2)) * [x1 - x0, y1 - y0]
    transitions = 0.4 * np.eye(k) + 0.6 * rng.dirichlet(np.full(k, 3), k)
    return MarkovModel(centres, (x1 - x0) / 14, rng.dirichlet(np.ones(k)), transitions)


def simulate_study(
    windows: Sequence[Window], observers: dict[str, list], *, length: int, seed: int = 0
) -> pd.DataFrame:
    """Simulate one image per window, seen by the ``observers`` of each condition.

    An image has the same model in every condition, so the conditions do not differ.
    """
    rng, parts = np.random.default_rng(seed), []
    for image, window in enumerate(windows, start=1):
        model = random_model(window, rng)
        for condition, names in observers.items():
            columns = _draw(model, 2 + rng.binomial(2 * length - 4, 0.5, len(names)), rng)
            columns["observer"] = np.array(names)[columns["observer"] - 1]
            parts.append(pd.DataFrame(columns | {"image": image, "condition": condition}))
    return fixation_table(pd.concat(parts))
