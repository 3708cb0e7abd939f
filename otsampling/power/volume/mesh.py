"""From the convex polygons that bound cells to whole faces, which meet side to side.

A solid's partition cuts a cell's faces into parts. They are joined again in three steps: a vertex
that lies along another part's side is added to that side, sides that cancel are removed, and so
are the vertices at which no face then turns.
"""

import numpy as np

from otsampling._types import Floats, Indices, Mask
from otsampling.geometry.ragged import Polygons, next_corners
from otsampling.power.mesh import CellMesh
from otsampling.power.volume.cracks import without_cracks
from otsampling.power.volume.pieces import Faces
from otsampling.targets.parts import connected

WELD = 1e-10
"""In the working frame: bounds how far the copies of a corner differ."""
_PARALLEL = 1e-9  # the sine of the angle between two parts of one plane
_STRAIGHT = 1e-4  # the tangent of a turn; by distance alone, both ends of a tiny side would go


def as_mesh(faces: Faces, *, split: bool) -> CellMesh:
    """In the working frame. With ``split``, a face may have come in parts."""
    if not split:
        return CellMesh.welded(faces.corners, np.diff(faces.starts), faces.cell, WELD)
    mesh = welded(Polygons(faces.corners, faces.starts, np.arange(len(faces.cell))))
    mesh = _whole_faces(mesh._replace(cell=faces.cell[mesh.cell]), faces.beyond[mesh.cell])
    return without_cracks(mesh)


def welded(polygons: Polygons) -> CellMesh:
    """With each polygon's source as its cell, and without those that are no wider than a line."""
    mesh = CellMesh.welded(polygons.corners, polygons.sizes, polygons.source, WELD)
    sides = mesh.vertices[mesh.corners[next_corners(mesh.offsets)]] - mesh.vertices[mesh.corners]
    longest = np.maximum.reduceat(np.linalg.norm(sides, axis=1), mesh.offsets[:-1])
    return mesh.take(np.flatnonzero(np.linalg.norm(area_vectors(mesh), axis=1) > WELD * longest))


def opposite_sides(mesh: CellMesh) -> Indices:
    """For the side that leaves each corner, that of the same cell which runs back, or −1."""
    tail, head = mesh.corners, mesh.corners[next_corners(mesh.offsets)]
    names = np.minimum(tail, head) * len(mesh.vertices) + np.maximum(tail, head)
    cell = mesh.cell[mesh.polygon_of]
    order = np.lexsort((names, cell))
    same = (np.diff(names[order]) == 0) & (np.diff(cell[order]) == 0)
    alone = ~np.r_[False, same[:-1]] & ~np.r_[same[1:], False]  # not where a cell touches itself
    paired = same & alone & (np.diff(tail[order]) != 0)
    one, other = order[:-1][paired], order[1:][paired]
    opposite = np.full(len(order), -1)
    opposite[one], opposite[other] = other, one
    return opposite


def area_vectors(mesh: CellMesh) -> Floats:
    """(p, 3) each polygon's normal, of twice its area."""
    first = mesh.corners[mesh.offsets[mesh.polygon_of]]
    rays = mesh.vertices[mesh.corners] - mesh.vertices[first]
    return np.add.reduceat(np.cross(rays, rays[next_corners(mesh.offsets)]), mesh.offsets[:-1])


def side_to_side(mesh: CellMesh) -> CellMesh:
    """Each side with no opposite gains the ends of other such sides that lie along it."""
    from scipy.spatial import KDTree

    loose = np.flatnonzero(opposite_sides(mesh) < 0)
    if not len(loose):
        return mesh
    ends = np.stack([mesh.corners[loose], mesh.corners[next_corners(mesh.offsets)[loose]]])
    (tails, heads), candidates = mesh.vertices[ends], np.unique(ends)
    lengths = np.linalg.norm(heads - tails, axis=1)
    near = KDTree(mesh.vertices[candidates]).query_ball_point((tails + heads) / 2, lengths / 2)
    side = np.arange(len(loose)).repeat(list(map(len, near)))
    vertex = candidates[np.concatenate(near).astype(np.intp)]
    along, between = _along(tails[side], mesh.vertices[vertex], heads[side])
    found = np.flatnonzero(between & (vertex != ends[:, side]).all(axis=0))
    found = found[np.lexsort((along[found], side[found]))]
    after = loose[side[found]]
    offsets = mesh.offsets + after.searchsorted(mesh.offsets)
    return mesh._replace(corners=np.insert(mesh.corners, after + 1, vertex[found]), offsets=offsets)


def _along(tails: Floats, points: Floats, heads: Floats) -> tuple[Floats, Mask]:
    """The share of the way from tail to head at which each point is, and whether it is on it."""
    spans, rays = heads - tails, points - tails
    squares = np.maximum(np.einsum("nd,nd->n", spans, spans), WELD**2)
    share = np.einsum("nd,nd->n", rays, spans) / squares
    off = np.linalg.norm(rays - share[:, None] * spans, axis=1)
    return share, (off <= WELD) & (share > 0) & (share < 1)


def _whole_faces(mesh: CellMesh, beyond: Indices) -> CellMesh:
    """Join a cell's polygons that touch in one plane and face the same site, but for holes."""
    normals, mesh = area_vectors(mesh), side_to_side(mesh)
    opposite, polygon = opposite_sides(mesh), mesh.polygon_of
    a, b = normals[polygon], normals[polygon[opposite]]
    inner = np.linalg.norm(np.cross(a, b), axis=1) < _PARALLEL * np.einsum("nd,nd->n", a, b)
    inner |= beyond[polygon] >= 0  # a border is flat, and a sliver's normal is round-off
    inner &= (opposite >= 0) & (beyond[polygon] == beyond[polygon[opposite]])
    face = connected(len(mesh.cell), np.column_stack([polygon, polygon[opposite]])[inner])
    face = np.unique(face, return_inverse=True)[1][polygon]

    rim = np.flatnonzero((opposite < 0) | (face != face[opposite]))
    rings, closed = _rings(mesh, rim, face)
    unjoined = np.flatnonzero(~closed[face])
    corners = np.concatenate([rings, unjoined])
    names = np.concatenate([face[rings], len(closed) + polygon[unjoined]])
    offsets = np.flatnonzero(np.diff(names, prepend=-1, append=-1))
    cell = mesh.cell[polygon[corners[offsets[:-1]]]]
    return _without_straight_corners(CellMesh(mesh.vertices, mesh.corners[corners], offsets, cell))


def _rings(mesh: CellMesh, rim: Indices, face: Indices) -> tuple[Indices, Mask]:
    """The sides of each face's rim in order round it, for the faces where they make one ring."""
    base, count = face * len(mesh.vertices), face.max() + 1
    tails, heads = base + mesh.corners, base + mesh.corners[next_corners(mesh.offsets)]
    rim = rim[np.argsort(tails[rim])]
    following = np.minimum(tails[rim].searchsorted(heads[rim]), len(rim) - 1)
    sizes = np.bincount(face[rim], minlength=count)
    starts, ordered = np.cumsum(sizes) - sizes, np.empty(len(rim), np.intp)
    here, going = starts.copy(), np.flatnonzero(sizes)
    for step in range(sizes.max()):
        going = going[sizes[going] > step]
        ordered[starts[going] + step], here[going] = here[going], following[here[going]]
    wrong = np.bincount(ordered, minlength=len(rim)) != 1
    wrong |= tails[rim[following]] != heads[rim]
    closed = (np.bincount(face[rim], wrong, count) == 0) & (here == starts)
    return rim[ordered[closed[face[rim]]]], closed


def _without_straight_corners(mesh: CellMesh) -> CellMesh:
    following = next_corners(mesh.offsets)
    here, after = mesh.corners[following], mesh.corners[following[following]]
    a, b, c = mesh.vertices[np.stack([mesh.corners, here, after])]
    turn = np.linalg.norm(np.cross(b - a, c - b), axis=1)
    straight = _along(a, b, c)[1] & (turn < _STRAIGHT * np.einsum("nd,nd->n", b - a, c - b))
    kept = (np.bincount(here[~straight], minlength=len(mesh.vertices)) > 0)[mesh.corners]
    sizes = np.bincount(mesh.polygon_of[kept], minlength=len(mesh.cell))
    return CellMesh.welded(
        mesh.vertices[mesh.corners[kept]], sizes[sizes > 0], mesh.cell[sizes > 0]
    )
