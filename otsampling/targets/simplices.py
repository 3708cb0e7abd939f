"""Segments and triangles that carry a linear density."""

from functools import cache
from itertools import permutations, product

import numpy as np

from otsampling._types import Floats, Mask

INSET = 1e-3
"""The least barycentric coordinate of a probe: a density may be infinite on the boundary."""
# Dunavant's rules on a triangle, by degree. A row is two barycentric coordinates and the weight
# of each node that permuting them gives.
_ORBITS = {
    4: (
        (0.4459484909159649, 0.4459484909159649, 0.22338158967801147),
        (0.09157621350977074, 0.09157621350977074, 0.10995174365532187),
    ),
    6: (
        (0.063089014491502, 0.063089014491502, 0.050844906370207),
        (0.249286745170910, 0.249286745170910, 0.116786275726379),
        (0.053145049844817, 0.310352451033784, 0.082851075618374),
    ),
}


def sizes(corners: Floats) -> Floats:
    """The lengths, areas or volumes of (m, k, d) simplices."""
    u = (corners[:, 1] - corners[:, 0]).T
    if corners.shape[1] == 2:
        return np.abs(u[0])
    v = (corners[:, 2] - corners[:, 0]).T
    if corners.shape[1] == 4:
        w = (corners[:, 3] - corners[:, 0]).T
        return np.abs((np.cross(u, v, axis=0) * w).sum(axis=0)) / 6
    if len(u) == 2:
        return np.abs(u[0] * v[1] - u[1] * v[0]) / 2
    return np.linalg.norm(np.cross(u, v, axis=0), axis=0) / 2


def flatten(values: Floats, size: Floats, share: float, also: Mask | bool) -> Floats:
    """Mix (m, k) corner densities ρ with ρ^(1/4), ρ^(1/16) and 1, which each get a share of mass.

    The constant lies on the simplices that have mass, and on those marked by ``also``. The roots
    make cells grow gradually from a peak to the background.
    """
    support = np.where(values.any(axis=1) | also, 1.0, 0.0)[:, None]
    roots = values**0.25, values**0.0625, support
    terms = (1 - 3 * share, values), *((share, root) for root in roots)
    return np.asarray(sum(term * (part / (size @ term.mean(axis=1))) for part, term in terms))


def quartered(corners: Floats) -> Floats:
    """What is linear on (m, 3, ...) triangles, at the corners of their 4m quarters."""
    six = np.concatenate([corners, (corners + np.roll(corners, -1, axis=1)) / 2], axis=1)
    return six[:, [0, 3, 5, 3, 1, 4, 5, 4, 2, 3, 4, 5]].reshape(-1, *corners.shape[1:])


def edge_lengths(corners: Floats) -> Floats:
    """(k, m) for (k, d, m) corners: edge j runs from corner j to the next."""
    return np.sqrt(np.square(np.roll(corners, -1, axis=0) - corners).sum(axis=1))


def nodes_in(nodes: Floats, corners: Floats) -> Floats:
    """The (q × m, d) points at (q, k) barycentric nodes of simplices with (k, d, m) corners."""
    offsets = np.einsum("qk,kdm->dqm", nodes[:, 1:], corners[1:] - corners[0], order="C")
    offsets += corners[0][:, None]
    return offsets.reshape(len(offsets), -1).T


def cubics(nodes: Floats) -> Floats:
    """(q, c) a basis of the cubic polynomials, at (q, k) barycentric nodes."""
    powers = [power for power in product(range(4), repeat=nodes.shape[1]) if sum(power) == 3]
    return np.prod(nodes[:, None] ** np.array(powers), axis=2)


@cache
def quadrature(k: int, degree: int) -> tuple[Floats, Floats]:
    """(q, k) barycentric nodes and (q,) weights that average a polynomial of degree 4 or 6."""
    if k == 2:
        roots, weights = np.polynomial.legendre.leggauss(degree // 2 + 1)
        return np.column_stack([1 - roots, 1 + roots]) / 2, weights / 2
    orbits = [(sorted(set(permutations((a, b, 1 - a - b)))), w) for a, b, w in _ORBITS[degree]]
    weights = np.concatenate([[weight] * len(nodes) for nodes, weight in orbits])
    return np.concatenate([nodes for nodes, _ in orbits]), weights / weights.sum()
