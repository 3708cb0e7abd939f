"""How cells respond, to first order, when their sites move or their weights change."""

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._types import Floats
from otsampling.geometry.torus import shortest
from otsampling.power.tessellation import Edges
from otsampling.solvers.model import Model

_LONG_MOVE = 1.5  # a move of this many cell widths is beyond first order
_TRUSTED = 0.3  # a cell whose mass changes by more than this factor keeps its barycenter


def offsets(model: Model) -> Floats:
    """From each site to the barycenter that its cell has at the model's maximum."""
    cells = model.dual.cells
    mass, moment = cells.mass.copy(), cells.moment.copy()
    if model.crossings:
        for name, sign in ("taker", 1), ("donor", -1):
            site = model.crossings.records[name]
            mass += sign * np.bincount(site, model.flow, len(mass))
            for column, seen in zip(moment.T, _seen_from(model, name).T, strict=True):
                column += sign * np.bincount(site, model.flow * seen, len(mass))
    _divide_changed_moments(cells.edges, model.change, cells.mass, cells.moment, mass, moment)
    return moment


def predicted_weights(model: Model, goals: Floats, tol: float) -> Floats:
    """The weights of the model's maximum once the sites have moved to their goals."""
    dual, diagram = model.dual, model.dual.tessellation
    move, weights = goals - diagram.sites, diagram.weights.copy()
    _drop_long_moves(dual.wanted, dual.degree, move, weights)
    load = np.zeros(len(move)) if model.crossings else model.load.copy()
    _subtract_mass_gain(dual.edges, move, load)
    if model.crossings:
        weights += model.change
        records = model.crossings.records
        taker, donor = (
            np.einsum("ij,ij->i", 2 * _seen_from(model, name) - own, own)
            for name, own in ((name, move.take(records[name], 0)) for name in ("taker", "donor"))
        )
        flow = model.conductance * (taker - donor)
        load += np.bincount(records["donor"], flow, len(load))
        load -= np.bincount(records["taker"], flow, len(load))
    weights += model.laplacian.solve(load, tol)
    return weights


def mass_change(edges: Edges, move: Floats) -> Floats:
    """(∂m/∂p) δp. Without the terms in |δp|², it is exact for sites that move together."""
    twice = np.zeros(len(move))
    _subtract_mass_gain(edges, move, twice)
    twice *= -1
    _subtract_mass_gain(edges, -move, twice)
    return twice / 2


def _seen_from(model: Model, end: str) -> Floats:
    """From the site at one end of each crossing to where it meets mass."""
    assert model.crossings
    diagram, (records, points, _) = model.dual.tessellation, model.crossings
    return shortest(points - diagram.sites.take(records[end], axis=0), diagram.target.period)


@inline
def squared_norm(vectors: Floats, row: int) -> float:
    """Of one row."""
    total = 0.0
    for axis in range(vectors.shape[1]):
        total += vectors[row, axis] * vectors[row, axis]
    return total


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
def _divide_changed_moments(
    edges: Edges, change: Floats, old_mass: Floats, old_moment: Floats, mass: Floats, moment: Floats
) -> None:
    for edge in range(len(edges.first)):
        i, j, midpoint = edges.first[edge], edges.second[edge], edges.midpoint[edge]
        flow = edges.conductance[edge] * (change[i] - change[j])
        mass[i] += flow
        mass[j] -= flow
        for axis in range(moment.shape[1]):
            moment[i, axis] += flow * midpoint[0, axis]
            moment[j, axis] -= flow * midpoint[1, axis]
    for site in range(len(mass)):
        trusted = _TRUSTED * old_mass[site] < mass[site] < old_mass[site] / _TRUSTED
        scale = 1 / (mass[site] if trusted else old_mass[site]) if old_mass[site] > 0 else 0.0
        for axis in range(moment.shape[1]):
            moment[site, axis] = scale * (moment[site, axis] if trusted else old_moment[site, axis])
