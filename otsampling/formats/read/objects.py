"""Objects of GeoPandas and trimesh. They are told by their attributes, so neither is imported."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from otsampling.formats.read.source import reading


def kind_of_object(source: Any) -> str | None:
    """Whether this is a "map", as a GeoDataFrame or GeoSeries is, or a "mesh" or scene of them."""
    for kind, names in (
        ("map", ("geometry", "crs")),
        ("mesh", ("geometry", "graph")),
        ("mesh", ("vertices", "faces")),
    ):
        if all(hasattr(source, name) for name in names):
            return kind
    return None


def opening(source: Any) -> AbstractContextManager[Any]:
    """`reading` for a path. An object is passed on as it is."""
    return nullcontext(source) if kind_of_object(source) else reading(source)


def mesh_of(source: Any) -> tuple[Any, Any, Any]:
    """The vertices, faces and any texture coordinates of a Trimesh or a Scene."""
    if hasattr(source, "graph"):
        from otsampling.formats.read.mesh.gltf import flattened

        return flattened(source)
    return source.vertices, source.faces, getattr(getattr(source, "visual", None), "uv", None)


def layer_of(frame: Any) -> Any:
    """The rows of a GeoDataFrame or GeoSeries. With no CRS they are planar, as in GeoPandas."""
    from otsampling.maps.features import Layer
    from otsampling.maps.projection import UNDEFINED_CARTESIAN

    geometries, index = np.array(frame.geometry, dtype=object), getattr(frame, "index", None)
    levels = enumerate(getattr(index, "names", ()))
    columns = {str(name): frame.index.get_level_values(k) for k, name in levels if name is not None}
    if hasattr(frame, "columns"):
        columns |= {str(name): each for name, each in frame.items() if name != frame.geometry.name}
    values = {name: column.to_numpy(dtype=object).copy() for name, column in columns.items()}
    for column, each in zip(columns.values(), values.values(), strict=True):
        each[np.asarray(column.isna())] = None
    records = [{name: values[name][row] for name in values} for row in range(len(geometries))]
    return Layer(list(geometries), records, frame.crs or UNDEFINED_CARTESIAN)
