"""How cells respond, to first order, when their sites move or their weights change."""

from typing import NamedTuple, Self

from otsampling._jit import inline, kernel
from otsampling._types import Floats
from otsampling.power.tessellation import Edges
from otsampling.solvers.dual import Dual
from otsampling.solvers.linear.laplacian import Laplacian

_LONG_MOVE = 1.5  # a move of this many cell widths is beyond first order


class Sensitivities(NamedTuple):
    """A linear model of a diagram: a weight change x removes ``L x`` from the shortfall."""

    dual: Dual
    laplacian: Laplacian
    shortfall: Floats

    @classmethod
    def exact(cls, dual: Dual) -> Self:
        """The derivative of the true masses."""
        return cls(dual, dual.laplacian, dual.gradient)

    @classmethod
    def connected(cls, dual: Dual) -> Self:
        """The model in which a border with no density has the conductance min(νᵢ, νⱼ) / |pᵢ − pⱼ|².

        Otherwise a part's surplus must pass through a few short borders, under weights so steep
        that the linear model fails. The mass that these borders carry is left for the last solve.
        """
        edges = dual.edges
        if edges.conductance.all():
            return cls.exact(dual)
        edges = edges._replace(conductance=edges.conductance.copy())
        shortfall = dual.gradient.copy()
        _connect(edges, dual.wanted, dual.tessellation.weights, shortfall)
        return cls(dual, Laplacian(edges, dual.wanted), shortfall)

    def offsets(self, tol: float) -> Floats:
        """From each site to the barycenter that its cell has once the shortfall is made up."""
        cells = self.dual.cells
        offsets, change = cells.moment.copy(), self.laplacian.solve(self.shortfall, tol)
        _divide_changed_moments(cells.edges, change, cells.mass.copy(), offsets)
        return offsets

    def weights_for(self, goals: Floats, tol: float) -> Floats:
        """The weights that make up the shortfall once the sites have moved to their goals."""
        diagram = self.dual.tessellation
        move, load, weights = goals - diagram.sites, self.shortfall.copy(), diagram.weights.copy()
        _drop_long_moves(self.dual.wanted, self.laplacian.degree, move, weights)
        _subtract_mass_gain(self.dual.edges, move, load)
        weights += self.laplacian.solve(load, tol)
        return weights


@inline
def squared_norm(vectors: Floats, row: int) -> float:
    """Of one row."""
    total = 0.0
    for axis in range(vectors.shape[1]):
        total += vectors[row, axis] * vectors[row, axis]
    return total


@kernel
def _connect(edges: Edges, wanted: Floats, weights: Floats, shortfall: Floats) -> None:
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
def _drop_long_moves(wanted: Floats, degree: Floats, move: Floats, weights: Floats) -> None:
    """A site that moves far, say to another part, keeps its power at its goal: w −= |move|²."""
    for site in range(len(move)):
        if squared_norm(move, site) * degree[site] > _LONG_MOVE**2 * wanted[site]:
            weights[site] -= squared_norm(move, site)
            for axis in range(move.shape[1]):
                move[site, axis] = 0.0


@kernel
def _subtract_mass_gain(edges: Edges, move: Floats, load: Floats) -> None:
    """Subtract the mass that each cell gains when the sites move and the weights stay."""
    for edge in range(len(edges.first)):
        i, j, midpoint = edges.first[edge], edges.second[edge], edges.midpoint[edge]
        change = 0.0  # of the power difference at the border's midpoint
        for axis in range(move.shape[1]):
            change += (2 * midpoint[0, axis] - move[i, axis]) * move[i, axis]
            change -= (2 * midpoint[1, axis] - move[j, axis]) * move[j, axis]
        flow = change * edges.conductance[edge]
        load[i] -= flow
        load[j] += flow


@kernel
def _divide_changed_moments(edges: Edges, change: Floats, mass: Floats, moment: Floats) -> None:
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
