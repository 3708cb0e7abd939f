"""Stanford PLY, as text or in either byte order, with faces of any sizes or triangle strips."""

import re
import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np

from otsampling._types import Indices
from otsampling.formats.read.mesh import records
from otsampling.formats.read.source import Lines, decode

_OLD_NAMES = ("char", "uchar", "short", "ushort", "int", "uint", "float", "double")
_NEW_NAMES = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "float32", "float64")
_TYPES = dict(
    zip((*_OLD_NAMES, *_NEW_NAMES, "int64", "uint64"), 2 * "bBhHiIfd" + "qQ", strict=True)
)
_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_BINARY_HEADER = (
    rb"(?s)(?>.*?[\r\n][ \t]*format\s+binary).*?[\r\n][ \t]*end_header[ \t]*(?:\r\n?|\n)"
)
_MAX_HEADER_BYTES = 100_000  # room for a thousand comments
_FACE_ELEMENTS = ("face", "tristrips")
_CUT_SHORT = "the file is cut short: it holds less than its header lists"


class Property(NamedTuple):
    """A field of a record. Types are `struct` codes."""

    name: str
    type: str
    length_type: str | None = None
    """Of the count before a list; None for a single number."""


class Element(NamedTuple):
    """A table of records."""

    length: int
    properties: list[Property]

    def position(self, *names: str) -> int:
        """Where the property with one of these names stands."""
        for position, field in enumerate(self.properties):
            if field.name in names:
                return position
        raise ValueError(f"the header lists no property {names[0]}")


def read(file: Path) -> records.Mesh:
    """The vertices and faces."""
    data = file.read_bytes()
    binary = re.match(_BINARY_HEADER, data[:_MAX_HEADER_BYTES])
    lines = records.filled_lines(decode(binary[0] if binary else data))
    order, elements, header_length = _header(lines)
    vertex = elements.get("vertex", Element(0, []))
    records.check_count("vertices", vertex.length)
    lists = {name: _corner_list(elements[name]) for name in _FACE_ELEMENTS if name in elements}
    records.check_count("faces", sum(elements[name].length for name in lists))
    has_z = any(field.name == "z" for field in vertex.properties)
    axes = [vertex.position(axis) for axis in ("xyz" if has_z else "xy")]
    if any(field.length_type for field in vertex.properties[: max(axes) + 1]):
        raise ValueError("a vertex must give its coordinates before any list")

    if binary and order:
        tables, offset = {}, binary.end()
        for name, element in elements.items():
            tables[name], offset = _binary_table(data, offset, element, order)
        records.check_padding(data[offset:])
        vertices = np.column_stack([tables["vertex"][axis].values for axis in axes])
        return vertices, _faces({name: tables[name][k] for name, k in lists.items()}, len(vertices))

    sections, start = {}, header_length
    for name, element in elements.items():
        sections[name] = records.section(lines, start, element.length, f"{name} records")
        start += element.length
    records.check_end(lines, start)
    corners = {}
    for name, position in lists.items():
        skipped = [field.length_type is not None for field in elements[name].properties[:position]]
        corners[name] = records.counted_lists(sections[name], skipped)
    vertices = records.coordinates(sections["vertex"], axes)
    return vertices, _faces(corners, len(vertices), sections.get("face"))


def _corner_list(element: Element) -> int:
    """Which property lists the vertices."""
    position = element.position("vertex_indices", "vertex_index")
    if not element.properties[position].length_type:
        raise ValueError("a face must list its vertices")
    return position


def _faces(
    corners: dict[str, records.Ragged], vertex_count: int, lines: Lines | None = None
) -> records.Faces:
    """The polygons, then the triangles of the strips."""
    if "tristrips" not in corners:
        return records.faces_of(corners["face"], vertex_count, lines)
    corners["tristrips"] = _strip_triangles(corners["tristrips"])
    joined = records.Ragged(*map(np.concatenate, zip(*corners.values(), strict=True)))
    return records.faces_of(joined, vertex_count)


def _strip_triangles(strips: records.Ragged) -> records.Ragged:
    """Any three indices in a row are a triangle, and every second one is reversed. −1 restarts."""
    indices = np.insert(strips.values.astype(np.float64), strips.starts, -1)
    place = np.arange(len(indices))
    rank = place - np.maximum.accumulate(np.where(indices == -1, place, 0))
    last = place[rank >= 3]
    odd = 1 - rank[last] % 2
    a, b, c = indices[last - 2 + odd], indices[last - 1 - odd], indices[last]
    triangles = np.column_stack([a, b, c])[(a != b) & (b != c) & (c != a)]
    return records.Ragged(triangles.ravel(), np.full(len(triangles), 3))


def _header(lines: Lines) -> tuple[str, dict[str, Element], int]:
    """The byte order (empty for text), the elements that have records, and the header's length."""
    if not lines.texts or lines.texts[0].lower() != "ply":
        raise ValueError("a PLY file starts with the word ply")
    order, elements = "", {}
    properties: list[Property] = []
    for position, line in enumerate(lines.texts):
        match line.split():
            case ["format", name, _] if name in _BYTE_ORDERS:
                order = _BYTE_ORDERS[name]
            case ["element", name, length] if length.isdecimal() and name not in elements:
                properties = []
                elements[name] = Element(int(length), properties)
            case ["property", "list", length, kind, name] if (
                kind in _TYPES and _TYPES.get(length, "f") not in "fd"
            ):
                properties.append(Property(name, _TYPES[kind], _TYPES[length]))
            case ["property", kind, name] if kind in _TYPES:
                properties.append(Property(name, _TYPES[kind]))
            case ["format" | "element" | "property", *_]:
                raise lines.fault(position, "a line of a PLY header")
            case ["end_header"]:
                filled = {name: table for name, table in elements.items() if all(table)}
                return order, filled, position + 1
    raise ValueError("the file is cut short: it has no end_header")


def _binary_table(
    data: bytes, offset: int, element: Element, order: str
) -> tuple[list[records.Ragged], int]:
    """The values of each property, and the offset of the next element."""
    if element.length * len(element.properties) > len(data) - offset:
        raise ValueError(_CUT_SHORT)
    starts, sizes, end = _repeated_layout(data, offset, element, order) or _walk(
        data, offset, element, order
    )
    columns = [
        records.gather(_at_every_byte(data, order + field.type), start, size, _width(field.type))
        for field, start, size in zip(element.properties, starts.T, sizes.T, strict=True)
    ]
    return columns, end


def _repeated_layout(
    data: bytes, offset: int, element: Element, order: str
) -> tuple[np.ndarray, Indices, int] | None:
    """What `_walk` would find, if every record is laid out like the first."""
    starts, sizes, first_end = _walk(data, offset, element._replace(length=1), order)
    stride = first_end - offset
    end = offset + stride * element.length
    if end > len(data):
        return None
    starts = starts + stride * np.arange(element.length)[:, None]
    for field, start, size in zip(element.properties, starts.T, sizes[0], strict=True):
        kind = field.length_type
        if kind and (_at_every_byte(data, order + kind)[start - _width(kind)] != size).any():
            return None
    return starts, np.broadcast_to(sizes, starts.shape), end


def _walk(data: bytes, offset: int, element: Element, order: str) -> tuple[Indices, Indices, int]:
    """The offset and number of values of each property of each record, and where they end."""
    fields = [
        (field.length_type and struct.Struct(order + field.length_type), _width(field.type))
        for field in element.properties
    ]
    starts, sizes = [], []
    for _ in range(element.length):
        for length, width in fields:
            size = 1
            if length and offset + length.size <= len(data):
                (size,) = length.unpack_from(data, offset)
            offset += length.size if length else 0
            starts.append(offset)
            sizes.append(size)
            offset += size * width
            if size < 0 or offset > len(data):
                raise ValueError(_CUT_SHORT)
    shape = (element.length, len(fields))
    return np.reshape(starts, shape), np.reshape(sizes, shape), offset


def _width(code: str) -> int:
    return struct.calcsize("<" + code)


def _at_every_byte(data: bytes, code: str) -> np.ndarray:
    """A view whose entry i is the number that starts at byte i."""
    return np.ndarray((len(data) - struct.calcsize(code) + 1,), code, data, strides=(1,))
