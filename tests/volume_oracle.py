"""Cells in space by SciPy's half-space intersection. It uses no library code."""

from itertools import product

import numpy as np
from scipy.optimize import linprog
from scipy.spatial import ConvexHull, HalfspaceIntersection

_THINNEST = 1e-12  # a polytope with a smaller inscribed radius counts as empty
# Four nodes that average a quadratic over a tetrahedron, as barycentric coordinates.
_NODES = (5 - 5**0.5) / 20 + np.eye(4) / 5**0.5


def box(lower, upper):
    """Rows (a, b) of a · x + b ≤ 0."""
    return np.column_stack([np.vstack([-np.eye(3), np.eye(3)]), [*lower, *np.negative(upper)]])


def tetrahedra(halfspaces):
    """(m, 4, 3) that tile a polytope."""
    halfspaces = halfspaces / np.linalg.norm(halfspaces[:, :3], axis=1, keepdims=True)
    rows = np.column_stack([halfspaces[:, :3], np.ones(len(halfspaces))])
    tight = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    ball = linprog([0, 0, 0, -1], rows, -halfspaces[:, 3], bounds=(None, None), options=tight).x
    if (halfspaces @ [*ball[:3], 1]).max() > -_THINNEST:
        return np.empty((0, 4, 3))
    corners = HalfspaceIntersection(halfspaces, ball[:3]).intersections
    faces = corners[ConvexHull(corners, qhull_options="Qt Q12").simplices]
    return np.concatenate([faces, np.broadcast_to(ball[:3], (len(faces), 1, 3))], axis=1)


def moments(sites, weights, parts, period=(0, 0, 0)):
    """Each cell's mass and first moment about its site, under a measure of mass 1.

    A part is a polytope's half-spaces and an affine density (slope, value), which may be negative
    to make a cavity. Parts are repeated along the periodic axes.
    """
    shifts = np.array(list(product(*[(0, -p, p) if p else (0,) for p in period])))
    images, their_weights = (sites + shifts[:, None]).reshape(-1, 3), np.tile(weights, len(shifts))
    filling = len(parts) == 1 and not np.any(parts[0][1][:3])
    sums = np.zeros((len(sites), 4))
    for i, site in enumerate(sites):
        normals = np.delete(images - site, i, axis=0)
        gap = np.delete(their_weights, i) - weights[i]
        cell = np.column_stack([normals, (gap - (normals * (normals + 2 * site)).sum(axis=1)) / 2])
        for (walls, density), shift in product(parts, shifts[:1] if filling else shifts):
            moved = np.column_stack([walls[:, :3], walls[:, 3] - walls[:, :3] @ shift])
            if filling:
                moved = moved[walls[:, :3] ** 2 @ period == 0]
            solids = tetrahedra(np.vstack([cell, moved]))
            volumes = np.abs(np.linalg.det(solids[:, 1:] - solids[:, :1])) / 6
            nodes = _NODES @ solids
            mass = volumes[:, None] / 4 * ((nodes - shift) @ density[:3] + density[3])
            sums[i] += [mass.sum(), *np.einsum("mq,mqd->d", mass, nodes - site)]
    sums /= sums[:, 0].sum()
    return sums[:, 0], sums[:, 1:]
