"""Drawn diagrams against half-space intersection. OTSAMPLING_VOLUME_CASES sets their number."""

import os
from itertools import product

import numpy as np
import pytest
from scipy.spatial import ConvexHull

import otsampling as ots
from tests import volume_oracle as oracle
from tests.solids import joined

CASES = int(os.environ.get("OTSAMPLING_VOLUME_CASES", 42))
ONE = np.array([0.0, 0, 0, 1])


def directions(rng, n):
    points = rng.normal(size=(n, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def grid(rng, n):
    return rng.permutation(np.indices((3, 3, 3)).reshape(3, -1).T + 0.5)[: 2 * n] / 3


LAYOUTS = {
    "random": lambda rng, n: rng.random((n, 3)),
    "grid": grid,
    "cospherical": lambda rng, n: 0.5 + 0.3 * directions(rng, n),
    "coplanar": lambda rng, n: 0.5 + (rng.random((n, 2)) - 0.5) @ directions(rng, 2) / 2,
    "collinear": lambda rng, n: 0.5 + (rng.random((n, 1)) - 0.5) * directions(rng, 1),
    "outside": lambda rng, n: 3 * rng.random((n, 3)) - 1,
    "clustered": lambda rng, n: 0.5 + directions(rng, n) * 10 ** rng.uniform(-3, -0.5, (n, 1)),
}


def box(rng, size, place):
    return ots.Target.box(place(0), place(size)), [(oracle.box([0] * 3, size), ONE)]


def periodic(rng, size, place):
    axes = rng.permutation([True, *(rng.random(2) < 0.6)])
    target = ots.Target.box(place(0), place(size), periodic=axes)
    return target, [(oracle.box([0] * 3, size), ONE)]


def voxel_parts(values, lower, upper):
    edges = [np.linspace(*ends, k + 1) for *ends, k in zip(lower, upper, values.shape, strict=True)]
    for index in zip(*np.nonzero(values), strict=True):
        ends = np.array([edge[k : k + 2] for edge, k in zip(edges, index, strict=True)]).T
        yield oracle.box(*ends), values[index] * ONE


def voxels(rng, size, place):
    values = rng.integers(0, 4, rng.permutation([3, 2, 1])).astype(float)
    values[0, 0, 0] = 2.5
    axes = np.arange(3) == rng.integers(9)
    target = ots.Target.box(place(0), place(size), density=values, periodic=axes)
    return target, list(voxel_parts(values, [0] * 3, size))


def affine(rng, size, place):
    density, origin, scale = np.array([*rng.random(3), 0.1]), place(0), place(1) - place(0)

    def function(*xyz):
        return (np.column_stack(xyz) - origin) / scale @ density[:3] + density[3]

    axes = np.arange(3) == rng.integers(6)
    target = ots.Target.box(place(0), place(size), density=function, periodic=axes)
    return target, [(oracle.box([0] * 3, size), density)]


def hull(points):
    solid = ConvexHull(np.round(points * 2**20) / 2**20)  # so that `place` is exact
    return (solid.points, solid.simplices), solid.equations


def solid(rng, size, place):
    """A polytope with a cavity, and a separate part."""
    outer = np.vstack([directions(rng, 12), np.array(list(product((-1, 1), repeat=3))) / 2])
    shapes = 0.4 + 0.4 * outer, 0.4 + 0.15 * directions(rng, 8), 0.9 + 0.1 * directions(rng, 6)
    meshes, walls = zip(*map(hull, shapes), strict=True)
    vertices, faces = joined(*meshes)
    parts = list(zip(walls, [ONE, -ONE, ONE], strict=True))
    return ots.Target.solid(place(vertices), faces), parts


def solid_with_voxels(rng, size, place):
    (vertices, faces), walls = hull(0.5 + 0.5 * directions(rng, 12))
    values = 0.1 + rng.random(rng.permutation([2, 2, 1]))
    parts = voxel_parts(values, vertices.min(axis=0), vertices.max(axis=0))
    target = ots.Target.solid(place(vertices), faces, density=values)
    return target, [(np.vstack([walls, voxel]), density) for voxel, density in parts]


KINDS = [box, periodic, voxels, affine, solid, solid_with_voxels]


@pytest.mark.parametrize("case", range(CASES))
def test_masses_and_barycenters_are_those_of_half_space_intersection(case):
    rng = np.random.default_rng(case)
    kind, layout = KINDS[case % len(KINDS)], list(LAYOUTS)[case % len(LAYOUTS)]
    scale = 2.0 ** rng.integers(-30, 30)
    offset = rng.integers(-1000, 1000, 3) * rng.integers(2)

    def place(points):
        return (points + offset) * scale

    size = rng.integers(4, 9, 3) / 8
    target, parts = kind(rng, size, place)
    count = rng.integers(1, 40 if kind in (box, periodic, affine) else 10)
    sites = target.wrap(place(size * LAYOUTS[layout](rng, count)))
    weights = rng.random(len(sites)) * rng.choice([0, 0, 1e-3, 0.1])
    result = ots.power_diagram(sites, weights * scale**2, target)

    sites, period = sites / scale - offset, size * target.periodic_axes
    mass, moment = oracle.moments(sites, weights, parts, period)
    np.testing.assert_allclose(result.masses, mass, rtol=0, atol=1e-10)
    held = mass > 1e-4  # the barycenter of a sliver is as uncertain as its mass
    gap = result.barycenters[held] / scale - offset - sites[held] - moment[held] / mass[held, None]
    gap -= period * np.rint(gap / size)
    np.testing.assert_allclose(gap, 0, atol=1e-10)
