"""The first diagram of a solve, from an earlier result whose points have since moved."""

from copy import copy

import numpy as np

from otsampling._threads import Workers
from otsampling._types import Floats, Indices
from otsampling.geometry.torus import whole_periods
from otsampling.power.diagram import PowerDiagram
from otsampling.power.sites import Sites, tessellate
from otsampling.solvers.dual import Dual, squares
from otsampling.solvers.linear.laplacian import Laplacian
from otsampling.solvers.sensitivities import mass_change
from otsampling.targets.base import Target

_DISORDER = 1.5  # sites are sorted again once the path through them is this much longer
_DRIFT = 4  # in the working frame: and once they have gone this far round a periodic axis
_LINEAR = 0.3  # the L1 error up to which first-order corrections hold


def continued(
    start: PowerDiagram, target: Target, sites: Sites, wanted: Floats, tol: float, workers: Workers
) -> tuple[Sites, Dual] | None:
    """The dual under predicted weights, and the order of its sites; None if they do not match.

    The start's neighbours are numbered in its own order of sites, which is kept while it serves.
    """
    if (order := _matching(start, target, sites)) is None:
        return None
    earlier, kept = copy(start.tessellation), sites.reordered(order)
    earlier.workers, moved = workers, kept.positions
    if target.period is not None:  # a neighbour across the seam is known by its number of periods
        moved += whole_periods(earlier.sites - moved, target.period)
    weights = _predicted_weights(start, moved, wanted.take(order), tol)
    if target is start.target and _in_order(moved, sites.positions):
        result = kept, Dual(earlier.update(weights, moved), wanted.take(order))
    else:
        weights = weights.take(np.argsort(order))
        result = sites, Dual(tessellate(target, sites.positions, weights, workers), wanted)
    if result[1].l1_error > _LINEAR:
        voronoi = Dual(tessellate(target, sites.positions, 0 * weights, workers), wanted)
        return min(result, (sites, voronoi), key=lambda pair: pair[1].l1_error)
    return result


def _matching(start: PowerDiagram, target: Target, sites: Sites) -> Indices | None:
    """Which site each of the start's has become, if they match one to one in the same frame."""
    frames = [(each.bounds, each.periodic_axes, type(each)) for each in (start.target, target)]
    order = sites.site_of.take(start.row_of)
    if frames[0] != frames[1] or len(order) != len(sites.row) or np.bincount(order).max() > 1:
        return None
    return order


def _predicted_weights(start: PowerDiagram, moved: Floats, wanted: Floats, tol: float) -> Floats:
    """Solve L δw = ν − m − (∂m/∂p) δp, only as finely as the second-order terms allow."""
    earlier, (mass, _, _, edges) = start.tessellation, start.integrals
    load = wanted - mass - mass_change(edges, moved - earlier.sites)
    error = min(float(np.abs(load / wanted).max()), 0.1)
    if error <= tol:
        return earlier.weights
    return earlier.weights + Laplacian(edges, wanted).solve(load, max(error**2, 0.3 * tol))


def _in_order(moved: Floats, ordered: Floats) -> bool:
    """Whether sites in an earlier order are nearly as compact as the same ones newly sorted."""
    old, new = (np.sqrt(squares(np.diff(sites, axis=0))).sum() for sites in (moved, ordered))
    return bool(old <= _DISORDER * new and np.abs(moved).max() <= np.abs(ordered).max() + _DRIFT)
