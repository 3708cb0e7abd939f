"""Convex polygons as kernels take them, and their moments by other means."""

import numpy as np
import shapely

from otsampling.geometry.polygon import CORNER


def convex(seed):
    """A random convex polygon in the unit square."""
    points = np.random.default_rng(seed).random((9, 2))
    return shapely.orient_polygons(shapely.convex_hull(shapely.multipoints(points)))


def records(shape):
    """Its corners, with side k labelled k."""
    xy = shapely.get_coordinates(shape)[:-1]
    return np.array([(x, y, k) for k, (x, y) in enumerate(xy)], CORNER)


def moments(shape, density=lambda x, y: 1):
    """∫ρ, ∫xρ, ∫yρ and ∫(x² + y²)ρ, by a rule that is exact for cubics on each triangle."""
    nodes = np.vstack([np.full(3, 1 / 3), 0.2 + 0.4 * np.eye(3)])
    weights, total = np.array([-27, 25, 25, 25]) / 48, np.zeros(4)
    for triangle in shapely.get_parts(shapely.constrained_delaunay_triangles(shape)):
        x, y = (nodes @ shapely.get_coordinates(triangle)[:3]).T
        total += triangle.area * np.array([x**0, x, y, x * x + y * y]) @ (weights * density(x, y))
    return total
