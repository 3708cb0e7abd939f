"""From a mesh file or object to its target."""

from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from otsampling._types import Density
from otsampling.formats.read.objects import mesh_of
from otsampling.targets.base import Target
from otsampling.targets.mesh import clean_mesh, flat_axes


def mesh_target(source: Any, density: Density, mapping: str | None) -> Target:
    """Texture coordinates are read only if an image needs them."""
    is_image = isinstance(density, np.ndarray | list) and np.shape(density)[1:] not in ((), (1,))
    vertices, faces, uv = _read(source, is_image and mapping in (None, "uv"))
    if mapping == "uv" and is_image and uv is None:
        raise ValueError(
            "not all of its faces have texture coordinates, which are read from OBJ, glTF and "
            "trimesh; set mapping to an axis"
        )
    if mapping is None and is_image and uv is not None:
        mapping = None if flat_axes(*clean_mesh(vertices, faces)) else "uv"
    chosen = uv if mapping == "uv" and is_image else mapping
    return Target.mesh(vertices, faces, density=density, mapping=chosen)


def _read(source: Any, textured: bool) -> tuple[Any, Any, Any]:
    if not isinstance(source, Path):
        return mesh_of(source)
    reader = import_module(f"otsampling.formats.read.mesh{source.suffix.lower()}")
    if textured and hasattr(reader, "read_textured"):
        return reader.read_textured(source)
    vertices, faces = reader.read(source)
    return vertices, faces, None
