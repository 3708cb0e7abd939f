"""Classes of points that are blue noise each, and together."""

from collections.abc import Iterator, Sequence

import numpy as np

from otsampling import _checks
from otsampling._threads import Workers
from otsampling._types import Floats, Seed
from otsampling.power.sites import arrange, require_cells
from otsampling.samplers.moves import Accelerated
from otsampling.samplers.relax import Coupling, Relaxation, relax
from otsampling.samplers.start import stratified_points
from otsampling.samplers.subsets import Pairs, Subset, Subsets, all_sites, nearest, neighbors
from otsampling.solvers.result import Recorder, Transport
from otsampling.solvers.solve import Solver
from otsampling.solvers.transport import first_dual
from otsampling.targets.base import Target, TargetLike, as_target

_MOVES = 40
_UNION_WEIGHT = 1.8  # λ of the union; a class has 1
_CLEARANCE = 0.8  # widths of the union's cells
_CLASS_CLEARANCE = 0.74  # widths of a class's cells
_MIXED_CLEARANCE = 0.95  # the same where the union has no transport, and only this spreads it
_NEAREST = 6  # neighbours that a point is kept from, where the union has no diagram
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
        sets, points = _relaxed(counts, target, rng, iterations, tol, pool)
        return list(map(_finished, sets, points))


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
        sets, points = _relaxed(counts, target, rng, iterations, tol, pool)
        for each, own in zip(sets, points, strict=True):
            if each.method.solver.failure:
                _finished(each, own)  # raises
        return points


def relax_classes(
    starts: Sequence[Floats],
    targets: Sequence[Target],
    union: Target | None,
    moves: int | None,
    tol: float,
    pool: Workers,
) -> tuple[list[Relaxation], list[Floats]]:
    """The classes and their points, from even starts. ``union`` is the targets' mixture, if any."""
    sets = []
    for points, target in zip(starts, targets, strict=True):
        sites, count = arrange(target, points, pool), len(points)
        dual = first_dual(target, sites, _checks.masses(None, count), np.zeros(count), pool)
        method = Accelerated(Solver(dual, "newton", tol), True)
        sets.append(Relaxation(points, np.zeros(count, np.bool_), sites, method, Recorder(None)))
        del dual  # the solver alone holds it
    if len(sets) == 1:
        return sets, relax(sets, Coupling(), moves)
    coupling = _Union(sets, union) if union else _Mixture(sets, [])
    return sets, relax(sets, coupling, _MOVES if moves is None else moves)


def _relaxed(
    counts: Sequence[int],
    target: TargetLike | Sequence[TargetLike],
    rng: Seed,
    iterations: int | None,
    tol: float,
    pool: Workers,
) -> tuple[list[Relaxation], list[Floats]]:
    counts = _check_counts(counts)
    targets, tol = _check_targets(target, len(counts)), _checks.fraction("tol", tol)
    if iterations is not None:
        iterations = _checks.integer("iterations", iterations, 0)
    generator = _checks.generator(rng)
    starts = [
        stratified_points(own, _checks.masses(None, count), generator)
        for count, own in zip(counts, targets, strict=True)
    ]
    alike = all(own is targets[0] for own in targets) or all(own.uniform for own in targets)
    return relax_classes(starts, targets, targets[0] if alike else None, iterations, tol, pool)


def _finished(relaxation: Relaxation, points: Floats) -> Transport:
    return relaxation.finish(points, _checks.masses(None, len(points)))


class _Union(Subsets):
    """Classes whose union has a transport of its own."""

    def __init__(self, sets: list[Relaxation], target: Target) -> None:
        count = sum(len(each.sites.row) for each in sets)
        union = Subset(target, sets, np.arange(count), np.ones(count), _UNION_WEIGHT)
        super().__init__(sets, [union])

    def pairs(self, goals: Floats) -> Iterator[Pairs]:
        start, (union,) = 0, self.subsets
        for each in self.sets:
            members = start + np.arange(len(each.sites.row))
            yield neighbors(each.method, _CLASS_CLEARANCE).among(members)
            start += len(members)
        yield neighbors(union.method, _CLEARANCE).among(union.members)


class _Mixture(Subsets):
    """Classes of different densities, kept apart by the spacing (Σ nᵢ ρᵢ)^(−1/d) of their union."""

    def pairs(self, goals: Floats) -> Iterator[Pairs]:
        target = self.sets[0].target
        points = target.wrap(target.frame.outward(all_sites(self.sets)))
        density = np.sum([len(s.start) * s.target.unchecked_pdf(points) for s in self.sets], axis=0)
        spacing = np.maximum(density, np.finfo(float).tiny) ** (-1 / target.intrinsic_dimension)
        distance, near = nearest(goals, goals, min(_NEAREST + 1, len(goals)), target)
        # One pale pixel must not claim more room than the neighbours leave.
        clearance = np.minimum(_MIXED_CLEARANCE * spacing / target.frame.scale, distance[:, -1])
        first, second = np.arange(len(goals)).repeat(near.shape[1]), near.ravel()
        first, second = first[first < second], second[first < second]
        clearance = np.minimum(clearance[first], clearance[second])
        yield Pairs(first, second, clearance)  # more than all can have, so it spreads them
        yield Pairs(first, second, clearance * (_CLEARANCE / _MIXED_CLEARANCE))


def _check_counts(counts: Sequence[int]) -> list[int]:
    counts = counts.tolist() if isinstance(counts, np.ndarray) else counts
    if not (isinstance(counts, list | tuple | range) and counts):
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
