"""Planar cells cut into triangles on which the density is linear."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, kernel, subroutine
from otsampling._types import Indices, Records
from otsampling.geometry.measure import Scratch, part_in_triangle, periods_met
from otsampling.geometry.polygon import Linear, Rectangle, copy, crop, extent, value_at
from otsampling.geometry.raster import Raster, pixel_index
from otsampling.geometry.triangles import Triangles, density_of, find_under
from otsampling.power.plane.integrals import load
from otsampling.power.plane.rings import Rings, ring_of
from otsampling.power.plane.site_tree import SiteTree
from otsampling.power.tessellation import Fragments
from otsampling.targets.region import Measure

_BATCH = 1 << 16  # triangles; a batch grows only when one cell needs more


class _Cell(NamedTuple):
    """A cell, and where its fragments go."""

    site: int
    x: float
    y: float
    out: Fragments


def cut_into_fragments(
    tree: SiteTree, rings: Rings, measure: Measure, chosen: Indices
) -> Iterator[Fragments]:
    """The fragments of the chosen cells, in batches of whole cells."""
    scratch = Scratch.sized(int(rings.size.max()), measure.triangles)
    room = _BATCH
    while len(chosen):
        out = Fragments(np.empty(room, np.int64), np.empty((room, 3, 2)), np.empty((room, 3)))
        cells, used = _fill(tree, rings, measure.triangles, measure.raster, chosen, scratch, out)
        chosen, room = chosen[cells:], room if cells else used
        if cells and used:
            yield Fragments(out.owner[:used], out.corners[:used], out.density[:used] / measure.mass)


@kernel
def _fill(
    tree: SiteTree,
    rings: Rings,
    triangles: Triangles | None,
    raster: Raster | None,
    chosen: Indices,
    scratch: Scratch,
    out: Fragments,
) -> tuple[int, int]:
    """Return the cells and fragments written or, if no cell fits, 0 and the room one needs."""
    used = 0
    for row in range(len(chosen)):
        site = chosen[row]
        cell = _Cell(site, tree.sites[site, 0], tree.sites[site, 1], out)
        ring = ring_of(rings, site)
        load(ring, scratch)
        if triangles is None:
            end = _fan(cell, scratch.polygon, len(ring), Linear(1.0, 0.0, 0.0, 0.0, 0.0), used)
        else:
            end = _split(tree, cell, len(ring), triangles, raster, scratch, used)
        if end > len(out.owner):
            return row, used if row else end
        used = end
    return len(chosen), used


@inline
def _split(
    tree: SiteTree,
    cell: _Cell,
    count: int,
    triangles: Triangles,
    raster: Raster | None,
    scratch: Scratch,
    used: int,
) -> int:
    if count < 3:
        return used
    across, up = periods_met(tree.walls, scratch.polygon, count, cell.x, cell.y)
    for column in across:
        for row in up:
            x, y = cell.x - column * tree.walls.width, cell.y - row * tree.walls.height
            for hit in range(find_under(triangles, scratch.polygon, count, x, y, scratch.found)):
                index = scratch.found[hit]
                kept = part_in_triangle(scratch, count, x, y, triangles, index)
                if raster is None:
                    density = density_of(triangles, index, x, y)
                    used = _fan(cell, scratch.part, kept, density, used)
                elif kept >= 3:
                    used = _split_by_pixel(cell, kept, x, y, raster, scratch, used)
    return used


@inline
def _split_by_pixel(
    cell: _Cell, count: int, x: float, y: float, raster: Raster, scratch: Scratch, used: int
) -> int:
    rows, columns = raster.pixels.shape
    left, bottom = raster.left - x, raster.bottom - y
    width, height = raster.pixel_width, raster.pixel_height
    box = extent(scratch.part, count)
    first_column = pixel_index((box.left - left) / width, columns)
    last_column = pixel_index((box.right - left) / width, columns)
    first_row = pixel_index((box.bottom - bottom) / height, rows)
    for row in range(first_row, pixel_index((box.top - bottom) / height, rows) + 1):
        for column in range(first_column, last_column + 1):
            value = raster.pixels[row, column].value
            if value > 0:
                low_x, low_y = left + column * width, bottom + row * height
                pixel = Rectangle(low_x, low_y, low_x + width, low_y + height)
                copy(scratch.part, count, scratch.pixel)
                kept = crop(scratch.pixel, count, pixel, scratch.spare)
                used = _fan(cell, scratch.pixel, kept, Linear(value, 0.0, 0.0, 0.0, 0.0), used)
    return used


@subroutine
def _fan(cell: _Cell, polygon: Records, count: int, density: Linear, used: int) -> int:
    """Append a polygon's triangles. Those that do not fit are still counted."""
    out = cell.out
    for k in range(2, count):
        a, b, c = polygon[0], polygon[k - 1], polygon[k]
        if (b.x - a.x) * (c.y - a.y) <= (b.y - a.y) * (c.x - a.x):
            continue
        if used < len(out.owner):
            out.owner[used] = cell.site
            for place in range(3):
                corner = polygon[k - 2 + place if place else 0]
                out.corners[used, place, 0] = cell.x + corner.x
                out.corners[used, place, 1] = cell.y + corner.y
                out.density[used, place] = value_at(density, corner.x, corner.y)
        used += 1
    return used
