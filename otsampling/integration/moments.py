"""Each cell's own coordinates (u, v), and the integrals of the monomials in them.

The axes follow the cell: u points to its farthest corner, and v across, in the tangent plane on a
surface. A fit is then as well conditioned in a thin, slanted strip as in a square. In a volume
they are the axes of space, and there is a third coordinate w.
"""

import math
from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, kernel, subroutine
from otsampling._types import Floats
from otsampling.samplers.strata import Strata
from otsampling.targets.simplices import quadrature

TERMS = 10
"""The monomials of a cubic in two variables, or of a quadratic in three."""
# The corners and the faces' centres, with weights that average a cubic.
_TETRAHEDRON = np.vstack([np.eye(4), (1 - np.eye(4)) / 3]), np.repeat([1 / 40, 9 / 40], 4)


class Moments(NamedTuple):
    """One row for each cell."""

    centre: Floats
    """(n, d) the centre of mass."""
    axes: Floats
    """(n, rank, d) unit vectors."""
    integrals: Floats
    """(n, TERMS) of the monomials, against the density. The first is the mass."""
    reach: Floats
    """(n, 3) the sixth roots of the means of u⁶, v⁶ and w⁶: the scale of a squared cubic."""
    density: Floats
    """(n,) the mass over the area."""


def moments_of(cells: Strata) -> Moments:
    """The moments of a batch of cells."""
    count, (_, k, d) = len(cells.sites), cells.corners.shape
    moments = Moments(
        np.zeros((count, d)),
        np.zeros((count, k - 1, d)),
        np.zeros((count, TERMS)),
        np.zeros((count, 3)),
        np.zeros(count),
    )
    nodes, weights = _TETRAHEDRON if k == 4 else quadrature(k, 4)  # times a linear density
    _measure(cells, nodes, weights, moments, np.empty((k, 3)))
    return moments


@inline
def monomials(u: float, v: float, w: float, rank: int) -> tuple[float, ...]:
    """In order of degree, so that those of a lower degree are a prefix."""
    uu, vv = u * u, v * v
    if rank == 3:
        return 1.0, u, v, w, uu, u * v, vv, u * w, v * w, w * w
    if rank == 1:
        return 1.0, u, uu, uu * u, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    return 1.0, u, v, uu, u * v, vv, uu * u, uu * v, u * vv, vv * v


@kernel
def _measure(
    cells: Strata, nodes: Floats, weights: Floats, moments: Moments, local: Floats
) -> None:
    for cell in range(len(cells.starts) - 1):
        centre, axes = moments.centre[cell], moments.axes[cell]
        corners = cells.corners[cells.starts[cell] : cells.starts[cell + 1]]
        _find_centre(cells, cell, centre)
        for axis in range(len(axes)):
            if len(axes) == 3:
                axes[axis, axis] = 1
            else:
                _find_axis(corners, centre, axes, axis)
        _integrate(cells, cell, nodes, weights, moments, local)


@inline
def _find_centre(cells: Strata, cell: int, centre: Floats) -> None:
    total, k = 0.0, cells.density.shape[1]
    for simplex in range(cells.starts[cell], cells.starts[cell + 1]):
        summed = 0.0
        for corner in range(k):
            summed += cells.density[simplex, corner]
        for corner in range(k):
            weight = cells.size[simplex] * (summed + cells.density[simplex, corner])
            total += weight
            for c in range(len(centre)):
                centre[c] += weight * cells.corners[simplex, corner, c]
    for c in range(len(centre)):
        centre[c] /= total


@subroutine
def _find_axis(corners: Floats, centre: Floats, axes: Floats, axis: int) -> None:
    """Toward the corner that is farthest from the centre, or from the first axis once it is set."""
    farthest = 0.0
    for simplex in range(len(corners)):
        for point in corners[simplex]:
            along = distance = 0.0
            for c in range(len(centre) * axis):
                along += (point[c] - centre[c]) * axes[0, c]
            for c in range(len(centre)):
                distance += (point[c] - centre[c] - along * axes[0, c]) ** 2
            if distance > farthest:
                farthest, length = distance, math.sqrt(distance)
                for c in range(len(centre)):
                    axes[axis, c] = (point[c] - centre[c] - along * axes[0, c]) / length


@inline
def local_coordinates(moments: Moments, cell: int, point: Floats) -> tuple[float, float, float]:
    """(u, v, w) of a point. Those beyond the rank mean nothing."""
    second = min(1, moments.axes.shape[1] - 1)
    u = v = offset = 0.0
    for c in range(len(point)):
        offset = point[c] - moments.centre[cell, c]
        u += offset * moments.axes[cell, 0, c]
        v += offset * moments.axes[cell, second, c]
    return u, v, offset


@inline
def _integrate(
    cells: Strata, cell: int, nodes: Floats, weights: Floats, moments: Moments, local: Floats
) -> None:
    k, integrals = len(local), moments.integrals[cell]
    u6 = v6 = w6 = size = 0.0
    for simplex in range(cells.starts[cell], cells.starts[cell + 1]):
        size += cells.size[simplex]
        for corner in range(k):
            point = cells.corners[simplex, corner]
            local[corner, 0], local[corner, 1], local[corner, 2] = local_coordinates(
                moments, cell, point
            )
        for node in range(len(nodes)):
            u = v = w = density = 0.0
            for corner in range(k):
                u += nodes[node, corner] * local[corner, 0]
                v += nodes[node, corner] * local[corner, 1]
                w += nodes[node, corner] * local[corner, 2]
                density += nodes[node, corner] * cells.density[simplex, corner]
            mass = weights[node] * cells.size[simplex] * density
            terms = monomials(u, v, w, k - 1)
            for term in range(TERMS):
                integrals[term] += mass * terms[term]
            u6 += mass * u**6
            v6 += mass * v**6
            w6 += mass * w**6
    moments.density[cell] = integrals[0] / size
    moments.reach[cell, 0] = (u6 / integrals[0]) ** (1 / 6)
    moments.reach[cell, 1] = (v6 / integrals[0]) ** (1 / 6)
    moments.reach[cell, 2] = (w6 / integrals[0]) ** (1 / 6)
