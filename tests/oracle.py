"""The paper's model in slow, obvious NumPy, on given labels. It shares no code with src/."""

import numpy as np
from scipy import special, stats


def bandwidth(points):
    spread = np.minimum(points.std(axis=0, ddof=1), stats.iqr(points, axis=0) / 1.34)
    return 1.06 * spread * len(points) ** -0.2


def log_kde(points, at, widths=None):
    widths = bandwidth(points) if widths is None else widths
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


def log_order(training, path, k):
    """The moves' log chance with a row for each origin, over that with one row for all."""
    known, new = counts(training, k)[1:], counts([path], k)[1:]
    with_memory = sum(map(log_dirichlet_moment, known + 0.5, new))
    return with_memory - log_dirichlet_moment(known.sum(axis=0) + 0.5, new.sum(axis=0))


def nearest(points, labels, at, k):
    centres = np.array([points[labels == s].mean(axis=0) for s in range(k)])
    return np.array([np.linalg.norm(centres - x, axis=1).argmin() for x in at])


def background(points):
    """SciPy's bivariate Cauchy for these training points, and which of them are near enough."""
    middle = np.median(points, axis=0)
    distance = np.linalg.norm(points - middle, axis=1)
    radius = np.quantile(distance, 0.9, method="lower")
    return stats.multivariate_t(middle, radius**2, df=1), distance <= 2.5 * radius


def score(scanpaths, held_out, k, clustering, robust):
    """The log likelihood of `held_out` and its order part, from a list of training arrays."""
    everything = np.concatenate(scanpaths)
    wide, is_kept = background(everything)
    is_kept |= not robust
    points = everything[is_kept]
    labels = clustering(points, [k])[0]
    training = nearest(points, labels, everything, k)
    training[is_kept] = labels
    training = np.split(training, np.cumsum([len(path) for path in scanpaths])[:-1])

    states, density = nearest(points, labels, held_out, k), 0
    for s, x in zip(states, held_out):
        region = points[labels == s]
        height = log_kde(region, x[None], bandwidth(region if len(region) > 2 else points))[0]
        if robust:
            height = np.logaddexp(np.log(0.99) + height, np.log(0.01) + wide.logpdf(x))
        density += height
    return density + log_path(training, states, k), log_order(training, states, k)
