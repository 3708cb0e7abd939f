"""The radii and colours that the user gave, and a layer for each class."""

import colorsys
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from otsampling import _checks
from otsampling._types import Floats, Indices
from otsampling.render.colors import channels, colors_of, for_each_point, hex_color
from otsampling.render.samples import Samples
from otsampling.render.scene import Dots, Scene, Shapes
from otsampling.render.style import Style
from otsampling.render.tone import LUMINANCE

_CLASS_COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f3c8d")
"""Mostly Okabe and Ito's, which colour-blind readers can tell apart."""
_GOLDEN_ANGLE = 0.381966  # of a turn: hues that far apart never repeat


def point_radii(samples: Samples, radii: ArrayLike) -> Floats:
    """The radius of each point, from one for each point or class."""
    values = _checks.numbers("radius", for_each_point("radius", radii, samples.class_sizes))
    if values.ndim != 1 or values.min() < 0 or not values.any():
        raise ValueError("radius must hold one number for each point, none negative, not all 0")
    return values


def styled(scene: Scene, samples: Samples, style: Style) -> Scene:
    """The scene with the style's radii, colours and background."""
    sizes, layers = samples.class_sizes, list(scene.layers)
    names, scales = [layer.name for layer in layers], {}
    varies = style.radii is not None or style.color is not None or samples.classes
    if varies and samples.in_volume and style.cells:
        raise ValueError(
            "a volume's cells hide its points; to size or colour them, leave out cells"
        )
    if style.cell_color is not None:
        if "cells" not in names or samples.targets[0].dimension > 2:
            raise ValueError("cell_color needs the cells of a result in the plane or on a line")
        colors = colors_of("cell_color", style.cell_color, sizes, style.cmap)
        cells = layers[names.index("cells")]
        assert isinstance(cells, Shapes)
        layers[names.index("cells")] = cells._replace(palette=colors.palette, shades=colors.shades)
        scales["cells"] = colors.scale

    place = names.index("sites")
    sites = layers[place]
    assert isinstance(sites, Dots)
    is_dark = bool(channels([style.background])[0] @ LUMINANCE < 0.5)
    if is_dark and (style.marks or not {"domain", "cells"} & set(names)):
        sites = sites._replace(color="#ffffff")
    elif style.marks:
        sites = sites._replace(color="#000000")
    rows = slice(None) if sites.rows is None else sites.rows
    if style.radii is not None:
        unit = samples.targets[0].frame.scale if sites.rows is not None else 1
        sites = sites._replace(radius=point_radii(samples, style.radii)[rows] / unit)
    if style.color is not None or samples.classes:
        given = _class_colors(len(sizes)) if style.color is None else style.color
        colors = colors_of("color", given, sizes, style.cmap)
        sites = sites._replace(colors=colors._replace(shades=colors.shades[rows]))
        scales["points"] = colors.scale
    parts = [sites.take(slice(None))]
    if samples.classes:
        class_of = np.repeat(np.arange(len(sizes)), sizes)[rows]
        parts = list(_by_class(sites, class_of, samples))
    layers[place : place + 1] = parts
    blend = ("screen" if is_dark else "multiply") if style.marks and len(parts) > 1 else None
    bars = {name: scale for name, scale in scales.items() if scale}
    return scene._replace(layers=layers, background=style.background, blend=blend, scales=bars)


def _class_colors(count: int) -> list[str]:
    more = range(count - len(_CLASS_COLORS))
    hues = [colorsys.hls_to_rgb(k * _GOLDEN_ANGLE % 1, 0.42, 0.7) for k in more]
    return [*_CLASS_COLORS[:count], *(hex_color("color", hue) for hue in hues)]


def _by_class(sites: Dots, class_of: Indices, samples: Samples) -> Iterator[Dots]:
    """Plotter software takes a layer's number from the start of its label."""
    ends = np.searchsorted(class_of, np.arange(len(samples.classes) + 1))
    for number, name in enumerate(samples.classes, 1):
        part = sites.take(slice(ends[number - 1], ends[number]))
        yield part._replace(name=f"sites-{number}", label=f"{number} {name}")
