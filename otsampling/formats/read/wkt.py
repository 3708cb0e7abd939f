"""Polygons in well-known text: one or several, with or without the ``SRID=…;`` of PostGIS."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from otsampling._types import Density
from otsampling.formats.read.geotiff.detection import RasterFile
from otsampling.formats.read.source import decode, decoding
from otsampling.geometry.outlines import polygons_in, union
from otsampling.targets.base import Target

_SRID = re.compile(r"SRID=(\d+);", re.IGNORECASE)
_BETWEEN_GEOMETRIES = re.compile(r"(?:(?<=\))|(?<=EMPTY))[\s;]*(?=[A-Z])", re.IGNORECASE)
_MAX_NESTING = 50  # GEOS reads collections by recursion, on a stack that it does not guard


def read_wkt(
    file: Path, density: Density | RasterFile, crs: Any, antimeridian: str | None
) -> Target:
    """The union of the polygons in a file: a map if its coordinate system is known."""
    text = re.sub(r"(?m)^[ \t]*#.*", "", decode(file.read_bytes()))
    systems = set(map(int, _SRID.findall(text))) - {0}
    if crs is None and len(systems) > 1:
        raise ValueError("the geometries have different SRIDs; transform them to one")
    characters = np.frombuffer(text.encode(), np.uint8)
    brackets = characters[(characters == ord("(")) | (characters == ord(")"))]
    if np.where(brackets == ord("("), 1, -1).cumsum().max(initial=0) > _MAX_NESTING:
        raise ValueError("its brackets are nested too deeply")
    with decoding("well-known text"), np.errstate(invalid="ignore", over="ignore"):
        texts = _BETWEEN_GEOMETRIES.split(_SRID.sub("", text).strip().rstrip(";"))
        geometry = shapely.GeometryCollection(list(shapely.from_wkt(texts, on_invalid="raise")))
    if crs is None and not systems:
        if antimeridian is not None:
            raise ValueError("antimeridian applies only to longitudes; set crs to 'EPSG:4326'")
        if not isinstance(density, RasterFile):
            return Target.polygon(union(polygons_in(geometry)), density=density)
        crs = "planar"

    from otsampling.formats.read.features import merged
    from otsampling.maps.features import Features, Layer

    layer = Layer([geometry], [{}], min(systems, default=None))
    return merged(Features.of(layer, crs, antimeridian), density)
