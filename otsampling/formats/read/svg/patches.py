"""Painted areas, and the ink that they leave when laid on white paper in order."""

from itertools import compress
from typing import NamedTuple

import numpy as np
import shapely

from otsampling._types import Floats, Geometries, Mask
from otsampling.formats.read.svg.fill import faces_of
from otsampling.geometry.outlines import merge, polygons_in

_SLIVER = 1e-9  # of an area: what rounding leaves between outlines that should coincide


class Patch(NamedTuple):
    """A painted area, in the drawing's user units."""

    shape: shapely.Geometry
    tone: float
    """From 0 (black) to 1 (white)."""
    opacity: float = 1.0


def inks(tone: Floats | float, opacity: Floats | float, white: float) -> Mask:
    """Whether paint is darker than ``white`` even on bare paper."""
    return np.less(1 - opacity * (1 - tone), white)


def erases(tone: Floats | float, opacity: Floats | float, white: float) -> Mask:
    """Whether paint is as light as ``white`` even over black."""
    return np.greater_equal(opacity * tone, white)


def inked(patches: list[Patch], white: float) -> shapely.Geometry:
    """The area where the patches, laid on paper, are darker than ``white``."""
    tones, opacities = _paints(patches)
    is_ink = inks(tones, opacities, white)
    decides = is_ink | erases(tones, opacities, white)
    outline = _overlay(list(compress(patches, decides)), is_ink[decides].tolist())
    if decides.all():
        return outline
    # The other patches are translucent, and their effect depends on what lies under them. It is
    # seldom any, so their own area is tried before the whole drawing is cut into faces.
    translucent = merge([patch.shape for patch in compress(patches, ~decides)])
    faces, tones, opacities = _composite(cropped(patches, translucent))
    shapely.prepare(outline)
    was_ink = shapely.contains(outline, shapely.point_on_surface(faces))
    changed = faces[was_ink != inks(tones, opacities, white)]
    if shapely.area(changed).sum() <= _SLIVER * translucent.area:
        return outline
    faces, tones, opacities = _composite(patches)
    return merge(faces[inks(tones, opacities, white)])


def faded(patches: list[Patch], opacity: float, white: float) -> list[Patch]:
    """A group made translucent as a whole: within it, its patches still hide each other."""
    if opacity == 1:
        return patches
    tones, opacities = _paints(patches)
    if not inks(tones, opacities * opacity, white).all():
        patches = _disjoint(patches)
    return [patch._replace(opacity=patch.opacity * opacity) for patch in patches]


def darkening(patches: list[Patch], white: float) -> list[Patch]:
    """A group that is multiplied with what lies under it, so that its white erases nothing."""
    if inks(*_paints(patches), white).all():
        return patches
    return [patch for patch in _disjoint(patches) if patch.tone < white]


def masked(patches: list[Patch], mask: list[Patch], white: float) -> list[Patch]:
    """Patches under a mask, whose tone times opacity becomes their opacity."""
    if all(patch.opacity == 1 and patch.tone in (0, 1) for patch in mask):
        return cropped(patches, _overlay(mask, [patch.tone == 1 for patch in mask]))
    return [
        shown
        for shape, tone, opacity in _disjoint(mask)
        if tone > 0
        for shown in faded(cropped(patches, shape), tone * opacity, white)
    ]


def cropped(patches: list[Patch], window: shapely.Geometry) -> list[Patch]:
    """The parts of patches that lie within a window."""
    shapely.prepare(window)
    parts = (
        patch if window.covers(patch.shape) else patch._replace(shape=merge([patch.shape & window]))
        for patch in patches
        if window.intersects(patch.shape)
    )
    return [part for part in parts if not part.shape.is_empty]


def _paints(patches: list[Patch]) -> tuple[Floats, Floats]:
    return np.array([each.tone for each in patches]), np.array([each.opacity for each in patches])


def _overlay(patches: list[Patch], is_ink: list[bool]) -> shapely.Geometry:
    """What is left inked when patches are laid in order, and those that are not ink erase."""
    if all(is_ink) or not any(is_ink):
        return merge([patch.shape for patch in compress(patches, is_ink)])
    if not is_ink[0]:
        first = is_ink.index(True)
        return _overlay(patches[first:], is_ink[first:])
    half = len(patches) // 2  # one by one, each patch would be set against all before it
    below, above = _overlay(patches[:half], is_ink[:half]), _overlay(patches[half:], is_ink[half:])
    erased = merge([patches[i].shape for i in range(half, len(patches)) if not is_ink[i]])
    return merge([below - erased, above])


def _composite(patches: list[Patch]) -> tuple[Geometries, Floats, Floats]:
    """The painted faces that the patches' outlines enclose, with the tone and opacity of each."""
    shapes = np.array([patch.shape for patch in patches], dtype=object)
    try:
        faces = faces_of(shapely.get_rings(polygons_in(shapes)))
    except ValueError:
        raise ValueError(
            "too many translucent shapes overlap; make the white ones opaque, or export a PNG"
        ) from None
    tree = shapely.STRtree(shapely.point_on_surface(faces))
    light, cover = np.zeros((2, len(faces)))
    for shape, tone, opacity in patches:  # the "over" operator, on premultiplied tones
        under = tree.query(shape, "contains")
        light[under] += opacity * (tone - light[under])
        cover[under] += opacity * (1 - cover[under])
    painted = cover > 0
    return faces[painted], light[painted] / cover[painted], cover[painted]


def _disjoint(patches: list[Patch]) -> list[Patch]:
    """Patches that look the same as these, and do not overlap."""
    if len(patches) < 2:
        return patches
    faces, tones, opacities = _composite(patches)
    paints, paint_of = np.unique(np.c_[tones, opacities].round(12), axis=0, return_inverse=True)
    return [Patch(merge(faces[paint_of.ravel() == i]), *paint) for i, paint in enumerate(paints)]
