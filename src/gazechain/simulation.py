"""Simulated scanpaths, from a Markov model whose parameters are known."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gazechain.checks import positions, probabilities, whole_number
from gazechain.markov.chain import draw_states
from gazechain.scanpaths import Window
from gazechain.table import fixation_table


class MarkovModel(NamedTuple):
    """Round Gaussian regions, and a chain that moves between them."""

    centres: np.ndarray  #: of shape (k, 2)
    spread: float  #: the standard deviation around a centre
    initial: np.ndarray  #: of shape (k,)
    transitions: np.ndarray  #: of shape (k, k), each row summing to 1


def simulate_states(
    initial: ArrayLike, transitions: ArrayLike, shape: tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    """Draw a Markov chain's states, as an array of shape (paths, steps)."""
    k = np.size(initial)
    initial = probabilities("initial", initial, (k,))
    return draw_states(initial, probabilities("transitions", transitions, (k, k)), shape, rng)


def _draw(model: MarkovModel, lengths: np.ndarray, rng: np.random.Generator) -> dict:
    """The columns of a fixation table, with one scanpath for each of ``lengths``."""
    centres = positions("centres", model.centres)
    initial = probabilities("initial", model.initial, (len(centres),))
    if not np.all(np.isfinite(model.spread) & (np.asarray(model.spread) >= 0)):
        raise ValueError(f"spread must be a standard deviation, not {model.spread}")
    states = simulate_states(initial, model.transitions, (len(lengths), lengths.max()), rng)
    path, step = np.nonzero(np.arange(lengths.max()) < lengths[:, None])
    x, y = rng.normal(centres[states[path, step]], model.spread).T
    duration = np.ceil(rng.gamma(3, 90, len(path)))
    return {"observer": path + 1, "order": step + 1, "x": x, "y": y, "duration": duration}


def simulate_scanpaths(
    model: MarkovModel, *, observers: int = 10, length: int = 15, seed: int = 0
) -> pd.DataFrame:
    """Simulate a fixation table for one image, with gamma durations of mean 270 ms."""
    observers = whole_number("observers", observers, least=1)
    lengths = np.full(observers, whole_number("length", length, least=1))
    columns = _draw(model, lengths, np.random.default_rng(whole_number("seed", seed, least=0)))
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
            lengths = 2 + rng.binomial(2 * length - 4, 0.5, len(names))  # their mean is `length`
            columns = _draw(model, lengths, rng)
            columns["observer"] = np.array(names)[columns["observer"] - 1]
            parts.append(pd.DataFrame(columns | {"image": image, "condition": condition}))
    return fixation_table(pd.concat(parts))
