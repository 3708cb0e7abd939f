"""Blue noise by relaxing points toward the barycenters of their transport cells."""

import inspect
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from otsampling import _checks
from otsampling._threads import Workers
from otsampling._types import Floats, Mask, Seed
from otsampling.power.sites import arrange, require_cells
from otsampling.samplers.farthest import farthest_points
from otsampling.samplers.moves import Accelerated, Lloyd
from otsampling.samplers.progressive import PROGRESSIVE_MOVES, Prefixes, progressive_order
from otsampling.samplers.relax import Coupling, Relaxation, relax
from otsampling.samplers.start import random_points, separated, stratified_points
from otsampling.solvers.result import Callback, Recorder, Transport
from otsampling.solvers.solve import SOLVERS, Solver
from otsampling.solvers.transport import first_dual
from otsampling.targets.base import Target, TargetLike, as_target

METHODS = {"accelerated": Accelerated, "lloyd": Lloyd}


def sample(
    n: int,
    target: TargetLike = None,
    *,
    rng: Seed = None,
    init: ArrayLike | str | None = None,
    fixed: ArrayLike | None = None,
    masses: ArrayLike | None = None,
    method: str | None = None,
    solver: str = "newton",
    iterations: int | None = None,
    tol: float = 1e-6,
    polish: bool | None = None,
    progressive: bool = False,
    callback: Callback = None,
    workers: int | None = None,
) -> Transport:
    """Exactly n evenly spread points, each with a cell that holds its share of the target.

    Parameters
    ----------
    n : int
        The number of points. They come in random order, unless `progressive` or from `init`.
    target : Target or shapely.Polygon, optional
        By default the unit square.
    rng : int or numpy.random.Generator, optional
        One seed gives the same bits in every process.
    init : (n, d) array_like or "random", optional
        Where the points start, inside the target or not. By default they are stratified.
    fixed : (n,) array_like of bool, optional
        The rows of `init` that stay put.
    masses : (n,) array_like, optional
        Positive, of any scale. By default all equal.
    method : {"accelerated", "lloyd"}, optional
        "lloyd" solves the weights to `tol`, moves to the barycenters, and repeats. "accelerated"
        moves with momentum and solves to `tol` only at the end. It is the default, unless the
        solver is "gradient".
    solver : {"newton", "multiscale", "gradient"}
        See `transport`.
    iterations : int, optional
        The exact number of moves. By default they stop before the points crystallise.
    tol : float
        The largest error of a returned cell's mass, relative to its own share.
    polish : bool, optional
        Whether the last move makes the plain mean over the points exact for polynomials, up to the
        result's ``degree``, and on a uniform torus silences the low frequencies. For free, equal
        points it is the default, unless the method is "lloyd" or `iterations` is given.
    progressive : bool
        Whether every ``points[:k]`` is evenly spread too. Such points are not polished.
    callback : callable, optional
        Called with an `Iteration` at the start and after each move.
    workers : int, optional
        Threads; by default one for each core. The result does not depend on it.

    Returns
    -------
    Transport
        Of the points returned, solved to `tol`. Every point that was drawn or moved lies strictly
        inside the support.

    Examples
    --------
    >>> sample(100, rng=0).points.shape
    (100, 2)
    """
    return cast(Transport, _sample(True, **locals()))


def sample_points(n: int, target: TargetLike = None, **options: Any) -> Floats:
    """``sample(...).points``, without the last diagram and solve, which only the cells need."""
    arguments = inspect.signature(sample).bind(n, target, **options)
    arguments.apply_defaults()
    return cast(Floats, _sample(False, **arguments.arguments))


def _sample(
    with_cells: bool,
    n: int,
    target: TargetLike,
    rng: Seed,
    init: ArrayLike | str | None,
    fixed: ArrayLike | None,
    masses: ArrayLike | None,
    method: str | None,
    solver: str,
    iterations: int | None,
    tol: float,
    polish: bool | None,
    progressive: bool,
    callback: Callback,
    workers: int | None,
) -> Transport | Floats:
    recorder, target = Recorder(callback), as_target(target)
    require_cells(target)
    n = _checks.integer("n", n, 1, _checks.MAX_POINTS)
    masses, tol = _checks.masses(masses, n), _checks.fraction("tol", tol)
    method = _check_method(method, solver)
    if iterations is not None:
        iterations = _checks.integer("iterations", iterations, 0)
    pinned = _check_fixed(fixed, init, n)
    free_and_equal = not pinned.any() and masses.min() == masses.max()
    _checks.choice("progressive", progressive, (False, True))
    if progressive and polish:
        raise ValueError("polish would undo the spacing of progressive points; leave polish out")
    polish = _check_polish(polish, free_and_equal and not progressive, method, iterations)
    generator = _checks.generator(rng)

    with Workers(workers) as pool:
        if progressive and init is None:
            points = farthest_points(target, n, generator)
        else:
            points = _start(init, target, masses, generator)
        sites = arrange(target, points, pool)
        if len(sites.row) < n and iterations != 0:
            points = separated(target, points, sites, pinned, generator)
            sites = arrange(target, points, pool)
        run = Solver(first_dual(target, sites, masses, np.zeros(n), pool), solver, tol)
        whole = Relaxation(points, pinned, sites, METHODS[method](run, init is None), recorder)
        del sites
        coupling = Coupling()
        if progressive and iterations != 0:
            iterations = iterations or PROGRESSIVE_MOVES
            coupling = Prefixes(whole, masses, iterations)
        (points,) = relax([whole], coupling, iterations, polish)
        del coupling
        if progressive and init is None and free_and_equal:
            order = progressive_order(target, points)
            points = points[order]
            whole.sites = whole.sites.for_rows(order)
        return whole.finish(points, masses) if with_cells or run.failure else points


def _start(
    init: ArrayLike | str | None, target: Target, masses: Floats, rng: np.random.Generator
) -> Floats:
    if init is None:
        return stratified_points(target, masses, rng)
    if isinstance(init, str):
        if init != "random":
            raise ValueError(f'init must be an array of points or "random"; got {init!r}')
        return random_points(target, len(masses), rng)
    points = _checks.points("init", init, target.dimension)
    if len(points) != len(masses):
        raise ValueError(f"init must have n = {len(masses)} points; got {len(points)}")
    return target.wrap(points)


def _check_method(method: str | None, solver: str) -> str:
    _checks.choice("solver", solver, SOLVERS)
    if method is None:
        return "lloyd" if solver == "gradient" else "accelerated"
    _checks.choice("method", method, METHODS)
    if method == "accelerated" and solver == "gradient":
        raise ValueError(
            'method "accelerated" does not go with solver "gradient"; leave one of the two out'
        )
    return method


def _check_fixed(fixed: ArrayLike | None, init: ArrayLike | str | None, count: int) -> Mask:
    if fixed is None:
        return np.zeros(count, np.bool_)
    if init is None or isinstance(init, str):
        raise ValueError("fixed marks rows of init, so init must be an array of points")
    mask = _checks.per_point("fixed", fixed, count)
    if not np.isin(mask, (0, 1)).all():
        raise ValueError("fixed must be a mask of True and False, not a list of rows")
    return mask == 1


def _check_polish(
    polish: bool | None, free_and_equal: bool, method: str, iterations: int | None
) -> bool:
    _checks.choice("polish", polish, (None, False, True))
    possible = free_and_equal and iterations != 0
    if polish and not possible:
        raise ValueError(
            "polish needs equal masses, no fixed points and at least one move; leave polish out"
        )
    default = possible and method != "lloyd" and iterations is None
    return bool(default if polish is None else polish)
