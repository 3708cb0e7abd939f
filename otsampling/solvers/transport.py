"""Optimal transport from a target to given points."""

import numpy as np
from numpy.typing import ArrayLike

from otsampling import _checks
from otsampling._threads import Workers
from otsampling._types import Floats
from otsampling.power.diagram import working_weights
from otsampling.power.sites import Sites, arrange, brought_near, require_cells, tessellate
from otsampling.solvers.dual import Dual
from otsampling.solvers.progress import ROUND_OFF
from otsampling.solvers.result import Callback, Recorder, Transport
from otsampling.solvers.solve import SOLVERS, Solver
from otsampling.targets.base import Target, TargetLike, as_target

_WIDER_RADII = (1e-9, 1e-8, 1e-7)  # tried in turn when round-off cannot part two close sites


def transport(
    points: ArrayLike,
    target: TargetLike = None,
    *,
    masses: ArrayLike | None = None,
    initial_weights: ArrayLike | None = None,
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
        By default the unit square.
    masses : (n,) array_like, optional
        Positive, of any scale. By default all equal.
    initial_weights : (n,) array_like, optional
        By default all zero. The solver converges from any.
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
    recorder, target = Recorder(callback), as_target(target)
    require_cells(target)
    points = _checks.frozen(target.wrap(_checks.points("points", points, target.dimension)))
    masses, tol = _checks.masses(masses, len(points)), _checks.fraction("tol", tol)
    weights: Floats = np.zeros(len(points))
    if initial_weights is not None:
        weights = _checks.per_point("initial_weights", initial_weights, len(points))
        weights = working_weights("initial_weights", weights, target)
    _checks.choice("solver", solver, SOLVERS)
    if max_iterations is not None:
        max_iterations = _checks.integer("max_iterations", max_iterations, 0)

    def attempt(sites: Sites, weights: Floats) -> Solver:
        def report(dual: Dual) -> None:
            recorder.record(dual, sites, lambda: points)

        run = Solver(first_dual(target, sites, masses, weights, pool), solver, tol)
        left = None if max_iterations is None else max(max_iterations - len(recorder), 0)
        report(run.dual)
        run.solve(None, left, report)
        return run

    with Workers(workers) as pool:
        sites = brought_near(target, arrange(target, points, pool))
        if sites.far and initial_weights is not None:
            weights = (
                weights - sites.true_weights(0 * weights[sites.row])[sites.site_of]
            ) / sites.far[1]
        run = attempt(sites, weights)
        for radius in _WIDER_RADII:
            wider = arrange(target, points, pool, radius) if run.failure == ROUND_OFF else sites
            if len(wider.row) < len(sites.row):
                wider = brought_near(target, wider)
                run = attempt(wider, run.dual.tessellation.weights[sites.site_of])
                sites = wider
    return recorder.result(run, sites, points, masses)


def first_dual(
    target: Target, sites: Sites, masses: Floats, weights: Floats, workers: Workers
) -> Dual:
    """The dual at the start, from masses and working weights in the order of the user's rows."""
    tessellation = tessellate(target, sites.positions, weights.take(sites.row), workers)
    return Dual(tessellation, sites.gather(masses))
