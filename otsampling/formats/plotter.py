"""Stipples: black dots of a pen's width, in an order that keeps the pen's travel short."""

from otsampling.formats.scene import Dots, Scene, Shapes
from otsampling.formats.sheet import Sheet
from otsampling.formats.style import Style

_BLACK = "#000000"
_STROKE_LENGTH = 0.1  # of a dot's radius: round to the eye, yet a path that no program drops


def dot_radius(pen: float, sheet: Sheet) -> float:
    """Half a pen's width, from millimetres to the units of the scene."""
    return pen / 2 / sheet.millimetres / sheet.scale


def in_ink(scene: Scene, sheet: Sheet, style: Style) -> Scene:
    """The scene with its sites as a stipple, if the style asks for one."""
    if not style.marks:
        return scene
    layers = [
        _stipple(layer, sheet, style)
        if isinstance(layer, Dots) and layer.name == "sites"
        else layer
        for layer in scene.layers
    ]
    return scene._replace(layers=layers)


def _stipple(sites: Dots, sheet: Sheet, style: Style) -> Dots | Shapes:
    from otsampling.formats.pen_order import pen_order

    radius = dot_radius(style.pen, sheet) if style.pen else sites.radius
    dots = Dots(sites.name, sites.centers[pen_order(sites.centers)], radius, _BLACK)
    return dots if style.marks == "circles" else dots.as_strokes(_STROKE_LENGTH)
