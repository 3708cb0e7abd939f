"""Environment maps in latitude and longitude: OpenEXR and Radiance HDR files."""

from pathlib import Path

import numpy as np

from otsampling import _checks
from otsampling._types import Floats
from otsampling.formats.read.source import decoding, extra
from otsampling.render.tone import LUMINANCE


def read_sky(file: Path) -> Floats:
    """The luminance, in linear light. Lossy compression leaves negative values, which become 0."""
    bands = _exr(file) if file.suffix.lower() == ".exr" else _radiance(file)
    light = bands[..., :3] @ np.array(LUMINANCE, np.float32) if bands.ndim == 3 else bands
    if np.isposinf(light).any():
        raise ValueError("some pixels are infinite; export it with 32-bit floats, or darker")
    return np.maximum(light, 0)


def _check_shape(rows: int, columns: int) -> None:
    _checks.within_limit("the number of pixels", rows * columns, _checks.MAX_PIXELS)
    if abs(columns - 2 * rows) > 1:
        raise ValueError(
            f"{columns} × {rows} pixels is no map of latitude and longitude, which is twice as "
            "wide as it is high; convert it to one"
        )


def _exr(file: Path) -> np.ndarray:
    library = extra("OpenEXR", "hdr", "EXR files")
    with decoding("an EXR file"):
        header = library.File(str(file), header_only=True).header()
        window, shown = (np.array(header[name], int) for name in ("dataWindow", "displayWindow"))
    if (window != shown).any():
        raise ValueError("its data window differs from its display window; export all of it")
    _check_shape(*(window[1] - window[0] + 1)[::-1].tolist())
    with decoding("an EXR file"):
        channels = library.File(str(file)).channels()
    for name in ("RGB", "RGBA", "Y", *(channels if len(channels) == 1 else ())):
        if name in channels:
            return np.asarray(channels[name].pixels, np.float32)
    raise ValueError(f"it needs the channels R, G and B, or Y; it has {', '.join(channels)}")


def _radiance(file: Path) -> np.ndarray:
    library, data = extra("imagecodecs", "hdr", "Radiance HDR files"), file.read_bytes()
    head, _, rest = data.partition(b"\n\n")
    size = rest[:64].partition(b"\n")[0].split()
    if not (data.startswith(b"#?") and size[::2] == [b"-Y", b"+X"] and b"rle_xyze" not in head):
        raise ValueError("this is not a Radiance HDR file of RGB rows from the top down")
    with decoding("a Radiance HDR file"):
        rows, columns = map(int, size[1::2])
    _check_shape(rows, columns)
    with decoding("a Radiance HDR file"):
        return np.asarray(library.rgbe_decode(data))
