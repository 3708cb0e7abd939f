import numpy as np
import pytest

import otsampling as ots
from otsampling.render.pen_order import pen_order


def travel(points):
    return np.hypot(*np.diff(points, axis=0).T).sum()


def nearest_first(points):
    """The order that plotter programs find: always go to the nearest dot not yet drawn."""
    left, tour = points[1:] @ (1, 1j), [points[0] @ (1, 1j)]
    while len(left):
        nearest = abs(left - tour[-1]).argmin()
        tour.append(left[nearest])
        left = np.delete(left, nearest)
    return np.column_stack([np.real(tour), np.imag(tour)])


@pytest.mark.parametrize("density", [None, [[0, 1, 30], [9, 0, 1]]])
def test_travel_is_about_as_short_as_a_plotter_program_makes_it(density):
    points = ots.sample(3000, ots.Target.box((0, 0), (3, 1), density=density), rng=0).points
    assert travel(points[pen_order(points)]) < 1.05 * travel(nearest_first(points))


@pytest.mark.parametrize("count", [1, 2, 3, 4, 5, 100])
def test_every_dot_is_drawn_once(count):
    points = np.random.default_rng(0).integers(0, 3, (count, 2)).astype(float)
    assert sorted(pen_order(points)) == list(range(count))
