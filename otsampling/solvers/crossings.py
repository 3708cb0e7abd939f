"""Where a border that carries little density would meet much more, were it to move.

The Hessian knows only the density on the borders. It cannot see the far side of a gap:

    cell i  ###|        gap        |        gap        |###x###  cell j
                                 border                    first draw

A crossing adds that. If wᵢ − wⱼ rises by δ, cell i takes the mass k · max(δ − t, 0) from cell j,
where the slack t is the power of i less that of j at the first draw x, and k is the conductance
that the border has there.
"""

from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._types import Floats, Mask, Records
from otsampling.geometry.polygon import larger, smaller
from otsampling.power.tessellation import Cells, Edges
from otsampling.solvers.draws import Draws, Members, density_at
from otsampling.solvers.dual import Dual, squares

_CROSSING = np.dtype(
    [(name, "i8") for name in ("edge", "taker", "donor", "point")]
    + [(name, "f8") for name in ("slack", "conductance")]
)
_CONTRAST = 4.0  # a border's own conductance is a fair model until it grows by this factor
_UNEVEN = 0.12  # see `_find_donors`; a gap along one of a cell's six sides makes it 1/6
_NEAR = 0.02  # below this L1 error, a step must surely reach the mass, and so aims at the draw
_BEFORE = 0.5  # of a draw's share: the mass that lies before the first draw, on average
_TYPICAL_FLOW = 0.3  # of a cell; the draw that yields this much first is the one that counts


class Crossings(NamedTuple):
    """The crossings of one diagram."""

    records: Records
    points: Floats
    """(c, d) where each first meets mass."""
    edges: Edges
    """The diagram's edges, and more of conductance 0. Their midpoints are left out."""


class _Diagram(NamedTuple):
    sites: Floats
    weights: Floats
    wanted: Floats
    mass: Floats
    period: Floats
    """0 along an axis that is not periodic."""
    widths: Floats
    """max(m, ν)^(1 − 1/k), in k dimensions. A border at density ρ has ∫ρ = ρ^(1/k) times this."""


class _Probes(NamedTuple):
    """Points of the cells: the n barycenters, n dense points on their borders, and the draws."""

    points: Floats
    root_density: Floats
    """ρ^(1/k), except at the barycenters."""
    members: Members
    """Of the draws."""


def find_crossings(dual: Dual, draws: Draws) -> Crossings:
    """At most one crossing for each direction of each edge."""
    diagram, target, wanted = dual.tessellation, draws.target, dual.wanted
    count, k = len(wanted), target.intrinsic_dimension
    donors = np.zeros(count, np.bool_)
    _find_donors(dual.cells, k, np.zeros(count), donors)
    on_borders, peaks, highest = _border_densities(dual, donors)
    edges, on_borders = _with_gaps(dual, draws.gaps, donors, on_borders)

    period = np.zeros(target.dimension) if target.period is None else target.period
    cells = _Diagram(
        diagram.sites,
        diagram.weights,
        wanted,
        dual.mass,
        period,
        np.maximum(wanted, dual.mass) ** (1 - 1 / k),
    )
    points = np.concatenate([dual.barycenters(), peaks, draws.points])
    roots = np.concatenate([np.zeros(count), highest / cells.widths, draws.root_density])
    probes = _Probes(points, roots, draws.members(dual, donors))
    records = np.empty(2 * len(edges.first), _CROSSING)
    least = (_CONTRAST * on_borders) ** (1 / k)
    records = records[: _find(edges, least, donors, cells, probes, records)]
    if dual.l1_error > _NEAR:
        early = _BEFORE / len(draws.points) / records["conductance"]
        records["slack"] = np.maximum(records["slack"] - early, 0)
    return Crossings(records, points.take(records["point"], axis=0), edges)


def _border_densities(dual: Dual, donors: Mask) -> tuple[Floats, Floats, Floats]:
    """The density at the midpoint of each border, or ∞ where no draw could have more; and for each
    cell the midpoint and the ∫ρ of its heaviest border. Draws may miss a small, dense corner."""
    diagram, (first, second, conductance, midpoint) = dual.tessellation, dual.edges
    density = np.where(conductance > 0, np.inf, 0)
    peaks, highest = diagram.sites.copy(), np.zeros(len(donors))
    if not diagram.target.uniform:
        rows = np.flatnonzero((conductance > 0) & (donors.take(first) | donors.take(second)))
        middle = diagram.sites.take(first.take(rows), axis=0) + midpoint[:, 0].take(rows, axis=0)
        density[rows] = density_at(diagram.target, middle)
        apart = midpoint.take(rows, axis=0)
        found = 2 * conductance.take(rows) * np.sqrt(squares(apart[:, 0] - apart[:, 1]))
        for end in first.take(rows), second.take(rows):
            np.maximum.at(highest, end, found)
            best = np.flatnonzero(found == highest.take(end))
            peaks[end.take(best)] = middle.take(best, axis=0)
    return density, peaks, highest


def _with_gaps(dual: Dual, gaps: Floats, donors: Mask, density: Floats) -> tuple[Edges, Floats]:
    """The edges and the density on them, with one more for each pair of cells that face each other
    across a gap. Such cells are marked as donors."""
    diagram, (first, second, conductance, midpoint) = dual.tessellation, dual.edges
    if len(gaps):
        pairs = np.sort(diagram.locate(np.concatenate(gaps), diagram.workers).reshape(-1, 2))
        count, pairs = len(donors), pairs[pairs[:, 0] != pairs[:, 1]]
        own = np.flatnonzero(np.isin(first, pairs[:, 0]))
        keys = np.setdiff1d(pairs @ [count, 1], first[own].astype(np.int64) * count + second[own])
        low, high = (end.astype(np.uint32) for end in np.divmod(keys, count))
        donors[low] = donors[high] = True
        places = first.searchsorted(low)
        first, second = np.insert(first, places, low), np.insert(second, places, high)
        conductance, density = np.insert(conductance, places, 0), np.insert(density, places, 0)
    return Edges(first, second, conductance, midpoint[:0]), density


@kernel
def _find_donors(cells: Cells, k: int, flux: Floats, donors: Mask) -> None:
    """Mark the cells whose density on their borders differs from that inside.

    Under a constant density, ∮ρ (x − b)·n = k m around a cell of mass m and barycenter b.
    """
    mass, moment, _, edges = cells
    for edge in range(len(edges.first)):
        i, j, midpoint = edges.first[edge], edges.second[edge], edges.midpoint[edge]
        for axis in range(moment.shape[1]):
            outward = 2 * edges.conductance[edge] * (midpoint[0, axis] - midpoint[1, axis])
            flux[i] += outward * (midpoint[0, axis] * mass[i] - moment[i, axis])
            flux[j] -= outward * (midpoint[1, axis] * mass[j] - moment[j, axis])
        if edges.conductance[edge] == 0:
            donors[i] = donors[j] = True
    for site in range(len(mass)):
        donors[site] |= abs(flux[site] - k * mass[site] ** 2) > _UNEVEN * k * mass[site] ** 2


@kernel
def _find(
    edges: Edges, least: Floats, donors: Mask, cells: _Diagram, probes: _Probes, out: Records
) -> int:
    found = 0
    for edge in range(len(edges.first)):
        taker, donor = edges.first[edge], edges.second[edge]
        for _ in range(2):
            if donors[donor] and least[edge] < np.inf:
                crossing = out[found]
                crossing.edge, crossing.taker, crossing.donor = edge, taker, donor
                found += _measure(crossing, edges.conductance[edge], least[edge], cells, probes)
            taker, donor = donor, taker
    return found


@inline
def _measure(
    crossing: np.record, conductance: float, least: float, cells: _Diagram, probes: _Probes
) -> bool:
    """Fill in a crossing from the donor's points whose ρ^(1/k) exceeds the least; return whether
    there is one. A short border has a low conductance too, but not a low density."""
    i, j, count = crossing.taker, crossing.donor, len(cells.mass)
    slack, distance = _slack(cells, i, j, probes.points, j)
    width = cells.widths[j] / (2 * distance)
    least = larger(least, _CONTRAST * conductance / width)
    flow = _TYPICAL_FLOW * smaller(cells.wanted[i], cells.wanted[j]) / width
    start, best, first, last = probes.members.start[j], np.inf, np.inf, -np.inf
    for place in range(start - 1, probes.members.start[j + 1]):
        row = count + j if place < start else 2 * count + probes.members.rows[place]
        if probes.root_density[row] > least:
            here = _slack(cells, i, j, probes.points, row)[0]
            first, last = smaller(first, here), larger(last, here)
            if here + flow / probes.root_density[row] < best:
                best = here + flow / probes.root_density[row]
                crossing.point, crossing.slack = row, larger(here, 0.0)
    if best < np.inf:
        # Along a surface that faces the taker, the slack changes far more slowly than in a plane.
        mean = 0.5 * cells.mass[j] / (last - first) if last > first else 0.0
        crossing.conductance = larger(width * probes.root_density[crossing.point], mean)
        return True
    crossing.point, crossing.slack = j, slack if cells.mass[j] > 0 and slack > 0 else distance**2
    crossing.conductance = larger(cells.mass[j], cells.wanted[j]) / crossing.slack
    return conductance == 0


@inline
def _slack(diagram: _Diagram, i: int, j: int, points: Floats, row: int) -> tuple[float, float]:
    """The power of site i less that of site j at a point, and the distance between the sites."""
    slack, square = diagram.weights[j] - diagram.weights[i], 0.0
    for axis in range(points.shape[1]):
        u, v = (
            points[row, axis] - diagram.sites[i, axis],
            points[row, axis] - diagram.sites[j, axis],
        )
        period = diagram.period[axis]
        if period > 0:
            u, v = u - period * np.rint(u / period), v - period * np.rint(v / period)
        slack += (u - v) * (u + v)
        square += (u - v) * (u - v)
    return slack, np.sqrt(square)
