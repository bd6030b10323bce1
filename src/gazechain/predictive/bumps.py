"""The density of the next fixation, as a mixture of bumps that the history reshapes.

There is a bump on each fixation of the other observers, one on each earlier fixation of this
scanpath, a wide one in the middle, and some on the ends of likely saccades. Each is described by
``FEATURES``. Its six ``TRAITS`` are linear in them, with a row of constants for each trait.
Lengths are in units of the crowd's spread, so the constants suit any unit and origin.
"""

from typing import NamedTuple

import numpy as np

from gazechain.compiled import compiled
from gazechain.scanpaths import FIRST, FOLLOWS

FEATURES = (
    *("others", "return", "jump", "background", "crowding", "distance", "distance squared"),
    *("onward", "horizontal", "cardinal", "same route", "same time"),
    *("step", "level step", "step in line", "back", "remote"),
    *("surroundings", "crowd size", "seen", "first", "both first"),
    *("distance * crowding", "distance * crowding here", "distance * stride"),
    *("distance * last length", "onward * last length"),
    *("step * onward", "step * crowding here", "step * last length"),
)
OTHERS, RETURN, JUMP, BACKGROUND, CROWDING, DISTANCE, SQUARED = range(7)
ONWARD, HORIZONTAL, CARDINAL, SAME_ROUTE, SAME_TIME = range(7, 12)
STEP, LEVEL_STEP, STEP_IN_LINE, BACK, REMOTE = range(12, 17)
SURROUNDINGS, CROWD_SIZE, SEEN, IS_FIRST, BOTH_FIRST = range(17, 22)
DISTANCE_CROWDING, DISTANCE_HERE, DISTANCE_STRIDE, DISTANCE_LAST, ONWARD_LAST = range(22, 27)
STEP_ONWARD, STEP_HERE, STEP_LAST = range(27, 30)

TRAITS = ("weight", "width", "stretch", "pull x", "pull y", "drift")
WEIGHT, WIDTH, STRETCH, PULL_X, PULL_Y, DRIFT = range(6)

FREEDOM = 6  # each bump is a Student t density with these degrees of freedom
NEAR = 0.2  # the length below which two fixations count as neighbours
TINY = 0.02  # the length below which a saccade has no clear direction

# The steps: three lengths in eight directions, level ones first, and multiples of the last saccade.
_ANGLES, _LENGTHS = np.radians([0, 180, 45, 90, 135, 225, 270, 315]), (0.15, 0.35, 0.8)
COMPASS = np.array([(r * np.cos(angle), r * np.sin(angle)) for angle in _ANGLES for r in _LENGTHS])
LEVEL_STEPS = 2 * len(_LENGTHS)
MULTIPLES = np.array([-0.4, 0.3, 0.7, 1.3])


class Crowd(NamedTuple):
    """The others' fixations, in units of their spread."""

    points: np.ndarray
    link: np.ndarray
    time: np.ndarray  #: the log of each one's number in its scanpath
    crowding: np.ndarray  #: log(1 + the percentage of them that are near each one)
    surroundings: np.ndarray  #: the same, within three times the reach
    stride: float  #: their mean log saccade length


class Memory(NamedTuple):
    """What the scanpath so far has taught us. :func:`_remember` adds a fixation to it."""

    seen: np.ndarray  #: how often it has been near each of the crowd's fixations
    miss: np.ndarray  #: sums of weighted offsets from them, in x and y, and of the weights


@compiled
def _closeness(dx: float, dy: float, reach: float = NEAR) -> float:
    """1 at no distance, a half at ``reach``, and 0 far away."""
    return reach**2 / (reach**2 + dx * dx + dy * dy)


@compiled
def _log_length(dx: float, dy: float) -> float:
    return np.log(np.sqrt(dx * dx + dy * dy) + NEAR)


@compiled
def _crowding(points: np.ndarray, at: np.ndarray, reach: float) -> np.ndarray:
    x, y, count = at[:, 0].copy(), at[:, 1].copy(), np.zeros(len(at))
    for i in range(len(points)):
        px, py = points[i, 0], points[i, 1]
        for j in range(len(at)):
            count[j] += _closeness(x[j] - px, y[j] - py, reach) ** 2
    for j in range(len(at)):
        count[j] = np.log(1 + 100 * count[j] / len(points))
    return count


@compiled
def gather(points: np.ndarray, link: np.ndarray) -> Crowd:
    """Prepare the scanpaths to predict from."""
    number, lengths, saccades = np.ones(len(points)), 0.0, 0
    for j in range(1, len(points)):
        number[j] = 1 if link[j] == FIRST else number[j - 1] + 1
        if link[j] == FOLLOWS:
            lengths += _log_length(points[j, 0] - points[j - 1, 0], points[j, 1] - points[j - 1, 1])
            saccades += 1
    near, around = _crowding(points, points, NEAR), _crowding(points, points, 3 * NEAR)
    return Crowd(points, link, np.log(number), near, around, lengths / max(saccades, 1))


@compiled
def _remember(crowd: Crowd, memory: Memory, x: float, y: float) -> None:
    for j in range(len(crowd.points)):
        dx, dy = x - crowd.points[j, 0], y - crowd.points[j, 1]
        closeness = _closeness(dx, dy)
        memory.seen[j] += closeness**2
        memory.miss[0] += closeness**3 * dx
        memory.miss[1] += closeness**3 * dy
        memory.miss[2] += closeness**3


@compiled
def _place(crowd: Crowd, past: np.ndarray, known: int) -> np.ndarray:
    """Where the bumps start: on the others, on the past, in the middle, and on likely saccades.

    ``known`` counts the fixations at the end of ``past`` that lead up to the next without a gap.
    """
    n, t = len(crowd.points), len(past)
    steps = (known >= 1) * len(COMPASS) + (known >= 2) * len(MULTIPLES)
    places = np.zeros((n + t + 1 + steps, 2))
    for axis in range(2):
        for j in range(n + t):
            places[j, axis] = crowd.points[j, axis] if j < n else past[j - n, axis]
        for i in range(steps):
            if i < len(COMPASS):
                saccade = COMPASS[i, axis]
            else:
                saccade = MULTIPLES[i - len(COMPASS)] * (past[-1, axis] - past[-2, axis])
            places[n + t + 1 + i, axis] = past[-1, axis] + saccade
    return places


@compiled
def _describe_places(
    f: np.ndarray, places: np.ndarray, crowd: Crowd, memory: Memory, crowding: np.ndarray
) -> None:
    """Fill in the features that do not depend on where the eye is now."""
    n, t = len(crowd.points), len(crowding)
    time, size = np.log(t + 1), np.log(n / 100)
    for j in range(n):
        f[OTHERS, j], f[CROWD_SIZE, j] = 1, size
        f[CROWDING, j], f[SURROUNDINGS, j] = crowd.crowding[j], crowd.surroundings[j] - 2.5
        f[SAME_TIME, j] = -abs(crowd.time[j] - time)
        f[IS_FIRST, j], f[BOTH_FIRST, j] = t == 0, t == 0 and crowd.link[j] == FIRST
        f[SEEN, j] = memory.seen[j] / (1 + memory.seen[j])
    for i in range(t):
        f[RETURN, n + i], f[CROWDING, n + i] = 1, crowding[i]
    f[BACKGROUND, n + t] = 1
    for i, near in enumerate(_crowding(crowd.points, places[n + t + 1 :], NEAR)):
        j = n + t + 1 + i
        f[STEP, j], f[CROWDING, j] = 1, near
        f[LEVEL_STEP, j], f[STEP_IN_LINE, j] = i < LEVEL_STEPS, i >= len(COMPASS)
        f[REMOTE, j] = np.sqrt(places[j, 0] ** 2 + places[j, 1] ** 2)


@compiled
def _describe_moves(
    f: np.ndarray, places: np.ndarray, crowd: Crowd, now: int, known: int
) -> np.ndarray:
    """Fill in the features of the saccade from bump ``now`` to each bump, and return it."""
    x, y, moves = places[now, 0], places[now, 1], np.zeros_like(places)
    f[RETURN, now], f[JUMP, now] = 0, 1
    heading_x = heading_y = last_length = 0.0
    if known >= 2:
        dx, dy = x - places[now - 1, 0], y - places[now - 1, 1]
        length, last_length = np.sqrt(dx * dx + dy * dy), _log_length(dx, dy)
        heading_x, heading_y = dx / (length + TINY), dy / (length + TINY)
        f[BACK, now - 1] = 1
    here = f[CROWDING, now] - 1.5  # about 0 at a typical fixation
    for j in range(len(places)):
        if j in (now, now + 1):  # no saccade leads to the jump or the background
            continue
        moves[j, 0], moves[j, 1] = dx, dy = places[j, 0] - x, places[j, 1] - y
        length = np.sqrt(dx * dx + dy * dy)
        cos, sin = dx / (length + TINY), dy / (length + TINY)
        f[DISTANCE, j] = _log_length(dx, dy)
        f[SQUARED, j] = f[DISTANCE, j] ** 2
        f[ONWARD, j] = cos * heading_x + sin * heading_y
        f[HORIZONTAL, j] = cos**2 - sin**2  # the cosine of twice the angle
        f[CARDINAL, j] = f[HORIZONTAL, j] ** 2 - (2 * cos * sin) ** 2  # of four times
        if j < len(crowd.points) and crowd.link[j] == FOLLOWS:
            f[SAME_ROUTE, j] = _closeness(places[j - 1, 0] - x, places[j - 1, 1] - y)

        distance, onward, step = f[DISTANCE, j], f[ONWARD, j], f[STEP, j]
        f[DISTANCE_CROWDING, j], f[DISTANCE_HERE, j] = distance * f[CROWDING, j], distance * here
        f[DISTANCE_STRIDE, j], f[DISTANCE_LAST, j] = distance * crowd.stride, distance * last_length
        f[ONWARD_LAST, j], f[STEP_ONWARD, j] = onward * last_length, step * onward
        f[STEP_HERE, j], f[STEP_LAST, j] = step * here, step * last_length
    return moves


class Bumps(NamedTuple):
    """A mixture of oval bumps, and what it was made from."""

    weights: np.ndarray  #: they sum to 1
    centres: np.ndarray
    axes: np.ndarray  #: a unit vector along the saccade that would reach each bump
    widths: np.ndarray  #: along that axis, and across it
    features: np.ndarray
    moves: np.ndarray  #: that saccade
    drifts: np.ndarray  #: how far this observer tends to look from the others


@compiled
def _make_bumps(
    crowd: Crowd,
    memory: Memory,
    past: np.ndarray,
    crowding: np.ndarray,
    known: int,
    constants: np.ndarray,
) -> Bumps:
    n, places = len(crowd.points), _place(crowd, past, known)
    f = np.zeros((len(FEATURES), len(places)))
    _describe_places(f, places, crowd, memory, crowding)
    moves = np.zeros_like(places)
    if known >= 1:
        moves = _describe_moves(f, places, crowd, n + len(past) - 1, known)

    traits = constants @ f
    weights, total = np.empty(len(places)), 0.0
    axes, widths, drifts = np.zeros_like(places), np.empty_like(places), np.zeros_like(places)
    for j in range(len(places)):
        weights[j] = np.exp(traits[WEIGHT, j]) / (n if j < n else 1)  # the others share theirs
        total += weights[j]
        widths[j, 0] = np.exp(traits[WIDTH, j] + traits[STRETCH, j])
        widths[j, 1] = np.exp(traits[WIDTH, j] - traits[STRETCH, j])
        length = np.sqrt(moves[j, 0] ** 2 + moves[j, 1] ** 2)
        for axis in range(2):
            axes[j, axis] = moves[j, axis] / length if length > 1e-9 else axis == 0
            drifts[j, axis] = f[OTHERS, j] * memory.miss[axis] / (memory.miss[2] + n / 10)
            places[j, axis] += traits[DRIFT, j] * drifts[j, axis]
            places[j, axis] -= traits[PULL_X + axis, j] * moves[j, axis]
    return Bumps(weights / total, places, axes, widths, f, moves, drifts)


@compiled
def next_bumps(crowd: Crowd, past: np.ndarray, known: int, constants: np.ndarray) -> Bumps:
    """The mixture for the fixation after ``past``, the last ``known`` of which lead up to it."""
    memory = Memory(np.zeros(len(crowd.points)), np.zeros(3))
    for t in range(len(past)):
        _remember(crowd, memory, past[t, 0], past[t, 1])
    return _make_bumps(crowd, memory, past, _crowding(crowd.points, past, NEAR), known, constants)


@compiled
def _term(bumps: Bumps, j: int, x: float, y: float) -> tuple[float, float, float]:
    """Bump j's part of the density at (x, y), and that point in its widths along and across it."""
    dx, dy = x - bumps.centres[j, 0], y - bumps.centres[j, 1]
    along = (dx * bumps.axes[j, 0] + dy * bumps.axes[j, 1]) / bumps.widths[j, 0]
    across = (dy * bumps.axes[j, 0] - dx * bumps.axes[j, 1]) / bumps.widths[j, 1]
    fall = FREEDOM / (FREEDOM + along**2 + across**2)
    area = 2 * np.pi * bumps.widths[j, 0] * bumps.widths[j, 1]
    return bumps.weights[j] * fall ** (FREEDOM // 2 + 1) / area, along, across


@compiled
def density(bumps: Bumps, at: np.ndarray) -> np.ndarray:
    """The density of the mixture at each row of ``at``."""
    total = np.zeros(len(at))
    for i in range(len(at)):
        for j in range(len(bumps.weights)):
            total[i] += _term(bumps, j, at[i, 0], at[i, 1])[0]
    return total


@compiled
def _slopes(bumps: Bumps, x: float, y: float, total: float) -> np.ndarray:
    """The gradient in the constants of the density at (x, y), which is ``total``."""
    by_trait = np.empty((len(TRAITS), len(bumps.weights)))
    for j in range(len(bumps.weights)):
        term, along, across = _term(bumps, j, x, y)
        steepness = term * (FREEDOM + 2) / (FREEDOM + along**2 + across**2)
        by_trait[WEIGHT, j] = term - total * bumps.weights[j]  # its gain is the others' loss
        by_trait[WIDTH, j] = steepness * (along**2 + across**2) - 2 * term
        by_trait[STRETCH, j] = steepness * (along**2 - across**2)

        forwards = steepness * along / bumps.widths[j, 0]
        sideways = steepness * across / bumps.widths[j, 1]
        in_x = forwards * bumps.axes[j, 0] - sideways * bumps.axes[j, 1]
        in_y = forwards * bumps.axes[j, 1] + sideways * bumps.axes[j, 0]
        by_trait[PULL_X, j] = -in_x * bumps.moves[j, 0]
        by_trait[PULL_Y, j] = -in_y * bumps.moves[j, 1]
        by_trait[DRIFT, j] = in_x * bumps.drifts[j, 0] + in_y * bumps.drifts[j, 1]
    return by_trait @ bumps.features.T


@compiled
def path_density(
    crowd: Crowd,
    points: np.ndarray,
    link: np.ndarray,
    is_stray: np.ndarray,
    constants: np.ndarray,
    with_slopes: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The density of each fixation of a scanpath given those before it, and perhaps its gradient.

    A stray is scored and then forgotten, like a fixation that the tracker lost.
    """
    result = np.empty(len(points))
    slopes = np.zeros((len(points) * with_slopes, *constants.shape))
    memory = Memory(np.zeros(len(crowd.points)), np.zeros(3))
    past = points[~is_stray]
    crowding, kept, known = _crowding(crowd.points, past, NEAR), 0, 0
    for t in range(len(points)):
        if link[t] != FOLLOWS:
            known = 0
        bumps = _make_bumps(crowd, memory, past[:kept], crowding[:kept], known, constants)
        result[t] = density(bumps, points[t : t + 1])[0]
        if with_slopes:
            slopes[t] = _slopes(bumps, points[t, 0], points[t, 1], result[t])
        if is_stray[t]:
            known = 0
        else:
            _remember(crowd, memory, points[t, 0], points[t, 1])
            kept, known = kept + 1, known + 1
    return result, slopes
