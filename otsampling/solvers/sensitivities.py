"""How cells respond, to first order, when their sites move or their weights change."""

from typing import NamedTuple, Self

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._types import Array
from otsampling.power.tessellation import Edges
from otsampling.solvers.dual import Dual
from otsampling.solvers.linear.laplacian import Laplacian

_OVERSHOOT = 0.25  # of a cell's width; sites that go further run into each other
_LEAP = 1.5  # a move of this many cell widths is beyond first order
_ROUND_CELL = 2 * np.pi  # a disc's area over its mean squared distance from the centre


class Response(NamedTuple):
    """A linear model of a diagram: a weight change x removes ``L x`` from the shortfall."""

    dual: Dual
    laplacian: Laplacian
    shortfall: Array

    @classmethod
    def exact(cls, dual: Dual) -> Self:
        """The derivative of the true masses."""
        return cls(dual, dual.laplacian, dual.gradient)

    @classmethod
    def bridged(cls, dual: Dual) -> Self:
        """The model in which mass may also flow, as if by ferry, across borders that lie at sea.

        Otherwise an island's surplus must squeeze through a neck or a sliver, under weights so
        steep that cells jump a fjord, which no derivative foresees. The ferry is as good as a
        cell stretched over the gap. What it carries is left for the last solve to move.
        """
        edges = dual.edges
        if edges.conductance.all():
            return cls.exact(dual)
        edges, shortfall = (
            edges._replace(conductance=edges.conductance.copy()),
            dual.gradient.copy(),
        )
        _bridge(edges, dual.wanted, dual.tessellation.weights, shortfall)
        return cls(dual, Laplacian(edges, dual.wanted), shortfall)

    def offsets(self, tol: float) -> Array:
        """From each site to the barycenter that its cell has once the shortfall is made up."""
        cells = self.dual.tessellation.cells
        offsets, change = cells.moment.copy(), self.laplacian.solve(self.shortfall, tol)
        _divide_changed_moments(cells.edges, change, cells.mass.copy(), offsets)
        return offsets

    def weights_for(self, goals: Array, tol: float) -> Array:
        """The weights that make up the shortfall once the sites have moved to their goals."""
        diagram = self.dual.tessellation
        move, load, weights = goals - diagram.sites, self.shortfall.copy(), diagram.weights.copy()
        _drop_leaps(self.dual.wanted, self.laplacian.degree, move, weights)
        _subtract_mass_gain(diagram.cells.edges, move, load)
        weights += self.laplacian.solve(load, tol)
        return weights


def stride(dual: Dual, offsets: Array, gain: float, last_move: Array, momentum: float) -> Array:
    """``gain * offsets + momentum * last_move``, but only so far past the barycenter."""
    cells, move = dual.tessellation.cells, np.empty_like(offsets)
    _stride(cells.mass, cells.moment, cells.cost, offsets, gain, last_move, momentum, move)
    return move


@kernel
def _stride(
    mass: Array,
    moment: Array,
    cost: Array,
    offsets: Array,
    gain: float,
    last_move: Array,
    momentum: float,
    move: Array,
) -> None:
    for site in range(len(move)):
        for axis in range(move.shape[1]):
            move[site, axis] = (gain - 1) * offsets[site, axis] + momentum * last_move[site, axis]
        variance = (cost[site] - _square(moment, site) / mass[site]) / mass[site]
        allowed, overshoot = _OVERSHOOT**2 * _ROUND_CELL * variance, _square(move, site)
        share = np.sqrt(allowed / overshoot) if overshoot > allowed > 0 else 1.0 * (allowed > 0)
        for axis in range(move.shape[1]):
            move[site, axis] = offsets[site, axis] + share * move[site, axis]


@inline
def _square(vectors: Array, row: int) -> float:
    total = 0.0
    for axis in range(vectors.shape[1]):
        total += vectors[row, axis] * vectors[row, axis]
    return total


@kernel
def _bridge(edges: Edges, wanted: Array, weights: Array, shortfall: Array) -> None:
    for edge in range(len(edges.first)):
        if edges.conductance[edge] == 0:
            i, j, midpoint = edges.first[edge], edges.second[edge], edges.midpoint[edge]
            gap = 0.0
            for axis in range(midpoint.shape[1]):
                gap += (midpoint[0, axis] - midpoint[1, axis]) ** 2
            edges.conductance[edge] = min(wanted[i], wanted[j]) / gap if gap > 0 else 0.0
            flow = edges.conductance[edge] * (weights[i] - weights[j])
            shortfall[i] -= flow
            shortfall[j] += flow


@kernel
def _drop_leaps(wanted: Array, degree: Array, move: Array, weights: Array) -> None:
    """A site that leaps, say to another island, keeps its power at the point where it lands."""
    for site in range(len(move)):
        if _square(move, site) * degree[site] > _LEAP**2 * wanted[site]:
            weights[site] -= _square(move, site)
            for axis in range(move.shape[1]):
                move[site, axis] = 0.0


@kernel
def _subtract_mass_gain(edges: Edges, move: Array, load: Array) -> None:
    """Subtract the mass that each cell gains when the sites move and the weights stay."""
    for edge in range(len(edges.first)):
        i, j, midpoint = edges.first[edge], edges.second[edge], edges.midpoint[edge]
        lead = 0.0  # a site that comes nearer to a border acts there like a larger weight
        for axis in range(move.shape[1]):
            lead += (2 * midpoint[0, axis] - move[i, axis]) * move[i, axis]
            lead -= (2 * midpoint[1, axis] - move[j, axis]) * move[j, axis]
        flow = lead * edges.conductance[edge]
        load[i] -= flow
        load[j] += flow


@kernel
def _divide_changed_moments(edges: Edges, change: Array, mass: Array, moment: Array) -> None:
    for edge in range(len(edges.first)):
        i, j, midpoint = edges.first[edge], edges.second[edge], edges.midpoint[edge]
        flow = edges.conductance[edge] * (change[i] - change[j])
        mass[i] += flow
        mass[j] -= flow
        for axis in range(moment.shape[1]):
            moment[i, axis] += flow * midpoint[0, axis]
            moment[j, axis] -= flow * midpoint[1, axis]
    for site in range(len(mass)):
        scale = 1 / mass[site] if mass[site] > 0 else 0.0
        for axis in range(moment.shape[1]):
            moment[site, axis] *= scale
