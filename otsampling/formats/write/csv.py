"""Tables out: CSV, UTK's text form, and the log of a run."""

import json
import numbers
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from otsampling._threads import spans
from otsampling._types import Array
from otsampling.formats.write.digits import ROWS_AT_ONCE, texts
from otsampling.render.samples import Subject

if TYPE_CHECKING:
    from otsampling.solvers.result import History

_FORMULA_STARTS = ("=", "+", "-", "@")  # a spreadsheet would run a field that starts so


def point_columns(subject: Subject, *, barycenters: bool = False) -> dict[str, Array]:
    """The columns of a CSV file, with one row for each point."""
    points, results = np.concatenate(subject.sets), subject.results
    names = _axis_names(points.shape[1])
    columns = dict(zip(names, points.T, strict=True))
    if subject.on_surface:
        columns |= _surface_columns(subject.targets[0], points)
    if results:
        columns["mass"] = np.concatenate([result.masses for result in results])
        columns["power_weight"] = np.concatenate([result.power_weights for result in results])
    if results and barycenters:
        centers = np.concatenate([result.barycenters for result in results])
        columns |= {f"barycenter_{name}": centers[:, axis] for axis, name in enumerate(names)}
    set_of = np.repeat(np.arange(len(subject.sets)), [len(each) for each in subject.sets])
    if subject.stacked:
        columns["set"] = set_of
    if subject.attributes:
        columns["feature"] = set_of
    for key in dict.fromkeys(key for record in subject.attributes for key in record):
        name = str(key)
        while name.casefold() in map(str.casefold, columns):
            name += "_"
        fields = [_field(record.get(key)) for record in subject.attributes]
        columns[name] = np.array(fields, dtype=object)[set_of]
    return columns


def _surface_columns(surface: Any, points: Array) -> dict[str, Array]:
    face, shares = surface.attach(points)
    normals = dict(zip(("nx", "ny", "nz"), surface.normals(points, face).T, strict=True))
    return normals | {"face_index": face} | {f"barycentric_{k}": shares[:, k] for k in range(3)}


def log_columns(history: "History") -> dict[str, Array]:
    """The columns of a log, with one row for the start and one for each iteration."""
    return {
        "iteration": np.arange(len(history.wasserstein)),
        "wasserstein": history.wasserstein,
        "mass_error": history.mass_error,
        "l1_error": history.l1_error,
        "seconds": history.seconds,
    }


def write_csv(columns: Mapping[str, Array], stream: BinaryIO) -> None:
    """Write a header, then the columns: arrays of numbers, or of fields ready as bytes."""
    stream.write(b",".join(map(_field, columns)) + b"\n")
    _write_rows(list(columns.values()), b",", stream)


def write_utk(sets: Sequence[Array], stream: BinaryIO) -> None:
    """Write one point a line, with a line ``#`` between sets."""
    for number, points in enumerate(sets):
        if number:
            stream.write(b"#\n")
        _write_rows(list(points.T), b" ", stream)


def _axis_names(dimension: int) -> list[str]:
    if dimension <= 3:
        return list("xyz"[:dimension])
    return [f"x{axis + 1}" for axis in range(dimension)]


def _write_rows(columns: Sequence[Array], separator: bytes, stream: BinaryIO) -> None:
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
