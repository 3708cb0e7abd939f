"""Polish by moments: the small move that makes the plain mean over points exact for polynomials.

The equations are r = (1/n) Σᵢ φ(xᵢ) − ∫φρ = 0, for each function φ of a basis. The Gauss-Newton
step that minimises Σᵢ |Δxᵢ|² / wᵢ², for cells of width w, is

    Δxᵢ = −n wᵢ² ∇φ(xᵢ)ᵀ G⁻¹ r,    G = Σᵢ wᵢ² ∇φ(xᵢ) ∇φ(xᵢ)ᵀ = L Lᵀ.

Its mean square, in widths, is n |L⁻¹r|². The basis is in order of degree, so one factorisation
gives that length for every lower degree too, and the degree is chosen before any point moves.
"""

from copy import copy
from typing import NamedTuple, Protocol

import numpy as np

from otsampling._types import Floats, Indices, Mask
from otsampling.geometry.dense import backward, cholesky, forward
from otsampling.geometry.polynomials import Basis

_EXACT = 1e-14  # the largest residual at which to stop; the basis lies within ±1
_ROUND_OFF = 1e-12  # the largest that is accepted when steps gain no more
_SHIFT = 1e-15  # of G's diagonal: a polynomial that is this flat on the domain is round-off
_STALE = 0.02  # widths that a point may move before its term of G is made again
_SLOW = 0.05  # a step that leaves this share of the residual calls for a new G
_LARGEST_REMADE = 400  # equations: with more, factorising G again costs more steps than it saves
_MOST_STEPS, _ATTEMPTS = 24, 4
_WORTH_KEEPING = 3e-2  # a failure that left this share of the residual starts the next attempt
_RETREAT = 0.75  # the next degree to try, over one that failed


class State(NamedTuple):
    """Points that may be returned, and how they may move."""

    points: Floats
    widths: Floats
    """(n, 1) of the cells, and less for a point that should move less; or (n, d), by axis."""
    normals: Floats | None = None
    """(n, d) of a curved domain. One shorter than 1 only hinders the move along it."""

    def take(self, rows: Indices | Mask) -> "State":
        """Some of the points."""
        normals = None if self.normals is None else self.normals[rows]
        return State(self.points[rows], self.widths[rows], normals)


class Constraints(Protocol):
    """What the points must keep, such as their spacing."""

    bearable: float
    """The root mean square of the moves, in widths."""
    patience: int
    """How many steps may fail to halve the residual. One that nothing held back counts twice."""

    def moved(self, state: State, moves: Floats) -> State:
        """The state after as much of the moves as is allowed."""

    def accepts(self, points: Floats) -> bool:
        """The last check of points that are exact."""


def match_moments(
    start: State, basis: Basis, moments: Floats, constraints: Constraints
) -> tuple[Floats, int]:
    """Points with the moments of as high a degree as they can bear, and that degree.

    If there is none, they are the start's own, with degree 0.
    """
    count, degree = len(start.points), int(basis.degrees[len(moments) - 1])
    if not degree:
        return start.points, 0
    basis = basis.up_to(degree)
    model, residual = _Model(basis, start), _residual(basis, start.points, moments)
    lengths = residual[1:].copy()
    forward(model.factor, lengths)
    too_far = ~(count * np.cumsum(lengths**2) <= constraints.bearable**2)
    degree = int(basis.degrees[1:][too_far].min(initial=degree + 1)) - 1
    state = start
    for _ in range(_ATTEMPTS):
        if not degree:
            break
        lower = model.up_to(degree)
        first = residual[: len(lower.basis)]
        end, left = _solve(lower, state, first, moments, constraints)
        error = np.abs(left).max()
        if error <= _ROUND_OFF and constraints.accepts(end.points):
            return end.points, degree
        if _ROUND_OFF < error < _WORTH_KEEPING * np.abs(first).max():
            model, state, residual = lower, end, left
        degree = int(_RETREAT * degree)
    return start.points, 0


def _solve(
    model: "_Model", state: State, residual: Floats, moments: Floats, constraints: Constraints
) -> tuple[State, Floats]:
    """Gauss-Newton steps, until the residual is round-off or stops falling."""
    error, stalls = np.abs(residual).max(), 0
    for _ in range(_MOST_STEPS):
        if error <= _EXACT:
            break
        moves, widths, last = model.step(state, residual), state.widths, error
        if not np.isfinite(moves).all():
            break
        state = constraints.moved(state, moves)
        residual = _residual(model.basis, state.points, moments)
        error = np.abs(residual).max()
        if error > last / 2:  # a refused move is a reason that may pass
            stalls += 1 if (state.widths != widths).any() else 2
        if stalls > constraints.patience or _SLOW * last < error <= _ROUND_OFF / 5:
            break
        if error > _SLOW * last and len(residual) <= _LARGEST_REMADE:
            model.update(state)
    return state, residual


def _residual(basis: Basis, points: Floats, moments: Floats) -> Floats:
    return basis.sums(points, np.ones(len(points))) / len(points) - moments[: len(basis)]


class _Model:
    """G at a recent state, and its factor. The constant function is left out of the factor."""

    def __init__(self, basis: Basis, state: State) -> None:
        self.basis, self.state = basis, state
        self._factorise(basis.stiffness(*state))

    def _factorise(self, gram: Floats) -> None:
        self._gram, self.factor = gram, gram[1:, 1:].copy()
        cholesky(self.factor, _SHIFT * float(gram.diagonal().max()))

    def up_to(self, degree: int) -> "_Model":
        """The leading blocks serve a lower degree."""
        lower = copy(self)
        lower.basis = self.basis.up_to(degree)
        lower._gram = self._gram[: len(lower.basis), : len(lower.basis)]
        return lower

    def step(self, state: State, residual: Floats) -> Floats:
        """The (n, d) moves."""
        coefficients = -len(state.points) * residual
        forward(self.factor, coefficients[1:])
        backward(self.factor, coefficients[1:])
        moves = self.basis.gradient(coefficients, state.points) * state.widths**2
        if state.normals is not None:
            moves -= np.einsum("nd,nd->n", moves, state.normals)[:, None] * state.normals
        return moves

    def update(self, state: State) -> None:
        """Replace the terms of the points that have moved far, turned or been held back."""
        old = self.state
        moves = state.points - old.points
        stale = ((np.abs(moves) > _STALE * old.widths) | (state.widths != old.widths)).any(axis=1)
        if state.normals is not None and old.normals is not None:
            stale |= np.einsum("nd->n", (state.normals - old.normals) ** 2) > 2 * _STALE
        if stale.mean() > 1 / 2:
            self.state = state
            self._factorise(self.basis.stiffness(*state))
        elif stale.any():
            change = self.basis.stiffness(*state.take(stale))
            self._factorise(self._gram + change - self.basis.stiffness(*old.take(stale)))
            normals = state.normals
            if normals is not None and old.normals is not None:
                normals = np.where(stale[:, None], normals, old.normals)
            points = np.where(stale[:, None], state.points, old.points)
            self.state = State(points, state.widths, normals)
