"""Control variates that cost no evaluations, folded into weights.

Cell i, of mass mᵢ, holds one random point xᵢ. With g = f / ρ, its share of the integral is

    mᵢ g(xᵢ) + ∫ Pᵢ ρ − mᵢ Pᵢ(xᵢ),

where the polynomial Pᵢ is fitted to g at the points of nearby cells. Pᵢ does not depend on xᵢ, so
the last two terms cancel on average, whatever g is. They are linear in the fitted values: with
monomials φ, closeness weights cⱼ and G = Σ cⱼ φ(xⱼ) φ(xⱼ)ᵀ, point j gains the weight

    cⱼ φ(xⱼ)ᵀ G⁻¹ (∫ φ ρ − mᵢ φ(xᵢ)).
"""

import math
from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, kernel, subroutine
from otsampling._threads import Workers, spans
from otsampling._types import Floats, Indices
from otsampling.integration.moments import TERMS, Moments, local_coordinates, monomials
from otsampling.integration.neighbors import Graph, nearest, shortest

MAX_DEGREE = 3
_TERMS = {1: (1, 2, 3, 4), 2: (1, 3, 6, 10), 3: (1, 4, 10)}  # by rank and degree
_NEIGHBORS = {1: (0, 4, 6, 8), 2: (0, 8, 14, 19), 3: (0, 12, 24)}  # fewer are noisy, more are far
_FALLOFF = 15.0  # closeness is 1 / (1 + this × d²)⁴, d = 1 at the last: a residual grows as d⁴
_SINGULAR = 1e-10  # a pivot this small, against its diagonal entry, has lost too many digits
_LEVERAGE = (1e6, 2e5)  # allowed off a line and on it; cells in the corner of a square reach 1e5
_FAINT = 0.125  # of a cell's mean density; below it, f / ρ at a neighbour says little of the cell
_CHUNK = 2048  # fits in one task
_TASKS_AT_ONCE = 64  # tasks whose results are held at once


class Draws(NamedTuple):
    """One point in each of n cells, for r replicates."""

    points: Floats
    """(r, n, d)."""
    mass: Floats
    """(r, n) what each stands for: its cell's mass, over the emphasis with which it was drawn."""
    trust: Floats
    """(r, n) scales its row in the fits of other cells."""
    density: Floats
    """(r, n) ρ at the points."""


class _Task(NamedTuple):
    """A run of cells to fit."""

    start: int
    neighbors: Indices
    """(c, k)."""
    falloff: Floats
    """(c,) per unit of squared distance."""
    terms: Indices
    """The number of monomials for each degree that may be used."""
    period: Floats
    gains: Floats
    """(r, c, k) out: what each neighbour's weight gains."""


class _Scratch(NamedTuple):
    design: Floats
    """(TERMS, k) the monomials at the neighbours' points, times √closeness."""
    factor: Floats
    """(TERMS, TERMS) the Cholesky factor of G, with its diagonal inverted."""
    vector: Floats
    leverage: Floats
    point: Floats


def usable_degree(degree: int, count: int, rank: int) -> int:
    """The highest degree, up to the given one, that has two other cells for each monomial."""
    return sum(2 * size < count for size in _TERMS[rank][1 : degree + 1])


def fitted_masses(
    draws: Draws, moments: Moments, graph: Graph, degree: int, workers: Workers
) -> Floats:
    """The (r, n) weights of g. Cells without mass are not among the n."""
    replicates, count, dimension = draws.points.shape
    rank = moments.axes.shape[1]
    masses, degree = draws.mass.copy(), usable_degree(degree, count, rank)
    if not degree:
        return masses
    k = min(_NEIGHBORS[rank][degree], count - 1)
    terms = np.array(_TERMS[rank][: degree + 1])

    def run(span: tuple[int, int]) -> _Task:
        found, farthest = nearest(graph, *span, k)
        gains = np.zeros((replicates, *found.shape))
        task = _Task(span[0], found, _FALLOFF / farthest, terms, graph.period, gains)
        shapes = (TERMS, k), (TERMS, TERMS), (TERMS,), (TERMS,), (dimension,)
        _fit(draws, moments, task, _Scratch(*map(np.empty, shapes)))
        return task

    tasks = spans(count, max(1, _CHUNK // replicates))
    offsets = count * np.arange(replicates)[:, None, None]
    for first, last in spans(len(tasks), _TASKS_AT_ONCE):
        for task in workers.map(run, tasks[first:last]):
            np.add.at(masses.ravel(), (task.neighbors + offsets).ravel(), task.gains.ravel())
    return masses


@kernel
def _fit(draws: Draws, moments: Moments, task: _Task, scratch: _Scratch) -> None:
    points, vector = draws.points, scratch.vector
    rank = moments.axes.shape[1]
    for row in range(len(task.neighbors)):
        cell = task.start + row
        for replicate in range(len(points)):
            _fill_design(moments, draws, replicate, task, row, scratch)
            size = _factorise(scratch.design, scratch.factor, task.terms[-1])
            size = _safe_size(moments.reach[cell], rank, task.terms, size, scratch)

            u, v, w = local_coordinates(moments, cell, points[replicate, cell])
            own = monomials(u, v, w, rank)
            for term in range(size):
                vector[term] = (
                    moments.integrals[cell, term] - draws.mass[replicate, cell] * own[term]
                )
            _forward(scratch.factor, vector, size)
            _backward(scratch.factor, vector, size)
            gains = task.gains[replicate, row]
            for term in range(size):
                for j in range(len(gains)):
                    gains[j] += vector[term] * scratch.design[term, j] * scratch.design[0, j]


@inline
def _fill_design(
    moments: Moments, draws: Draws, replicate: int, task: _Task, row: int, scratch: _Scratch
) -> None:
    cell, falloff = task.start + row, task.falloff[row]
    points, faint = draws.points[replicate], _FAINT * moments.density[cell]
    for j, other in enumerate(task.neighbors[row]):
        distance = 0.0
        for c in range(len(task.period)):
            offset = shortest(points[other, c] - moments.centre[cell, c], task.period[c])
            scratch.point[c] = moments.centre[cell, c] + offset
            distance += offset * offset
        u, v, w = local_coordinates(moments, cell, scratch.point)
        terms = monomials(u, v, w, moments.axes.shape[1])
        trust = draws.trust[replicate, other] * min(draws.density[replicate, other] / faint, 1.0)
        root = trust / (1 + falloff * distance) ** 2
        for term in range(TERMS):
            scratch.design[term, j] = root * terms[term]


@inline
def _factorise(design: Floats, factor: Floats, size: int) -> int:
    """Factorise G row by row, and return how many rows were independent."""
    for a in range(0, size, 2):  # in blocks of two by two, whose sums do not wait for each other
        for b in range(0, a + 1, 2):
            g00 = g01 = g10 = g11 = 0.0
            for j in range(design.shape[1]):
                g00 += design[a, j] * design[b, j]
                g01 += design[a, j] * design[b + 1, j]
                g10 += design[a + 1, j] * design[b, j]
                g11 += design[a + 1, j] * design[b + 1, j]
            factor[a, b], factor[a, b + 1] = g00, g01
            factor[a + 1, b], factor[a + 1, b + 1] = g10, g11
    for a in range(size):
        pivot = factor[a, a]
        _forward(factor, factor[a], a)
        for b in range(a):
            pivot -= factor[a, b] ** 2
        if not pivot > _SINGULAR * factor[a, a]:
            return a
        factor[a, a] = 1 / math.sqrt(pivot)
    return size


@inline
def _safe_size(reach: Floats, rank: int, terms: Indices, size: int, scratch: _Scratch) -> int:
    """The monomials of the highest degree that has a bounded leverage over the cell.

    The test is φᵀG⁻¹φ at the cell's reach. Using the cell's own point would bias the estimate.
    """
    vector, leverage = scratch.vector, scratch.leverage
    for term in range(size):
        leverage[term] = 0
    for corner in range(4):
        a, b = corner % 2 * 2 - 1, corner // 2 * 2 - 1
        probe = monomials(a * reach[0], b * reach[1], a * b * reach[2], rank)
        for term in range(size):
            vector[term] = probe[term]
        _forward(scratch.factor, vector, size)
        for term in range(size):
            leverage[term] += vector[term] ** 2 / 4
    total, safe, degree = 0.0, 0, 0
    for term in range(size):
        total += leverage[term]
        if term + 1 == terms[degree] and total <= _LEVERAGE[int(rank == 1)]:
            safe, degree = term + 1, degree + 1
    return safe


@subroutine
def _forward(factor: Floats, vector: Floats, size: int) -> None:
    for a in range(size):
        entry = vector[a]
        for b in range(a):
            entry -= factor[a, b] * vector[b]
        vector[a] = entry * factor[a, a]


@inline
def _backward(factor: Floats, vector: Floats, size: int) -> None:
    for a in range(size - 1, -1, -1):
        vector[a] *= factor[a, a]
        for b in range(a):
            vector[b] -= factor[a, b] * vector[a]
