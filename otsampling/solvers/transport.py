"""Optimal transport from a target to given points."""

import numpy as np
from numpy.typing import ArrayLike

from otsampling import _checks
from otsampling._threads import Workers
from otsampling._types import Floats
from otsampling.power.build import working_weights
from otsampling.power.diagram import PowerDiagram
from otsampling.power.sites import (
    COINCIDENT,
    Sites,
    arrange,
    brought_near,
    require_cells,
    tessellate,
)
from otsampling.solvers.dual import Dual
from otsampling.solvers.progress import ROUND_OFF
from otsampling.solvers.result import Callback, Recorder, Transport
from otsampling.solvers.solve import SOLVERS, Solver
from otsampling.solvers.warm_start import continued
from otsampling.targets.base import Target, TargetLike, as_target

_WIDER_RADII = (1e-9, 1e-8, 1e-7)  # tried in turn when round-off cannot part two close sites


def transport(
    points: ArrayLike,
    target: TargetLike = None,
    *,
    masses: ArrayLike | None = None,
    initial_weights: ArrayLike | None = None,
    start: PowerDiagram | None = None,
    solver: str = "newton",
    tol: float = 1e-6,
    max_iterations: int | None = None,
    callback: Callback = None,
    workers: int | None = None,
) -> Transport:
    """Find the power weights under which each point's cell holds its share of the target.

    Parameters
    ----------
    points : (n, d) array_like
        The sites, anywhere. Those closer than 1e-10 of the target's size act as one site with
        their summed mass, and so do those up to 1e-7 apart if float64 cannot part them to `tol`.
    target : Target or shapely.Polygon, optional
        By default that of `start`, or else the unit square.
    masses : (n,) array_like, optional
        Of any scale, and by default all equal. A point of mass 0 gets an empty cell.
    initial_weights : (n,) array_like, optional
        By default all zero. The solver converges from any.
    start : Transport or PowerDiagram, optional
        An earlier result for the same rows, whose points, masses or target may have differed.
        The solve begins from its neighbours, and from its weights corrected for the change.
    solver : {"newton", "multiscale", "gradient"}
        Damped Newton takes a handful of steps; gradient ascent takes some 10 √n cheaper ones.
        Either starts from coarser problems if the initial weights are poor. "multiscale" is Newton
        that always does.
    tol : float
        The largest error of a cell's mass, relative to its own share.
    max_iterations : int, optional
        By default 10,000 for Newton and 200,000 for gradient ascent.
    callback : callable, optional
        Called with an `Iteration` at the start and after each step.
    workers : int, optional
        Threads; by default one for each core. The result does not depend on it.

    Raises
    ------
    ConvergenceError
        If `tol` is beyond float64, or the iterations run out.

    Examples
    --------
    >>> result = transport([[0.25, 0.75], [0.75, 0.25]])
    >>> round(result.wasserstein**2, 12)
    0.125
    """
    if start is not None and not isinstance(start, PowerDiagram):
        raise ValueError("start must be an earlier result; give an array as initial_weights")
    recorder = Recorder(callback)
    target = start.target if start and target is None else as_target(target)
    require_cells(target)
    points = _checks.frozen(target.wrap(_checks.points("points", points, target.dimension)))
    masses = _checks.masses(masses, len(points), allow_zero=True)
    tol, given = _checks.fraction("tol", tol), _given_weights(initial_weights, start, points)
    _checks.choice("solver", solver, SOLVERS)
    if max_iterations is not None:
        max_iterations = _checks.integer("max_iterations", max_iterations, 0)

    def begin(sites: Sites) -> tuple[Sites, Solver]:
        warm = start and continued(start, target, sites, sites.gather(masses), tol, pool)
        if warm:
            return warm[0], Solver(warm[1], solver, tol)
        weights = _initial_weights(given, target, sites)
        return sites, Solver(first_dual(target, sites, masses, weights, pool), solver, tol)

    def solve(run: Solver, sites: Sites) -> None:
        def report(dual: Dual) -> None:
            recorder.record(dual, sites, lambda: points)

        left = None if max_iterations is None else max(max_iterations - len(recorder), 0)
        report(run.dual)
        run.solve(None, left, report)

    with Workers(workers) as pool:
        sites, run = begin(_sites_with_mass(target, points, masses, pool, COINCIDENT))
        solve(run, sites)
        for radius in _WIDER_RADII:
            if run.failure != ROUND_OFF:
                break
            wider = _sites_with_mass(target, points, masses, pool, radius)
            if len(wider.row) < len(sites.row):
                weights, sites = run.dual.tessellation.weights[sites.site_of], wider
                run = Solver(first_dual(target, sites, masses, weights, pool), solver, tol)
                solve(run, sites)
        run.refine()
    return recorder.result(run, sites, points, masses)


def _given_weights(
    weights: ArrayLike | None, start: PowerDiagram | None, points: Floats
) -> Floats | None:
    """The weights that the user asks to begin from, either way."""
    if start is None:
        count = len(points)
        return None if weights is None else _checks.per_point("initial_weights", weights, count)
    if weights is not None:
        raise ValueError("start has weights of its own; leave out it or initial_weights")
    if start.points.shape != points.shape:
        raise ValueError(
            f"start has points of shape {start.points.shape}, not {points.shape}; to add or "
            "remove points, give them mass 0 or use initial_weights"
        )
    return start.power_weights


def _initial_weights(given: Floats | None, target: Target, sites: Sites) -> Floats:
    """Working weights by row, under which the sites have the cells that the given ones make."""
    if given is None:
        return np.zeros(len(sites.site_of))
    weights = working_weights("initial_weights", given.take(sites.row), target)
    if sites.far:
        weights = (weights - sites.true_weights(0 * weights)) / sites.far[1]
    return weights.take(sites.site_of)


def _sites_with_mass(
    target: Target, points: Floats, masses: Floats, workers: Workers, radius: float
) -> Sites:
    if masses.all():
        return brought_near(target, arrange(target, points, workers, radius))
    rows = np.flatnonzero(masses)
    sites = brought_near(target, arrange(target, points[rows], workers, radius))
    site_of = np.full(len(points), sites.site_of[0])
    site_of[rows] = sites.site_of
    return sites._replace(
        row=rows[sites.row], site_of=site_of, massless=np.flatnonzero(masses == 0)
    )


def first_dual(
    target: Target, sites: Sites, masses: Floats, weights: Floats, workers: Workers
) -> Dual:
    """The dual at the start, from masses and working weights in the order of the user's rows."""
    tessellation = tessellate(target, sites.positions, weights.take(sites.row), workers)
    return Dual(tessellation, sites.gather(masses))
