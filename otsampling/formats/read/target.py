"""Targets from files, by extension. Each format's library is imported only when it is needed."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from otsampling import _checks
from otsampling._types import Density
from otsampling.formats.atomic import PathLike
from otsampling.formats.read import objects
from otsampling.formats.read.geotiff.detection import RasterFile, is_georeferenced, is_placed
from otsampling.formats.read.mesh.target import mesh_target
from otsampling.formats.read.source import reading
from otsampling.targets.base import GeoFrame, MeshObject, Target

_EXTENSIONS = {
    "mesh": (".obj", ".off", ".ply", ".stl", ".msh", ".gltf", ".glb"),
    "sky": (".exr", ".hdr"),
    "wkt": (".wkt",),
    "drawing": (".svg", ".svgz"),
    "image": (
        *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".bmp", ".gif", ".webp"),
        *(".pbm", ".pgm", ".ppm", ".pnm"),
    ),
    "map": (".geojson", ".json", ".shp", ".zip", ".gpkg"),
}
_APPLIES_TO = {
    "solid": ("meshes", {"mesh"}),
    "crs": ("maps and WKT", {"map", "wkt", "raster"}),
    "where": ("maps of features", {"map"}),
    "layer": ("maps", {"map", "raster"}),
    "antimeridian": ("maps of features and WKT", {"map", "wkt"}),
    "per": ("GeoTIFF files", {"raster", "density raster"}),
    "bits": ("images", {"image", "density image"}),
    "raw": ("images", {"image", "density image"}),
    "mapping": ("meshes", {"mesh"}),
    "invert": ("images", {"image", "density image"}),
    "gamma": ("images", {"image", "density image"}),
    "white": ("images and SVG", {"image", "density image", "drawing"}),
    "density": (
        "domains; an image or GeoTIFF is its own density",
        {"mesh", "wkt", "drawing", "map"},
    ),
}


def read_target(
    path: PathLike | GeoFrame | MeshObject,
    *,
    density: Density | PathLike = None,
    solid: bool = False,
    crs: Any = None,
    where: Mapping[str, Any] | None = None,
    layer: str | None = None,
    antimeridian: str | None = None,
    per: str | None = None,
    invert: bool = False,
    gamma: float = 1.0,
    white: float | None = None,
    bits: int | None = None,
    raw: bool = False,
    mapping: str | None = None,
) -> Target:
    """Read a mesh, outline, map or image.

    Parameters
    ----------
    path : str, path, GeoDataFrame or Trimesh
        A mesh (obj, off, ply, stl, msh, gltf, glb), an outline (svg, wkt), a map (geojson, shp,
        zip, gpkg), an image (png, jpg, tif and others) or an environment map (exr, hdr), told by
        its extension. A GeoTIFF is a map whose values are the density.
    density : function, array, path or str, optional
        As for `Target`, an image file to lay over the domain's bounding box, or a GeoTIFF or an
        image with a world file, which lies in its own place on a map. On a map of features, text
        without an image's extension is an attribute: each feature's total, spread evenly over it.
    solid : bool
        Take the inside of a closed mesh, or the volume elements of a Gmsh file, not the surface.
    crs : str or int, optional
        The coordinate system of a map or of WKT, such as ``"EPSG:3035"``, whatever the file says.
        ``"planar"`` takes the coordinates as plain x and y.
    where : mapping, optional
        Keep the features of a map whose attributes have these values, or one of a list of them.
        The features kept are merged.
    layer : str, optional
        The layer of a GeoPackage or zip file that holds several, or the band of a GeoTIFF.
    antimeridian : {"cross", "avoid"}, optional
        Whether an edge of over 180°, as from longitude 178 to −179, goes the short way round or
        as it is written. It is asked for where both are plausible.
    per : {"pixel", "area"}, optional
        Whether a GeoTIFF holds counts per pixel or a density per area. It is asked for where the
        pixels' areas differ enough to matter.
    invert : bool
        Make the light parts of an image dense.
    gamma : float
        Raise an image's darkness to this power. Above 1, the contrast grows.
    white : float, optional
        The tone, from 0 (black) to 1, at which an image or an SVG becomes bare paper.
    bits : int, optional
        How many of a 16-bit image's bits are in use, such as 12.
    raw : bool
        Take an image's stored values as the density, as for a mask: white is dense.
    mapping : {"uv", "x", "y", "z"}, optional
        Lay an image on a mesh by its texture coordinates, or along an axis. By default a surface
        takes it by texture coordinates, or else from above if it is a terrain.

    Returns
    -------
    Target
        In the file's own coordinates, but with y up: an image spans (0, 0) to (width, height)
        in pixels, an SVG is in its user units, and a flat mesh drops its constant axis. A map's
        areas and distances are in metres.
    """
    with objects.opening(path) as file:
        kind = objects.kind_of_object(file) or kind_of(file)
    _checks.choice("mapping", mapping, (None, "uv", "x", "y", "z"))
    _checks.choice("per", per, (None, "pixel", "area"))
    roles, raster, picture = {kind}, None, file if kind == "image" else None
    given = {"density": density, "crs": crs, "where": where, "layer": layer, "white": white}
    given |= {"antimeridian": antimeridian, "per": per, "bits": bits, "mapping": mapping}
    if isinstance(density, os.PathLike) or (isinstance(density, str) and _is_file(density, kind)):
        with reading(density) as source:
            is_raster = kind in ("map", "wkt") and is_georeferenced(source)
            if is_raster or (kind in ("map", "wkt") and is_placed(source)):
                raster = RasterFile(source, per)
        roles.add("density raster" if is_raster else "density image")
        picture, density = None if is_raster else density, None
    used = {name: value is not None for name, value in given.items()}
    _checks.choice("solid", solid, (False, True))
    used |= {"solid": solid, "raw": raw, "invert": invert, "gamma": gamma != 1}
    _check_options(file, roles, used)

    if picture is not None:
        from otsampling.formats.read.image.density import image_target, read_density

        ink = read_density(picture, invert=invert, gamma=gamma, white=white, bits=bits, raw=raw)
        if kind == "image":
            return image_target(ink)
        density, raster, white = ink, raster and raster._replace(ink=ink), None
    with objects.opening(path):
        if kind == "mesh":
            return mesh_target(file, density, mapping, solid)
        if kind == "sky":
            from otsampling.formats.read.sky import read_sky

            return Target.sphere(density=read_sky(file))
        if kind == "wkt":
            from otsampling.formats.read.wkt import read_wkt

            return read_wkt(file, raster or density, crs, antimeridian)
        if kind == "drawing":
            from otsampling.formats.read.svg.document import read_drawing

            return read_drawing(file, density, white)
        if kind == "raster":
            from otsampling.formats.read.geotiff.raster import read_raster

            return read_raster(file, crs, layer, per)
        from otsampling.formats.read.features import merged, read_map

        return merged(read_map(file, crs, where, layer, antimeridian), raster or density)


def kind_of(path: PathLike) -> str:
    """Whether a file is a "mesh", "wkt", "drawing", "image", "sky", "map" or placed "raster"."""
    if is_georeferenced(Path(path)):
        return "raster"
    extension = Path(path).suffix.lower()
    for kind, extensions in _EXTENSIONS.items():
        if extension in extensions:
            return kind
    known = " ".join(name for extensions in _EXTENSIONS.values() for name in extensions)
    raise ValueError(f"a target cannot be read from {extension or 'this file'}; use one of {known}")


def _is_file(density: str, kind: str) -> bool:
    """On a map of features, text without an image's extension is an attribute."""
    return kind != "map" or Path(density).suffix.lower() in _EXTENSIONS["image"]


def _check_options(file: Any, roles: set[str], used: dict[str, bool]) -> None:
    """Refuse an option that this kind of file would ignore."""
    for name, (description, kinds) in _APPLIES_TO.items():
        if used[name] and not roles & kinds:
            source = file if isinstance(file, Path) else type(file).__name__
            raise ValueError(f"{source}: {name} applies only to {description}")
