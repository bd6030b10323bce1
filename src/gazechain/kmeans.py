"""k-means in the plane by Hartigan's method, the best of several random starts.

Hartigan's method moves one point at a time to the region where it adds least to the sum of
squares. It stops in fewer poor solutions than the better-known method of Lloyd.
"""

import numpy as np

from gazechain.compiled import compiled

STARTS = 10
LAST_BYTE = 0xFF
SIZE, SUM_X, SUM_Y, CENTRE_X, CENTRE_Y, JOIN, LEAVE = range(7)  # what a region keeps


@compiled
def _refresh(regions: np.ndarray, j: int) -> None:
    """Update region j's centre, and what a squared distance costs on joining or leaving."""
    n = regions[j, SIZE]
    regions[j, CENTRE_X] = regions[j, SUM_X] / n
    regions[j, CENTRE_Y] = regions[j, SUM_Y] / n
    regions[j, JOIN] = n / (n + 1)
    regions[j, LEAVE] = n / (n - 1) if n > 1 else 0.0  # the last point stays


@compiled
def _add(regions: np.ndarray, j: int, x: float, y: float, sign: int) -> None:
    regions[j, SIZE] += sign
    regions[j, SUM_X] += sign * x
    regions[j, SUM_Y] += sign * y


@compiled
def _squared_distance(regions: np.ndarray, j: int, x: float, y: float) -> float:
    return (x - regions[j, CENTRE_X]) ** 2 + (y - regions[j, CENTRE_Y]) ** 2


@compiled
def _cheapest(
    x: np.ndarray, y: np.ndarray, regions: np.ndarray, label: np.ndarray, best: np.ndarray
) -> None:
    """Fill ``best`` with the region where each point would cost least.

    Most of the time goes here, so the inner loop is in single precision and has no branch,
    and the processor takes eight points at once. Positive floats sort as their bits do, so
    with the region's number in a cost's last byte, one minimum finds cost and region.
    """
    best[:] = np.iinfo(np.int32).max
    for j in range(len(regions)):
        cx, cy = np.float32(regions[j, CENTRE_X]), np.float32(regions[j, CENTRE_Y])
        join, leave = np.float32(regions[j, JOIN]), np.float32(regions[j, LEAVE])
        for i in range(len(x)):
            dx, dy = x[i] - cx, y[i] - cy
            cost = (dx * dx + dy * dy) * (leave if label[i] == np.int32(j) else join)
            bits = np.float32(cost).view(np.int32)
            best[i] = min(best[i], np.int32(bits & ~LAST_BYTE | j))
    best &= LAST_BYTE


@compiled
def _hartigan(x: np.ndarray, y: np.ndarray, n: int, start: np.ndarray) -> tuple[np.ndarray, float]:
    """Improve on the centres ``start`` until no move helps; return labels and their cost."""
    regions = np.zeros((len(start), 7))
    label, best = np.zeros(len(x), np.int32), np.zeros(len(x), np.int32)
    movers = np.empty(n, np.int64)
    for j, i in enumerate(start):
        regions[j, CENTRE_X], regions[j, CENTRE_Y] = x[i], y[i]
        regions[j, JOIN] = regions[j, LEAVE] = 1.0
    _cheapest(x, y, regions, label, best)
    for i in range(n):
        label[i] = best[i]
        _add(regions, label[i], x[i], y[i], 1)
    for j in range(len(start)):
        _refresh(regions, j)

    moved = True
    while moved:
        moved, count = False, 0
        _cheapest(x, y, regions, label, best)
        for i in range(n):
            movers[count] = i
            count += best[i] != label[i]
        # Each move shifts two centres, so check the next one afresh.
        for m in range(count):
            i = movers[m]
            old, new = label[i], best[i]
            saving = regions[old, LEAVE] * _squared_distance(regions, old, x[i], y[i])
            cost = regions[new, JOIN] * _squared_distance(regions, new, x[i], y[i])
            if cost < saving * (1 - 1e-9):  # so that rounding cannot swap for ever
                label[i], moved = new, True
                _add(regions, old, x[i], y[i], -1)
                _add(regions, new, x[i], y[i], 1)
                _refresh(regions, old)
                _refresh(regions, new)

    total = 0.0
    for i in range(n):
        total += _squared_distance(regions, label[i], x[i], y[i])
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
def _standardise(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Remove the origin, the unit, the axes' directions and the order of the rows.

    Returns x and y in single precision, padded to whole blocks of 16, and their order.
    """
    n, offsets, scale = len(points), np.empty((2, len(points))), 1e-300
    for axis, values in enumerate(points.T):
        mean, skew, middle = values.sum() / n, 0.0, values[0]
        for value in values:
            skew += (value - mean) ** 3
        # Measure toward the longer tail, from a typical value. The nudge avoids ties.
        aim = mean + np.cbrt(skew / n) / 100
        for value in values:
            middle = value if abs(value - aim) < abs(middle - aim) else middle
        for i in range(n):
            offsets[axis, i] = values[i] - middle if skew > 0 else middle - values[i]
            scale = max(scale, abs(offsets[axis, i]))
    key = np.empty(n)  # by x, and then by y
    for i in range(n):
        key[i] = np.float32(offsets[0, i] / scale) + 1e-9 * np.float32(offsets[1, i] / scale)
    order = np.argsort(key)
    x, y = np.zeros(n + -n % 16, np.float32), np.zeros(n + -n % 16, np.float32)
    for i, j in enumerate(order):
        x[i], y[i] = offsets[0, j] / scale, offsets[1, j] / scale
    return x, y, order


@compiled
def _best_labels(points: np.ndarray, ks: np.ndarray, seed: int) -> np.ndarray:
    if max(ks) > LAST_BYTE:
        raise ValueError("k must be at most 255")
    n = len(points)
    x, y, order = _standardise(points)
    starts = _random_starts(x[:n], y[:n], max(ks), seed)
    labels = np.zeros((len(ks), n), np.int64)
    for row, k in enumerate(ks):
        least = np.inf
        for start in starts[: STARTS if k > 1 else 0]:
            label, total = _hartigan(x, y, n, start[:k])
            if total < least:
                least = total
                for i in range(n):
                    labels[row, order[i]] = label[i]
    return labels


def kmeans(points: np.ndarray, ks: np.ndarray, seed: int = 0) -> np.ndarray:
    """Label ``points`` with their k-means regions, in one row for each k in ``ks``.

    If there are fewer than k distinct points, some regions stay empty.
    """
    return _best_labels(points, np.asarray(ks), seed % 2**32)
