"""The cells of a volume, shaded, with those of the octant nearest the viewer taken away."""

from typing import TYPE_CHECKING, cast

import numpy as np
import shapely

from otsampling._threads import spans
from otsampling._types import Floats, Indices, Mask
from otsampling.geometry.ragged import Polygons, fan, next_corners
from otsampling.geometry.torus import shortest
from otsampling.power.volume.mesh import WELD, area_vectors, opposite_sides, side_to_side, welded
from otsampling.render.compose import ACCENT, INK, arrows, crowding, site_radius, view_box
from otsampling.render.samples import Samples
from otsampling.render.scene import Dots, Scene, Shapes
from otsampling.render.style import Style
from otsampling.render.surface.camera import camera_axes
from otsampling.render.surface.light import shading
from otsampling.render.surface.outline import CREASE, visible_lines
from otsampling.render.surface.screen import Screen

if TYPE_CHECKING:
    from otsampling.power.volume.tessellation import VolumeTessellation

_BORDER = "#33507f"  # darker than any shade
_CUT_ENDS = ((255, 243, 226), (214, 124, 66))  # RGB of the lightest and darkest face in the cut
_CELLS_AT_ONCE = 1 << 14  # only their faces that are not covered are kept
_OFF_CENTRE = 1e-6  # in the working frame: a cell at the very centre stays
_BESIDE = 3e-4  # in the working frame: wider than a crack, and narrower than a pixel


def compose_volume(samples: Samples, style: Style) -> Scene:
    """Sites lie inside the cells. On request, those seen through only their own cell are marked."""
    result = samples.results[0]
    target, diagram = result.target, cast("VolumeTessellation", result.tessellation)
    axes = camera_axes(np.eye(3), style.view, style.up or "y")
    sites, (mass, moment, *_) = shortest(diagram.sites, target.period), result.integrals
    centres = sites + moment / np.where(mass > 0, mass, np.inf)[:, None]
    polygons, cell, in_cut = _exposed(diagram, sites, _kept(centres, mass, axes[2]))
    polygons = polygons._replace(corners=polygons.corners @ axes.T)
    polygon, rows = fan(polygons.starts)
    triangles = polygons.corners[rows]
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    facing = normals[:, 2] > 0
    screen, polygon = Screen(triangles[facing]), polygon[facing]

    bounds = view_box(np.empty((0, 2)), np.array([shapely.box(*screen.bounds)]))
    extent = max(bounds[2] - bounds[0], bounds[3] - bounds[1])
    spacing = (target.area / (len(result.points) * crowding(samples))) ** (1 / 3)
    radius = 0.6 * site_radius(spacing / target.frame.scale, extent)
    layers: list[Shapes | Dots] = []
    if not style.marks:
        cut = in_cut[polygon]
        layers += [shading(screen, normals[facing], ~cut)] if style.outline else []
        layers.append(shading(screen, normals[facing], cut, _CUT_ENDS)._replace(name="cut"))
    planes = normals[facing] / np.linalg.norm(normals[facing], axis=1, keepdims=True)
    planes = np.c_[planes, np.einsum("td,td->t", planes, triangles[facing, 0])]
    borders, creases = (
        lines[~_on_smooth_face(lines, screen, planes, polygons.source[polygon])]
        for lines in _lines(polygons)
    )
    color = INK if style.marks else _BORDER
    layers.append(visible_lines(screen, "cells", borders, color, radius / 3))
    if style.outline:
        layers.append(visible_lines(screen, "outline", creases, INK, min(extent / 650, radius)))

    in_front = np.append(cell[polygon], -1)  # the last entry is for no triangle
    sites, centres = sites @ axes.T, centres @ axes.T
    shown, seen = (in_front[screen.front_of(p)] == np.arange(len(p)) for p in (sites, centres))
    shown &= bool(style.radius or style.arrows or style.barycenters)
    if style.arrows:
        layers.append(arrows(sites[shown & seen, :2], centres[shown & seen, :2], radius))
    size = style.radius / target.frame.scale if style.radius else radius
    layers.append(Dots("sites", sites[shown, :2], size, INK))
    if style.barycenters:
        layers.append(Dots("barycenters", centres[seen, :2], 0.65 * radius, ACCENT))
    return Scene(bounds, layers)


def _kept(centres: Floats, mass: Floats, toward: Floats) -> Mask:
    """The cells with mass outside the octant from their centre that faces the viewer."""
    beyond = (centres - mass @ centres) * np.where(toward < 0, -1, 1) > _OFF_CENTRE
    return ~beyond.all(axis=1) & (mass > 0)


def _exposed(
    diagram: "VolumeTessellation", sites: Floats, kept: Mask
) -> tuple[Polygons, Indices, Mask]:
    """The kept cells' polygons that no other covers, their cells, and which lie in the cut.

    Polygons have the same ``source`` if they are parts of one border, or of one cell's skin.
    """
    chosen, parts = np.flatnonzero(kept), []
    for start, stop in spans(len(chosen), _CELLS_AT_ONCE):
        corners, starts, cell, beyond = diagram.faces(chosen[start:stop])
        if (period := diagram.target.period) is not None:
            # A face is equally near the two sites in power, unless it is across a seam.
            ends = np.stack([cell, beyond])
            middle = np.add.reduceat(corners, starts[:-1]) / np.diff(starts)[:, None]
            own, other = np.square(middle - sites[ends]).sum(axis=2) - diagram.weights[ends]
            seam = (other - own > WELD * period.max()) | (cell == beyond)
        else:
            seam = np.zeros(len(cell), np.bool_)
        names = 2 * (cell * (len(sites) + 1) + beyond + 1) + (~seam & (beyond >= 0))
        covered = (beyond >= 0) & ~seam & kept[beyond]
        parts.append(Polygons(corners, starts, names).take(np.flatnonzero(~covered)))
    polygons = Polygons.joined(parts)
    return polygons, polygons.source // (2 * len(sites) + 2), polygons.source % 2 == 1


def _lines(polygons: Polygons) -> tuple[Floats, Floats]:
    """(l, 2, 3) the rims of the borders and skins, and the creases and silhouettes within those."""
    mesh = welded(polygons)
    normals, mesh = area_vectors(mesh), side_to_side(mesh)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    opposite, own = opposite_sides(mesh), normals[mesh.polygon_of]
    ends = np.column_stack([mesh.corners, mesh.corners[next_corners(mesh.offsets)]])
    sharp = (np.einsum("nd,nd->n", own, own[opposite]) < CREASE) | (own[opposite, 2] <= 0)
    rims, creases = (
        np.unique(np.sort(ends[(own[:, 2] > 0) & drawn], axis=1), axis=0)
        for drawn in (opposite < 0, (opposite >= 0) & sharp)
    )
    return mesh.vertices[rims], mesh.vertices[creases]


def _on_smooth_face(lines: Floats, screen: Screen, planes: Floats, source: Indices) -> Mask:
    """Which lines have one smooth face on both sides, as the cracks of a rounded mesh do.

    Each triangle of the screen has a plane, as a unit normal and an offset, and a source.
    """
    middle, across = lines.mean(axis=1), np.cross(lines[:, 1] - lines[:, 0], (0, 0, 1))
    across *= _BESIDE / np.maximum(np.linalg.norm(across, axis=1, keepdims=True), WELD)
    beside = screen.at(np.vstack([middle + across, middle - across]))[0].reshape(2, -1)
    (left, right), (a, b) = beside, planes[beside]
    heights = np.einsum("snd,nd->sn", planes[beside, :3], middle) - planes[beside, 3]
    smooth = (source[left] == source[right]) & (np.einsum("nd,nd->n", a[:, :3], b[:, :3]) > CREASE)
    return smooth & (left >= 0) & (right >= 0) & (np.abs(heights) < _BESIDE).all(axis=0)
