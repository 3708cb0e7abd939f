"""Sampling each feature of a map on its own, as for a dot map."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import shapely

from otsampling import _checks
from otsampling._types import Array, Function, Seed
from otsampling.formats.atomic import PathLike
from otsampling.formats.maps.equal_area import EqualArea, projection_for
from otsampling.formats.maps.features import Features
from otsampling.formats.maps.projection import OwnPlane
from otsampling.formats.maps.read import read_map
from otsampling.formats.notebook import notebook_svg
from otsampling.formats.polygons import polygons_in
from otsampling.formats.source import quoted, reading
from otsampling.samplers.sample import sample
from otsampling.solvers.result import Transport


@dataclass(frozen=True, eq=False, repr=False)
class FeatureSamples:
    """Points in the features of a map. `otsampling.save` writes them with their attributes.

    Attributes
    ----------
    results : tuple of Transport
        One for each feature that got any points, in the file's order.
    attributes : tuple of dict
        The attributes of those features.
    points : ndarray
        (n, 2) the points of all results, in the map's coordinates.
    feature : ndarray
        (n,) the position in ``results`` and ``attributes`` of each point's feature.
    outlines : ndarray
        The polygons of all selected features, with or without points.
    """

    results: tuple[Transport, ...]
    attributes: tuple[dict[str, Any], ...]
    points: Array
    feature: Array
    outlines: Array
    projection: OwnPlane | EqualArea
    """One that suits all features, to draw them together. Each was sampled in its own."""

    @property
    def note(self) -> str:
        """The coordinate system that was assumed."""
        return f"{self.projection.system.description}; each feature sampled by true area"

    def __repr__(self) -> str:
        return f"<FeatureSamples: {len(self.points):,} points in {len(self.results):,} features>"

    def _repr_svg_(self) -> str:
        return notebook_svg(self)


def sample_features(
    path: PathLike,
    counts: str | int,
    *,
    per_point: float = 1,
    density: Function | None = None,
    crs: Any = None,
    where: Mapping[str, Any] | None = None,
    layer: str | None = None,
    rng: Seed = None,
    **options: Any,
) -> FeatureSamples:
    """Sample the features of a map one by one, keeping their attributes.

    Parameters
    ----------
    path : str or path
        GeoJSON, a shapefile, a GeoPackage or a zip file.
    counts : str or int
        The attribute that holds each feature's number of points, or one number for all.
    per_point : float
        How much of that attribute one point stands for. Counts are rounded to the nearest.
    density : function, optional
        A density within each feature, of the map's coordinates.
    crs, where, layer : optional
        As for `read_target`.
    rng : int or Generator, optional
    **options
        Passed to `sample`.
    """
    if not (isinstance(per_point, Real) and 0 < float(per_point) < math.inf):
        raise ValueError(f"per_point must be a positive number; got {per_point!r}")
    if not (density is None or callable(density)):
        raise ValueError("density must be a function here: an image has no place on each feature")
    generator = _checks.generator(rng)
    with reading(path) as file:
        features = read_map(file, crs, where, layer)
        sizes = _counts(features, counts, per_point)
        outlines = np.array([_outline(features, i, size) for i, size in enumerate(sizes)])
        everything = shapely.multipolygons(polygons_in(outlines))
        projection = projection_for(everything, features.system)

    chosen = np.flatnonzero(sizes)
    results = tuple(
        sample(int(sizes[i]), features.target(outlines[i], density), rng=generator, **options)
        for i in chosen
    )
    return FeatureSamples(
        results,
        tuple(features.attributes[i] for i in chosen),
        _checks.frozen(np.concatenate([result.points for result in results])),
        _checks.frozen(np.repeat(np.arange(len(chosen)), sizes[chosen])),
        _checks.frozen(outlines),
        projection,
    )


def _counts(features: Features, counts: str | int, per_point: float) -> Array:
    """The number of points for each feature."""
    if isinstance(counts, str):
        amounts = [
            _amount(value, counts, features, i) for i, value in enumerate(features.column(counts))
        ]
    else:
        each = _checks.integer("counts", counts, 1, _checks.MAX_POINTS)
        amounts = list(each * (shapely.area(features.geometries) > 0))
    sizes = np.floor(np.array(amounts, dtype=float) / per_point + 0.5)
    if sizes.sum() > _checks.MAX_POINTS:
        raise ValueError(
            f"the counts add up to {sizes.sum():,.0f} points, past the limit of "
            f"{_checks.MAX_POINTS:,}; let one point stand for more with per_point"
        )
    if not sizes.any():
        raise ValueError("no feature gets a point; let one point stand for less with per_point")
    return sizes.astype(np.int64)


def _amount(value: Any, column: str, features: Features, index: int) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        if 0 <= float(value) < math.inf:
            return float(value)
    raise ValueError(
        f"{_name(features, index)} has {column} = {value!r}, which is no count; give it a number, "
        "0 or more, or leave it out with where"
    )


def _outline(features: Features, index: int, count: int) -> shapely.Geometry:
    if not (count or len(polygons_in(features.geometries[index : index + 1]))):
        return shapely.Polygon()
    try:
        return features.outline([index])
    except ValueError as error:
        raise ValueError(f"{_name(features, index)}: {error}") from None


def _name(features: Features, index: int) -> str:
    """A feature by its position among those selected, and by its name if it has one."""
    record = features.attributes[index]
    names = [value for key, value in record.items() if key.casefold() == "name"]
    return f"feature {index}" + (f" ({quoted(str(names[0]))})" if names else "")
