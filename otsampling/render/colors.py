"""The user's colours and values, as a palette and each point's place in it."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from otsampling._types import Floats, Indices

_LEVELS = 256  # of a colour map
_NO_VALUE = "#d9d9d9"


class Colors(NamedTuple):
    """A colour for each point or cell."""

    palette: Sequence[str]
    shades: Indices
    scale: tuple[Any, float, float] | None = None
    """The colour map and the values at its ends, if the colours stand for numbers."""


def channels(palette: Sequence[str]) -> Floats:
    """(k, 3) the sRGB tones of colours written as #rrggbb."""
    return np.frombuffer(bytes.fromhex("".join(palette).replace("#", "")), "3u1") / 255


def hex_color(name: str, color: Any, remedy: str = "") -> str:
    """One of Matplotlib's colours as #rrggbb."""
    from matplotlib.colors import is_color_like, to_hex, to_rgba

    if not is_color_like(color) or to_rgba(color)[3] < 1:
        raise ValueError(
            f"{name} must be an opaque colour, such as red or #ff8800; got {color!r}{remedy}"
        )
    return to_hex(color)


def color_map(name: Any) -> Any:
    from matplotlib import colormaps

    try:
        return colormaps.get_cmap("viridis" if name is None else name)
    except (TypeError, ValueError):
        raise ValueError(f"cmap must name a colour map, such as viridis; got {name!r}") from None


def colors_of(name: str, given: Any, sizes: Sequence[int], cmap: Any) -> Colors:
    """From one colour, or from colours, numbers or labels for each class or point."""
    is_triple = isinstance(given, tuple) and len(given) in (3, 4) and isinstance(given[0], Real)
    if is_triple or isinstance(given, str):
        return Colors([hex_color(name, given)], np.zeros(sum(sizes), int))
    values = for_each_point(name, given, sizes)
    if values.ndim == 1 and values.dtype.kind in "biuf":
        return _mapped(values.astype(float), color_map(cmap))
    if values.ndim == 1:
        labels, shades = np.unique(values.astype(str), return_inverse=True)
        if cmap is None:
            remedy = '. To colour by labels, give a cmap, such as "tab10"'
            return Colors([hex_color(name, each, remedy) for each in labels.tolist()], shades)
        table = color_map(cmap)
        is_list = len(labels) <= table.N < _LEVELS  # a map of a few distinct colours
        places = np.arange(len(labels)) if is_list else np.linspace(0, 1, len(labels))
        return Colors(_palette(table(places)), shades)
    is_rgb = values.shape[1:] in ((3,), (4,)) and values.dtype.kind in "iuf"
    if not (is_rgb and ((values >= 0) & (values <= 1)).all() and (values[:, 3:] == 1).all()):
        raise ValueError(f"rows of {name} must be opaque red, green and blue, each from 0 to 1")
    keys = np.rint(255 * values[:, :3]).astype(int) @ (1 << 16, 1 << 8, 1)
    keys, shades = np.unique(keys, return_inverse=True)
    return Colors([f"#{key:06x}" for key in keys.tolist()], shades)


def for_each_point(name: str, given: Any, sizes: Sequence[int]) -> np.ndarray:
    """A row for each point, from one for each point or for each class of these sizes."""
    wanted = f"{name} must have one entry, or one for each of the {sum(sizes):,} points"
    wanted += f" or of the {len(sizes)} classes" * (len(sizes) > 1)
    try:
        is_masked = np.ma.is_masked(given)
        values = given.astype(float).filled(np.nan) if is_masked else np.asarray(given)
    except ValueError:
        raise ValueError(f"{wanted}, all of one form") from None
    if not values.ndim or len(values) not in (sum(sizes), len(sizes)):
        raise ValueError(f"{wanted}; got shape {values.shape}")
    return values if len(values) == sum(sizes) else np.repeat(values, sizes, axis=0)


def _mapped(values: Floats, cmap: Any) -> Colors:
    """The colour map spans the finite values. NaN is grey."""
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    if low == high:
        low, high = low - (abs(low) or 1), high + (abs(high) or 1)
    levels = np.clip((values - low) / (high - low) * _LEVELS, 0, _LEVELS - 1)
    palette = [*_palette(cmap((np.arange(_LEVELS) + 0.5) / _LEVELS)), _NO_VALUE]
    return Colors(palette, np.nan_to_num(levels, nan=_LEVELS).astype(int), (cmap, low, high))


def _palette(tones: Floats) -> list[str]:
    return [f"#{row.tobytes().hex()}" for row in np.rint(255 * tones[:, :3]).astype(np.uint8)]
