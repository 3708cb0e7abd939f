"""Nodes and weights from the cells of a power diagram."""

from collections.abc import Iterator

import numpy as np

from otsampling import _checks
from otsampling._threads import Workers, spans
from otsampling._types import Array, Seed
from otsampling.integration.emphasis import emphasis_of
from otsampling.integration.fit import MAX_DEGREE, Draws, fitted_masses, usable_degree
from otsampling.integration.moments import Moments, moments_of
from otsampling.integration.neighbors import graph_of
from otsampling.integration.rule import Rule, over
from otsampling.integration.sphere import is_sphere, solid_angle
from otsampling.power.diagram import PowerDiagram
from otsampling.power.tessellation import Fragments
from otsampling.samplers.strata import Strata

_NODES_AT_ONCE = 2**20  # replicates are drawn together, in one pass over the cells, up to this
_FRAGMENTS_AT_ONCE = 2**19  # a photograph has too many to hold them all


def cubature(
    cells: PowerDiagram, *, degree: int | None = 3, rng: Seed = None, workers: int | None = None
) -> tuple[Array, Array]:
    """Random nodes and weights whose sum is an unbiased estimate of an integral.

    ``weights @ f(*nodes.T)`` estimates the integral of f, by area, over the target's support.
    A density only decides where the nodes go.

    Parameters
    ----------
    cells : Transport or PowerDiagram
        From `sample`, at best. Any cells will do, since their actual masses are used.
    degree : {3, 2, 1, None}
        Of the polynomials that serve as control variates. Without a density the rule is exact
        for that degree, where a cell has neighbours enough. None is plain stratified sampling,
        whose weights are all positive.
    rng : int or Generator, optional
        The seed.
    workers : int, optional
        Threads; all available cores by default. They do not change the result.

    Returns
    -------
    nodes : (n, d) array
        One inside each cell that has mass, in the order of ``cells.points``.
    weights : (n,) array

    Examples
    --------
    >>> from otsampling import sample
    >>> nodes, weights = cubature(sample(200, rng=0), rng=1)
    >>> round(float(weights @ nodes[:, 0] ** 3), 12)
    0.25
    """
    if not isinstance(cells, PowerDiagram):
        raise ValueError(
            f"cells must be the result of sample or transport; got {type(cells).__name__}"
        )
    rules = cell_rules(cells, checked_degree(degree), 1, _checks.generator(rng), Workers(workers))
    nodes, weights = next(rules)
    # Where a density function jumps to zero, its approximation overhangs the support a little.
    inside = cells.target.contains(nodes) & (weights != 0)
    if not inside.any():
        return nodes[:0], weights[:0]
    nodes[~inside], weights[~inside] = nodes[inside.argmax()], 0
    return nodes, weights


def checked_degree(degree: int | None) -> int:
    """Degree 0 is no fit at all: a constant corrects nothing."""
    _checks.choice("degree", degree, (None, *range(MAX_DEGREE + 1)))
    return int(degree or 0)


def cell_rules(
    cells: PowerDiagram, degree: int, replicates: int, rng: np.random.Generator, workers: Workers
) -> Iterator[Rule]:
    """Independent rules on the same cells."""
    target, tessellation = cells.target, cells.tessellation
    count, dimension = tessellation.sites.shape
    period = np.zeros(dimension) if target.period is None else np.array(target.period)
    unit = target.frame.scale ** min(dimension, 2)
    degree = usable_degree(degree, count, dimension)
    first_row = np.full(count, len(cells.points))
    np.minimum.at(first_row, cells.site_of, np.arange(len(cells.points)))

    for first, last in spans(replicates, max(1, _NODES_AT_ONCE // count)):
        with workers:
            sites, draws, density, moments = _draw(cells, degree, last - first, rng, workers)
            graph = graph_of(cells.integrals.edges, sites, count, moments.centre, period)
            weights = over(unit * fitted_masses(draws, moments, graph, degree, workers), density)
        order = np.argsort(first_row[sites])
        for replicate in range(last - first):
            nodes = target.wrap(target.frame.outward(draws.points[replicate].take(order, axis=0)))
            if is_sphere(target):
                nodes /= np.linalg.norm(nodes, axis=1, keepdims=True)
            yield Rule(nodes, weights[replicate, order])


def _next_few(batches: Iterator[Fragments]) -> Iterator[Fragments]:
    held = 0
    while held < _FRAGMENTS_AT_ONCE and (batch := next(batches, None)):
        held += len(batch.owner)
        yield batch


def _draw(
    cells: PowerDiagram, degree: int, replicates: int, rng: np.random.Generator, workers: Workers
) -> tuple[Array, Draws, Array, Moments]:
    """The sites whose cells have mass, points in them, the density there, and their moments."""

    def draw(task: tuple[Fragments, int]) -> tuple[Array, Moments, tuple[Array, ...]]:
        batch = Strata.of(task[0])
        moments = moments_of(batch)
        factor, trust = emphasis_of(batch, moments.centre, degree)
        points, density, simplex = batch.draw(replicates, np.random.default_rng(task[1]), factor)
        if is_sphere(cells.target):
            density /= solid_angle(cells.target.frame, points, batch.corners[simplex])
        mass = moments.integrals[:, 0] / factor[simplex]
        return batch.sites, moments, (density, points, mass, trust[simplex])

    parts, batches = [], cells.tessellation.fragments()
    while tasks := [(batch, int(rng.integers(2**63))) for batch in _next_few(batches)]:
        parts += workers.map(draw, tasks)
    sites, moments, drawn = zip(*parts, strict=True)
    density, *draws = (np.ascontiguousarray(np.hstack(part)) for part in zip(*drawn, strict=True))
    joined = Moments(*map(np.concatenate, zip(*moments, strict=True)))
    return np.concatenate(sites), Draws(*draws), density, joined
