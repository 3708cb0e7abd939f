"""Telling a GeoTIFF from a picture, which must work without the extra that reads one."""

import warnings
from pathlib import Path
from typing import NamedTuple

from otsampling._types import Floats
from otsampling.formats.read.source import decoding

_PLACING_TAGS = {33922, 34264}  # ModelTiepoint and ModelTransformation


class RasterFile(NamedTuple):
    """A raster that lies in its own place on a map."""

    path: Path
    per: str | None
    """Whether its values are per "pixel" or per "area", if the user has said."""
    ink: Floats | None = None
    """The density of a picture, which replaces the file's values."""


def is_placed(file: Path) -> bool:
    """Whether a world file or an .aux.xml file beside an image gives it a place on a map."""
    suffix = file.suffix.lower()
    ends = (f"{suffix[:2]}{suffix[-1]}w", f"{suffix}w", ".wld") if suffix else ()
    if any(file.with_suffix(end).exists() for each in ends for end in (each, each.upper())):
        return True
    notes = Path(f"{file}.aux.xml")
    return notes.is_file() and b"<GeoTransform>" in notes.read_bytes()


def is_georeferenced(file: Path) -> bool:
    """Whether a file is a TIFF with a place on a map, in its tags or in a file beside it."""
    if file.suffix.lower() not in (".tif", ".tiff") or not file.is_file():
        return False
    if is_placed(file):
        return True

    from PIL.TiffImagePlugin import PREFIXES, ImageFileDirectory_v2

    with file.open("rb") as stream, decoding("an image"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about damaged tags, which the reader will meet too
        start = stream.read(16)
        if not start.startswith(tuple(PREFIXES)):
            return False
        # Pillow knows the longer header of a BigTIFF only in its little-endian form.
        header = b"II+\0" + start[4:] if b"+" in start[2:4] else start[:8]
        tags = ImageFileDirectory_v2(header, prefix=start[:2])
        stream.seek(tags.next)
        tags.load(stream)
    return not _PLACING_TAGS.isdisjoint(tags)
