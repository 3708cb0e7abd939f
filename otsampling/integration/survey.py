"""A total and its standard error from one value in each cell.

The total is Horvitz and Thompson's. Its variance is the sum of the variances within the cells,
which one value each cannot show. So a quadratic is fitted around each node: the cell's variance is
that of the quadratic over the cell, plus that of the residual.
"""

import numpy as np
from numpy.typing import ArrayLike

from otsampling import _checks
from otsampling._calls import describe
from otsampling._threads import Workers
from otsampling._types import Floats, Indices
from otsampling.geometry.torus import shortest
from otsampling.integration.cubature import checked_cells
from otsampling.integration.draws import LEAST_DENSITY, draw_nodes
from otsampling.integration.residuals import local_fits, monomials
from otsampling.integration.result import ROUND_OFF, Estimate, as_estimate, parts
from otsampling.power.diagram import PowerDiagram

_LEAST_NOISE = 0.25  # of the residual's variance, which always counts
_SAME = 0.01  # of the spacing: nodes that are all this near to the sites are the sites, rounded
_PROBES = 24  # points in each cell, over which the variance of its quadratic is taken
_NODES_PER_DEGREE = 6  # in each dimension; with fewer nodes the fits have a lower degree


def estimate(
    cells: PowerDiagram, nodes: ArrayLike, values: ArrayLike, *, confidence: float = 0.95
) -> Estimate:
    """Estimate a total, with its standard error, from values that were measured elsewhere.

    Parameters
    ----------
    cells : Transport or PowerDiagram
        The strata.
    nodes : (n, d) array_like
        From ``cubature(cells, degree=None)``, in any order. The points of `sample` will not do,
        since they are not random within their cells.
    values : (n,) or (n, k) array_like
        What was measured at each node, per unit of area.
    confidence : float
        The probability that the interval holds the total.

    Returns
    -------
    Estimate
        Of the integral, by area, over the support. Divide by the area for a mean.

    Examples
    --------
    >>> from otsampling import cubature, sample
    >>> cells = sample(50, rng=0)
    >>> nodes, _ = cubature(cells, degree=None, rng=1)
    >>> round(estimate(cells, nodes, nodes[:, 0]).value, 1)
    0.5
    """
    cells, confidence = checked_cells(cells, None), _checks.fraction("confidence", confidence)
    target = cells.target
    points = target.wrap(_checks.points("nodes", nodes, target.dimension))
    measured = _checked_values(values, len(points))
    with Workers(None) as workers:
        probes = draw_nodes(cells, 0, _PROBES, np.random.default_rng(0), workers)
    cell = _cells_of(cells, points, probes.sites)
    moments, floor = probes.moments, probes.floor[cell]
    unit = target.frame.scale**target.intrinsic_dimension
    mass = moments.integrals[cell, 0] * (1 + floor / moments.density[cell])
    density = np.maximum(target.pdf(points) * unit, LEAST_DENSITY)
    weights = unit * mass / (density + floor)
    terms = measured.T * weights

    inner = target.frame.inward(points)
    offsets = shortest(probes.draws.points[:, cell].swapaxes(0, 1) - inner[:, None], target.period)
    columns = parts(terms).reshape(-1, len(points)).T
    size = np.abs(columns).sum(axis=0) + np.finfo(float).tiny  # keeps squares within float64
    # The smoother of f and f / ρ is fitted, and the known rest of the term multiplies it.
    at_probes = (probes.draws.mass * probes.area)[:, cell].T
    factors = [(weights, at_probes), (weights * density, (probes.draws.mass * unit)[:, cell].T)]
    fits = [
        _variances(inner, offsets, columns / size, *factor, target.intrinsic_dimension)
        for factor in factors[: 1 if target.uniform else 2]
    ]
    variance = np.where(fits[0][1] <= fits[-1][1], fits[0][0], fits[-1][0])
    total = variance.sum(axis=0) + ROUND_OFF**2
    # Satterthwaite's degrees of freedom: few where a few cells hold the variance.
    freedom = np.minimum(
        2 * total**2 / (np.square(variance).sum(axis=0) + ROUND_OFF**4), len(points) - 1
    )
    shape = parts(terms).shape[:-1]
    error = (np.sqrt(total) * size).reshape(shape)
    return as_estimate(terms.sum(axis=-1), error, freedom.reshape(shape), confidence, len(points))


def _checked_values(values: ArrayLike, count: int) -> Floats:
    given = np.asarray(values)
    if np.iscomplexobj(given):
        return _checked_values(given.real, count) + 1j * _checked_values(given.imag, count)
    measured = _checks.numbers("values", values)
    if measured.ndim not in (1, 2) or len(measured) != count:
        raise ValueError(
            f"values must have one row for each of the {count} nodes; got shape {measured.shape}"
        )
    return measured


def _cells_of(cells: PowerDiagram, points: Floats, sites: Indices) -> Indices:
    """Where each point's cell is among the given sites, which must have one point each."""
    if len(sites) < 2:
        raise ValueError("a standard error needs two or more cells that have mass; sample more")
    target, rows = cells.target, cells.locate(points)
    outside = np.flatnonzero(target.pdf(points) == 0)
    if len(outside):
        raise ValueError(
            f"node {outside[0]}, at {describe(points[outside[0]])}, is outside the support; "
            "give the nodes in the target's coordinates"
        )
    apart = target.frame.inward(points) - target.frame.inward(cells.points[rows])
    if np.abs(apart).max() < _SAME / len(sites) ** (1 / target.intrinsic_dimension):
        raise ValueError(
            "nodes are the cells' own points, which are not random and would bias the total; "
            "measure at the nodes of cubature(cells, degree=None)"
        )
    counts = np.bincount(cells.site_of[rows], minlength=len(cells.tessellation.sites))
    counts[sites] -= 1
    if counts.any():
        site = np.flatnonzero(counts)[0]
        raise ValueError(
            f"cell {np.argmax(cells.site_of == site)} holds "
            f"{np.sum(cells.site_of[rows] == site)} of the nodes; give one in each cell that has "
            "mass, as cubature(cells, degree=None) returned them, without rounding"
        )
    return np.searchsorted(sites, cells.site_of[rows])


def _variances(
    nodes: Floats, offsets: Floats, terms: Floats, at_node: Floats, factor: Floats, dimension: int
) -> tuple[Floats, Floats]:
    """The variances of (n, c) terms within the cells, and the sum of the squared residuals.

    A term is a known factor times a smooth function. The factor is given at each node, and at
    probes that lie at (n, p, d) offsets from it.
    """
    found, noise = np.empty((2, *terms.shape))
    values = terms / at_node[:, None]
    degree = min(2, len(nodes) // (_NODES_PER_DEGREE * dimension))
    for fits in local_fits(nodes, dimension, degree, len(nodes)):
        rows, neighbors, axes, solution = fits
        noise[rows] = (fits.residuals(values) * at_node[rows, None]) ** 2
        to_probes = factor[rows, :, None] * (monomials(offsets[rows] @ axes, degree) @ solution)
        # Noise in the neighbours' values passes into the fit, so that part is counted already.
        counted = to_probes.var(axis=1, ddof=1).sum(axis=1) / np.square(factor[rows]).mean(axis=1)
        fitted = (to_probes @ values[neighbors]).var(axis=1, ddof=1)
        found[rows] = fitted + noise[rows] * np.maximum(1 - counted, _LEAST_NOISE)[:, None]
    return found, noise.sum(axis=0)
