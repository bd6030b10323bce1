"""The baseline for speed: the sweep as a plain loop over scikit-learn and SciPy.

Its kernel is SciPy's and not the paper's, so its scores are not the book's.
"""

import numpy as np
import pandas as pd
from scipy.stats import gaussian_kde
from sklearn.cluster import KMeans


def fold_score(known, follows, new, k):
    model = KMeans(k, init="random", n_init=10, random_state=0).fit(known)
    labels, states = model.labels_, model.predict(new)
    if np.bincount(labels, minlength=k).min() < 3:
        return np.nan
    counts = np.full((k + 1, k), 0.5)  # the last row counts first fixations
    np.add.at(counts, (np.where(follows, np.roll(labels, 1), k), labels), 1)
    chances = counts / counts.sum(axis=1, keepdims=True)
    loglik = np.log(chances[np.r_[k, states[:-1]], states]).sum()
    for s in set(states):
        loglik += gaussian_kde(known[labels == s].T).logpdf(new[states == s].T).sum()
    return loglik


def sweep(fixations):
    rows = []
    for (image, condition), seen in fixations.groupby(["image", "condition"]):
        points, follows = seen[["x", "y"]].to_numpy(), seen["order"].to_numpy() > 1
        for observer in seen["observer"].unique():
            test = (seen["observer"] == observer).to_numpy()
            null = gaussian_kde(points[~test].T).logpdf(points[test].T).sum()
            for k in range(2, 11):
                loglik = fold_score(points[~test], follows[~test], points[test], k)
                rows.append((image, condition, k, (null - loglik) / np.log(2)))
    return pd.DataFrame(rows, columns=["image", "condition", "k", "log2_bf"])
