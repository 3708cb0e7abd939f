"""PLY out: a binary point cloud, with the same fields as a CSV file."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from otsampling.formats.write.csv import point_columns
from otsampling.render.samples import Samples
from otsampling.render.style import Style
from otsampling.targets.embedding import Embedding

_TYPES = {"f": ("double", "<f8"), "i": ("int", "<i4")}


def _in_space(columns: Mapping[str, np.ndarray], embedding: Embedding) -> dict[str, np.ndarray]:
    """The columns of points on a flat mesh, with its axis put back, and with its normals."""
    normals = embedding.normals(np.column_stack([columns["x"], columns["y"]]))
    placed = dict(columns) | dict(zip(("nx", "ny", "nz"), normals.T, strict=True))
    for prefix in ("", "barycenter_"):
        if prefix + "x" in columns:
            axes = [columns[prefix + "x"], columns[prefix + "y"]]
            axes.insert(embedding.axis, np.where(np.isnan(axes[0]), np.nan, embedding.level))
            placed |= {prefix + name: axis for name, axis in zip("xyz", axes, strict=True)}
    return placed


def write(samples: Samples, path: Path, style: Style) -> None:
    """Write one vertex a row. Viewers need all of x, y and z, so those missing are 0."""
    columns = point_columns(samples, barycenters=style.barycenters, radii=style.radii)
    if samples.targets and (embedding := samples.targets[0].embedding):
        columns = _in_space(columns, embedding)
    count = len(columns["x"])
    fields = dict.fromkeys("xyz", np.zeros(count)) | {
        name: column for name, column in columns.items() if column.dtype.kind in _TYPES
    }
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {count}"]
    header += [f"property {_TYPES[each.dtype.kind][0]} {name}" for name, each in fields.items()]
    layout = [(name, _TYPES[each.dtype.kind][1]) for name, each in fields.items()]
    with path.open("wb") as stream:
        stream.write("\n".join([*header, "end_header\n"]).encode())
        stream.write(np.rec.fromarrays(list(fields.values()), dtype=layout).tobytes())
