"""The means of a polynomial basis in a box or a solid, to round-off, in the working frame."""

from collections.abc import Iterator

import numpy as np

from otsampling._types import Floats
from otsampling.geometry.partition import Partition
from otsampling.geometry.polynomials import Basis
from otsampling.targets.base import Target
from otsampling.targets.moments import (
    Nodes,
    affordable,
    function_moments,
    gauss,
    gauss_counts,
    simplex_nodes,
)

_BESIDE = 1e-9  # how far from a face its two sides are looked at
_SAME_VOLUME = 1e-11  # relative
_APPROXIMATION = 3e-4  # how far the centre of mass of a density's approximation may lie off


def voxel_moments(basis: Basis, voxels: Floats) -> Floats:
    """Under voxels that fill the basis's box, one axis at a time."""
    total = voxels
    for axis, count in enumerate(voxels.shape):
        ends = np.linspace(basis.corners[0, axis], basis.corners[1, axis], count + 1)
        total = np.einsum("i...,ki->...k", total, np.diff(basis.along(axis).antiderivatives(ends)))
    return total[tuple(basis.orders.T)] / total[0, 0, 0]


def box_moments(target: Target, basis: Basis, approximation: Partition, work: float) -> Floats:
    """Under a density function, which must agree with its approximation's centre of mass."""
    from otsampling.geometry.survey import survey

    size = np.diff(basis.corners, axis=0)

    def rule(level: int) -> tuple[int, Iterator[Nodes]]:
        shares, weights = gauss(int(gauss_counts(basis, size, 0)[0] + 2 * level**2))
        index = np.indices([len(shares)] * 3, sparse=True)

        def nodes() -> Iterator[Nodes]:
            grid = np.stack(np.broadcast_arrays(*(shares[i] for i in index)), axis=-1)
            products = np.einsum("i,j,k->ijk", weights, weights, weights)
            yield basis.corners[0] + size * grid.reshape(-1, 3), products.ravel()

        return len(shares) ** 3, nodes()

    means = function_moments(target, basis, rule, work)
    if len(means) == 1:
        return means
    leaves, linear = survey(approximation), basis.up_to(1)
    leaves = leaves[leaves["mass"] > 0]
    low = linear.sums(leaves["center"], leaves["mass"].copy())
    tolerance = _APPROXIMATION * (10 if basis.periodic.any() else 1)  # waves are not linear
    return means if np.abs(low - means[: len(low)]).max() <= tolerance else np.ones(1)


def solid_moments(basis: Basis, corners: Floats, solid: Partition, work: float) -> Floats:
    """In a uniform solid of mass 1 with (m, 3, 3) faces, by ∭ f(x) g(y, z) = ∯ F(x) g(y, z) nₓ.

    A face counts by the density's jump across its middle, so its winding does not matter. Where
    parts overlap that misses the mass, and no moment is known.
    """
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    corners, normals = corners[normals[:, 0] != 0], normals[normals[:, 0] != 0]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    middles = corners.mean(axis=1)
    behind, ahead = (solid.look_up(middles + side * normals)[1] for side in (-_BESIDE, _BESIDE))
    flux = ((behind - ahead) * normals[:, 0])[:, None].repeat(3, axis=1)
    higher, counts = affordable(basis.up_to(basis.degree + 1), corners, 1, work)
    sums = np.zeros([higher.degree + 1] * 3)
    for nodes in simplex_nodes(corners, counts, flux):
        sums[tuple(higher.orders.T)] += higher.sums(*nodes)
    basis = basis.up_to(higher.degree - 1)
    means = basis.along(0).integrated(sums)[tuple(basis.orders.T)]
    return means / means[0] if abs(means[0] - 1) <= _SAME_VOLUME else np.ones(1)
