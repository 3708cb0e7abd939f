"""Sites along curves: cells that are strips and wedges, or have very many corners."""

import time

import numpy as np
import pytest

from otsampling import Target, power_diagram, transport
from otsampling.power.plane import builder
from otsampling.power.sites import tessellate
from tests.oracle import check_diagram, oracle_masses


def circle(t):
    return 0.5 + 0.4 * np.column_stack([np.cos(2 * np.pi * t), np.sin(2 * np.pi * t)])


CURVES = {
    "circle": circle,
    "hub": lambda t: np.vstack([circle(t[1:]), [0.5, 0.5]]),
    "line": lambda t: np.column_stack([t, 0.3 * t + 0.2]),
    "rounded line": lambda t: np.column_stack([t, 0.3 * t + 0.2]).astype(np.float32).astype(float),
    "line and point": lambda t: np.vstack([np.column_stack([t[1:], t[1:] / 2]), [0.3, 0.9]]),
    "spiral": lambda t: 0.5 + (circle(4 * t) - 0.5) * t[:, None],
}


def along(name, count):
    return CURVES[name](np.random.default_rng(0).random(count))


@pytest.fixture
def lifted(monkeypatch):
    """Every search uses the lifted bounds, however few the sites."""
    monkeypatch.setattr(builder, "_CREDIT_PER_CELL", -1)


@pytest.mark.parametrize(
    ("name", "periodic"), [*((name, False) for name in CURVES), ("hub", (True, False))], ids=str
)
def test_cells_along_a_curve_match_the_oracle(lifted, name, periodic):
    target, points = Target.box((0, 0), (1, 1), periodic=periodic), along(name, 80)
    for weights in np.zeros(80), 1e-4 * np.random.default_rng(1).normal(size=80):
        diagram = power_diagram(points, weights, target)
        expected = oracle_masses(points, weights, target.outline, periodic=periodic)
        np.testing.assert_allclose(diagram.masses, expected, rtol=0, atol=1e-11)
        check_diagram(diagram)


@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("name", CURVES)
def test_both_bounds_and_reused_rings_give_the_same_solved_cells(monkeypatch, name, periodic):
    result = transport(along(name, 400), Target.box((0, 0), (1, 1), periodic=periodic), tol=1e-3)
    solved, masses = result.tessellation, []
    for credit in -1, 10**9:
        monkeypatch.setattr(builder, "_CREDIT_PER_CELL", credit)
        fresh = tessellate(solved.target, solved.sites, solved.weights, solved.workers)
        masses.append(fresh.integrate().mass)
    np.testing.assert_allclose(masses, [solved.integrate().mass] * 2, rtol=0, atol=1e-12)


def test_wedges_that_meet_at_one_point_have_their_closed_form_areas():
    count = 20_000
    points = circle((np.arange(count) + 0.5) / count)
    masses = power_diagram(points).masses
    borders = np.tan(2 * np.pi * np.arange(count // 8 + 1) / count)
    np.testing.assert_allclose(masses[: count // 8], np.diff(borders) / 8, rtol=1e-7)


def test_a_cell_may_have_every_other_as_its_neighbour():
    count = 20_000
    diagram = power_diagram(np.vstack([[0.5, 0.5], circle(np.arange(count) / count)]))
    assert diagram.neighbors[[0]].nnz == count
    assert diagram.masses[0] == pytest.approx(count * 0.2**2 * np.tan(np.pi / count), rel=1e-12)


def seconds(points):
    start = time.process_time()
    power_diagram(points, workers=1)
    return time.process_time() - start


@pytest.mark.parametrize("name", ["circle", "hub", "rounded line"])
def test_the_time_is_far_from_quadratic(name):
    square = np.random.default_rng(0).random((30_000, 2))
    assert min(seconds(along(name, 30_000)) for _ in range(2)) < 40 * seconds(square)
