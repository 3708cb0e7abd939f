"""Features: polygons with attributes, in one coordinate system."""

import difflib
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Self

import numpy as np
import shapely

from otsampling import _checks
from otsampling._quoting import quoted
from otsampling._types import Density, Floats, Geometries
from otsampling.geometry.outlines import check_coordinates, polygons_in, union
from otsampling.maps.equal_area import EqualArea, projection_for
from otsampling.maps.longitudes import untangle
from otsampling.maps.projection import OwnPlane
from otsampling.maps.redraw import redrawn
from otsampling.maps.system import System, choose_system
from otsampling.targets.base import Target
from otsampling.targets.region import Region

_LISTED = 12  # names in a message, at most


class Layer(NamedTuple):
    """A map as its file gives it."""

    geometries: Sequence[shapely.Geometry | None]
    attributes: Sequence[dict[str, Any]]
    crs: Any
    """What the file names, in any form that pyproj takes, or None."""


class Features(NamedTuple):
    """A layer whose coordinate system is settled."""

    geometries: Geometries
    attributes: Sequence[dict[str, Any]]
    system: System
    antimeridian: str | None

    @classmethod
    def of(cls, layer: Layer, crs: Any, antimeridian: str | None) -> Self:
        """The features in the given system, or else in the one that the file names or suggests."""
        _checks.choice("antimeridian", antimeridian, (None, "cross", "avoid"))
        geometries = np.array(layer.geometries, dtype=object)
        coordinates = shapely.get_coordinates(geometries)
        check_coordinates(coordinates)
        system = choose_system(crs, layer.crs, coordinates)
        return cls(geometries, layer.attributes, system, antimeridian)

    def select(self, where: Mapping[str, Any] | None) -> Self:
        """The features that have, for each attribute, the value or one of the values given."""
        if where is None:
            return self
        if not isinstance(where, Mapping):
            raise ValueError(f"where must be like {{'NAME': 'Greece'}}; got {where!r}")
        kept = np.ones(len(self.geometries), dtype=bool)
        for name, wanted in where.items():
            values = self.column(name)
            matches = np.zeros_like(kept)
            for option in wanted if isinstance(wanted, list | tuple | set) else [wanted]:
                found = np.array([_same(value, option) for value in values])
                if not found.any():
                    known = _nearest(str(option), [str(value) for value in values])
                    raise ValueError(f"no feature has {name} = {option!r}; there are {known}")
                matches |= found
            kept &= matches
        if not kept.any():
            raise ValueError(f"no feature meets all of {dict(where)!r}")
        attributes = [self.attributes[index] for index in np.flatnonzero(kept).tolist()]
        return self._replace(geometries=self.geometries[kept], attributes=attributes)

    def column(self, name: str) -> list[Any]:
        """An attribute of every feature. The case of its name matters only if it must."""
        names = list(dict.fromkeys(key for record in self.attributes for key in record))
        alike = [key for key in names if key.casefold() == str(name).casefold()]
        if name not in names and len(alike) != 1:
            raise ValueError(f"no attribute is named {name!r}; there are {_nearest(name, names)}")
        key = name if name in names else alike[0]
        return [record.get(key) for record in self.attributes]

    def outline(self, chosen: Any = slice(None), whole: float = 0) -> shapely.Geometry:
        """The valid union of some features, by default all, of a map whose area is ``whole``."""
        polygons = polygons_in(self.geometries[chosen])
        if self.system.in_degrees:
            polygons = untangle(polygons, self.antimeridian)
        return union(polygons, whole)

    def projection(self, outline: shapely.Geometry) -> OwnPlane | EqualArea:
        """The plane in which to sample an outline in this system."""
        if not outline.area > 0:
            raise ValueError("the polygons have no area")
        return projection_for(outline, self.system)

    def target(self, outline: shapely.Geometry, density: Density) -> Target:
        """An outline in this system as a target, in a projection of its own."""
        projection = self.projection(outline)
        if isinstance(projection, EqualArea) and not (density is None or callable(density)):
            density = _warped(_checks.density(density), outline, projection)
        return Region(outline, density, projection=projection)


def _warped(raster: Floats, outline: shapely.Geometry, projection: EqualArea) -> Floats:
    """A raster over an outline's bounding box, redrawn over its bounding box in the plane."""
    if raster.ndim != 2:
        raise ValueError(f"density must be a function or a 2-D array; got shape {raster.shape}")
    west, south, east, north = outline.bounds
    scale = np.divide(raster.shape[::-1], (east - west, south - north))
    return redrawn(
        raster, lambda xy: (xy - (west, north)) * scale, outline, projection, extend=True
    )


def _same(value: Any, wanted: Any) -> bool:
    """Equality, where text also stands for the number or truth value that it spells."""
    if isinstance(wanted, str) and isinstance(value, bool):
        return str(value).lower() == wanted.lower()
    if isinstance(wanted, str) and isinstance(value, int | float):
        with suppress(ValueError):
            return value == (int(wanted) if wanted.isdecimal() else float(wanted))
    texts = {tuple(unicodedata.normalize("NFC", str(each)).split()) for each in (value, wanted)}
    return bool(value == wanted) or (value is not None and len(texts) == 1)


def _nearest(wanted: str, names: list[str]) -> str:
    """Some of the names for a message, the most alike first."""
    folded = {name.casefold(): name for name in names}
    best = difflib.get_close_matches(str(wanted).casefold(), folded, _LISTED, cutoff=0)
    listed = ", ".join(quoted(folded[name]) for name in best)
    return (listed or "none") + (", …" if len(folded) > _LISTED else "")
