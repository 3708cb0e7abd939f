"""The polish by moments in the unit cube and ball, which keeps one point in each slab or shell."""

import math
from fractions import Fraction

import numpy as np

from otsampling._types import Floats
from otsampling.geometry.polynomials import Basis, highest_degree
from otsampling.samplers.moment_polish import State, match_moments

_FREEDOM = 1 / 16  # the most equations for each coordinate
_FUNCTIONS = 82  # the most equations over ∛n, so that factorising G costs a share of the descent
_MOST_FUNCTIONS, _HIGHEST_DEGREE = 2000, 11
_MOST_TERMS = 500  # functions of the next lower degree: each point costs G half their square
_FADED_UP_TO = 4  # dimensions: in more, the degree is too low to need it, and G costs d times more
_ROOM = 0.49  # from the middle of a slab or shell, so that rounding cannot take a point out of it
_MANY = 0.02  # the share of values outside their parts at which moves count as long
_BACK = 0.25  # from the middle: where the few that leave are put, with room for the next move


def polished(points: Floats, shape: str) -> Floats:
    """Points of the cube (0, 1)ᵈ or the unit ball, moved to be exact for polynomials."""
    count, dimension = points.shape
    flat = np.zeros(dimension, np.bool_)
    size = min(_FREEDOM * points.size, _FUNCTIONS * count ** (1 / 3), _MOST_FUNCTIONS)
    most = min(_HIGHEST_DEGREE, int(2 * count**0.25))
    degree = min(highest_degree(size, flat, most), highest_degree(_MOST_TERMS, flat, most) + 1)
    if degree < 2:  # the mean is at the centre already
        return points
    cube = shape == "cube"
    basis = Basis(np.repeat([[0.0 if cube else -1.0], [1.0]], dimension, axis=1), degree)
    moments = basis.box_means() if cube else _ball_moments(basis)
    # A move across the boundary would be undone by the ranks, so it fades out there.
    widths = np.full((count, 1), count ** (-1 / dimension))
    if cube and dimension <= _FADED_UP_TO:
        widths = widths * 2 * np.sqrt(points * (1 - points))
    start = State(points, widths, None if cube else points)
    return match_moments(start, basis, moments, _Slabs() if cube else _Shells())[0]


def _ball_moments(basis: Basis) -> Floats:
    """The mean of Π x^(2j) is Π (2j − 1)!! / ((d + 2)(d + 4) ⋯ (d + 2 Σj)).

    Chebyshev's coefficients are large and alternate, so the sums are of whole numbers.
    """
    dimension, moments = basis.orders.shape[1], np.zeros(len(basis))
    for index in np.flatnonzero((basis.orders % 2 == 0).all(axis=1)):
        terms = np.ones(1, object)  # by Σj
        for k in filter(None, basis.orders[index]):
            powers = np.polynomial.chebyshev.cheb2poly([0] * k + [1])[::2]
            factors = [int(c) * math.prod(range(1, 2 * j, 2)) for j, c in enumerate(powers)]
            terms = np.convolve(terms, np.array(factors, object))
        moments[index] = sum(
            Fraction(term, math.prod(range(dimension + 2, dimension + 2 * j + 1, 2)))
            for j, term in enumerate(terms)
        )
    return moments


def _middles(rows: Floats) -> Floats:
    """For each of a row's n values, the middle of the nth part of (0, 1) at its rank."""
    count, middle = rows.shape[1], np.empty(rows.shape)
    np.put_along_axis(middle, np.argsort(rows), (np.arange(count) + 0.5) / count, axis=1)
    return middle


class _Slabs:
    """The points stay a Latin hypercube."""

    bearable, patience = 0.1, 14

    def __init__(self) -> None:
        self._last: Floats = np.empty(0)
        self._unranked: Floats = np.empty(0)

    def moved(self, state: State, moves: Floats) -> State:
        """Short moves are made as they are. Long ones are added up apart from the points.

        The points then take the middle of the slab at the rank of that sum. Ranking the points
        themselves would lose every move that is shorter than a slab.
        """
        count, values = len(moves), self._values(state.points + moves)
        before = self._values(state.points)
        if state.points is not self._last:
            self._unranked = before
        self._unranked = self._unranked + values - before
        middle = _middles(before)
        offsets = (values - middle) * count
        outside = np.abs(offsets) > _ROOM
        if outside.mean() > _MANY:
            values = _middles(self._unranked)
        else:
            values = np.where(outside, middle + _BACK * np.sign(offsets) / count, values)
        self._last = self._points(state.points + moves, values)
        return state._replace(points=self._last)

    def _values(self, points: Floats) -> Floats:
        """Rows that are stratified in (0, 1)."""
        return points.T.copy()

    def _points(self, goals: Floats, values: Floats) -> Floats:
        return values.T.copy()

    def accepts(self, points: Floats) -> bool:
        return True


class _Shells(_Slabs):
    """Each of n shells of equal volume keeps one point."""

    bearable = 0.03

    def _values(self, points: Floats) -> Floats:
        return np.einsum("nd,nd->n", points, points)[None] ** (points.shape[1] / 2)

    def _points(self, goals: Floats, values: Floats) -> Floats:
        volumes = self._values(goals)
        ratios = np.divide(values, volumes, out=np.ones_like(values), where=volumes > 0)
        return goals * ratios.T ** (1 / goals.shape[1])
