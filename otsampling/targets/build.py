"""Checking what the user describes, and making the right kind of target of it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import shapely
from numpy.typing import ArrayLike

from otsampling import _checks
from otsampling._types import Density, Floats, Indices
from otsampling.geometry.triangles import signed_areas
from otsampling.targets import overlaps
from otsampling.targets.base import Target
from otsampling.targets.embedding import Embedding
from otsampling.targets.frame import Frame
from otsampling.targets.mesh import clean_mesh, flat_axes, mesh_outline, same_area, triangulated
from otsampling.targets.region import Region, VertexDensity
from otsampling.targets.texture import OnFaces, texture_coordinates

if TYPE_CHECKING:
    from otsampling.targets.surface import SurfaceDensity


def box(
    lower: ArrayLike, upper: ArrayLike, density: Density, periodic: bool | Sequence[bool]
) -> Target:
    """See `Target.box`."""
    low = np.atleast_1d(_checks.numbers("lower", lower))
    high = np.atleast_1d(_checks.numbers("upper", upper))
    if low.ndim != 1 or low.shape != high.shape or not len(low):
        raise ValueError(
            f"lower and upper must be sequences of one length; got {low.shape} and {high.shape}"
        )
    if not (low < high).all():
        raise ValueError(
            "upper must exceed lower along every axis, or the box has zero area; "
            f"got lower {low.tolist()} and upper {high.tolist()}"
        )
    axes = _periodic_axes(periodic, len(low))
    if len(low) == 2:
        return Region(shapely.box(*low, *high), density, periodic_axes=axes)
    if len(low) == 1:
        from otsampling.targets.interval import Interval

        return Interval(float(low[0]), float(high[0]), density, axes[0])
    if len(low) == 3:
        from otsampling.targets.volume import Volume

        return Volume(low, high, density, axes)
    from otsampling.targets.box import Box

    return Box(low, high, density, axes)


def _periodic_axes(periodic: bool | Sequence[bool], dimension: int) -> tuple[bool, ...]:
    flags = np.asarray(periodic, dtype=object)
    if flags.shape not in ((), (dimension,)) or not all(
        isinstance(flag, bool | np.bool_ | int | np.integer) and flag in (0, 1)
        for flag in flags.flat
    ):
        raise ValueError(
            f"periodic must be True, False, or one such flag for each of the {dimension} axes; "
            f"got {periodic!r}"
        )
    return tuple(bool(flag) for flag in np.broadcast_to(flags, dimension))


def polygon(geometry: shapely.Geometry | ArrayLike, density: Density) -> Region:
    """See `Target.polygon`."""
    return Region(valid_outline(geometry), density)


def valid_outline(geometry: shapely.Geometry | ArrayLike) -> shapely.Geometry:
    """A valid polygon or multipolygon in the plane. Parts that touch or overlap are merged."""
    if hasattr(geometry, "crs"):
        raise ValueError("geometry is a map; give it to read_target, which keeps its CRS")
    if not isinstance(geometry, shapely.Geometry):
        ring = _checks.points("geometry", geometry, 2)
        if len(ring) < 3:
            raise ValueError(f"geometry has zero area: a ring needs 3 points; got {len(ring)}")
        geometry = shapely.Polygon(ring)
    _checks.within_limit("geometry", shapely.get_num_coordinates(geometry), _checks.MAX_VERTICES)
    parts = shapely.force_2d(shapely.get_parts(shapely.get_parts(geometry)))
    if (shapely.get_type_id(parts) != shapely.GeometryType.POLYGON).any():
        raise ValueError(
            f"geometry must be made of polygons; got a {geometry.geom_type}. "
            "Close a line into a Polygon, or give it a width with buffer"
        )
    xy = _checks.numbers("geometry", shapely.get_coordinates(parts))
    if len(xy) and np.ptp(xy, axis=0).all():
        Frame.around(xy.min(axis=0), xy.max(axis=0))  # refuse a size at which GEOS would overflow
    if not len(xy) or shapely.convex_hull(geometry).area == 0:
        raise ValueError("geometry has zero area; give a polygon whose points are not on one line")
    parts = parts[~shapely.is_empty(parts)]
    outline = parts[0] if len(parts) == 1 else shapely.multipolygons(parts)
    if outline.is_valid:
        return outline
    for part in parts[~shapely.is_valid(parts)][:1]:
        raise ValueError(
            f"geometry is not a valid polygon: {shapely.is_valid_reason(part)}. "
            "Mend it there, or with shapely.make_valid"
        )
    return shapely.union_all(parts)


def mesh(
    vertices: ArrayLike,
    faces: Any,
    given: Density,
    face_density: ArrayLike | None,
    mapping: ArrayLike | str | None,
) -> Target:
    """See `Target.mesh`."""
    points, triangles, face = triangulated(vertices, faces)
    axes = flat_axes(points, triangles)
    density = _mesh_density(given, mapping, points, triangles, is_flat=axes is not None)
    if face_density is not None:
        if density is not None:
            raise ValueError("give density or face_density, not both")
        values = _checks.density(face_density)
        if values.shape != (len(faces),):
            raise ValueError(
                f"face_density must have one value a face, shape ({len(faces)},); "
                f"got {values.shape}"
            )
        density = OnFaces(values[face, None].repeat(3, axis=1))
    if axes is None:
        from otsampling.targets.surface import Surface

        return Surface(points, triangles, cast("SurfaceDensity", density))
    embedding = Embedding(points, triangles, axes) if points.shape[1] == 3 else None
    points = np.ascontiguousarray(points[:, axes])
    outline = mesh_outline(points, triangles)
    region = Region(outline, _planar_density(density, points, triangles, outline.area))
    region.vertices, region.faces = _checks.frozen(points), _checks.frozen(triangles)
    region.embedding = embedding
    return region


def _mesh_density(
    density: Density,
    mapping: ArrayLike | str | None,
    points: Floats,
    triangles: Indices,
    is_flat: bool,
) -> Density | OnFaces:
    if not (density is None or callable(density)):
        density = _checks.density(density)
        if density.ndim == 2 and density.shape != (len(points), 1):
            if is_flat and mapping is None:
                return density
            return OnFaces(texture_coordinates(points, triangles, mapping)[triangles], density)
        if mapping is None:
            return OnFaces(_checks.per_vertex(density, len(points))[triangles])
    if mapping is not None:
        raise ValueError("mapping needs an image, or a 2-D array, as the density")
    return density


def _planar_density(
    density: Density | OnFaces, points: Floats, triangles: Indices, area: float
) -> Density | VertexDensity:
    if not isinstance(density, OnFaces):
        return density
    corners = points[triangles]
    if not same_area(np.abs(signed_areas(corners)).sum(), area):
        pieces = overlaps.in_plane(corners)
        corners, density = pieces.of(corners), density._replace(values=pieces.of(density.values))
    return VertexDensity(*density.on(corners)[:2])


def solid(vertices: ArrayLike, faces: Any, density: Density) -> Target:
    """See `Target.solid`."""
    from otsampling.targets.shells import closed
    from otsampling.targets.volume import Volume

    points, triangles = clean_mesh(vertices, faces)
    if points.shape[1] == 2 or not np.ptp(points, axis=0).all():
        raise ValueError("the mesh is flat, so it has no inside; sample it as a planar mesh")
    shells = closed(points, triangles)
    corners = shells.corners.reshape(-1, 3)
    if not len(corners) or not np.ptp(corners, axis=0).all():
        raise ValueError("the mesh encloses no volume; sample its surface instead")
    volume = Volume(corners.min(axis=0), corners.max(axis=0), density, (), shells)
    volume.vertices, volume.faces = _checks.frozen(points), _checks.frozen(triangles)
    return volume


def sphere(hemisphere: bool, density: Density) -> Target:
    """See `Target.sphere`."""
    from otsampling.targets.sphere import Sphere

    _checks.choice("hemisphere", hemisphere, (False, True))
    if not (density is None or callable(density)):
        from otsampling.targets.sky import Sky

        return Sky(bool(hemisphere), density)
    return Sphere(bool(hemisphere), density)
