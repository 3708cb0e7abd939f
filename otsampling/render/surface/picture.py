"""From a result on a surface to a scene."""

from typing import TYPE_CHECKING, Any, cast

import numpy as np
import shapely

from otsampling._types import Array
from otsampling.render.compose import ACCENT, INK, arrows, crowding, site_radius, view_box
from otsampling.render.scene import Dots, Paths, Scene, Shapes
from otsampling.render.surface.camera import camera_axes
from otsampling.render.surface.light import shading
from otsampling.render.surface.outline import outline
from otsampling.render.surface.screen import Screen
from otsampling.render.style import Style
from otsampling.render.samples import Subject
from otsampling.targets.parts import position_keys
from otsampling.targets.surface import Surface

if TYPE_CHECKING:
    from otsampling.power.surface.tessellation import SurfaceTessellation

_BORDER = "#3d66a0"  # darker than any shade


class _Sight:
    """A surface as the camera sees it, in its working frame."""

    def __init__(self, target: Surface, style: Style) -> None:
        faces = target.faces[target.solid_faces]
        self.target, self.keys = target, position_keys(target.vertices)[faces]
        vertices = target.frame.inward(target.vertices)
        a, b, c = (vertices.take(column, axis=0) for column in faces.T)
        normals = np.cross(b - a, c - a)
        up = style.up or ("z" if hasattr(target, "hemisphere") else "y")
        self.axes = camera_axes(normals, style.view, up)
        self.triangles = (vertices @ self.axes.T).take(faces, axis=0)
        self.normals, self.screen = normals @ self.axes.T, Screen(self.triangles)

    def turned(self, points: Array) -> Array:
        """From the user's coordinates to the camera's axes."""
        return self.target.frame.inward(points) @ self.axes.T

    def lines(self, name: str, lines: Array, color: str, width: float) -> Shapes:
        """What shows of (l, 2, 3) lines in the camera's axes, as one shape."""
        paths = Paths.of_runs(self.screen.stretches(lines))
        sizes = np.array([len(paths.run_sizes)])
        return Shapes(name, paths._replace(shape_sizes=sizes), color, width)


def compose_surface(subject: Subject, style: Style) -> Scene:
    """The picture of one set of points on a surface."""
    target: Any = subject.targets[0]
    sight, result = _Sight(target, style), subject.results[0] if subject.results else None
    sites = sight.turned(subject.sets[0])
    shown = sight.screen.shows(sites)
    bounds = view_box(sites[shown, :2], np.array([shapely.box(*sight.screen.bounds)]))
    extent = max(bounds[2] - bounds[0], bounds[3] - bounds[1])
    spacing = (target.area / (len(sites) * crowding(subject))) ** 0.5 / target.frame.scale
    radius = 0.8 * site_radius(spacing, extent)  # slopes crowd the dots

    layers: list[Shapes | Dots] = []
    if style.outline and not style.marks:
        layers.append(shading(sight.screen, sight.normals))
    if style.cells and result:
        borders = cast("SurfaceTessellation", result.tessellation).borders() @ sight.axes.T
        layers.append(sight.lines("cells", borders, INK if style.marks else _BORDER, radius / 4))
    if style.outline:
        lines = outline(sight.triangles, sight.normals, sight.keys)
        layers.append(sight.lines("outline", lines, INK, min(extent / 650, radius * 1.2)))
    if result and (style.arrows or style.barycenters):
        centers = sight.turned(_on_surface(target, result.barycenters, result.points))
        seen = sight.screen.shows(centers) & (result.masses > 0)
    if result and style.arrows:
        layers.append(arrows(sites[shown & seen, :2], centers[shown & seen, :2], radius))
    size = style.radius / target.frame.scale if style.radius else radius
    layers.append(Dots("sites", sites[shown, :2], size, INK))
    if result and style.barycenters:
        layers.append(Dots("barycenters", centers[seen, :2], 0.65 * radius, ACCENT))
    return Scene(bounds, layers)


def _on_surface(target: Surface, barycenters: Array, sites: Array) -> Array:
    """The barycenter of a curved cell lies beneath it, and is shown at the nearest point above."""
    face, shares = target.attach(np.where(np.isnan(barycenters), sites, barycenters))
    return np.einsum("nk,nkd->nd", shares, target.vertices[target.faces[face]])
