"""Drawn domains, densities, sites, offsets and scales, checked against the oracle.

Each seed is one case. OTSAMPLING_CASES=5000 runs more of them, and a quarter as many hard ones.
"""

import os
from typing import NamedTuple

import hard
import numpy as np
import pytest
import shapely

from otsampling import Target, power_diagram, sample, transport
from tests.domains import SQUARE, circle, grid, patchy
from tests.oracle import check_diagram, oracle_masses


class Case(NamedTuple):
    outline: shapely.Geometry
    raster: np.ndarray | None
    periodic: bool
    points: np.ndarray
    masses: np.ndarray
    scale: float
    offset: np.ndarray

    def target(self):
        outline = shapely.transform(self.outline, self.placed)
        if self.periodic:
            corners = np.reshape(outline.bounds, (2, 2))
            return Target.box(*corners, density=self.raster, periodic=True)
        return Target.polygon(outline, density=self.raster)

    def placed(self, points):
        return self.scale * (points + self.offset)

    def oracle(self, result):
        """The masses of a result's cells, worked out near the origin from its rounded numbers."""

        def back(points):
            return (points - self.placed(0)) / self.scale

        outline, weights = shapely.transform(result.target.outline, back), result.power_weights
        points, weights = back(result.points), (weights - weights.max()) / self.scale**2
        return oracle_masses(points, weights, outline, self.raster, self.periodic)


def blob(rng, center, radius):
    corners = rng.integers(4, 14)
    rays = circle(corners, 1, 0) * rng.uniform(0.2, 1, (corners, 1))
    return shapely.Polygon(center + radius * rays)


def draw_outline(rng):
    kind = rng.integers(5)
    if kind == 0:
        return shapely.box(0, 0, 1, 10 ** rng.uniform(-2, 0))
    if kind == 1:
        return blob(rng, 0.5, 0.5) - blob(rng, 0.5, 0.15)
    if kind == 2:
        radii = 10 ** rng.uniform(-2, -0.5, rng.integers(2, 8))
        return shapely.union_all([blob(rng, rng.random(2), radius) for radius in radii])
    if kind == 3:
        return shapely.LineString(rng.random((4, 2))).buffer(10 ** rng.uniform(-3, -1), 2)
    return SQUARE - shapely.union_all([blob(rng, rng.random(2), 0.25) for _ in range(4)])


def draw_points(rng):
    count = int(10 ** rng.uniform(0, 1.9))
    layouts = [
        rng.random((count, 2)),
        rng.random((count, 2)) * 10 ** rng.uniform(-3, 1.5) + rng.normal(size=2),
        rng.random((3, 2))[rng.integers(3, size=count)] + 0.01 * rng.normal(size=(count, 2)),
        np.linspace(*rng.random((2, 2)), count),
        circle(count, rng.uniform(0.1, 1)),
        grid(int(count**0.5)),
    ]
    return layouts[rng.integers(len(layouts))]


def draw_case(rng):
    periodic = rng.random() < 0.2
    outline = shapely.box(0, 0, 1, rng.uniform(0.3, 1)) if periodic else draw_outline(rng)
    raster = None
    if rng.random() < 0.4:
        raster = patchy(rng.integers(2, 12, 2), rng) ** rng.choice([1, 4])
        raster[0] += 0.01  # the outline reaches the top row, so some mass lies inside it
    points = draw_points(rng)
    masses = 10 ** (rng.choice([0, 1, 3]) * rng.random(len(points)))
    offset = rng.choice([0, 1, 1e4]) * rng.normal(size=2)
    return Case(outline, raster, periodic, points, masses, 10 ** rng.uniform(-9, 9), offset)


def draw_hard_support(rng):
    """Many islands, thin lines, a hot spot, log-normal pixels or stars: an outline and a raster."""
    kind, shape = rng.integers(5), rng.integers(8, 40, 2)
    if kind == 0:
        radii = 0.015 * rng.lognormal(0, 0.7, rng.integers(10, 60))
        return shapely.union_all([blob(rng, rng.random(2), radius) for radius in radii]), None
    if kind == 1:
        strokes = rng.random((rng.integers(2, 10), 1, 2))
        strokes = strokes + rng.normal(0, 0.1, (len(strokes), 3, 2))
        return shapely.multilinestrings(strokes).buffer(10 ** rng.uniform(-3.3, -2), 1), None
    if kind == 2:
        return SQUARE, rng.lognormal(0, rng.uniform(2, 4), shape)
    sun = kind == 3
    raster, count = np.full(shape, float(sun)), 1 if sun else rng.integers(2, 30)
    brightness = 10 ** rng.uniform(3, 7) if sun else 1 + rng.pareto(1.5, count)
    raster.flat[rng.choice(raster.size, count, replace=False)] = brightness
    return SQUARE, raster


def draw_hard_case(rng):
    """A drawn case with a hard support, or sites along a curve, or both."""
    case, kind = draw_case(rng), rng.integers(4)
    if kind > 0:
        outline, raster = draw_hard_support(rng)
        periodic = case.periodic and raster is not None
        case = case._replace(outline=outline, raster=raster, periodic=periodic)
    if kind < 2:
        layout = rng.choice([hard.track, hard.spiral, hard.nearly_straight])
        case = case._replace(points=layout(len(case.points), rng))
    return case


CASES = int(os.environ.get("OTSAMPLING_CASES", 120))
HARDEST = {92, 109, 332, 393, 501}  # seeds whose Newton steps are prone to stall


@pytest.mark.parametrize("seed", range(CASES))
def test_a_drawn_case(seed):
    check_case(draw_case, seed)


@pytest.mark.parametrize("seed", sorted({*range(CASES // 4), *HARDEST}))
def test_a_drawn_hard_case(seed):
    check_case(draw_hard_case, seed)


def check_case(draw, seed):
    rng = np.random.default_rng(seed)
    case = draw(rng)
    target, points, count = case.target(), case.placed(case.points), len(case.points)
    shares = case.masses / case.masses.sum()

    weights = case.scale**2 * 10 ** rng.uniform(-4, 0) * rng.random(count)
    diagram = power_diagram(points, weights, target)
    np.testing.assert_allclose(diagram.masses, case.oracle(diagram), rtol=0, atol=1e-9)
    check_diagram(diagram)

    solver = "gradient" if seed % 5 == 0 else "newton"
    start = weights if seed % 3 == 0 else None
    solved = transport(points, target, masses=case.masses, initial_weights=start, solver=solver)
    np.testing.assert_allclose(case.oracle(solved), shares, rtol=1.1e-6, atol=1e-9)

    init = points if seed % 4 == 0 else None
    sampled = sample(count, target, rng=seed, init=init, masses=case.masses)
    np.testing.assert_allclose(case.oracle(sampled), shares, rtol=1.1e-6, atol=1e-9)
    assert (target.pdf(sampled.points) > 0).all()
    assert case.periodic or shapely.contains_xy(target.outline, sampled.points).all()
