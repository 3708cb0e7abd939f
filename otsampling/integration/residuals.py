"""How rough a function is around each node, from polynomials fitted to the nodes nearby."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from otsampling._threads import spans
from otsampling._types import Floats, Indices

_NEIGHBORS = 2  # for each monomial
_FALLOFF = 3.0  # a neighbour's row is scaled by 1 / (1 + this × d²)², d = 1 at the farthest
_RIDGE = 1e-9  # keeps a fit finite where the nodes nearby are too few or on a line
_FITS_AT_ONCE = 4096


class LocalFits(NamedTuple):
    """For c nodes, a polynomial through the k nearest others, centred on the node."""

    rows: slice
    neighbors: Indices
    """(c, k)."""
    axes: Floats
    """(c, d, m) from an offset to the m coordinates in which the neighbours have unit variance."""
    solution: Floats
    """(c, terms, k) from the neighbours' values to the coefficients. The first is the constant."""

    def residuals(self, values: Floats) -> Floats:
        """|value − fit| for the (n, c) values of all nodes.

        Each is scaled so that noise of variance 1 gives the variance 1, however far the fit
        extrapolates.
        """
        at_node = self.solution[:, 0]
        error = values[self.rows] - np.einsum("ck,ckv->cv", at_node, values[self.neighbors])
        return np.abs(error) / np.sqrt(1 + np.square(at_node).sum(axis=1, keepdims=True))


def monomials(local: Floats, degree: int) -> Floats:
    """(..., terms) at (..., m) points."""
    terms: dict[tuple[int, ...], Floats] = {(): np.ones(local.shape[:-1])}
    for order in range(1, degree + 1):
        for factors in combinations_with_replacement(range(local.shape[-1]), order):
            terms[factors] = terms[factors[1:]] * local[..., factors[0]]
    return np.stack(list(terms.values()), axis=-1)


def local_fits(nodes: Floats, dimension: int, degree: int, count: int) -> Iterator[LocalFits]:
    """Fits around the first ``count`` nodes, in the tangent space of a domain of that dimension."""
    terms = monomials(np.zeros(dimension), degree).size
    tree, k = KDTree(nodes), min(_NEIGHBORS * terms, len(nodes) - 1)
    for first, last in spans(count, _FITS_AT_ONCE):
        rows = slice(first, last)
        distance, neighbors = tree.query(nodes[rows], range(2, k + 2))
        reach = distance[:, -1:] + np.finfo(float).tiny
        offsets = (nodes[neighbors] - nodes[rows, None]) / reach[..., None]
        variances, axes = np.linalg.eigh(offsets.mT @ offsets / k)
        axes = axes[..., -dimension:] / np.sqrt(variances[:, None, -dimension:] + _RIDGE)
        closeness = (1 + _FALLOFF * (distance / reach) ** 2) ** -4.0
        design = monomials(offsets @ axes, degree)
        weighted = design.mT * closeness[:, None]
        solution = (
            np.linalg.inv(weighted @ design + np.diag(_RIDGE**1.5 * np.arange(terms))) @ weighted
        )
        yield LocalFits(rows, neighbors, axes / reach[..., None], solution)


def residuals(nodes: Floats, values: Floats, dimension: int, degree: int, count: int) -> Floats:
    """`LocalFits.residuals` at the first ``count`` of two or more nodes."""
    return np.vstack([fit.residuals(values) for fit in local_fits(nodes, dimension, degree, count)])
