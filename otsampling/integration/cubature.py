"""Nodes and weights from the cells of a power diagram."""

from collections.abc import Iterator

import numpy as np

from otsampling import _checks
from otsampling._threads import Workers, spans
from otsampling._types import Floats, Indices, Seed
from otsampling.integration.draws import Nodes, draw_nodes
from otsampling.integration.fit import MAX_DEGREE, Draws, fitted_masses, usable_degree
from otsampling.integration.neighbors import graph_of
from otsampling.integration.rule import Rule
from otsampling.integration.support import without_underflow
from otsampling.power.build import power_diagram
from otsampling.power.diagram import PowerDiagram

_NODES_AT_ONCE = 2**20  # replicates are drawn together, in one pass over the cells, up to this
_TRIALS = 256  # a cell in which this many draws all miss the support has negligible mass


def cubature(
    cells: PowerDiagram, *, degree: int | None = 3, rng: Seed = None, workers: int | None = None
) -> tuple[Floats, Floats]:
    """Random nodes and weights whose sum is an unbiased estimate of an integral.

    ``weights @ f(*nodes.T)`` estimates the integral of f, by area, over the target's support.
    A density only decides where the nodes go. Where it leaves a large part of the support to a
    few cells, the sum is noisy there, and `integrate` does better.

    Parameters
    ----------
    cells : Transport or PowerDiagram
        From `sample`, at best. Any cells will do, since their actual masses are used.
    degree : {3, 2, 1, None}
        Of the polynomials that serve as control variates. Without a density the rule is exact
        for that degree, where a cell has neighbours enough. None is plain stratified sampling,
        whose weights are all positive. In a volume the degree is at most 2.
    rng : int or Generator, optional
        The seed.
    workers : int, optional
        Threads; all available cores by default. They do not change the result.

    Returns
    -------
    nodes : (n, d) array
        One inside each cell that has mass, in the support and in the order of ``cells.points``.
    weights : (n,) array

    Examples
    --------
    >>> from otsampling import sample
    >>> nodes, weights = cubature(sample(200, rng=0), rng=1)
    >>> round(float(weights @ nodes[:, 0] ** 3), 12)
    0.25
    """
    degree, generator, pool = checked_degree(degree), _checks.generator(rng), Workers(workers)
    cells = checked_cells(cells, workers)
    with pool:
        degree = usable_degree(
            degree, len(cells.tessellation.sites), cells.target.intrinsic_dimension
        )
        nodes, weights = _rule_inside(cells, degree, generator, pool)
    return nodes, weights


def checked_cells(cells: PowerDiagram, workers: int | None) -> PowerDiagram:
    """The cells, over all of a support where the density underflows."""
    if not isinstance(cells, PowerDiagram):
        raise ValueError(
            f"cells must be the result of sample or transport; got {type(cells).__name__}"
        )
    if (whole := without_underflow(cells.target)) is cells.target:
        return cells
    return power_diagram(cells.points, cells.power_weights, whole, workers=workers)


def checked_degree(degree: int | None) -> int:
    """Degree 0 is no fit at all: a constant corrects nothing."""
    _checks.choice("degree", degree, (None, *range(MAX_DEGREE + 1)))
    return int(degree or 0)


def cell_rules(
    cells: PowerDiagram, degree: int, replicates: int, rng: np.random.Generator, workers: Workers
) -> Iterator[Rule]:
    """Independent rules on the same cells. A few of their nodes may miss the support."""
    count = len(cells.tessellation.sites)
    degree = usable_degree(degree, count, cells.target.intrinsic_dimension)
    for first, last in spans(replicates, max(1, _NODES_AT_ONCE // count)):
        with workers:
            nodes = draw_nodes(cells, degree, last - first, rng, workers)
            weights = _fitted_weights(cells, nodes, last - first, degree, workers)
        order = _row_order(cells, nodes.sites)
        for replicate in range(last - first):
            yield Rule(nodes.points[replicate].take(order, axis=0), weights[replicate, order])


def _row_order(cells: PowerDiagram, sites: Indices) -> Indices:
    """The permutation that sorts sites into the order of the user's points."""
    first_row = np.full(len(cells.tessellation.sites), len(cells.points))
    np.minimum.at(first_row, cells.site_of, np.arange(len(cells.points)))
    return np.argsort(first_row[sites])


def _fitted_weights(
    cells: PowerDiagram, nodes: Nodes, replicates: int, degree: int, workers: Workers
) -> Floats:
    """The weights of f in the first few replicates."""
    target, (count, dimension) = cells.target, cells.tessellation.sites.shape
    period = np.zeros(dimension) if target.period is None else np.array(target.period)
    graph = graph_of(cells.integrals.edges, nodes.sites, count, nodes.moments.centre, period)
    draws = Draws(*(array[:replicates] for array in nodes.draws))
    return fitted_masses(draws, nodes.moments, graph, degree, workers) * nodes.area[:replicates]


def _rule_inside(
    cells: PowerDiagram, degree: int, rng: np.random.Generator, workers: Workers
) -> Rule:
    """A rule with a node of the support in each cell.

    Where a density function jumps to zero, its approximation overhangs the support a little, and
    so does a projected outline. A cell then draws until it has hit the support twice. Its node is
    the first hit, with the plain weight times 1 / (draws − 1), which is an unbiased estimate of
    the chance of a hit and independent of the node (Haldane's inverse sampling).
    """
    target = cells.target
    nodes = draw_nodes(
        cells, degree, 2 if target.function or target.frame.projection else 1, rng, workers
    )
    points, weights = nodes.points[0], _fitted_weights(cells, nodes, 1, degree, workers)[0]
    hits = np.array([target.contains(trial) for trial in nodes.points])
    missed, kept = np.flatnonzero(~hits.all(axis=0)), np.ones(len(points), np.bool_)
    for first, last in spans(len(missed), _NODES_AT_ONCE // _TRIALS):
        rows = missed[first:last]
        more = draw_nodes(cells, degree, _TRIALS, rng, workers, nodes.sites[rows])
        more_hits = target.contains(np.concatenate(more.points)).reshape(_TRIALS, -1)
        count = np.cumsum(np.vstack([hits[:, rows], more_hits]), axis=0)
        chance = np.where(count[-1] > 1, 1 / (count < 2).sum(axis=0), count[-1] / len(count))
        hit = (count > 0).argmax(axis=0), np.arange(len(rows))
        plain = np.vstack([nodes.plain_weights(rows), more.plain_weights(slice(None))])
        # What the fits of other cells added belongs to the first draw, where f is 0 if it missed.
        weights[rows] = hits[0, rows] * (weights[rows] - plain[0]) + chance * plain[hit]
        points[rows] = np.vstack([nodes.points[:, rows], more.points])[hit]
        kept[rows] = count[-1] > 0
    order = _row_order(cells, nodes.sites)
    order = order[kept[order]]
    return Rule(points.take(order, axis=0), weights[order])
