"""Stipples: dots of a pen's width, in an order that keeps the pen's travel short."""

from otsampling.render.scene import Dots, Scene, Shapes
from otsampling.render.sheet import Sheet
from otsampling.render.style import Style

_STROKE_LENGTH = 0.1  # of a dot's radius: round to the eye, yet a path that no program drops


def dot_radius(pen: float, sheet: Sheet) -> float:
    """Half a pen's width, from millimetres to the units of the scene."""
    return pen / 2 / sheet.millimetres / sheet.scale


def as_stipple(scene: Scene, sheet: Sheet, style: Style, *, for_pen: bool = True) -> Scene:
    """The scene with its sites as a stipple, if the style asks for one.

    Pixels are not ``for_pen``: they need no order, and show a stroke as the dot that it makes.
    """
    if not style.marks:
        return scene
    layers = [
        _stipple(layer, sheet, style, for_pen)
        if isinstance(layer, Dots) and layer.name.startswith("sites")
        else layer
        for layer in scene.layers
    ]
    return scene._replace(layers=layers)


def _stipple(sites: Dots, sheet: Sheet, style: Style, for_pen: bool) -> Dots | Shapes:
    from otsampling.render.pen_order import pen_order

    dots = sites._replace(radius=dot_radius(style.pen, sheet)) if style.pen else sites
    dots = dots.take(pen_order(dots.centers)) if for_pen else dots
    return dots.as_strokes(_STROKE_LENGTH) if for_pen and style.marks == "strokes" else dots
