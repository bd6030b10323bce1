"""Three procedures that the paper takes from R and that SciPy does not have in this form."""

import numpy as np
from scipy import optimize, stats
from scipy.spatial.distance import pdist

MAX_ENUMERATED = 20_000_000


def kruskal_statistic(first: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Kruskal-Wallis H of a 2 x k table, whose columns are samples of a two-valued response.

    The table is given by its ``first`` row and column ``totals``. Either may hold many such
    rows. H is 0 if a row is empty or only one column is used.
    """
    size, in_first = totals.sum(axis=-1), first.sum(axis=-1)
    share = in_first / np.maximum(size, 1)
    between_columns = (first**2 / np.maximum(totals, 1)).sum(axis=-1) - in_first * share
    in_all = in_first * (1 - share)  # the whole sum of squares of the response
    return (size - 1) * between_columns / np.where(in_all > 0, in_all, np.inf)


def _check_enumerable(cases: float) -> None:
    if cases > MAX_ENUMERATED:
        raise ValueError(f"{cases:.1e} tables are too many to enumerate: pass draws=9999")


def _exact_null(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value of H over the tables with these margins, and its probability."""
    totals, n = table.sum(axis=0), table[0].sum()
    _check_enumerable(np.prod(totals[:-1] + 1.0))
    rows = np.indices(totals[:-1] + 1).reshape(len(totals) - 1, -1).T
    rows = np.column_stack([rows, n - rows.sum(axis=1)])
    rows = rows[(rows[:, -1] >= 0) & (rows[:, -1] <= totals[-1])]
    values, which = np.unique(kruskal_statistic(rows, totals).round(11), return_inverse=True)
    return values, np.bincount(which, stats.multivariate_hypergeom.pmf(rows, totals, n))


def kruskal_test(
    tables: np.ndarray, *, draws: int | None = None, seed: int = 0
) -> tuple[float, float]:
    """H and its permutation p-value for a 2 x k table, or for the sum over a stack of them.

    The null keeps each table's margins. It is enumerated, or simulated if ``draws`` is given.
    """
    blocks = np.reshape(tables, (-1, 2, np.shape(tables)[-1]))
    observed = float(sum(kruskal_statistic(b[0], b.sum(axis=0)) for b in blocks))
    blocks, at_least = blocks[blocks.sum(axis=2).min(axis=1) > 0], observed - 1e-9
    if draws is None:
        values, chances = np.zeros(1), np.ones(1)
        for more, more_chances in map(_exact_null, blocks):
            _check_enumerable(len(values) * len(more))
            values = np.add.outer(values, more).ravel()
            chances = np.outer(chances, more_chances).ravel()
        return observed, float(chances[values >= at_least].sum())
    rng, values = np.random.default_rng(seed), np.zeros(draws)
    for block in blocks:
        rows = rng.multivariate_hypergeometric(block.sum(axis=0), block[0].sum(), draws)
        values += kruskal_statistic(rows, block.sum(axis=0))
    return observed, float((1 + (values >= at_least).sum()) / (1 + draws))


_EIGENVALUES = 1 / (np.arange(1, 201) * np.arange(2, 202))
_STEP = 0.05
_U = np.arange(_STEP / 2, 300, _STEP)
_SCALED = np.outer(_U, _EIGENVALUES)
_ANGLE = (np.arctan(_SCALED).sum(axis=1) + _U * (1 - _EIGENVALUES.sum())) / 2
_HEIGHT = 1 / (_U * np.exp(np.log1p(_SCALED**2).sum(axis=1) / 4))


def anderson_darling(values: np.ndarray, low: float, high: float) -> tuple[float, float]:
    """The Anderson-Darling statistic against the uniform on (low, high), and its p-value.

    In large samples the statistic is a sum of chi-squared variables with weights
    1 / (j (j + 1)). Imhof's integral gives the tail of that sum, down to about 1e-7.
    """
    u = (np.sort(values) - low) / (high - low)
    n = len(u)
    statistic = -n - np.mean(np.arange(1, 2 * n, 2) * np.log(u * (1 - u[::-1])))
    tail = 0.5 + _STEP / np.pi * np.sin(_ANGLE - min(statistic, 14) * _U / 2) @ _HEIGHT
    return float(statistic), float(np.clip(tail, 0, 1))


def sheather_jones(values: np.ndarray, *, bins: int | None = None) -> float:
    """Sheather and Jones's solve-the-equation bandwidth for a Gaussian kernel.

    With ``bins=1000``, distances are first rounded to a grid, as R's ``bw.SJ`` rounds them.
    """
    values = np.asarray(values, float)
    n, scale = len(values), min(values.std(ddof=1), stats.iqr(values) / 1.349)
    if bins:
        width = 1.01 * np.ptp(values) / bins
        values = np.trunc(values / width) * width
    gaps = pdist(values[:, None])

    def roughness(h: float, derivative: int) -> float:
        """Estimate the integral of the squared 2nd or 3rd derivative of the density."""
        hermite, z = np.polynomial.HermiteE.basis(2 * derivative), gaps / h
        total = 2 * (hermite(z) * stats.norm.pdf(z)).sum() + n * hermite(0) * stats.norm.pdf(0)
        return abs(total) / (n * (n - 1) * h ** (2 * derivative + 1))

    second = roughness(1.24 * scale * n ** (-1 / 7), 2)
    third = roughness(1.23 * scale * n ** (-1 / 9), 3)
    pilot = 1.357 * (second / third) ** (1 / 7)

    def excess(h: float) -> float:
        return (2 * np.sqrt(np.pi) * n * roughness(pilot * h ** (5 / 7), 2)) ** -0.2 - h

    return float(optimize.brentq(excess, scale * n**-0.2 / 100, scale * 10))
