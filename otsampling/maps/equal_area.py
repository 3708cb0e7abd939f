"""The plane, in metres, in which a map is sampled: equal areas there are equal on the ground.

A region is projected about its own centre by Lambert's azimuthal projection, which has no seam
at the antimeridian or a pole. One too large for that gets Equal Earth. Edges are straight in the
map's own coordinates, so they are subdivided until they bend as they should.
"""

import math

import numpy as np
import pyproj
import shapely

from otsampling._types import Floats, Geometries
from otsampling.geometry.outlines import mend, mended, merge, polygons_in
from otsampling.maps.longitudes import TURN, into_turn, middle_longitude, unwrap
from otsampling.maps.projection import OwnPlane
from otsampling.maps.system import OVERSHOOT, System

_AZIMUTHAL_REACH = 80.0
"""Degrees from the centre. There Lambert's projection stretches shapes by 1.7 to 1."""
_SAG = 2e-7
"""How far a chord may stray from the edge that it stands for, as a share of the region's size."""
_LEAST_SAG = 1e-3  # metres: above the rounding of PROJ
_PROBE_METRES = 10.0  # the step over which the scale of a map is measured
_FIRST_CUTS = 32  # pieces across a region before any sag is measured, which an S-bend would fool
_MAX_HALVINGS = 14  # edges through a pole never straighten, but by then are metres long
_SCALE_SPREAD = 5e-4  # of areas across a projected map that is sampled as it is
_SCALE_OFFSET = 3e-3  # of its areas from the truth: national grids and UTM stay within this
_ROUNDING = 1e-9  # degrees by which a point on the seam may seem to be past it


def projection_for(outline: shapely.Geometry, system: System) -> "OwnPlane | EqualArea":
    """The map's own plane if its areas are true there, or else an equal-area projection."""
    if not system.is_on_earth:
        return OwnPlane(system)
    projection = EqualArea(outline, system)
    if system.on_earth.is_projected:
        scales = _area_scales(outline, projection)
        if np.ptp(scales) < _SCALE_SPREAD and np.abs(scales - 1).max() < _SCALE_OFFSET:
            return OwnPlane(system)
    return projection


class EqualArea:
    """An equal-area projection of the system's ellipsoid, chosen to suit an outline."""

    def __init__(self, outline: shapely.Geometry, system: System) -> None:
        self.system = system
        west, south, east, north = outline.bounds
        self._step = max(east - west, north - south) / _FIRST_CUTS
        border = self._degrees(shapely.get_coordinates(shapely.segmentize(outline, self._step)))
        inside = self._degrees(_probes(outline))
        if system.in_degrees:
            longitude = middle_longitude(outline)
            self._west = _western_edge(west, east)
        else:
            longitude = system.central_meridian
        center, reach = _cap(np.vstack([border, inside]))
        # Cells can be cut at the antimeridian again, but not at the seam of a projected system.
        is_split = not system.in_degrees and _is_split(outline, center, system)
        self._is_azimuthal = reach < _AZIMUTHAL_REACH and not is_split
        self._longitude, latitude = center if self._is_azimuthal else (longitude, 0.0)
        ellipsoid = system.on_earth.ellipsoid
        self._proj = pyproj.Transformer.from_pipeline(
            f"+proj={'laea' if self._is_azimuthal else 'eqearth'} +lat_0={latitude} +over "
            f"+a={ellipsoid.semi_major_metre} +b={ellipsoid.semi_minor_metre}"
        )
        self._size = float(np.ptp(self._project(border), axis=0).max())
        self._sag = max(_SAG * self._size, _LEAST_SAG)
        name = "a Lambert equal-area" if self._is_azimuthal else "the Equal Earth"
        self.note = f"{system.description}; sampled in {name} projection"

    def resolve(self, parts: Geometries) -> None:
        """Bend edges as finely as the smallest of these parts of the outline needs."""
        lower, upper = np.hsplit(shapely.bounds(parts), 2)
        share = (upper - lower).max(axis=1).min() / (_FIRST_CUTS * self._step)
        self._sag = max(share * self._sag, _LEAST_SAG)

    def forward(self, points: Floats) -> Floats:
        """Map coordinates to metres."""
        return self._project(self._degrees(points))

    def inverse(self, points: Floats) -> Floats:
        """Metres to map coordinates."""
        mapped = self._to_map(points)
        if self.system.in_degrees:
            outside = np.abs(mapped[:, 0] - self._west - TURN / 2) > TURN / 2
            mapped[outside, 0] = self._west + (mapped[outside, 0] - self._west) % TURN
        return mapped

    def forward_shape(self, geometry: shapely.Geometry) -> shapely.Geometry:
        """A valid polygon in metres, joined across the antimeridian."""
        if self.system.in_degrees:
            geometry = into_turn(geometry, self._longitude - TURN / 2)
        polygons = shapely.segmentize(polygons_in(geometry), self._step)
        shape = merge(mended(self._bend(polygons, to_plane=True)))
        west, _, east, _ = geometry.bounds
        if self.system.in_degrees and self._is_azimuthal and east - west > TURN - OVERSHOOT:
            # Round a pole, the two sides of the seam meet only as nearly as their chords allow.
            gap = 2 * self._sag
            shape = shape.buffer(gap, join_style="mitre").buffer(-gap, join_style="mitre")
        return shape

    def forward_shapes(self, geometries: Geometries) -> Geometries:
        """`forward_shape` of each. Those that keep clear of the seam are projected together."""
        west, _, east, _ = shapely.bounds(geometries).T
        reach = np.maximum(east - self._longitude, self._longitude - west)
        clear = (reach < TURN / 2 - OVERSHOOT) | (not self.system.in_degrees)
        shapes = geometries.copy()
        if clear.any():
            parts, owner = shapely.get_parts(geometries[clear], return_index=True)
            real = ~shapely.is_empty(parts)
            parts = self._bend(shapely.segmentize(parts[real], self._step), to_plane=True)
            shapes[clear] = mended(shapely.multipolygons(parts, indices=owner[real]))
        for index in np.flatnonzero(~clear):
            shapes[index] = self.forward_shape(geometries[index])
        return shapes

    def inverse_shapes(self, geometries: Geometries) -> Geometries:
        """Valid polygons in map coordinates, cut at the antimeridian."""
        shapes = geometries.copy()
        parts, owner = shapely.get_parts(geometries, return_index=True)
        kept = (shapely.get_type_id(parts) == shapely.GeometryType.POLYGON) & ~shapely.is_empty(
            parts
        )
        parts, owner = parts[kept], owner[kept]
        if not len(parts):
            return shapes
        long = shapely.length(parts) > 2 * self._size / _FIRST_CUTS
        parts[long] = shapely.segmentize(parts[long], self._size / _FIRST_CUTS)
        parts = self._bend(parts, to_plane=False)

        is_whole = (np.bincount(owner)[owner] == 1) & shapely.is_valid(parts)
        if self.system.in_degrees:
            west, _, east, _ = shapely.bounds(parts).T
            is_cut = (east - west > TURN / 2) | (west < self._west) | (east > self._west + TURN)
            for index in np.flatnonzero(is_cut):
                whole = unwrap(parts[index]) if self._is_azimuthal else mend(parts[index])
                parts[index] = into_turn(whole, self._west)
            is_whole &= ~is_cut
        shapes[owner[is_whole]] = parts[is_whole]
        cells, starts = np.unique(owner[~is_whole], return_index=True)
        for cell, pieces in zip(cells, np.split(parts[~is_whole], starts)[1:], strict=True):
            shapes[cell] = merge(mended(pieces))
        return shapes

    def _bend(self, polygons: Geometries, *, to_plane: bool) -> Geometries:
        """Polygons taken to or from the plane, with edges halved until none sags."""
        convert = self.forward if to_plane else self._to_map
        rings, polygon_of = shapely.get_rings(polygons, return_index=True)
        source, ring_of = shapely.get_coordinates(rings, return_index=True)
        image = convert(source)
        edges = np.flatnonzero(ring_of[:-1] == ring_of[1:])
        for _ in range(_MAX_HALVINGS):
            middles = (source[edges] + source[edges + 1]) / 2
            if to_plane:
                sag = convert(middles) - (image[edges] + image[edges + 1]) / 2
            else:
                sag = self.forward(self._halfway(image[edges], image[edges + 1])) - middles
            sags = np.hypot(*sag.T) > self._sag
            edges, middles = edges[sags], middles[sags]
            if not len(edges):
                break
            source = np.insert(source, edges + 1, middles, axis=0)
            image = np.insert(image, edges + 1, convert(middles), axis=0)
            ring_of = np.insert(ring_of, edges + 1, ring_of[edges])
            edges = ((edges + np.arange(len(edges)))[:, None] + np.arange(2)).ravel()
        return shapely.polygons(shapely.linearrings(image, indices=ring_of), indices=polygon_of)

    def _halfway(self, first: Floats, second: Floats) -> Floats:
        """The middles of edges on the map, the short way round."""
        middles = (first + second) / 2
        if self.system.in_degrees and self._is_azimuthal:
            middles[np.abs(first[:, 0] - second[:, 0]) > TURN / 2, 0] += TURN / 2
        return middles

    def _degrees(self, points: Floats) -> Floats:
        degrees = self.system.to_degrees(points)
        known = np.isfinite(degrees[:, 0]) & (np.abs(degrees[:, 1]) <= 90 + OVERSHOOT)
        if not known.all():
            x, y = points[known.argmin()]
            raise ValueError(
                f"({x:g}, {y:g}) is not on the Earth in {self.system.on_earth.name}; x must be the "
                "longitude or easting, and y the latitude or northing"
            )
        return degrees

    def _project(self, degrees: Floats) -> Floats:
        east = degrees[:, 0] - self._longitude
        east = np.where(np.abs(east) > 180 + _ROUNDING, (east + 180) % TURN - 180, east)
        return np.column_stack(self._proj.transform(east, degrees[:, 1].clip(-90, 90)))

    def _to_map(self, points: Floats) -> Floats:
        """Metres to map coordinates, with longitudes within 180° of the centre's.

        PROJ's inverse is a series that misses by millimetres, so it is aimed a second time.
        """
        first = self._proj.transform(points[:, 0], points[:, 1], direction="INVERSE")
        with np.errstate(invalid="ignore"):
            aim = 2 * points - np.column_stack(self._proj.transform(*first))
        second = np.column_stack(self._proj.transform(aim[:, 0], aim[:, 1], direction="INVERSE"))
        degrees = np.where(np.isfinite(second), second, np.column_stack(first))
        degrees[:, 0] = degrees[:, 0].clip(-180, 180) + self._longitude
        mapped = self.system.from_degrees(degrees)
        return np.where(np.isfinite(points), mapped, np.nan)


def _western_edge(west: float, east: float) -> float:
    """Where the map's 360° of longitude begin: at −180, unless its coordinates say otherwise."""
    if max(-west, east) <= 180 + OVERSHOOT:
        return -180.0
    return math.floor((west + east - TURN) / 2) if east - west < TURN - 2 else west


def _probes(outline: shapely.Geometry) -> Floats:
    """Points spread over the inside of an outline, with one in each part."""
    west, south, east, north = outline.bounds
    steps = (np.arange(_FIRST_CUTS) + 0.5) / _FIRST_CUTS
    x, y = np.meshgrid(west + steps * (east - west), south + steps * (north - south))
    inside = shapely.contains_xy(outline, x, y)
    in_parts = shapely.get_coordinates(shapely.point_on_surface(shapely.get_parts(outline)))
    return np.vstack([np.column_stack([x[inside], y[inside]]), in_parts])


def _cap(degrees: Floats) -> tuple[tuple[float, float], float]:
    """The centre and the angular radius of a small cap of the globe that holds the points."""
    longitude, latitude = np.radians(degrees).T
    across = np.cos(latitude)
    points = np.column_stack(
        [across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude)]
    )
    x, y, z = (points.min(axis=0) + points.max(axis=0)) / 2
    center = np.arctan2([y, z], [x, np.hypot(x, y)])
    toward = np.cos(center[1]) * np.array([np.cos(center[0]), np.sin(center[0]), np.tan(center[1])])
    reach = np.arccos(np.clip((points * toward).sum(axis=1).min(), -1, 1))
    # A longitude of few binary digits keeps ±180 exact when it is subtracted and added again.
    rounded = np.round(np.degrees(center) * 64) / 64
    return (float(rounded[0]), float(rounded[1])), float(np.degrees(reach))


def _is_split(outline: shapely.Geometry, center: tuple[float, float], system: System) -> bool:
    """Whether a projected map shows a compact region at both its ends, far from its middle."""
    middle = system.to_degrees(np.reshape(outline.bounds, (2, 2)).mean(axis=0, keepdims=True))
    return not np.isfinite(middle).all() or _cap(np.vstack([middle, center]))[1] > 45


def _area_scales(outline: shapely.Geometry, projection: EqualArea) -> Floats:
    """True area over the area in the map's own plane, across an outline."""
    points, step = _probes(outline), _PROBE_METRES / projection.system.unit
    origin, across, up = (
        projection.forward(points + offset) for offset in np.array([[0, 0], [step, 0], [0, step]])
    )
    (a, b), (c, d) = (across - origin).T, (up - origin).T
    return np.abs(a * d - b * c) / _PROBE_METRES**2
