"""The paper's model in slow, obvious NumPy, on given labels. It shares no code with src/."""

import numpy as np
from scipy import special, stats


def log_kde(points, at):
    spread = np.minimum(points.std(axis=0, ddof=1), stats.iqr(points, axis=0) / 1.34)
    widths = 1.06 * spread * len(points) ** -0.2
    bumps = stats.norm.logpdf(at[:, None, :], points, widths).sum(axis=2)
    return special.logsumexp(bumps, axis=1) - np.log(len(points))


def log_dirichlet_moment(alpha, powers):
    """log E[prod p_i^powers_i] for p ~ Dirichlet(alpha)."""
    gamma = special.gammaln
    total = gamma(alpha.sum()) - gamma(alpha.sum() + powers.sum())
    return total + (gamma(alpha + powers) - gamma(alpha)).sum()


def counts(paths, k):
    """Row 0 counts first states, and row 1 + i the moves out of state i."""
    table = np.zeros((k + 1, k))
    for path in paths:
        table[0, path[0]] += 1
        for before, after in zip(path, path[1:]):
            table[1 + before, after] += 1
    return table


def log_path(training, path, k):
    return sum(map(log_dirichlet_moment, counts(training, k) + 0.5, counts([path], k)))


def loglik(scanpaths, labels, held_out, k):
    """`scanpaths` and `labels` are lists with an array for each training observer."""
    points, flat = np.concatenate(scanpaths), np.concatenate(labels)
    centres = np.array([points[flat == s].mean(axis=0) for s in range(k)])
    states = np.array([np.linalg.norm(centres - x, axis=1).argmin() for x in held_out])
    density = sum(log_kde(points[flat == s], x[None])[0] for s, x in zip(states, held_out))
    return density + log_path(labels, states, k)
