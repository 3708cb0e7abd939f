"""Classes of points that are blue noise each, and together."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from otsampling import _checks
from otsampling._threads import Workers
from otsampling._types import Floats, Seed
from otsampling.power.sites import arrange, require_cells
from otsampling.samplers.moves import Accelerated
from otsampling.samplers.relax import Coupling, Relaxation, relax
from otsampling.samplers.start import stratified_points
from otsampling.samplers.subsets import Pairs, Subset, Subsets, all_sites, neighbors
from otsampling.solvers.result import Recorder, Transport
from otsampling.solvers.solve import Solver
from otsampling.solvers.transport import first_dual
from otsampling.targets.base import Target, TargetLike, as_target

_MOVES = 40
_UNION_WEIGHT = 2.0  # λ of the union; a class has 1
_CLEARANCE = 0.75  # widths of the union's cells
_MIXED_CLEARANCE = 0.95  # the same where the union has no transport, and only this spreads it
_NEAREST = 4  # neighbours that a point is kept from, where the union has no diagram
_SAME = 1e-9  # the relative difference up to which two domains have one size and place


def sample_classes(
    counts: Sequence[int],
    target: TargetLike | Sequence[TargetLike] = None,
    *,
    rng: Seed = None,
    iterations: int | None = None,
    tol: float = 1e-6,
    workers: int | None = None,
) -> list[Transport]:
    """Classes of points that avoid one another: each is evenly spread, and so is their union.

    Parameters
    ----------
    counts : sequence of int
        The number of points in each class, 1 or more.
    target : Target or shapely.Polygon, or a list of them, optional
        One for all classes, by default the unit square; or one for each, with its own density over
        one domain.
    rng, iterations, tol, workers : optional
        As for `sample`.

    Returns
    -------
    list of Transport
        One for each class, from its target to its points, solved to `tol`.

    Examples
    --------
    >>> [len(each.points) for each in sample_classes([30, 70], rng=0)]
    [30, 70]
    """
    with Workers(workers) as pool:
        sets, points = relaxed_classes(counts, target, rng, iterations, tol, pool)
        return [
            each.finish(own, _checks.masses(None, len(own)))
            for each, own in zip(sets, points, strict=True)
        ]


def class_points(
    counts: Sequence[int],
    target: TargetLike | Sequence[TargetLike] = None,
    *,
    rng: Seed = None,
    iterations: int | None = None,
    tol: float = 1e-6,
    workers: int | None = None,
) -> list[Floats]:
    """The points of `sample_classes`, without the last solves, which only the cells need."""
    with Workers(workers) as pool:
        sets, points = relaxed_classes(counts, target, rng, iterations, tol, pool)
        for each, own in zip(sets, points, strict=True):
            if each.method.solver.failure:
                each.finish(own, _checks.masses(None, len(own)))  # raises
        return points


def relaxed_classes(
    counts: Sequence[int],
    target: TargetLike | Sequence[TargetLike],
    rng: Seed,
    iterations: int | None,
    tol: float,
    pool: Workers,
) -> tuple[list[Relaxation], list[Floats]]:
    """Check the arguments and make the moves. Return the classes and their points."""
    counts = _check_counts(counts)
    targets, tol = _check_targets(target, len(counts)), _checks.fraction("tol", tol)
    if iterations is not None:
        iterations = _checks.integer("iterations", iterations, 0)
    generator, sets = _checks.generator(rng), []
    for count, own in zip(counts, targets, strict=True):
        masses = _checks.masses(None, count)
        points = stratified_points(own, masses, generator)
        sites = arrange(own, points, pool)
        run = Solver(first_dual(own, sites, masses, np.zeros(count), pool), "newton", tol)
        pinned = np.zeros(count, np.bool_)
        sets.append(Relaxation(points, pinned, sites, Accelerated(run, True), Recorder(None)))
    if len(sets) == 1:
        return sets, relax(sets, Coupling(), iterations)
    return sets, relax(sets, _union(sets), _MOVES if iterations is None else iterations)


def _union(sets: list[Relaxation]) -> Subsets:
    targets = [each.target for each in sets]
    if not all(each is targets[0] or (each.uniform and targets[0].uniform) for each in targets):
        return Subsets(sets, [], partial(_nearest_pairs, sets))
    sites = all_sites(sets)
    union = Subset(sets[0], sites, np.arange(len(sites)), np.ones(len(sites)), _UNION_WEIGHT)

    def pairs(_: Floats) -> Pairs:
        first, second, clearance = neighbors(union.method, _CLEARANCE)
        return Pairs(union.members[first], union.members[second], clearance)

    return Subsets(sets, [union], pairs)


def _nearest_pairs(sets: list[Relaxation], goals: Floats) -> Pairs:
    """Near neighbours, to be kept apart by the spacing (Σ nᵢ ρᵢ)^(−1/d) of the classes' mixture."""
    from scipy.spatial import KDTree

    target, period = sets[0].target, sets[0].target.period
    points = target.wrap(target.frame.outward(all_sites(sets)))
    density = np.sum([len(each.start) * each.target.unchecked_pdf(points) for each in sets], axis=0)
    spacing = np.maximum(density, np.finfo(float).tiny) ** (-1 / target.intrinsic_dimension)
    if period is not None:
        goals = np.mod(goals, period, out=goals.copy(), where=period > 0)
        goals[goals == period] = 0
    tree = KDTree(goals, boxsize=period, balanced_tree=False)
    workers = sets[0].method.solver.dual.tessellation.workers.count
    distance, second = tree.query(goals, min(_NEAREST + 1, len(goals)), workers=workers)
    # One pale pixel must not claim more room than the neighbours leave.
    clearance = np.minimum(_MIXED_CLEARANCE * spacing / target.frame.scale, distance[:, -1])
    first = np.arange(len(goals)).repeat(second.shape[1])
    first, second = first[first < second.ravel()], second.ravel()[first < second.ravel()]
    return Pairs(first, second, np.minimum(clearance[first], clearance[second]))


def _check_counts(counts: Sequence[int]) -> list[int]:
    if not (isinstance(counts, Sequence | np.ndarray) and np.ndim(counts) == 1 and len(counts)):
        raise ValueError(f"counts must be a list with a number for each class; got {counts!r}")
    checked = [_checks.integer("each of counts", each, 1, _checks.MAX_POINTS) for each in counts]
    _checks.within_limit("the sum of counts", sum(checked), _checks.MAX_POINTS)
    return checked


def _check_targets(target: TargetLike | Sequence[TargetLike], count: int) -> list[Target]:
    if not isinstance(target, Sequence) or isinstance(target, str):
        targets = [as_target(target)] * count  # type: ignore[arg-type]
    elif len(target) == count:
        targets = [as_target(each) for each in target]
    else:
        raise ValueError(f"target must be one target, or {count} like counts; got {len(target)}")
    require_cells(targets[0])
    for index, each in enumerate(targets):
        if not _same_domain(each, targets[0]):
            raise ValueError(
                f"targets 0 and {index} have different domains; give all classes one domain, and "
                "each a density that is 0 where it has no points"
            )
    return targets


def _same_domain(one: Target, other: Target) -> bool:
    shapes = [(t.periodic_axes, t.intrinsic_dimension, t.frame.scale) for t in (one, other)]
    return (
        shapes[0] == shapes[1]
        and abs(one.area - other.area) <= _SAME * one.area
        and np.allclose(one.bounds, other.bounds, 0, _SAME * np.ptp(one.bounds))
    )
