"""From a result on a surface to a scene."""

from typing import TYPE_CHECKING, Any, cast

import numpy as np
import shapely

from otsampling._types import Floats
from otsampling.render.compose import ACCENT, INK, arrows, crowding, site_radius, view_box
from otsampling.render.samples import Samples
from otsampling.render.scene import Dots, Scene, Shapes
from otsampling.render.style import Style
from otsampling.render.surface.camera import camera_axes
from otsampling.render.surface.light import shading
from otsampling.render.surface.outline import outline, visible_lines
from otsampling.render.surface.screen import Screen
from otsampling.targets.parts import position_keys
from otsampling.targets.surface import Surface

if TYPE_CHECKING:
    from otsampling.power.surface.tessellation import SurfaceTessellation

_BORDER = "#3d66a0"  # darker than any shade


class _View:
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

    def turned(self, points: Floats) -> Floats:
        """From the user's coordinates to the camera's axes."""
        return self.target.frame.inward(points) @ self.axes.T


def compose_surface(samples: Samples, style: Style) -> Scene:
    """The picture of one set of points on a surface."""
    target: Any = samples.targets[0]
    view, result = _View(target, style), samples.results[0] if len(samples.results) == 1 else None
    sites = view.turned(np.concatenate(samples.sets))
    shown = view.screen.shows(sites)
    bounds = view_box(sites[shown, :2], np.array([shapely.box(*view.screen.bounds)]))
    extent = max(bounds[2] - bounds[0], bounds[3] - bounds[1])
    spacing = (target.area / (len(sites) * crowding(samples))) ** 0.5 / target.frame.scale
    radius = 0.8 * site_radius(spacing, extent)  # slopes crowd the dots

    layers: list[Shapes | Dots] = []
    if style.outline and not style.marks:
        layers.append(shading(view.screen, view.normals))
    if style.cells and result:
        borders = cast("SurfaceTessellation", result.tessellation).borders() @ view.axes.T
        layers.append(
            visible_lines(
                view.screen, "cells", borders, INK if style.marks else _BORDER, radius / 4
            )
        )
    if style.outline:
        lines = outline(view.triangles, view.normals, view.keys)
        layers.append(
            visible_lines(view.screen, "outline", lines, INK, min(extent / 650, radius * 1.2))
        )
    if result and (style.arrows or style.barycenters):
        centers = view.turned(_on_surface(target, result.barycenters, result.points))
        seen = view.screen.shows(centers) & (result.masses > 0)
    if result and style.arrows:
        layers.append(arrows(sites[shown & seen, :2], centers[shown & seen, :2], radius))
    size = style.radius / target.frame.scale if style.radius else radius
    layers.append(Dots("sites", sites[shown, :2], size, INK, shown))
    if result and style.barycenters:
        layers.append(Dots("barycenters", centers[seen, :2], 0.65 * radius, ACCENT))
    return Scene(bounds, layers)


def _on_surface(target: Surface, barycenters: Floats, sites: Floats) -> Floats:
    """The barycenter of a curved cell lies beneath it, and is shown at the nearest point above."""
    face, shares = target.attach(np.where(np.isnan(barycenters), sites, barycenters))
    return np.einsum("nk,nkd->nd", shares, target.vertices[target.faces[face]])
