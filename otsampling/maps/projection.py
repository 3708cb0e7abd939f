"""What the rest of the package sees of a map's projection. Importing this loads no map library."""

from typing import TYPE_CHECKING

import numpy as np
import shapely

from otsampling._types import Floats, Geometries
from otsampling.geometry.outlines import mended
from otsampling.targets.base import Target

if TYPE_CHECKING:
    from otsampling.maps.system import System

UNDEFINED_CARTESIAN = 'LOCAL_CS["Undefined Cartesian SRS",UNIT["metre",1]]'
"""How a file says that its coordinates are plain x and y. In a GeoPackage it is srs_id −1."""


class OwnPlane:
    """The projection of a map whose own plane has true areas, or no place on the Earth."""

    def __init__(self, system: "System") -> None:
        self.system = system
        self.note = system.description + ("; sampled in its own plane" if system.crs else "")

    def forward(self, points: Floats) -> Floats:
        """Map coordinates to metres."""
        return points * self.system.unit

    def inverse(self, points: Floats) -> Floats:
        """Metres to map coordinates."""
        return points / self.system.unit

    def forward_shape(self, geometry: shapely.Geometry) -> shapely.Geometry:
        """A valid polygon in metres."""
        return self.forward_shapes(np.array([geometry]))[0]

    def forward_shapes(self, geometries: Geometries) -> Geometries:
        """`forward_shape` of each."""
        return mended(shapely.transform(geometries, self.forward))

    def inverse_shapes(self, geometries: Geometries) -> Geometries:
        """Valid polygons in map coordinates."""
        return mended(shapely.transform(geometries, self.inverse))


def crs_note(target: Target) -> str | None:
    """One line on the coordinate system that was assumed for a map, and how it is sampled."""
    return getattr(target.frame.projection, "note", None)
