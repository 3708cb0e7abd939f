"""PDF out: one page, with no date in it. Matplotlib's PDFs cannot overprint one ink on another."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from otsampling._threads import spans
from otsampling._types import Floats
from otsampling.formats.write.digits import ROWS_AT_ONCE, texts
from otsampling.render.colors import channels
from otsampling.render.compose import picture
from otsampling.render.samples import Samples
from otsampling.render.scene import Dots, Shapes
from otsampling.render.sheet import Sheet
from otsampling.render.style import Style

_POINTS = 72  # in an inch
_STEPS = 1_000_000  # along the longer side: coordinates are whole, as PDF has no exponents
_FAR = 2**30  # viewers hold whole numbers in 32 bits
_FIRST_LAYER = 5  # its object's number, after the catalogue, the pages, the page and its contents


def write(samples: Samples, path: Path, style: Style) -> None:
    scene, sheet = picture(samples, style)
    across, down = sheet.view[2:]
    zoom = _STEPS / max(across, down)
    right, bottom = across * zoom, down * zoom
    width, height = _POINTS * sheet.inches
    steps = sheet._replace(view=(0, 0, right, bottom), scale=sheet.scale * zoom)

    page = f"{width / right:.12f} 0 0 {-height / bottom:.12f} 0 {height:.6f} cm 1 J 1 j\n".encode()
    page += _paints([scene.background], b"rg")[0] + f"0 0 {right:.3f} {bottom:.3f} re f\n".encode()
    forms, names = [], ""
    for number, layer in enumerate(scene.layers):
        blends = bool(scene.blend and layer.label)
        page += b"q %b/L%d Do Q\n" % (b"/Ink gs " * blends, number)
        names += f"/L{number} {_FIRST_LAYER + number} 0 R "
        head = f"/Subtype /Form /BBox [ 0 0 {right:.3f} {bottom:.3f} ] "
        head += "/Group << /S /Transparency >> " * blends
        marks = _dots(layer, steps) if isinstance(layer, Dots) else _shapes(layer, steps)
        forms.append(_stream(head, b"1 J 1 j\n" + b"".join(marks)))
    ink = f"/ExtGState << /Ink << /BM /{scene.blend.title()} >> >> " if scene.blend else ""
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [ 3 0 R ] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [ 0 0 {width:.6f} {height:.6f} ] /Contents 4 0 R "
        f"/Resources << /XObject << {names}>> {ink}>> >>".encode(),
        _stream("", page),
    ]
    path.write_bytes(_document(objects + forms))


def _dots(layer: Dots, sheet: Sheet) -> Iterator[bytes]:
    """A disc is a line one step long, with round ends."""
    palette, shades = layer.palette_and_shades()
    paints = _paints(palette, b"RG")
    widths = np.broadcast_to(2 * layer.radius * sheet.scale, len(shades)).round().astype(int)
    for start, stop in spans(len(shades), ROWS_AT_ONCE):
        shown = start + np.flatnonzero(widths[start:stop])  # a width of 0 would be a hairline
        x, y = _whole(sheet.place(layer.centers[shown])).T
        paint = np.where(np.diff(shades[shown], prepend=-1), paints[shades[shown]], b"")
        template = b"".join((paint + b"%b w %b %b m %b %b l S\n").tolist())
        yield template % tuple(texts(np.column_stack([widths[shown], x, y, x + 1, y]).ravel()))


def _shapes(layer: Shapes, sheet: Sheet) -> Iterator[bytes]:
    is_filled, is_stroked = layer.palette[0] != "none", layer.stroke != "none"
    first_vertex, first_run = layer.paths.starts()
    drawn = np.flatnonzero(layer.paths.shape_sizes)
    operators = np.full(len(layer.paths.vertices), b"%b %b l ", object)
    operators[first_vertex[:-1]] = b"%b %b m "
    ending = b"B\n" if is_filled and is_stroked else b"f\n" if is_filled else b"S\n"
    operators[first_vertex[first_run[drawn + 1]] - 1] += ending
    if is_filled:
        paints = _paints(layer.palette, b"rg")[0 if layer.shades is None else layer.shades[drawn]]
        starts = first_vertex[first_run[drawn]]
        operators[starts] = np.asarray(paints, object) + operators[starts]
    if is_stroked:
        yield _paints([layer.stroke], b"RG")[0] + b"%.1f w\n" % (layer.width * sheet.scale)
    for start, stop in spans(len(operators), ROWS_AT_ONCE):
        vertices = _whole(sheet.place(layer.paths.vertices[start:stop]))
        yield b"".join(operators[start:stop].tolist()) % tuple(texts(vertices.ravel()))


def _whole(places: Floats) -> np.ndarray:
    return places.clip(-_FAR, _FAR).round().astype(int)


def _paints(palette: Sequence[str], operator: bytes) -> np.ndarray:
    rows = channels(palette).tolist()
    return np.array([b"%.4f %.4f %.4f %b " % (r, g, b, operator) for r, g, b in rows], object)


def _stream(head: str, content: bytes) -> bytes:
    packed = zlib.compress(content, 1)
    head = f"<< {head}/Filter /FlateDecode /Length {len(packed)} >>"
    return b"%b\nstream\n%b\nendstream" % (head.encode(), packed)


def _document(objects: Sequence[bytes]) -> bytes:
    """Numbered objects, of which the first is the catalogue, and the table of their offsets."""
    parts = [b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n"]
    parts += [b"%d 0 obj\n%b\nendobj\n" % pair for pair in enumerate(objects, 1)]
    *offsets, end = np.cumsum([len(part) for part in parts]).tolist()
    table = b"".join(b"%010d 00000 n \n" % offset for offset in offsets)
    return b"".join(parts) + (
        b"xref\n0 %d\n0000000000 65535 f \n%btrailer\n<< /Size %d /Root 1 0 R >>\n"
        b"startxref\n%d\n%%%%EOF\n" % (len(parts), table, len(parts), end)
    )
