"""Power cells by Shapely overlays alone, and the checks that every diagram must pass."""

import numpy as np
import shapely

from otsampling import power_diagram


def oracle_cells(points, weights, outline, periodic=False):
    """Each cell as the outline less one half-plane a site. On a torus, unwrapped and unclipped."""
    lower, upper = np.reshape(outline.bounds, (2, 2))
    shifts = np.unique(
        (np.indices((3, 3)).reshape(2, -1).T - 1) * (upper - lower) * periodic, axis=0
    )
    others = np.concatenate([points + shift for shift in shifts])
    other_weights = np.tile(weights, len(shifts))
    size = np.linalg.norm(upper - lower)
    cells = []
    for point, weight in zip(points, weights, strict=True):
        middle = np.where(periodic, point, (lower + upper) / 2)
        normals = others - point
        distance = np.linalg.norm(normals, axis=1)
        apart = distance > 0
        normals = normals[apart] / distance[apart, None]
        offsets = distance[apart] / 2 + (weight - other_weights[apart]) / (2 * distance[apart])
        offsets = np.clip(offsets - normals @ (middle - point), -2 * size, 2 * size)
        along = 2 * size * normals[:, ::-1] * [-1, 1]
        foot = middle + offsets[:, None] * normals
        back = foot - 5 * size * normals
        planes = shapely.polygons(
            np.stack([foot - along, foot + along, back + along, back - along], axis=1)
        )
        cell = shapely.box(*(middle - size), *(middle + size))
        for index in np.argsort(distance[apart]):
            corners = shapely.get_coordinates(cell) - middle
            if len(corners) and (corners @ normals[index]).max() > offsets[index]:
                cell = shapely.convex_hull(cell & planes[index])
        band = 3 * size * np.asarray(periodic)
        cells.append(
            cell & (shapely.box(*(lower - band), *(upper + band)) if band.any() else outline)
        )
    return np.array(cells)


def pixel_boxes(shape, bounds):
    """The pixels of a raster as Shapely boxes, row by row from the top."""
    x = np.linspace(bounds[0], bounds[2], shape[1] + 1)
    y = np.linspace(bounds[3], bounds[1], shape[0] + 1)[:, None]
    return shapely.box(x[:-1], y[1:], x[1:], y[:-1]).ravel()


def oracle_masses(points, weights, outline, raster=None, periodic=False):
    """The cells' shares of a uniform or raster density."""
    cells = oracle_cells(points, weights, outline, periodic)
    if raster is None:
        return shapely.area(cells) / outline.area
    pixels, values = pixel_boxes(raster.shape, outline.bounds), raster.ravel()
    total = shapely.area(shapely.intersection(pixels, outline)) @ values
    if np.any(periodic):
        lower, upper = np.reshape(outline.bounds, (2, 2))
        size = upper - lower
        pixels = pixel_boxes(np.multiply(raster.shape, 3), (*(lower - size), *(upper + size)))
        values = np.tile(raster, (3, 3)).ravel()
    cell, pixel = shapely.STRtree(pixels).query(cells)
    areas = shapely.area(shapely.intersection(cells[cell], pixels[pixel]))
    return np.bincount(cell, areas * values[pixel], len(cells)) / total


def check_diagram(diagram):
    """Masses sum to 1, adjacency is symmetric, and points belong to their power-nearest site."""
    target = diagram.target
    assert abs(diagram.masses.sum() - 1) < 1e-10
    assert (diagram.masses >= 0).all()
    assert (diagram.neighbors != diagram.neighbors.T).nnz == 0

    lower, upper = np.reshape(target.bounds, (2, -1))
    size = upper - lower
    queries = lower + size * np.random.default_rng(0).random((200, len(size)))
    gaps = queries[:, None] - diagram.points
    gaps -= size * np.rint(gaps / size) * target.periodic_axes
    power = (gaps**2).sum(axis=2) - diagram.power_weights
    owner = diagram.locate(queries)
    slack = 1e-9 * (size @ size) + 1e-14 * np.abs(power).max()
    assert (power[np.arange(len(queries)), owner] <= power.min(axis=1) + slack).all()

    if target.dimension == 2:
        assert shapely.is_valid(diagram.cells).all()
        inside = shapely.contains_xy(target.outline, queries)
        gap = shapely.distance(diagram.cells[owner[inside]], shapely.points(queries[inside]))
        assert (gap <= 1e-7 * size.max()).all()


def check_transport(result, masses=None, tol=1e-6):
    """`check_diagram`, and each cell holds its share, also when rebuilt from the weights alone."""
    check_diagram(result)
    wanted = np.ones(len(result.points)) if masses is None else np.asarray(masses, float)
    np.testing.assert_allclose(result.masses, wanted / wanted.sum(), rtol=1.001 * tol)
    if len(np.unique(result.site_of)) == len(wanted):
        again = power_diagram(result.points, result.power_weights, result.target)
        np.testing.assert_allclose(again.masses, result.masses, rtol=tol)
