"""CSV out: one row for each point."""

import json
import numbers
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from otsampling._threads import spans
from otsampling._types import Floats
from otsampling.formats.write.digits import ROWS_AT_ONCE, texts
from otsampling.render.appearance import point_radii
from otsampling.render.samples import Samples
from otsampling.render.style import Style

_FORMULA_STARTS = ("=", "+", "-", "@")  # a spreadsheet would run a field that starts so


def write(samples: Samples, path: Path, style: Style) -> None:
    with path.open("wb") as stream:
        write_csv(point_columns(samples, barycenters=style.barycenters, radii=style.radii), stream)


def point_columns(
    samples: Samples, *, barycenters: bool = False, radii: ArrayLike | None = None
) -> dict[str, np.ndarray]:
    """The columns of a CSV file, with one row for each point."""
    points, results = np.concatenate(samples.sets), samples.results
    axes = range(samples.dimension)
    names = ["xyz"[axis] if len(axes) <= 3 else f"x{axis + 1}" for axis in axes]
    columns = dict(zip(names, points.T, strict=True))
    if samples.on_surface:
        columns |= _surface_columns(samples.targets[0], points)
    if results:
        columns["mass"] = np.concatenate([result.masses for result in results])
        columns["power_weight"] = np.concatenate([result.power_weights for result in results])
    if results and barycenters:
        centers = np.concatenate([result.barycenters for result in results])
        columns |= {f"barycenter_{name}": centers[:, axis] for axis, name in enumerate(names)}
    set_of = np.repeat(np.arange(len(samples.sets)), [len(each) for each in samples.sets])
    if samples.stacked:
        columns["set"] = set_of
    if radii is not None:
        columns["radius"] = point_radii(samples, radii)
    if samples.classes:
        columns["class"] = np.array(samples.class_of)[set_of]
    if samples.named:
        names_of = np.array([_field(name) for name in samples.classes], object)
        columns["class_name"] = names_of[columns["class"]]
    if samples.attributes:  # counted from 0 in each class
        first = np.searchsorted(samples.class_of, columns["class"]) if samples.classes else 0
        columns["feature"] = set_of - first
    for key in dict.fromkeys(key for record in samples.attributes for key in record):
        fields = [_field(record.get(key)) for record in samples.attributes]
        columns[unused_name(str(key), columns)] = np.array(fields, dtype=object)[set_of]
    return columns


def unused_name(name: str, taken: Iterable[str]) -> str:
    """A name that differs from those taken by more than case, as SQLite needs."""
    folded = {other.casefold() for other in taken}
    while name.casefold() in folded:
        name += "_"
    return name


def _surface_columns(surface: Any, points: Floats) -> dict[str, np.ndarray]:
    face, shares = surface.attach(points)
    normals = dict(zip(("nx", "ny", "nz"), surface.normals(points, face).T, strict=True))
    return normals | {"face_index": face} | {f"barycentric_{k}": shares[:, k] for k in range(3)}


def write_csv(columns: Mapping[str, np.ndarray], stream: BinaryIO) -> None:
    """Write a header, then the columns: arrays of numbers, or of fields ready as bytes."""
    stream.write(b",".join(map(_field, columns)) + b"\n")
    write_rows(list(columns.values()), b",", stream)


def write_rows(columns: Sequence[np.ndarray], separator: bytes, stream: BinaryIO) -> None:
    for start, stop in spans(len(columns[0]), ROWS_AT_ONCE):
        parts = [column[start:stop] for column in columns]
        fields = [part if part.dtype == object else texts(part) for part in parts]
        stream.write(b"\n".join(map(separator.join, zip(*fields, strict=True))) + b"\n")


def _field(value: Any) -> bytes:
    """One CSV field, in which text stays text."""
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False, default=str)
    text = "" if value is None else value.hex() if isinstance(value, bytes) else str(value)
    if not isinstance(value, numbers.Number) and text.lstrip().startswith(_FORMULA_STARTS):
        text = "'" + text
    if any(mark in text for mark in ',;"\t\r\n'):
        text = '"' + text.replace('"', '""') + '"'
    return text.encode(errors="replace")
