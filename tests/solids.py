"""Meshes in space whose areas are known, as (vertices, faces)."""

import numpy as np

_QUADS = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]


def cuboid(size=(1, 1, 1), center=(0, 0, 0)):
    """Twelve triangles, anticlockwise from outside."""
    vertices = (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * size + center
    return vertices, np.array(_QUADS)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def sheet(place, columns, rows):
    """The image of the unit square under ``place(u, v)``, in 2 × columns × rows triangles."""
    u, v = np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1))
    first = np.arange(u.size).reshape(u.shape)[:-1, :-1].reshape(-1, 1)
    faces = first + np.array([0, 1, columns + 2, 0, columns + 2, columns + 1])
    return np.column_stack(place(u.ravel(), v.ravel())), faces.reshape(-1, 3)


def globe(radius=1.0, rows=16):
    """By longitude and latitude: it has a seam, and triangles without area at the poles."""

    def place(u, v):
        ring, angle = radius * np.sin(np.pi * v), 2 * np.pi * u
        return ring * np.cos(angle), ring * np.sin(angle), -radius * np.cos(np.pi * v)

    return sheet(place, 2 * rows, rows)


def joined(*meshes):
    """Several meshes as one."""
    starts = np.cumsum([0] + [len(vertices) for vertices, _ in meshes])
    faces = [faces + start for (_, faces), start in zip(meshes, starts, strict=False)]
    return np.concatenate([vertices for vertices, _ in meshes]), np.concatenate(faces)


def areas(vertices, faces):
    """Of each face."""
    a, b, c = np.moveaxis(vertices[faces], 1, 0)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2


def scatter(vertices, faces, count, density=None):
    """Random points by area, thinned by a per-vertex density. It uses no library code."""
    rng, sizes = np.random.default_rng(0), areas(vertices, faces)
    chosen = faces[rng.choice(len(faces), count, p=sizes / sizes.sum())]
    shares = rng.dirichlet(np.ones(3), count)
    points = np.einsum("nk,nkd->nd", shares, vertices[chosen])
    if density is None:
        return points
    return points[rng.random(count) * density.max() < (shares * density[chosen]).sum(axis=1)]
