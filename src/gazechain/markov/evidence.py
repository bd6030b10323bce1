"""Step 5: the Bayes factor of each held-out observer, and the score of an image.

    BF = P(X | Y, k = 1) / P(X | Y, k)

X is the held-out scanpath and Y the others. The null is on top, so **a small Bayes factor
favours the Markov model**. It may do so for its regions' densities alone, without any memory.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gazechain.clustering import Clustering, label_regions
from gazechain.compiled import compiled
from gazechain.markov.model import FITTED, REASONS, Training, fit, prepare, score
from gazechain.scanpaths import TOO_FEW_OBSERVERS, Scanpaths, split_folds


class Method(NamedTuple):
    """The analyst's choices. :func:`gazechain.cross_validate` explains them."""

    ks: np.ndarray  # rising, from 1
    clustering: Clustering
    neighbours: int | None
    grid: bool
    robust: bool
    folds: int | None
    seed: int


class Totals(NamedTuple):
    """One image's results, each with a row per k and a column per held-out observer."""

    loglik: np.ndarray
    from_order: np.ndarray  # the part of it that the transitions' memory adds
    outcome: np.ndarray  # an index into REASONS, or -1 if the observer was never held out


@compiled
def _score_fold(
    training: Training, ks: np.ndarray, labels: np.ndarray, test: tuple, totals: Totals
) -> None:
    """Fit each k, and add its terms to the totals of the held-out observers."""
    points, link, observer = test
    for row, k in enumerate(ks):
        model = fit(training, labels[row], k)
        for i in observer:
            totals.outcome[row, i] = model.outcome
        if model.outcome == FITTED:
            terms, from_order = score(training, model, points, link)
            for t, i in enumerate(observer):
                totals.loglik[row, i] += terms[t]
                totals.from_order[row, i] += from_order[t]


def weigh_evidence(paths: Scanpaths, method: Method) -> dict[str, np.ndarray]:
    """Score one image. Each result has a row per k and a column per held-out observer."""
    ks, clustering, neighbours, grid, robust, folds, seed = method
    shape = len(ks), len(paths.observers)
    totals = Totals(np.zeros(shape), np.zeros(shape), np.full(shape, -1))
    for train, test, held in split_folds(paths, folds, seed):
        training = prepare(train, neighbours, grid, robust)
        labels = label_regions(clustering, training.kept, ks, seed, as_given=grid)
        _score_fold(training, ks, labels, (test.points, test.link, held[test.path]), totals)

    loglik, from_order, outcome = totals
    outcome = np.where(outcome == FITTED, outcome[0], outcome)  # each k needs the null too
    loglik[outcome != FITTED] = from_order[outcome != FITTED] = np.nan
    log2_bf = (loglik[0] - loglik) / np.log(2)
    log2_order = (0 - from_order) / np.log(2)
    return {
        "loglik": loglik,
        "log2_bf": log2_bf,
        "log2_density": log2_bf - log2_order,
        "log2_order": log2_order,
        "reason": np.array([*REASONS, TOO_FEW_OBSERVERS], object)[outcome],
    }


def bayes_factors(folds: pd.DataFrame) -> pd.DataFrame:
    """Score each image and condition: the mean log2 Bayes factor at its best k of 2 or more.

    A k is out if any fold could not be fitted. If every k is out, the score is NaN and
    ``reason`` gives the cause at the smallest k. ``folds`` comes from :func:`cross_validate`.
    """
    image = ["image", "condition"]
    markov = folds[folds["k"] > 1]

    groups = markov.groupby([*image, "k"])
    group, observers = groups.ngroup(), groups.size()
    means = pd.DataFrame(index=observers.index)
    for part in ("log2_bf", "log2_density", "log2_order"):
        means[part] = np.bincount(group, markov[part]) / observers  # one NaN makes the sum NaN

    best = means.reset_index().sort_values([*image, "log2_bf", "k"]).drop_duplicates(image)
    failures = markov[markov["log2_bf"].isna()].sort_values("k", kind="stable")
    scores = best.merge(failures.drop_duplicates(image)[[*image, "reason"]], how="left")
    scored = scores["log2_bf"].notna()
    return scores.assign(
        k=scores["k"].astype("Int64").where(scored), reason=scores["reason"].mask(scored, "")
    )
