"""The maximum of a quadratic model of the dual with crossings, by a primal-dual method.

The weight change x and the mass φ that each crossing carries solve

    L x + (what the crossings bring to each cell) = load
    z = t − (xᵢ − xⱼ) + φ / k,        φ ≥ 0,  z ≥ 0,  φ z = 0.

Each iteration is a Newton step toward φ z = a fifth of what it is. Eliminating φ and z leaves a
Laplacian in which a crossing has the conductance 1 / (z / φ + 1 / k).
"""

from typing import NamedTuple

import numpy as np

from otsampling._jit import kernel
from otsampling._types import Floats, Records
from otsampling.geometry.polygon import larger, smaller
from otsampling.power.tessellation import Edges
from otsampling.solvers.crossings import Crossings
from otsampling.solvers.dual import Dual, dot
from otsampling.solvers.linear.laplacian import Laplacian

_STATE = np.dtype([(name, "f8") for name in ("flow", "room", "start", "conductance", "intercept")])
"""φ, z, and φ z at the start; after a step Δ of xᵢ − xⱼ, φ is ``intercept + conductance × Δ``."""
_FIRST_FLOW = 0.03  # of the largest mass error
_FEW_WRONG = 5  # or of this many times the mean one, if that is less
_CENTRING = 0.2  # of φ z, at each step. Neither φ nor z may fall below this share of itself.
_CAUTIOUS, _CAUTIOUS_AFTER = 0.5, 14  # the same after so many iterations, which may be a cycle
_WORST, _TOTAL = 0.3, 0.5  # of the largest and the summed load: the mismatch at which to stop
_GAP = 0.03  # of W₂²: the most of Σ φ z, the duality gap, which bounds the error of the gain
_MOST_ITERATIONS = 50  # ten are usual from a poor start, and three from a good one


class Maximum(NamedTuple):
    """Where a model of the dual is highest."""

    change: Floats
    """(n,) of the weights."""
    gain: float
    """By how much the model rises."""
    laplacian: Laplacian
    """Minus the model's Hessian there."""
    state: Records
    """The ``flow`` and the ``conductance`` of each crossing."""


def maximize(dual: Dual, crossings: Crossings, load: Floats, tolerance: float) -> Maximum:
    """The maximum, accurate enough for a step that removes most of the load."""
    records, _, edges = crossings
    wanted, change = np.maximum(dual.wanted, dual.mass), np.zeros(len(load))
    level, total = min(float(np.abs(load / wanted).max()), 1.0), float(np.abs(load).sum())
    state, product = np.empty(len(records), _STATE), 1.0
    _start(records, wanted, _FIRST_FLOW * min(level, _FEW_WRONG * total), state)
    for iteration in range(1, 1 + _MOST_ITERATIONS):
        residual, system = load.copy(), edges._replace(conductance=edges.conductance.copy())
        centring = _CENTRING if iteration <= _CAUTIOUS_AFTER else _CAUTIOUS
        _linearize(records, state, centring * product, change, system, residual)
        laplacian = Laplacian(system, dual.wanted)
        step = laplacian.solve(
            residual, max(tolerance, 0.1 * level * min(product, 1)), dual.resolution
        )
        product, worst, mismatch, spent, gap = _advance(
            records, state, wanted, centring, step, change
        )
        gain = -np.inf
        if (worst < _WORST * level and mismatch < _TOTAL * total) or iteration == _MOST_ITERATIONS:
            drop = change.take(edges.first) - change.take(edges.second)
            gain = dot(load, change) - dot(edges.conductance * drop, drop) / 2 - spent
        if gain > 0 and gap <= _GAP * (abs(dual.value) + gain):
            break
    return Maximum(change, gain, laplacian, state)


@kernel
def _start(records: Records, wanted: Floats, share: float, state: Records) -> None:
    for row in range(len(records)):
        crossing, own = records[row], state[row]
        own.flow = share * smaller(wanted[crossing.taker], wanted[crossing.donor])
        own.room = crossing.slack + own.flow / crossing.conductance
        own.start = own.flow * own.room


@kernel
def _linearize(
    records: Records, state: Records, goal: float, change: Floats, system: Edges, residual: Floats
) -> None:
    """Subtract what the borders and the crossings carry, and add the crossings' conductances."""
    for edge in range(len(system.first)):
        i, j = system.first[edge], system.second[edge]
        flow = system.conductance[edge] * (change[i] - change[j])
        residual[i] -= flow
        residual[j] += flow
    for row in range(len(records)):
        crossing, own = records[row], state[row]
        i, j = np.uint64(crossing.taker), np.uint64(crossing.donor)
        room = crossing.slack - (change[i] - change[j]) + own.flow / crossing.conductance
        own.conductance = 1 / (own.room / own.flow + 1 / crossing.conductance)
        own.intercept = own.flow + own.conductance * (goal * own.start / own.flow - room)
        system.conductance[np.uint64(crossing.edge)] += own.conductance
        residual[i] -= own.intercept
        residual[j] += own.intercept


@kernel
def _advance(
    records: Records, state: Records, wanted: Floats, least: float, step: Floats, change: Floats
) -> tuple[float, float, float, float, float]:
    """Take a step. Return the mean of φ z over its start; the largest relative and the summed
    mismatch between φ and k · max(xᵢ − xⱼ − t, 0); what the crossings take off the gain;
    and Σ φ z."""
    for site in range(len(change)):
        change[site] += step[site]
    product, worst, mismatch, spent, gap = 0.0, 0.0, 0.0, 0.0, 0.0
    for row in range(len(records)):
        crossing, own = records[row], state[row]
        i, j = np.uint64(crossing.taker), np.uint64(crossing.donor)
        flow = own.intercept + own.conductance * (step[i] - step[j])
        depth = change[i] - change[j] - crossing.slack
        own.room = larger(flow / crossing.conductance - depth, least * own.room)
        own.flow = larger(flow, least * own.flow)
        product += own.flow * own.room / own.start
        gap += own.flow * own.room
        error = abs(crossing.conductance * larger(depth, 0.0) - own.flow)
        worst, mismatch = larger(worst, error / smaller(wanted[i], wanted[j])), mismatch + error
        spent += own.flow * larger(depth - 0.5 * own.flow / crossing.conductance, 0.0)
    return product / len(records), worst, mismatch, spent, gap
