"""k-means in the plane by Hartigan's method, the best of several random starts.

Hartigan's method moves one point at a time to the region where it adds least to the sum of
squares. It stops in fewer poor solutions than the better-known method of Lloyd.
"""

import numpy as np

from gazechain.compiled import compiled

STARTS = 10
LAST_BYTE = 0xFF
SIZE, SUM_X, SUM_Y = range(3)  # what a region keeps


@compiled
def _add(regions: np.ndarray, j: int, x: float, y: float, sign: int) -> None:
    regions[SIZE, j] += sign
    regions[SUM_X, j] += sign * x
    regions[SUM_Y, j] += sign * y


@compiled
def _helps(regions: np.ndarray, old: int, new: int, x: float, y: float) -> bool:
    """Whether a move lowers the sum of squares.

    At a distance d from the centre of n points, joining costs d^2 n / (n + 1) and leaving
    saves d^2 n / (n - 1). Both are multiplied out here, because division is slow.
    """
    m, n = regions[SIZE, old], regions[SIZE, new]
    saving = (m * x - regions[SUM_X, old]) ** 2 + (m * y - regions[SUM_Y, old]) ** 2
    cost = (n * x - regions[SUM_X, new]) ** 2 + (n * y - regions[SUM_Y, new]) ** 2
    margin = 1 - 1e-9  # so that rounding cannot swap for ever
    return (m > 1) & (cost * m * (m - 1) < saving * n * (n + 1) * margin)


@compiled
def _cheapest(
    x: np.ndarray, y: np.ndarray, regions: np.ndarray, label: np.ndarray, best: np.ndarray
) -> None:
    """Fill ``best`` with the region where each point would cost least.

    Much of the time goes here, so the inner loop is in single precision and has no branch,
    and the processor takes many points at once. Positive floats sort as their bits do, so
    with the region's number in a cost's last byte, one minimum finds cost and region.
    """
    for i in range(len(x)):
        best[i] = np.iinfo(np.uint32).max
    for j in range(regions.shape[1]):
        n = regions[SIZE, j]
        cx, cy = np.float32(regions[SUM_X, j] / n), np.float32(regions[SUM_Y, j] / n)
        join = np.float32(n / (n + 1))
        extra = np.float32(n / (n - 1) if n > 1 else 0.0) - join  # for the region's own points
        for i in range(len(x)):
            dx, dy = x[i] - cx, y[i] - cy
            cost = (dx * dx + dy * dy) * (join + extra if label[i] == np.uint32(j) else join)
            bits = np.float32(cost).view(np.uint32)
            best[i] = min(best[i], np.uint32(bits & ~LAST_BYTE | j))
    for i in range(len(x)):
        best[i] &= LAST_BYTE


@compiled
def _hartigan(x: np.ndarray, y: np.ndarray, n: int, start: np.ndarray) -> tuple[np.ndarray, float]:
    """Improve on the centres ``start`` until no move helps.

    Returns the labels, and their sum of squares less a constant.
    """
    regions = np.zeros((3, len(start)))
    label, best = np.full(len(x), LAST_BYTE, np.uint32), np.empty(len(x), np.uint32)
    movers = np.empty(n, np.uint32)  # unsigned indices need no check for a minus sign
    for j, i in enumerate(start):
        _add(regions, j, x[i], y[i], 1)
    _cheapest(x, y, regions, label, best)
    regions.fill(0)
    for i in range(n):
        label[i] = best[i]
        _add(regions, label[i], x[i], y[i], 1)

    moved = True
    while moved:
        moved, count = False, 0
        _cheapest(x, y, regions, label, best)
        for i in range(n):
            movers[np.uint64(count)] = i
            count += best[i] != label[i]
        # Each move shifts two centres, so check the next one afresh.
        for m in range(count):
            i = movers[m]
            old, new = label[i], best[i]
            if _helps(regions, old, new, x[i], y[i]):
                label[i], moved = new, True
                _add(regions, old, x[i], y[i], -1)
                _add(regions, new, x[i], y[i], 1)

    total = 0.0
    for j, size in enumerate(regions[SIZE]):
        total -= (regions[SUM_X, j] ** 2 + regions[SUM_Y, j] ** 2) / size
    return label, total


@compiled
def _random_starts(x: np.ndarray, y: np.ndarray, k: int, seed: int) -> np.ndarray:
    """Indices of up to k distinct points for each start, from points in sorted order."""
    distinct = np.array(
        [i for i in range(len(x)) if i == 0 or x[i] != x[i - 1] or y[i] != y[i - 1]]
    )
    # Each pattern gets its own stream, from its shape alone: names and units play no part.
    for i in range(1, len(y)):
        seed = (3 * seed + (y[i] > y[i - 1])) % 4294967291
    np.random.seed(seed)  # noqa: NPY002 (Numba's generator, private to this thread)
    starts = np.empty((STARTS, min(k, len(distinct))), np.int64)
    for j in range(starts.shape[1]):
        for start in starts:
            start[j] = distinct[np.random.randint(len(distinct))]  # noqa: NPY002
            while start[j] in start[:j]:
                start[j] = distinct[np.random.randint(len(distinct))]  # noqa: NPY002
    return starts


@compiled
def _padded(values: np.ndarray) -> np.ndarray:
    """Fill up to whole blocks of 16, which the processor takes at once."""
    padded = np.zeros(len(values) + -len(values) % 16, np.float32)
    padded[: len(values)] = values
    return padded


@compiled
def best_labels(
    x: np.ndarray, y: np.ndarray, order: np.ndarray, ks: np.ndarray, seed: int
) -> np.ndarray:
    """A row of labels for each k, from points in their standard form."""
    if max(ks) > LAST_BYTE:
        raise ValueError("k must be at most 255")
    n = len(x)
    starts = _random_starts(x, y, max(ks), seed)
    x, y = _padded(x), _padded(y)
    labels = np.zeros((len(ks), n), np.int64)
    for row, k in enumerate(ks):
        least = np.inf
        for start in starts:
            label, total = _hartigan(x, y, n, start[:k])
            if total < least:
                least = total
                for i in range(n):
                    labels[row, order[i]] = label[i]
    return labels
