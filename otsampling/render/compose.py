"""From results to a scene: what a picture of cells and sites looks like."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import shapely

from otsampling._types import Floats, Geometries
from otsampling.geometry.torus import shortest
from otsampling.render.appearance import styled
from otsampling.render.samples import Samples
from otsampling.render.scene import Bounds, Dots, Paths, Scene, Shapes
from otsampling.render.sheet import Sheet, lay_out
from otsampling.render.stipple import as_stipple
from otsampling.render.style import Style
from otsampling.targets.base import Target

INK = "#14284b"
ACCENT = "#e4572e"
_PAPER = "#eef3fa"
_BORDER = "#ffffff"
_FINE_BORDER = "#9db8da"  # of cells that are not filled
_SHADED_BORDER = "#4673b0"  # darker than any shade
_TINTS = ("#c9ddf2", "#bcd5ee", "#d6e5f5", "#b1cdea", "#c6e2ec", "#cfd9f0", "#b9dbe8")
"""Cells take these in turn, so that the pieces of one cell can be seen to belong together."""
_SHADE_ENDS = ((240, 246, 253), (104, 154, 214))  # RGB of the thinnest and the densest cells
_SHADE_COUNT = 32  # more steps than the eye tells apart behind the dots
_MAX_TINTED = 5000  # smaller cells than these look like noise when tinted
_GRAPH_HEIGHT = 0.3  # of an interval's length
_GRAPH_STEPS = 1024  # about one for each pixel
_TILE_PITCH = 1.08  # from one set of a stack to the next, in their own size


class _Placement(NamedTuple):
    """How the targets lie in the plane of the picture."""

    place: Callable[[Floats], Floats]
    """Takes (n, d) points to the plane."""
    outlines: Geometries
    """A Shapely polygon for each target."""
    cells: Callable[[], Paths]


def picture(samples: Samples, style: Style, *, for_pen: bool = True) -> tuple[Scene, Sheet]:
    """The scene that a file shows, and its sheet."""
    scene = compose(samples, style)
    sheet = lay_out(scene, style)
    return as_stipple(scene, sheet, style, for_pen=for_pen), sheet


def compose(samples: Samples, style: Style, *, project: bool = True) -> Scene:
    """The picture of the samples. With ``project``, a map lies in its equal-area plane."""
    return styled(_plain_scene(samples, style, project), samples, style)


def _plain_scene(samples: Samples, style: Style, project: bool) -> Scene:
    if samples.on_surface:
        from otsampling.render.surface.picture import compose_surface

        return compose_surface(samples, style)
    if samples.in_volume and style.cells:
        from otsampling.render.volume import compose_volume

        return compose_volume(samples, style)
    placement = _graph(samples) if samples.dimension == 1 else _plane(samples, project)
    sites = placement.place(np.concatenate(samples.sets))
    bounds = view_box(sites, placement.outlines)
    extent = max(bounds[2] - bounds[0], bounds[3] - bounds[1])
    radius = site_radius(_spacing(samples, placement.outlines, extent), extent)
    outline = Paths.of_polygons(placement.outlines)
    if samples.stacked:
        sites, outline, bounds = _tiled(sites, outline, bounds, len(samples.sets))

    layers: list[Shapes | Dots] = []
    if style.outline and samples.targets and not style.marks:
        layers.append(Shapes("domain", outline, palette=(_PAPER,)))
    if style.cells and samples.results:
        layers.append(_cell_layer(samples, placement.cells(), radius, style))
    if style.outline and samples.targets:
        layers.append(Shapes("outline", outline, INK, min(extent / 650, radius * 1.2)))
    if samples.results and style.arrows:
        layers.append(_arrow_layer(samples, placement, sites, radius))
    layers.append(Dots("sites", sites, style.radius or radius, INK))
    if samples.results and style.barycenters:
        centers = np.concatenate([result.barycenters for result in samples.results])
        centers = placement.place(centers[np.isfinite(centers[:, 0])])
        layers.append(Dots("barycenters", centers, 0.65 * radius, ACCENT))
    alone = samples.targets and (samples.results or len(samples.sets) == 1 or samples.classes)
    return Scene(bounds, layers, samples.targets[0].page if alone else None)


def site_radius(spacing: float, extent: float) -> float:
    """A quarter of the spacing where sites are many, and a small dot where they are few."""
    return 1 / (4 / spacing + 130 / extent)


def _plane(samples: Samples, project: bool) -> _Placement:
    """Planar targets as they are. Bare points in more dimensions show their first two."""
    if samples.attributes:  # features share one projection, and those with no points still show
        projection, outlines = samples.source.projection, samples.source.outlines
    else:
        projection = samples.targets[0].frame.projection if samples.targets else None
        outlines = list(dict.fromkeys(map(_footprint, samples.targets)))  # classes share a domain
    projection = projection if project else None
    if projection:
        outlines = [projection.forward_shape(outline) for outline in outlines]

    def place(points: Floats) -> Floats:
        return projection.forward(points) if projection else points[:, :2]

    def cells() -> Paths:
        paths = Paths.of_polygons(np.concatenate([result.cells for result in samples.results]))
        return paths._replace(vertices=place(paths.vertices))

    return _Placement(place, np.array(outlines, object), cells)


def _footprint(target: Any) -> shapely.Geometry:
    if target.dimension == 2:
        return target.outline
    return shapely.box(*np.reshape(target.bounds, (2, -1))[:, :2].flat)


def _graph(samples: Samples) -> _Placement:
    """An interval lies on the x axis under its density's graph, which the cells cut up."""

    def place(points: Floats) -> Floats:
        return np.column_stack([points[:, 0], np.zeros(len(points))])

    def slices(target: Target, starts: Floats, stops: Floats) -> Floats:
        lower, upper = target.bounds
        grid = np.linspace(lower, upper, _GRAPH_STEPS)
        density = target.pdf(np.clip(grid, np.nextafter(lower, upper), np.nextafter(upper, lower)))
        top = _GRAPH_HEIGHT * (upper - lower) / (3 if target.uniform else 1)
        steps = max(2, min(_GRAPH_STEPS, 8 * _GRAPH_STEPS // len(starts)))
        x = np.linspace(starts, stops, steps, axis=1)
        y = np.interp(x, grid, top * density / (density.max() or 1))
        x, y = np.c_[starts, x, stops, starts], np.pad(y, ((0, 0), (1, 2)))
        return np.stack([x, y], axis=-1)

    def cells() -> Paths:
        found = []
        for result in samples.results:
            parts, owner = shapely.get_parts(result.cells, return_index=True)
            filled = ~shapely.is_empty(parts)
            starts, _, stops, _ = shapely.bounds(parts[filled]).T
            paths = Paths.of_runs(slices(result.target, starts, stops))
            found.append((*paths[:2], np.bincount(owner[filled], minlength=len(result.points))))
        return Paths(*map(np.concatenate, zip(*found, strict=True)))

    graphs = [slices(each, *np.reshape(each.bounds, (2, 1)))[0] for each in samples.targets]
    return _Placement(place, np.array([shapely.Polygon(graph) for graph in graphs], object), cells)


def view_box(sites: Floats, outlines: Geometries) -> Bounds:
    """The box round the domain and the sites, but for those so far that it would vanish."""
    if len(outlines):
        corners = shapely.total_bounds(outlines).reshape(2, 2)
        reach = 2.5 * np.ptp(corners, axis=0).max()
        near = np.abs(sites - corners.mean(axis=0)) <= reach
        sites = np.concatenate([corners, sites[near[:, 0] & near[:, 1]]])
    (left, right), (bottom, top) = ((float(axis.min()), float(axis.max())) for axis in sites.T)
    # Points on one line, or a single point, still need a box.
    room = (max(right - left, top - bottom) or max(abs(left), abs(bottom), 1)) / 20
    across, up = room * (left == right), room * (bottom == top)
    return left - across, bottom - up, right + across, top + up


def _spacing(samples: Samples, outlines: Geometries, extent: float) -> float:
    """The distance between neighbours where sites are crowded."""
    count = len(samples.sets[0]) if samples.stacked else sum(map(len, samples.sets))
    share = 1 / (count * crowding(samples))
    if samples.dimension == 1:
        return 1.5 * extent * share
    area = shapely.area(outlines).sum() if len(outlines) else extent**2
    return max(math.sqrt(area * share), extent * share)  # in single file, on a thin domain


def crowding(samples: Samples) -> float:
    """How many times denser than on average the sites are where they crowd."""
    if not samples.targets or samples.targets[0].uniform:
        return 1.0
    target, some = samples.targets[0], next(each for each in samples.sets if len(each))[:1000]
    return max(1.0, float(np.quantile(target.pdf(some), 0.8)) * target.area)


def _tiled(
    sites: Floats, outline: Paths, bounds: Bounds, count: int
) -> tuple[Floats, Paths, Bounds]:
    """The sets of a stack side by side, in reading order."""
    row, column = np.divmod(np.arange(count), math.ceil(math.sqrt(count)))
    left, bottom, right, top = bounds
    shifts = _TILE_PITCH * np.column_stack([column * (right - left), row * (bottom - top)])
    vertices = (outline.vertices + shifts[:, None]).reshape(-1, 2)
    return (
        (sites.reshape(count, -1, 2) + shifts[:, None]).reshape(-1, 2),
        Paths(vertices, np.tile(outline.run_sizes, count), np.tile(outline.shape_sizes, count)),
        (left, bottom + shifts[:, 1].min(), right + shifts[:, 0].max(), top),
    )


def _cell_layer(samples: Samples, paths: Paths, radius: float, style: Style) -> Shapes:
    """Cells in soft tints or, under a density, the darker the denser."""
    count = len(paths.shape_sizes)
    if style.marks or len(samples.classes) > 1:
        return Shapes("cells", paths, INK, radius / 3)
    if samples.dimension == 1 or all(target.uniform for target in samples.targets):
        if count > _MAX_TINTED:
            return Shapes("cells", paths, _FINE_BORDER, radius / 4)
        return Shapes("cells", paths, _BORDER, radius / 3, _TINTS, np.arange(count) % len(_TINTS))
    areas = np.concatenate([shapely.area(result.cells) for result in samples.results])
    masses = np.concatenate([result.masses * len(result.masses) for result in samples.results])
    density = np.divide(masses, areas, out=np.zeros(count), where=areas > 0)
    level = np.minimum(density / np.quantile(density[density > 0], 0.98), 1)
    ramp = np.linspace(*_SHADE_ENDS, _SHADE_COUNT).round().astype(np.uint8)
    palette = [f"#{color.tobytes().hex()}" for color in ramp]
    shades = np.rint(level * (_SHADE_COUNT - 1)).astype(int)
    return Shapes("cells", paths, _SHADED_BORDER, radius / 5, palette, shades)


def _arrow_layer(samples: Samples, placement: _Placement, sites: Floats, radius: float) -> Shapes:
    """An arrow from each site to its barycenter: on a torus, by the short way."""
    goals = []
    for result in samples.results:
        move: Floats = np.nan_to_num(result.barycenters - result.points)
        if result.target.periodic:
            period = np.ptp(np.reshape(result.target.bounds, (2, -1)), axis=0)
            move = shortest(move, period * result.target.periodic_axes)
        goals.append(result.points + move)
    return arrows(sites, placement.place(np.concatenate(goals)), radius)


def arrows(tails: Floats, tips: Floats, radius: float) -> Shapes:
    """Arrows between points of the picture, for sites of this radius."""
    tail, tip = tails @ (1, 1j), tips @ (1, 1j)  # as complex numbers, a turn is a product
    tail, tip = tail[tail != tip], tip[tail != tip]
    back = (tail - tip) * np.minimum(0.4, 2 * radius / abs(tail - tip))
    barb = np.exp(0.45j)
    runs = np.column_stack([tail, tip, tip + back * barb, tip, tip + back / barb])
    paths = Paths.of_runs(np.stack([runs.real, runs.imag], axis=-1))
    return Shapes("arrows", paths, ACCENT, radius / 3)
