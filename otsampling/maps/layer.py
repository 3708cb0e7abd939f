"""What every reader of a map returns."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import shapely


class Layer(NamedTuple):
    """A map as its file gives it."""

    geometries: Sequence[shapely.Geometry | None]
    attributes: Sequence[dict[str, Any]]
    crs: Any
    """What the file names, in any form that pyproj takes, or None."""
