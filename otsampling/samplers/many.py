"""Independent point sets, on local cores or on any executor."""

from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np

from otsampling import _checks
from otsampling._threads import Workers
from otsampling._types import Floats, Seed
from otsampling.samplers.sample import sample_points
from otsampling.targets.base import Target, TargetLike, as_target

MAX_SETS = 1_000_000
"""Sets in one call: each has a generator, and on an executor a future, of a kilobyte or two."""
MAX_TOTAL = 500_000_000
"""Coordinates in all sets together: 4 GB."""
# A larger set keeps the threads busy by itself. Ctrl-C waits for the sets that other threads hold.
_SIDE_BY_SIDE_UP_TO = 30_000


def sample_many(
    count: int,
    n: int,
    target: TargetLike = None,
    *,
    rng: Seed = None,
    executor: Executor | None = None,
    workers: int | None = None,
    **options: Any,
) -> Floats:
    """Independent sets of points, each made by `sample` from a seed of its own.

    Set i has the seed ``numpy.random.default_rng(rng).spawn(count)[i]``, so its bits depend neither
    on where it runs nor on how many sets follow it.

    Parameters
    ----------
    count, n : int
        The number of sets, and of points in each.
    target : Target or Shapely polygon, optional
        The unit square by default.
    rng : int or Generator, optional
        The seed.
    executor : concurrent.futures.Executor, optional
        Where to run the sets, such as a process pool or Dask's ``client.get_executor()``. By
        default they run on local threads. An executor that pickles needs a density function that
        pickles too.
    workers : int, optional
        Local threads, by default one a core; or, with an executor, threads a set, by default one.
    **options
        Other keywords of `sample`.

    Returns
    -------
    (count, n, d) array
    """
    if executor is not None and not hasattr(executor, "submit"):
        raise ValueError(f"executor must be a concurrent.futures.Executor; got {executor!r}")
    region, pool = as_target(target), Workers(workers)
    count, n = check_sets(count, n, region.dimension)
    seeds = _checks.generator(rng)
    one_set = partial(_points, n, region, options)
    sets = np.empty((count, n, region.dimension))

    if executor is not None:
        futures = []
        try:
            for seed in seeds.spawn(count):
                futures.append(executor.submit(one_set, seed, workers or 1))
            for number, future in enumerate(futures):
                sets[number] = future.result()
        finally:
            for future in futures:
                future.cancel()
        return sets

    side_by_side = min(pool.count, count) if n <= _SIDE_BY_SIDE_UP_TO else 1
    children = seeds.spawn(count)

    def fill(number: int) -> None:
        sets[number] = one_set(children[number], pool.count // side_by_side)

    with Workers(side_by_side) as outer:
        outer.map(fill, range(count))
    return sets


def check_sets(count: int, n: int, dimension: int) -> tuple[int, int]:
    """The number of sets and of points in each, if they fit in memory together."""
    count = _checks.integer("count", count, 1, MAX_SETS)
    n = _checks.integer("n", n, 1, _checks.MAX_POINTS)
    _checks.within_limit("count × n × d", count * n * dimension, MAX_TOTAL)
    return count, n


def _points(n: int, target: Target, options: dict[str, Any], rng: Seed, workers: int) -> Floats:
    """One set. It stands at module level so that it pickles."""
    return sample_points(n, target, rng=rng, workers=workers, **options)
