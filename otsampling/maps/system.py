"""Which coordinate system a map is in, and why we think so."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyproj

from otsampling._quoting import quoted
from otsampling._types import Floats

PLANAR = "planar"
_WGS84 = "OGC:CRS84"
OVERSHOOT = 1e-3  # degrees by which published maps pass ±180 and ±90 through rounding
_HALF_CELL = 5.0  # degrees by which a coarse grid of the world passes a full turn, at each end


@dataclass(frozen=True)
class System:
    """A coordinate system, always with x east (longitude) and y north (latitude)."""

    crs: pyproj.CRS | None
    """None for plain coordinates."""
    description: str

    @cached_property
    def in_degrees(self) -> bool:
        """Whether coordinates are longitude and latitude in degrees."""
        geographic = self.crs is not None and self.crs.is_geographic
        return geographic and bool(np.isclose(self.unit, np.pi / 180))

    @cached_property
    def is_on_earth(self) -> bool:
        """Whether coordinates can be turned into longitude and latitude."""
        return self.crs is not None and (self.crs.is_geographic or self.crs.is_projected)

    @property
    def on_earth(self) -> Any:
        """The pyproj CRS of a system that `is_on_earth`, and so has a datum and an ellipsoid."""
        assert self.is_on_earth
        return self.crs

    @cached_property
    def unit(self) -> float:
        """The length of a unit in metres, or its angle in radians."""
        axes = self.crs.axis_info if self.crs is not None else None
        return axes[0].unit_conversion_factor if axes else 1.0

    @cached_property
    def central_meridian(self) -> float:
        """The longitude opposite to where a projected system cuts the globe open."""
        operation = self.on_earth.coordinate_operation
        for parameter in operation.params if operation else ():
            if parameter.name.startswith("Longitude of"):
                return float(np.degrees(parameter.value * parameter.unit_conversion_factor))
        return 0.0

    def to_degrees(self, points: Floats) -> Floats:
        """Longitudes and latitudes on the system's own datum."""
        if self.in_degrees:
            return points
        transformer, degrees = self._transformer
        return np.column_stack(transformer.transform(*points.T)) * degrees

    def from_degrees(self, points: Floats) -> Floats:
        """The inverse of `to_degrees`."""
        if self.in_degrees:
            return points
        transformer, degrees = self._transformer
        x, y = (points / degrees).T
        return np.column_stack(transformer.transform(x, y, direction="INVERSE"))

    @cached_property
    def _transformer(self) -> tuple[pyproj.Transformer, float]:
        """No datum changes, so PROJ never looks for a grid file. Some datums count in grads."""
        geodetic = self.on_earth.geodetic_crs
        try:
            transformer = pyproj.Transformer.from_crs(self.crs, geodetic, always_xy=True)
        except pyproj.exceptions.ProjError:
            raise ValueError(f"{self.on_earth.name} has no inverse; set crs to 'planar'") from None
        return transformer, float(np.degrees(geodetic.axis_info[0].unit_conversion_factor))


def choose_system(given: Any, named: Any, coordinates: Floats) -> System:
    """The system that the user gave, or the one that the file names, or a guess."""
    longitude, latitude = np.abs(coordinates).max(axis=0, initial=0)
    if isinstance(given, str) and given.lower() == PLANAR:
        return System(None, "plain coordinates, as given")
    if given is None and named is None:
        if not _look_like_degrees(coordinates):
            return System(None, "plain coordinates assumed (no CRS named, out of lon/lat range)")
        return System(pyproj.CRS(_WGS84), "WGS 84 longitude and latitude assumed (no CRS named)")

    crs = horizontal(named if given is None else given)
    origin = "as the file names" if given is None else "as given"
    if crs.name == "Undefined Cartesian SRS":
        return System(None, f"plain coordinates, {origin}")
    kind = " longitude and latitude" if crs.is_geographic else ""
    system = System(crs, f"{crs.name}{kind}, {origin}")
    if system.in_degrees and (longitude > 540 or latitude > 90 + OVERSHOOT):
        raise ValueError(
            f"coordinates up to ({longitude:g}, {latitude:g}) are not longitude and latitude, as "
            f"{crs.name} needs; set crs to the right system, or to 'planar'"
        )
    return system


def _look_like_degrees(coordinates: Floats) -> bool:
    """Past ±180, only a map that just overshoots the antimeridian, or one of the whole world."""
    longitude, latitude = np.abs(coordinates).max(axis=0, initial=0)
    if longitude > 360 + _HALF_CELL or latitude > 90 + OVERSHOOT:
        return False
    if longitude <= 180 + OVERSHOOT:
        return True
    (west, south), (east, _) = coordinates.min(axis=0), coordinates.max(axis=0)
    is_world = south < 0 and abs(east - west - 360) <= 2 * _HALF_CELL
    return bool(is_world or (longitude <= 180 + _HALF_CELL and not 0 <= west < 90))


def horizontal(name: Any) -> pyproj.CRS:
    """The horizontal part of a system, without any shift to another datum."""
    try:
        crs: Any = pyproj.CRS.from_user_input(name)
        while crs.is_compound or crs.is_bound:
            crs = crs.sub_crs_list[0] if crs.sub_crs_list else crs.source_crs
    except (pyproj.exceptions.CRSError, TypeError, ValueError):
        raise ValueError(
            f"the coordinate system {quoted(str(name))} is unknown; set crs to a code such as "
            "'EPSG:4326', or to 'planar'"
        ) from None
    return crs
