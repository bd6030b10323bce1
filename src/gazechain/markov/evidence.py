"""Step 5: the Bayes factor of each held-out observer, and the score of an image.

    BF = P(X | Y, k = 1) / P(X | Y, k)

X is the held-out scanpath and Y the others. The null is on top, so **a small Bayes factor
favours the Markov model**. It may do so for its regions' densities alone, without any memory.
"""

from functools import partial
from math import fsum

import numpy as np
import pandas as pd

from gazechain.markov.model import Method, fit_chains
from gazechain.scanpaths import Scanpaths, hold_out


def weigh_evidence(
    paths: Scanpaths, ks: list[int], method: Method, folds: int | None
) -> dict[str, np.ndarray]:
    """Score one image. Each result has a row per k, starting at 1, and a column per observer."""
    shape = len(ks), len(paths.observers)
    loglik, worth_of_order = np.full(shape, np.nan), np.full(shape, np.nan)
    reason = np.full(shape, "fewer than 2 observers", object)

    fit = partial(fit_chains, ks=ks, method=method)
    for i, scanpath, chains in hold_out(paths, fit, folds=folds, seed=method.seed):
        null = chains[0]
        for row, chain in enumerate(chains):
            reason[row, i] = why_not = chain.reason or null.reason
            if not why_not:
                loglik[row, i] = fsum(chain.log_terms(scanpath).tolist())
                worth_of_order[row, i] = chain.log_worth_of_order(scanpath)

    log2_bf = (loglik[0] - loglik) / np.log(2)
    log2_order = (0 - worth_of_order) / np.log(2)
    return {
        "loglik": loglik,
        "log2_bf": log2_bf,
        "log2_density": log2_bf - log2_order,
        "log2_order": log2_order,
        "reason": reason,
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
