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
from otsampling._types import Floats, Indices, Mask, Records
from otsampling.geometry.polygon import larger, smaller
from otsampling.power.tessellation import Cells, Edges
from otsampling.solvers.draws import Draws, Members, density_at
from otsampling.solvers.dual import Dual

_CROSSING = np.dtype(
    [(name, "i8") for name in ("edge", "taker", "donor", "draw")]
    + [(name, "f8") for name in ("slack", "conductance")]
)
"""``draw`` is −1 where the donor holds no draw, and its barycenter stands in."""
_CONTRAST = 4.0  # a border's own conductance is a fair model until it grows by this factor
_ROUGH = 0.02
_BEFORE = 0.5
_UNEVEN = 0.12  # see `_find_donors`; a gap along one of a cell's six sides makes it 1/6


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
    period: Floats
    """0 along an axis that is not periodic."""
    widths: Floats
    """ν^(1 − 1/k), in k dimensions. A border at the density ρ carries ∫ρ = ρ^(1/k) times this."""


class _Mass(NamedTuple):
    """The draws, and the cells' barycenters."""

    points: Floats
    root_density: Floats
    """ρ^(1/k)."""
    members: Members
    barycenters: Floats
    mass: Floats


def find_crossings(dual: Dual, draws: Draws) -> Crossings:
    """At most one crossing for each direction of each edge."""
    diagram, cells, target = dual.tessellation, dual.cells, draws.target
    count, k = len(dual.wanted), target.intrinsic_dimension
    donors = np.zeros(count, np.bool_)
    _find_donors(cells, k, np.zeros(count), donors)
    edges, least = _with_gaps(dual, draws.gaps, donors, _least_density(dual, donors))

    period = np.zeros(target.dimension) if target.period is None else target.period
    sites = _Diagram(
        diagram.sites, diagram.weights, dual.wanted, period, dual.wanted ** (1 - 1 / k)
    )
    members, barycenters = draws.members(diagram, donors, dual.mass), dual.barycenters()
    mass = _Mass(draws.points, draws.density ** (1 / k), members, barycenters, dual.mass)
    records = np.empty(2 * len(edges.first), _CROSSING)
    records = records[: _find(edges, least ** (1 / k), donors, sites, mass, records)]
    if dual.l1_error > _ROUGH:
        early = _BEFORE / len(draws.points) / records["conductance"]
        records["slack"] = np.maximum(records["slack"] - early, 0)
    points = draws.points.take(records["draw"], axis=0)
    without = records["draw"] < 0
    points[without] = barycenters[records["donor"][without]]
    return Crossings(records, points, edges)


def _least_density(dual: Dual, donors: Mask) -> Floats:
    """For each edge, the density above which a draw counts. A short border has a low conductance
    too, but at the same density as what lies behind it."""
    diagram, (first, second, conductance, midpoint) = dual.tessellation, dual.edges
    least = np.where(conductance > 0, np.inf, 0)
    if not diagram.target.uniform:
        rows = np.flatnonzero((conductance > 0) & (donors.take(first) | donors.take(second)))
        middle = diagram.sites.take(first.take(rows), axis=0) + midpoint[:, 0].take(rows, axis=0)
        least[rows] = _CONTRAST * density_at(diagram.target, middle)
    return least


def _with_gaps(dual: Dual, gaps: Floats, donors: Mask, least: Floats) -> tuple[Edges, Floats]:
    """The edges and their least densities, with one more for each pair of cells that face each
    other across a gap. Such cells are marked as donors."""
    (first, second, conductance, midpoint), count = dual.edges, len(donors)
    if not len(gaps):
        return Edges(first, second, conductance, midpoint[:0]), least
    pairs = dual.tessellation.locate(np.concatenate(gaps), dual.tessellation.workers).reshape(-1, 2)
    keys = np.unique(np.sort(pairs) @ [count, 1])
    keys = keys[_new(keys // count, keys % count, first, second)]
    low, high = (end[keys % (count + 1) > 0].astype(np.uint32) for end in np.divmod(keys, count))
    donors[low] = donors[high] = True
    places = first.searchsorted(low)
    columns = (first, low), (second, high), (conductance, 0), (least, 0)
    first, second, conductance, least = (
        np.insert(column, places, more) for column, more in columns
    )
    return Edges(first, second, conductance, midpoint[:0]), least


def _new(low: Indices, high: Indices, first: Indices, second: Indices) -> Mask:
    """Which pairs are no edge."""
    start, stop = (
        first.searchsorted(low.astype(first.dtype)),
        first.searchsorted(low.astype(first.dtype), "right"),
    )
    new = np.ones(len(low), np.bool_)
    for offset in range((stop - start).max(initial=0)):
        new &= (start + offset >= stop) | (second.take(start + offset, mode="clip") != high)
    return new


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
    edges: Edges, least: Floats, donors: Mask, diagram: _Diagram, mass: _Mass, out: Records
) -> int:
    found = 0
    for edge in range(len(edges.first)):
        taker, donor = edges.first[edge], edges.second[edge]
        for _ in range(2):
            if donors[donor] and least[edge] < np.inf:
                crossing = out[found]
                crossing.edge, crossing.taker, crossing.donor = edge, taker, donor
                found += _measure(crossing, edges.conductance[edge], least[edge], diagram, mass)
            taker, donor = donor, taker
    return found


@inline
def _measure(
    crossing: np.record, conductance: float, least: float, diagram: _Diagram, mass: _Mass
) -> bool:
    """Fill in a crossing from the donor's draws, and return whether there is one."""
    i, j = crossing.taker, crossing.donor
    slack, distance = _slack(diagram, i, j, mass.barycenters, j)
    width = smaller(diagram.widths[i], diagram.widths[j]) / (2 * distance)
    least = larger(least, _CONTRAST * conductance / width)
    first, last, crossing.draw = np.inf, -np.inf, -1
    for place in range(mass.members.start[j], mass.members.start[j + 1]):
        row = mass.members.rows[place]
        if mass.root_density[row] > least:
            here = _slack(diagram, i, j, mass.points, row)[0]
            crossing.draw = row if here < first else crossing.draw
            first, last = smaller(first, here), larger(last, here)
    if crossing.draw >= 0:
        # Along a surface that faces the taker, the slack changes far more slowly than in a plane.
        mean = 0.5 * mass.mass[j] / (last - first) if last > first else 0.0
        crossing.slack = larger(first, 0.0)
        crossing.conductance = larger(width * mass.root_density[crossing.draw], mean)
        return True
    crossing.slack = slack if mass.mass[j] > 0 and slack > 0 else distance**2
    crossing.conductance = larger(mass.mass[j], diagram.wanted[j]) / crossing.slack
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
