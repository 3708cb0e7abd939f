"""Sliced optimal transport, after Paulin et al. (2020): even points in any dimension.

Along one direction, optimal transport is a sort. Each step projects the points on a batch of
directions, sorts them, and pulls each toward the shape's own quantile at its rank.
"""

import numpy as np

from otsampling import _checks
from otsampling._jit import inline, kernel
from otsampling._threads import Workers, spans
from otsampling._types import Floats, Indices, Seed
from otsampling.samplers.quantiles import BATCH, Slices, make_slices
from otsampling.samplers.sliced_polish import polished

MAX_DIMENSION = 1024
"""Far past the dimensions where slices still improve on random points."""
MAX_COORDINATES = 128_000_000
"""n × d: about 5 GB of working memory."""
_STEPS = 3000  # match the energy of the reference program; 2000 leave it 1% higher
_RATE, _MOMENTUM = 0.15, 0.9  # the rate falls linearly to 0, which anneals the batches' noise
_REACH = 2.0  # projections are sorted within ± this: the ball ends at 1, and the cube's σ is 0.29
_SHORT_KEYS_UP_TO = 1 << 13  # 32-bit keys sort twice as fast, and tell this many points apart
_CHUNK = 1 << 15  # projections that are worth handing to a thread
_SHELL_STEPS = range(2000, _STEPS, 8)  # these set the ball's radii too, so that the angles adapt
_LAST_ROUNDS = 10  # setting the radii shifts the mean of a small set, by less in each round
_SHELL_MARGIN = 0.01  # of a shell's volume, so that rounding cannot take a point out of it


def sample_sliced(
    n: int,
    d: int,
    *,
    shape: str = "cube",
    rng: Seed = None,
    polish: bool = True,
    workers: int | None = None,
) -> Floats:
    """Points whose projection on every direction is evenly spread, in any dimension.

    Parameters
    ----------
    n, d : int
        The number of points, and of coordinates.
    shape : {"cube", "ball"}
        The cube (0, 1)ᵈ, or the ball of radius 1 around the origin. In the cube the points are
        also a Latin hypercube: each of n equal slabs along an axis holds one point. In the
        ball, each of n shells of equal volume holds one point.
    rng : int or Generator, optional
        The seed.
    polish : bool
        Whether a last small move makes the plain mean over the points exact for polynomials.
        Without it, points lie in the middle of the cube's slabs.
    workers : int, optional
        Threads; all available cores by default. They do not change the result.

    Returns
    -------
    (n, d) array
        Points strictly inside the shape, in random order.

    References
    ----------
    Paulin et al., "Sliced Optimal Transport Sampling", ACM Transactions on Graphics 39(4), 2020.

    Examples
    --------
    >>> sample_sliced(100, 5, shape="ball", rng=0).shape
    (100, 5)
    """
    n = _checks.integer("n", n, 1, _checks.MAX_POINTS)
    d = _checks.integer("d", d, 1, MAX_DIMENSION)
    _checks.within_limit("n × d", n * d, MAX_COORDINATES)
    _checks.choice("shape", shape, ("cube", "ball"))
    _checks.choice("polish", polish, (False, True))
    generator, pool = _checks.generator(rng), Workers(workers)

    points = _even_points(n, d, shape, generator, pool)
    return polished(points, shape) if polish else points


def _even_points(n: int, d: int, shape: str, rng: np.random.Generator, pool: Workers) -> Floats:
    if n == 1 or d == 1:  # the midpoints of n equal intervals are the optimum
        points = _latin(rng.random((d, n)))
        return points if shape == "cube" else 2 * points - 1
    columns = _random_columns(shape, n, d, rng)
    with pool:
        _descend(columns, make_slices(shape, n, d, rng), shape, rng, pool)
    if shape == "cube":
        return _latin(columns)
    points = np.array(columns.T, np.float64, order="C")
    for _ in range(_LAST_ROUNDS):
        _into_shells(points.T)
    return points


def _random_columns(shape: str, n: int, d: int, rng: np.random.Generator) -> Floats:
    """(d, n) independent points of the centred shape."""
    if shape == "cube":
        return rng.random((d, n), np.float32) - np.float32(0.5)
    # A sphere of two more dimensions projects uniformly on the ball.
    normal = rng.standard_normal((d + 2, n), np.float32)
    return normal[:d] / np.linalg.norm(normal, axis=0)


def _latin(columns: Floats) -> Floats:
    """(n, d) points moved to their quantiles along each axis, which ends the cube's descent."""
    count = columns.shape[1]
    points = np.empty(columns.shape[::-1])
    for axis, column in enumerate(columns):
        points[np.argsort(column, kind="stable"), axis] = (np.arange(count) + 0.5) / count
    return points


def _into_shells(columns: Floats) -> None:
    """Centre the points, in place, and move each into the shell of volume 1 / n at its rank.

    Projections hardly depend on the spread of the radii, so the descent alone leaves them bunched.
    """
    dimension, count = columns.shape
    columns -= columns.mean(axis=1, keepdims=True)
    radii = np.sqrt(np.einsum("dn,dn->n", columns, columns, dtype=np.float64))
    middle = _latin(radii[None])[:, 0]  # of the volume within the radius, rᵈ
    slack = (0.5 - _SHELL_MARGIN) / count
    volume = np.clip(radii**dimension, middle - slack, middle + slack)
    columns *= volume ** (1 / dimension) / radii


def _descend(
    columns: Floats, slices: Slices, shape: str, rng: np.random.Generator, workers: Workers
) -> None:
    """Stochastic gradient descent, in place, on the mean squared gap to the quantiles."""
    dimension, count = columns.shape
    velocity = np.zeros_like(columns)
    gaps = np.empty((BATCH, count), np.float32)
    keys = np.empty((BATCH, count), np.int32 if count <= _SHORT_KEYS_UP_TO else np.int64)
    index_bits = (count - 1).bit_length()
    key_scale = 2.0 ** (8 * keys.itemsize - 2 - index_bits) / _REACH

    # Permuting and reflecting the axes gives new directions with the same quantiles.
    orders = rng.permuted(np.tile(np.arange(dimension), (_STEPS, 1)), axis=1)
    signs = rng.choice(np.array([-1, 1], np.float32), (_STEPS, dimension))
    rates = np.linspace(_RATE * min(dimension / BATCH, 1), 0, _STEPS, endpoint=False)
    directions = np.empty((BATCH, dimension), np.float32)

    def measure(rows: slice) -> None:
        _project(columns, directions[rows], key_scale, index_bits, gaps[rows], keys[rows])
        keys[rows].sort()
        quantiles = slices.quantiles[batch, rows]
        _match(keys[rows], index_bits, quantiles, slices.knot, slices.fraction, gaps[rows])

    def move(span: tuple[int, int]) -> None:
        _move(columns, velocity, directions, gaps, rates[step], *span)

    by_direction = [slice(*span) for span in spans(BATCH, max(1, _CHUNK // count))]
    by_point = spans(count, _CHUNK // 4)
    for step in range(_STEPS):
        batch = step % len(slices.directions)
        np.multiply(slices.directions[batch].take(orders[step], 1), signs[step], out=directions)
        workers.map(measure, by_direction)
        workers.map(move, by_point)
        if shape == "ball" and step in _SHELL_STEPS:
            _into_shells(columns)


@kernel
def _project(
    columns: Floats, directions: Floats, scale: float, index_bits: int, along: Floats, keys: Indices
) -> None:
    """Project on each direction, and make keys: the projection above, the point's index below.

    Sorting the keys is then an argsort, at the speed of NumPy's vectorised integer sort.
    """
    reach = np.float32(_REACH)
    for row in range(len(directions)):
        projection = along[row]
        for point in range(len(projection)):
            projection[point] = 0
        for axis in range(len(columns)):
            _add_multiple(projection, directions[row, axis], columns[axis])
        for point in range(len(projection)):
            level = keys.dtype.type(min(max(projection[point], -reach), reach) * np.float32(scale))
            keys[row, point] = (level << index_bits) | point


@kernel
def _match(
    keys: Indices,
    index_bits: int,
    quantiles: Floats,
    knot: Indices,
    fraction: Floats,
    along: Floats,
) -> None:
    """Replace each projection by its gap to the quantile of its rank."""
    for row in range(len(keys)):
        lower, upper = quantiles[row], quantiles[row, 1:]
        for rank in range(len(knot)):
            point = np.uint64(keys[row, rank] & ((1 << index_bits) - 1))
            low = lower[knot[rank]]
            quantile = low + fraction[rank] * (upper[knot[rank]] - low)
            along[row, point] = quantile - along[row, point]


@kernel
def _move(
    columns: Floats,
    velocity: Floats,
    directions: Floats,
    gaps: Floats,
    rate: float,
    start: int,
    stop: int,
) -> None:
    """Move the points from start to stop along their gaps, with momentum."""
    for axis in range(len(columns)):
        speed = velocity[axis][start:stop]
        for point in range(len(speed)):
            speed[point] *= np.float32(_MOMENTUM)
        for row in range(len(directions)):
            _add_multiple(speed, np.float32(rate * directions[row, axis]), gaps[row][start:stop])
        _add_multiple(columns[axis][start:stop], np.float32(1), speed)


@inline
def _add_multiple(total: Floats, factor: np.float32, values: Floats) -> None:
    for index in range(len(total)):
        total[index] += factor * values[index]
