"""Small features of a density function, such as a sun in a sky, which quadrature nodes can miss.

The function is probed on a lattice that has a point in every disc of the features' width. Where a
probe departs from the cubic that best fits its triangle, the triangles nearby must be small.
"""

from collections.abc import Callable
from functools import cache
from itertools import product

import numpy as np

from otsampling._threads import spans
from otsampling._types import Floats, Indices
from otsampling.targets.simplices import INSET, cubics, edge_lengths, nodes_in, sizes

WIDTH = 1 / 500
"""The narrowest feature that is always found, over the size of the domain."""
_FAINTEST = 0.02  # of the mean density: a smaller departure is left to the quadrature nodes
_LENGTHS = 3.0 / 2 ** np.arange(5)  # in widths; the nodes of a triangle of 3 widths see a feature
_DIVISIONS = (4, 16)  # of a side: a cubic needs 4, and 16 bounds the work on a mesh of slivers
_BATCH = 1024  # triangles probed at a time, which keeps the work in cache


class Features:
    """The probes that a smooth function does not explain, among (3, d, m) triangles."""

    def __init__(self, function: Callable[[Floats], Floats], corners: Floats, share: float) -> None:
        """``share`` is the part of the mass that the approximation may misplace."""
        area = sizes(corners.transpose(2, 0, 1))
        # The second term bounds the number of probes on a crumpled surface.
        self._width = WIDTH * max(np.ptp(corners, axis=(0, 2)).max(), np.sqrt(area.sum()) / 2)
        divisions = np.ceil(2 * _covering_radius(corners, area) / self._width)
        divisions = np.clip(divisions, *_DIVISIONS).astype(np.intp)
        mass, probed = 0.0, []
        for count in np.unique(divisions).tolist():
            nodes, basis = _lattice(count)
            rows = np.flatnonzero(divisions == count)
            for batch in (rows[start:stop] for start, stop in spans(len(rows), _BATCH)):
                points = nodes_in(nodes, corners.take(batch, axis=-1))
                values = function(points).reshape(len(nodes), -1)
                mass += (values.mean(axis=0) * area[batch]).sum()
                fit = np.einsum("qc,cm->qm", basis, np.einsum("qc,qm->cm", basis, values))
                departure = np.abs(values - fit).ravel()
                kept = np.flatnonzero(departure > _FAINTEST * mass / area.sum())
                probed.append((points[kept], departure[kept]))
        points, departure = map(np.concatenate, zip(*probed, strict=True))
        kept = departure > _FAINTEST * mass / area.sum()
        self._points = points[kept]
        # Between the nodes of a triangle of length h, a disc hides an area of order h³ / width.
        length = np.cbrt(share * mass / self._width**2 / departure[kept])
        self._length = self._width * np.minimum(length, _LENGTHS[0])

    def lengths(self) -> Floats:
        """The descending lengths to which triangles are cut around some probe."""
        lengths = self._width * _LENGTHS
        return lengths[self._length.min(initial=np.inf) <= lengths]

    def too_long(self, corners: Floats, length: float) -> Indices:
        """The triangles that exceed ``length``, and may touch a feature that needs it."""
        from scipy.spatial import KDTree

        long = np.flatnonzero(edge_lengths(corners).max(axis=0) > length)
        corners = corners.take(long, axis=-1)
        center = corners.mean(axis=0)
        reach = self._width + np.linalg.norm(corners - center, axis=1).max(axis=0)
        tree = KDTree(self._points[self._length <= length], balanced_tree=False)
        return long[tree.query(center.T, distance_upper_bound=reach.max(initial=0))[0] < reach]


def _covering_radius(corners: Floats, area: Floats) -> Floats:
    """A bound on the distance from a point of each triangle to its nearest corner."""
    lengths = edge_lengths(corners)
    longest = lengths.max(axis=0)
    acute = 2 * longest**2 < np.square(lengths).sum(axis=0)
    return np.divide(lengths.prod(axis=0), 4 * area, out=longest / 2, where=acute & (area > 0))


@cache
def _lattice(divisions: int) -> tuple[Floats, Floats]:
    """(q, 3) barycentric nodes, and a (q, 10) orthonormal basis of the cubics on them."""
    steps = [step for step in product(range(divisions + 1), repeat=3) if sum(step) == divisions]
    nodes = INSET + (1 - 3 * INSET) * np.array(steps) / divisions
    return nodes, np.linalg.qr(cubics(nodes)).Q
