"""The small features of a map, which share their projections and are relaxed together."""

from collections.abc import Iterator

import numpy as np
import shapely

from otsampling._threads import Workers
from otsampling._types import Floats, Geometries, Indices
from otsampling.maps.equal_area import EqualArea
from otsampling.maps.features import Features
from otsampling.samplers.atlas import atlas_points, fits_atlas
from otsampling.targets.base import Target
from otsampling.targets.region import Region

_FEWEST = 16  # features: fewer are quick enough alone
_SMALL = 2.0  # degrees across a feature
_ZONE = 5.0  # degrees across the zone of one projection, which stretches shapes by under 0.1%
_POINTS_AT_ONCE = 50_000


def sample_small(
    features: Features,
    outlines: Geometries,
    sizes: Indices,
    rng: np.random.Generator,
    pool: Workers,
) -> dict[int, tuple[Target, list[Floats]]]:
    """The target, and the points of each class, of those features that can be sampled so."""
    totals = sizes.sum(axis=1)
    rows = np.flatnonzero(totals)
    rows = rows[fits_atlas(outlines[rows], totals[rows])]
    if len(rows) < _FEWEST:
        return {}
    targets = dict(_targets(features, outlines, rows))
    rows = np.array(sorted(targets), np.intp)
    found: dict[int, tuple[Target, list[Floats]]] = {}
    batch_of = totals[rows].cumsum() // _POINTS_AT_ONCE
    for batch in (rows[batch_of == number] for number in np.unique(batch_of)):
        planes = np.array([targets[row].plane for row in batch])
        classes = atlas_points(planes, sizes[batch], rng, pool)
        by_feature = map(np.split, classes, sizes[batch].cumsum(axis=0)[:-1].T)
        for row, *parts in zip(batch.tolist(), *by_feature, strict=True):
            projection = targets[row].frame.projection
            assert projection
            points = projection.inverse(np.concatenate(parts))
            if shapely.contains_xy(outlines[row], points).all():
                found[row] = targets[row], np.split(points, sizes[row].cumsum()[:-1])
    return found


def _targets(
    features: Features, outlines: Geometries, rows: Indices
) -> Iterator[tuple[int, Region]]:
    """Each small feature as a target, in the projection of its zone."""
    zones: Floats = np.zeros((len(rows), 2))
    if features.system.is_on_earth:
        corners = shapely.bounds(outlines[rows]).reshape(-1, 2)
        lower, upper = features.system.to_degrees(corners).reshape(-1, 2, 2).swapaxes(0, 1)
        with np.errstate(invalid="ignore"):  # a corner may be off the Earth
            small = (np.abs(upper - lower) < _SMALL).all(axis=1)
        rows, zones = rows[small], lower[small] // _ZONE
    zone_of = np.unique(zones, axis=0, return_inverse=True)[1].ravel()
    for members in (rows[zone_of == zone] for zone in np.unique(zone_of)):
        shapes = outlines[members]
        projection = features.projection(shapely.convex_hull(shapely.geometrycollections(shapes)))
        if isinstance(projection, EqualArea):
            projection.resolve(shapes)
        planes = projection.forward_shapes(shapes)
        for row, outline, plane in zip(members.tolist(), shapes, planes, strict=True):
            yield row, Region(outline, projection=projection, plane=plane)
