"""Telling a GeoTIFF from a picture, which must work without the extra that reads one."""

import warnings
from pathlib import Path

from otsampling.formats.read.source import decoding

_PLACING_TAGS = {33922, 34264}  # ModelTiepoint and ModelTransformation
_WORLD_FILES = (".tfw", ".tifw", ".tiffw", ".wld")


def is_georeferenced(file: Path) -> bool:
    """Whether a file is a TIFF with a place on a map, in its tags or in a file beside it."""
    if file.suffix.lower() not in (".tif", ".tiff") or not file.is_file():
        return False
    if any(file.with_suffix(end).exists() for each in _WORLD_FILES for end in (each, each.upper())):
        return True
    notes = Path(f"{file}.aux.xml")
    if notes.is_file() and b"<GeoTransform>" in notes.read_bytes():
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
