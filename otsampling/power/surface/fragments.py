"""The pieces of a surface's cells as triangles, polygons and lines in space."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import shapely

from otsampling._types import Floats, Geometries, Indices, Records
from otsampling.geometry.facets import Facets, SurfaceMeasure, barycentric
from otsampling.power.surface.tiling import Tiling
from otsampling.power.tessellation import Fragments
from otsampling.targets.simplices import sizes as areas

_BATCH = 1 << 16  # triangles; a batch is larger by at most one cell


def cut_into_fragments(
    measure: SurfaceMeasure, tiling: Tiling, chosen: Indices
) -> Iterator[Fragments]:
    """The triangles with mass in the chosen cells, in batches of whole cells."""
    counts = tiling.first[chosen + 1] - tiling.first[chosen]
    pieces = tiling.pieces.take(_runs(tiling.first[chosen], counts))
    facet, breadth = _facets_under(measure.facets, pieces["node"])
    sizes = np.where(pieces["count"] > 0, pieces["count"] - 2, breadth)
    sizes[measure.totals["mass"][pieces["node"]] == 0] = 0
    ends = np.cumsum(counts)
    batch = np.r_[0, np.cumsum(sizes)][ends - counts] // _BATCH
    limits = np.r_[0, ends[np.flatnonzero(np.diff(batch, append=-1))]]
    for start, stop in pairwise(limits):
        rows = slice(start, stop)
        fragments = _fragments(measure, tiling, pieces[rows], facet[rows], sizes[rows])
        if len(fragments.owner):
            yield fragments


def _runs(starts: Indices, sizes: Indices) -> Indices:
    """The ranges of these starts and sizes, end to end."""
    return np.arange(sizes.sum()) + (starts - np.cumsum(sizes) + sizes).repeat(sizes)


def _facets_under(facets: Facets, nodes: Indices) -> tuple[Indices, Indices]:
    """The first facet under each node, and how many there are."""
    breadth = np.int64(1) << facets.leaves.bit_length() - np.frexp(nodes)[1]
    first = nodes * breadth - facets.leaves
    return first, np.minimum(breadth, len(facets.corners) - first)


def _fragments(
    measure: SurfaceMeasure, tiling: Tiling, pieces: Records, facet: Indices, sizes: Indices
) -> Fragments:
    """A polygon becomes a fan, and a whole node its facets."""
    facets, rank, fanned = (
        measure.facets,
        _runs(0 * sizes, sizes),
        (pieces["count"] > 0).repeat(sizes),
    )
    facet = facet.repeat(sizes) + rank * ~fanned
    corners, density = facets.corners.take(facet, axis=0), measure.density.take(facet, axis=0)
    rows = np.flatnonzero(fanned)
    places = pieces["start"].repeat(sizes)[rows, None] + rank[rows, None] * (0, 1, 1) + (0, 1, 2)
    corners[rows] = _in_space(facets, facet[rows], tiling.corners.take(places))
    sloped = rows[(density[rows, 1] != density[rows, 0]) | (density[rows, 2] != density[rows, 0])]
    whole, values = facets.corners[facet[sloped]], density[sloped]
    for k in range(3):
        density[sloped, k] = (barycentric(whole, corners[sloped, k]) * values).sum(axis=1)
    real = np.flatnonzero(areas(corners) * (density[:, 0] + density[:, 1] + density[:, 2]) > 0)
    owner = pieces["site"].astype(np.int64).repeat(sizes)
    return Fragments(owner.take(real), corners.take(real, axis=0), density.take(real, axis=0))


def _in_space(facets: Facets, facet: Indices, corners: Records) -> Floats:
    """The (m, k, 3) points that (m, k) corners in the planes of these facets are."""
    u, v = (a.take(facet, axis=0)[:, None] for a in (facets.u, facets.v))
    origin = facets.corners[facet, :1]
    return origin + corners["x"][..., None] * u + corners["y"][..., None] * v


def border_lines(measure: SurfaceMeasure, tiling: Tiling) -> tuple[Floats, Indices, Indices]:
    """(s, 2, 3) the borders on the facets that have mass, each once, and the two sites of each."""
    pieces = tiling.pieces[measure.totals["mass"][tiling.pieces["node"]] > 0]
    piece = pieces.repeat(pieces["count"])
    here = _runs(pieces["start"], pieces["count"])
    shown = tiling.corners["label"][here] > piece["site"]
    piece, here = piece[shown], here[shown]
    after = piece["start"] + (here + 1 - piece["start"]) % piece["count"]
    ends = tiling.corners.take(np.column_stack([here, after]))
    lines = _in_space(measure.facets, piece["node"] - measure.facets.leaves, ends)
    return lines, piece["site"], ends["label"][:, 0]


def multipolygons(corners: Floats, owner: Indices, count: int) -> Geometries:
    """One Shapely geometry for each cell, from (m, 3, 3) triangles in order of their owner."""
    rings = np.arange(len(corners) + 1)
    offsets = 4 * rings, rings, owner.searchsorted(np.arange(count + 1))
    points = corners[:, [0, 1, 2, 0]].reshape(-1, 3)
    return shapely.from_ragged_array(shapely.GeometryType.MULTIPOLYGON, points, offsets)
