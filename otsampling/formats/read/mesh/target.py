"""From a mesh file or object to its target."""

from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from otsampling._types import Density
from otsampling.formats.read.objects import mesh_of
from otsampling.targets.base import Target
from otsampling.targets.mesh import clean_mesh, flat_axes


def mesh_target(source: Any, density: Density, mapping: str | None, solid: bool) -> Target:
    """Texture coordinates are read only if an image needs them."""
    if solid and mapping is not None:
        raise ValueError("mapping lays an image on a surface, so it cannot go with solid")
    if solid:
        return Target.solid(*_read(source, "read_solid")[:2], density=density)
    is_image = not callable(density) and np.shape(np.asarray(density))[1:] not in ((), (1,))
    textured = is_image and mapping in (None, "uv")
    vertices, faces, uv = _read(source, "read_textured" if textured else "read")
    if mapping == "uv" and is_image and uv is None:
        raise ValueError(
            "not all of its faces have texture coordinates, which are read from OBJ, glTF and "
            "trimesh; set mapping to an axis"
        )
    if mapping is None and is_image and uv is not None:
        is_obj = isinstance(source, Path) and source.suffix.lower() == ".obj"
        # A flat OBJ file is also an outline, over whose bounding box an image is stretched.
        mapping = None if is_obj and flat_axes(*clean_mesh(vertices, faces)) else "uv"
    chosen = uv if mapping == "uv" and is_image else mapping
    return Target.mesh(vertices, faces, density=density, mapping=chosen)


def _read(source: Any, function: str) -> tuple[Any, ...]:
    """Vertices, faces and any texture coordinates. ``read`` stands in for a missing function."""
    if not isinstance(source, Path):
        return mesh_of(source)
    reader = import_module(f"otsampling.formats.read.mesh{source.suffix.lower()}")
    return (*getattr(reader, function, reader.read)(source), None)[:3]
