"""One power cell of very many corners, in a time of about log n for each.

Take the corners of a polygon that contains the cell, in turn. If no site beats the cell's own
there, the corner is final. Otherwise cut it off by the bisector of a site that beats it by much.

    space.polygon: the final corners, counter-clockwise
    space.spare:   a stack of those that follow them, with the next on top
"""

import numpy as np

from otsampling._jit import inline, subroutine
from otsampling._types import Indices, Records
from otsampling.geometry.box_tree import leaf_index
from otsampling.geometry.polygon import put
from otsampling.power.plane.lifted import Viewpoint, most_excess, round_off
from otsampling.power.plane.rings import bisector, shift_label
from otsampling.power.plane.search import NO_ROOM, Workspace
from otsampling.power.plane.site_tree import SiteTree, leaf_sites, periods_near

_ENOUGH = 1.5  # a site within this factor of the greatest excess cuts about as well
_NOBODY = 1 << 31  # no site's or wall's label


@subroutine
def search_corners(tree: SiteTree, bounds: Records, site: int, count: int, space: Workspace) -> int:
    """Cut ``space.polygon`` down to a site's cell, and return its corner count."""
    final, stack = space.polygon, space.spare
    for k in range(count):
        put(stack, count - 1 - k, final[k].x, final[k].y, final[k].label)
    done, bottom, top, margin = 0, 0, count - 1, round_off(tree, site)
    while top >= bottom:
        if done == len(final) or top + 1 == len(stack):
            return NO_ROOM
        corner = stack[top]
        label = _nearer_site(tree, bounds, site, corner.x, corner.y, margin, space.stack)
        if label == _NOBODY:
            put(final, done, corner.x, corner.y, corner.label)
            done, top = done + 1, top - 1
            continue
        line, first = bisector(tree, site, label), corner
        while top > bottom and _excess(line, stack[top - 1]) > 0:
            top -= 1
        if not done and top == bottom:
            return 0
        while not done and _excess(line, stack[bottom]) > 0:
            first, bottom = stack[bottom], bottom + 1
        x0, y0 = _crossing(line, final[done - 1] if done else stack[bottom], first)
        x1, y1 = _crossing(line, stack[top - 1] if top > bottom else final[0], stack[top])
        put(stack, top, x1, y1, stack[top].label)
        top += 1
        put(stack, top, x0, y0, label)
    return done


@inline
def _excess(line: tuple[float, float, float], corner: np.record) -> float:
    return line[0] * corner.x + line[1] * corner.y - line[2]


@inline
def _crossing(
    line: tuple[float, float, float], kept: np.record, lost: np.record
) -> tuple[float, float]:
    """Where a side crosses a line. A final corner may lie beyond the line, within the margin."""
    inside = _excess(line, kept)
    t = inside / (inside - _excess(line, lost)) if inside < 0 else 0.0
    return kept.x + t * (lost.x - kept.x), kept.y + t * (lost.y - kept.y)


@inline
def _nearer_site(
    tree: SiteTree, bounds: Records, site: int, vx: float, vy: float, margin: float, stack: Indices
) -> int:
    """The label of a site whose bisector has the point v beyond it, by about the most."""
    best, bar, weight = _NOBODY, 0.0, tree.weights[site]
    across, up = periods_near(tree, tree.sites[site, 0], tree.sites[site, 1])
    for column in across:
        for row in up:
            x = tree.sites[site, 0] - column * tree.walls.width
            y = tree.sites[site, 1] - row * tree.walls.height
            seen, node, size = Viewpoint(x, y, weight, margin), 1, 0
            while node:
                if leaf_index(bounds, node) < 0:
                    a = most_excess(bounds[np.uint64(2 * node)], seen, vx, vy)
                    b = most_excess(bounds[np.uint64(2 * node + 1)], seen, vx, vy)
                    if (a > bar) | (b > bar):
                        node = 2 * node + (b > a)
                        stack[np.uint64(size)] = node ^ 1
                        size += (a > bar) & (b > bar)
                        continue
                else:
                    start, stop = leaf_sites(tree, node)
                    for label in range(
                        start + shift_label(column, row), stop + shift_label(column, row)
                    ):
                        dx, dy, offset = bisector(tree, site, label)
                        excess = dx * vx + dy * vy - offset - margin * (abs(dx) + abs(dy))
                        if _ENOUGH * excess > bar:
                            best, bar = label, _ENOUGH * excess
                size -= 1
                node = stack[size] if size >= 0 else 0
    return best
