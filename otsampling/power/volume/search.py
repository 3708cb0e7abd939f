"""One power cell, exactly: the box, cut by likely neighbours, then by all that the tree leaves."""

from typing import NamedTuple, Self

import numpy as np

from otsampling._jit import inline, subroutine
from otsampling._types import Floats, Indices
from otsampling.geometry import lanes
from otsampling.geometry.lanes import WIDTH, exceeds, filled, load, lowest_bit
from otsampling.geometry.partition import WALL
from otsampling.geometry.polygon import larger, smaller
from otsampling.geometry.polyhedron import Polyhedron, cut, extent, is_empty, make_box
from otsampling.geometry.space import Vector, dot, minus, step, times
from otsampling.power.volume import site_tree
from otsampling.power.volume.site_tree import (
    HALF,
    SITE_BITS,
    SLOPE,
    WEIGHT,
    SiteTree,
    field,
    node_at,
    weighted_site,
)

_GUESSES, _MOST_GUESSES = 30, 64  # sites that cut first, where no neighbours are known
_PATIENCE = 48  # nodes; by then the cell's bounding box is a poor outline of it


class Workspace(NamedTuple):
    """Working space for one thread."""

    stack: Indices
    """Nodes, as 16 × index + level."""
    found: Indices
    keys: Floats
    guesses: Indices
    reach: Floats
    """One squared radius, which held about enough guesses for the last cell."""

    @classmethod
    def fresh(cls) -> Self:
        """Room for any search."""
        stack, found, guesses = np.empty((3, 16 * WIDTH), np.int64)
        return cls(stack, found, np.empty(16 * WIDTH), guesses, np.zeros(1))


@inline
def shift_of(tree: SiteTree, label: int) -> Vector:
    """The translation that a label names."""
    x, y, z = label >> 32 & 1023, label >> 42 & 1023, label >> 52 & 1023
    x, y, z = (x ^ 512) - 512, (y ^ 512) - 512, (z ^ 512) - 512
    return Vector(x * tree.period.x, y * tree.period.y, z * tree.period.z)


@inline
def _cut_by(tree: SiteTree, site: Vector, weight: float, label: int, cell: Polyhedron) -> bool:
    other, other_weight = weighted_site(tree, label & SITE_BITS)
    normal = minus(other, site)
    if label > SITE_BITS:
        normal = step(normal, 1.0, shift_of(tree, label))
    offset = dot(normal, step(site, 0.5, normal)) + 0.5 * (weight - other_weight)
    return cut(cell, normal, offset, label)


@subroutine
def cut_out(tree: SiteTree, index: int, labels: Indices, cell: Polyhedron) -> None:
    """Make the part of the box that a site keeps against these others."""
    site, weight = weighted_site(tree, index)
    period = tree.period
    center = Vector(site.x * (period.x > 0), site.y * (period.y > 0), site.z * (period.z > 0))
    make_box(cell, minus(center, tree.half), step(center, 1.0, tree.half))
    for axis in range(3):
        for side in range(2):
            own_image = index | (2 * side - 1 & 1023) << 32 + 10 * axis
            cell.faces[2 * axis + side].label = own_image if period[axis] else WALL
    for place in range(len(labels)):
        if (labels[place] >= 0) & (labels[place] & SITE_BITS != index):
            _cut_by(tree, site, weight, labels[place], cell)


@subroutine
def guess(tree: SiteTree, index: int, cell: Polyhedron, space: Workspace) -> int:
    """Write the sites of least power around a cell to ``space.guesses``, least first."""
    half = field(tree.nodes, node_at(tree, 1, index >> 3) + HALF)
    leaf = dot(half, half)
    reach = smaller(larger(space.reach[0], 0.3 * leaf), 3 * leaf) if leaf else space.reach[0]
    count = search(tree, index, reach, cell, space)
    space.reach[0] = reach * (3 * _GUESSES) / (2 * _GUESSES + count)
    lanes.store(space.keys, count, filled(np.inf))
    for place in range(count):
        space.guesses[place] = WALL  # of equal keys only one is kept, which the search makes good
    for place in range(count):
        rank = 0
        for start in range(0, count, WIDTH):
            rank += lanes.count_bits(exceeds(space.keys[place], load(space.keys, start)))
        space.guesses[np.uint64(rank)] = space.found[place]
    return count


@subroutine
def search(tree: SiteTree, index: int, reach: float, cell: Polyhedron, space: Workspace) -> int:
    """Cut a site's cell by all that can cut it, if ``reach`` is negative. Otherwise list and
    count the sites whose power exceeds its own by less than that, where its cell should be."""
    site, weight = weighted_site(tree, index)
    stack, count, visits, listing = space.stack, 0, 0, reach >= 0
    lower, upper = _window(cell, site)
    if listing:
        lower = upper = times(-0.5, field(tree.nodes, node_at(tree, 1, index >> 3) + SLOPE))
    bound = larger(reach, 0.0) - weight
    for image in range(len(tree.images)):
        shift = tree.images[image]
        point, size = minus(site, shift_of(tree, shift)), 1
        if image == 1 and _clear_of_images(tree, site, lower, upper, bound):
            break
        if image and _over_a_period_away(tree, point):
            continue
        stack[0] = tree.top + 1
        while size:
            size -= 1
            node, level = stack[np.uint64(size)] >> 4, stack[np.uint64(size)] & 15
            careful = visits > _PATIENCE and not listing and level <= tree.top
            if careful and not _reaches_corner(tree, level, node, point, site, bound, cell):
                continue
            if level > 1:
                at, before = node_at(tree, level - 1, WIDTH * node), size
                bits = exceeds(bound, site_tree.least_powers(tree, at, point, lower, upper))
                while bits:
                    stack[np.uint64(size)] = (WIDTH * node + lowest_bit(bits)) << 4 | level - 1
                    size, bits = size + 1, bits & bits - 1
                visits += size > before
                if visits > _PATIENCE:
                    _nearest_last(tree, point, stack[before:size])
                continue
            powers = site_tree.site_powers(tree, node, point, lower, upper)
            bits = exceeds(bound, powers) & ~(int(node == index >> 3) << (index & 7))
            if listing:
                lanes.store(space.keys, _MOST_GUESSES + 2 * WIDTH, powers)
            changed = False
            while bits:
                lane, bits = lowest_bit(bits), bits & bits - 1
                if listing:
                    space.found[np.uint64(count)] = WIDTH * node + lane | shift
                    space.keys[np.uint64(count)] = space.keys[_MOST_GUESSES + 2 * WIDTH + lane]
                    count += 1
                else:
                    changed |= _cut_by(tree, site, weight, WIDTH * node + lane | shift, cell)
            if count >= _MOST_GUESSES or (changed and is_empty(cell)):
                return count
            if changed:
                lower, upper = _window(cell, site)
    return count


@inline
def _window(cell: Polyhedron, site: Vector) -> tuple[Vector, Vector]:
    lower, upper = extent(cell)
    return minus(lower, site), minus(upper, site)


@inline
def _clear_of_images(
    tree: SiteTree, site: Vector, lower: Vector, upper: Vector, bound: float
) -> bool:
    """A site that cuts at v is within √(|v|² + its weight + bound) of v, seen from this site."""
    far = Vector(larger(-lower.x, upper.x), larger(-lower.y, upper.y), larger(-lower.z, upper.z))
    radius = larger(dot(far, far) + tree.heaviest + bound, 0.0) ** 0.5
    x, y, z = abs(site.x) + far.x, abs(site.y) + far.y, abs(site.z) + far.z
    return radius < smaller(smaller(tree.clear.x - x, tree.clear.y - y), tree.clear.z - z)


@inline
def _over_a_period_away(tree: SiteTree, point: Vector) -> bool:
    """Whether every site has a copy that is nearer to all of a cell around this point."""
    away = False
    for axis in range(3):
        period = tree.period[axis]
        away |= (period > 0) & (abs(point[axis]) > 2 * period - tree.clear[axis])
    return away


@inline
def _reaches_corner(
    tree: SiteTree,
    level: int,
    node: int,
    point: Vector,
    site: Vector,
    bound: float,
    cell: Polyhedron,
) -> bool:
    """Whether a site of a node could have less power at one of the cell's corners."""
    at = node_at(tree, level, node)
    origin, half = minus(point, field(tree.nodes, at)), field(tree.nodes, at + HALF)
    slope, bound = field(tree.nodes, at + SLOPE), bound + tree.nodes[at + WEIGHT]
    bits = 0
    for start in range(0, cell.counts[0].slots, WIDTH):
        x = site_tree.least_along(origin.x, load(cell.x, start) - site.x, half.x, slope.x)
        y = site_tree.least_along(origin.y, load(cell.y, start) - site.y, half.y, slope.y)
        z = site_tree.least_along(origin.z, load(cell.z, start) - site.z, half.z, slope.z)
        bits |= exceeds(bound, x + y + z)
    return bits != 0


@inline
def _nearest_last(tree: SiteTree, point: Vector, entries: Indices) -> None:
    """Put the node nearest to a point on top of the stack: near sites cut off the most."""
    nearest, least = 0, np.inf
    for place in range(len(entries)):
        gap = minus(
            point, field(tree.nodes, node_at(tree, entries[place] & 15, entries[place] >> 4))
        )
        if dot(gap, gap) < least:
            nearest, least = place, dot(gap, gap)
    if len(entries):
        entries[nearest], entries[-1] = entries[-1], entries[nearest]
