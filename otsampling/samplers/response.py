"""How cells respond, to first order, when their sites move or their weights change."""

import numpy as np

from otsampling._jit import kernel
from otsampling._types import Array
from otsampling.power.cells import Cells, Edges


def mass_gain(edges: Edges, move: Array) -> Array:
    """The mass that each cell gains when the sites move and the weights stay."""
    gain = np.zeros(len(move))
    _add_mass_gain(edges, move, gain)
    return gain


def barycenter_offsets(cells: Cells, edges: Edges, change: Array) -> Array:
    """The vector from each site to the barycenter that its cell has once the weights change."""
    offsets, mass = cells.moment.copy(), cells.mass.copy()
    _divide_changed_moments(edges, change, mass, offsets)
    return offsets


@kernel
def _add_mass_gain(edges: Edges, move: Array, gain: Array) -> None:
    for edge in range(len(edges.first)):
        i, j, midpoint = edges.first[edge], edges.second[edge], edges.midpoint[edge]
        lead = 0.0  # a site that comes nearer to a border acts there like a larger weight
        for axis in range(move.shape[1]):
            lead += (2 * midpoint[0, axis] - move[i, axis]) * move[i, axis]
            lead -= (2 * midpoint[1, axis] - move[j, axis]) * move[j, axis]
        flow = lead * edges.conductance[edge]
        gain[i] += flow
        gain[j] -= flow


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
