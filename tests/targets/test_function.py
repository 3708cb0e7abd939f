import math

import numpy as np
import pytest
from scipy import stats

import otsampling as ots
from otsampling.targets.function import approximate, evaluate
from otsampling.targets.simplices import sizes

SQUARE = np.array([[[0, 0], [1, 0], [1, 1]], [[0, 0], [1, 1], [0, 1]]], dtype=float)
SEGMENT = np.array([[[0.0], [1.0]]])


def fitted(density, corners=SQUARE):
    return approximate(lambda points: evaluate(density, points), corners)


def mass(density, corners=SQUARE):
    corners, values, _ = fitted(density, corners)
    assert values.min() >= 0
    return sizes(corners) @ values.mean(axis=1)


def peak(x0, y0, sigma):
    return lambda x, y: (
        np.exp(-((x - x0) ** 2 + (y - y0) ** 2) / (2 * sigma**2)) / (2 * np.pi * sigma**2)
    )


def fan(count):
    angles = np.linspace(0, 2 * np.pi, count + 1)
    rim = np.column_stack([np.cos(angles), np.sin(angles)]) / 2
    return np.stack([0 * rim[1:], rim[:-1], rim[1:]], axis=1)


def test_values_meet_the_tolerance_at_independent_points():
    density = peak(0.4, 0.5, 0.08)
    corners, values, _ = fitted(density)
    where = np.random.default_rng(0).dirichlet(np.ones(3), len(corners))
    exact = density(*np.einsum("mk,mkd->dm", where, corners))
    assert sizes(corners) @ np.abs(exact - (where * values).sum(axis=1)) < 2.2e-4
    assert values.min() > 0
    assert len(corners) < 100_000


@pytest.mark.parametrize("centre", [(0.5, 0.5), (0.3137, 0.7291), (0.2504, 0.61)])
@pytest.mark.parametrize(("sigma", "pedestal"), [(1e-3, 0), (1e-3, 1), (4e-4, 100), (1e-4, 0)])
def test_sharp_peaks_are_found(centre, sigma, pedestal):
    first, second = peak(*centre, sigma), peak(0.81, 0.13, sigma)
    total = mass(lambda x, y: pedestal + first(x, y) + second(x, y))
    assert total == pytest.approx(pedestal + 2, rel=1e-5)


@pytest.mark.parametrize(
    ("density", "corners", "exact", "tolerance"),
    [
        (lambda x, y: (x - 0.5) ** 2 + (y - 0.5) ** 2 < 0.09, SQUARE, 0.09 * np.pi, 2e-5),
        (lambda x, y: x > 0.5003, SQUARE, 0.4997, 1e-4),
        (lambda x, y: x**-0.5, SQUARE, 2, 2e-3),
        (lambda x, y: 1 / np.hypot(x, y), SQUARE, 2 * np.arcsinh(1), 1e-5),
        (lambda x, y: 1e-200 * x * y, SQUARE, 0.25e-200, 1e-12),
        (lambda x, y: 3, SQUARE, 3, 1e-12),
        (lambda x, y, z: z**2, SQUARE[..., [0, 1, 1]], 2**0.5 / 3, 1e-12),
        (peak(0.2, 0.1, 1e-3), fan(500), 1, 1e-5),
        (lambda x: x**-0.5, SEGMENT, 2, 1e-6),
        (lambda x: 1 + 1e5 * np.exp(-(((x - 0.3) / 1e-5) ** 2)), SEGMENT, 1 + np.pi**0.5, 1e-8),
    ],
)
def test_mass_is_kept(density, corners, exact, tolerance):
    assert mass(density, corners) == pytest.approx(exact, rel=tolerance, abs=0)


def test_pieces_tile_their_parents_with_the_same_orientation():
    given = np.array([SQUARE[0], SQUARE[1, ::-1]])
    corners, _, parent = fitted(peak(0.5, 0.5, 0.2), given)
    signed = np.linalg.det(corners[:, 1:] - corners[:, :1]) / 2
    assert np.bincount(parent, signed) == pytest.approx([0.5, -0.5])


@pytest.mark.parametrize(
    ("density", "message"),
    [
        (lambda x: x - 0.5, r"density must not be negative, but it is -0\.\d+ at \(\d"),
        (lambda x: np.log(x - 0.5), r"density must be finite, but it is nan at \("),
        (lambda x: x[1:], "density must return one value a point"),
        (lambda x: [x, x], "density must return one number"),
        (lambda x: "dense", "density must return an array of real numbers"),
        (lambda x: math.exp(x), "density must take 1 array"),
        (lambda x: 0, "density is zero"),
        (lambda x: 1 / x, "density cannot be approximated"),
    ],
)
def test_bad_densities_are_refused(density, message):
    with pytest.raises(ValueError, match=message):
        fitted(density, SEGMENT)


def test_a_sample_shares_itself_between_a_sharp_peak_and_its_pedestal():
    sharp = peak(0.3137, 0.7291, 1e-3)
    target = ots.Target.box((0, 0), (1, 1), density=lambda x, y: 1 + sharp(x, y))
    radii = np.hypot(*(ots.sample(400, target, rng=0).points - (0.3137, 0.7291)).T)
    assert (radii < 5e-3).sum() == pytest.approx(200, abs=8)
    assert np.median(radii[radii < 5e-3]) == pytest.approx(stats.rayleigh.median(0, 1e-3), rel=0.06)


def test_a_sample_avoids_the_zeros_of_a_function():
    def ring(x, y):
        return np.maximum(0.01 - (np.hypot(x, y) - 0.3) ** 2, 0)

    target = ots.Target.box((-0.5, -0.5), (0.5, 0.5), density=ring)
    result = ots.sample(100, target, rng=0)
    assert ring(*result.points.T).min() > 0
    assert result.masses == pytest.approx(0.01, rel=1e-6)
    assert target.pdf([(0, 0), (0.3, 0)]) == pytest.approx([0, 12.5 / np.pi], rel=1e-3, abs=0)


def spot(centre, radius):
    """The indicator of a ball."""
    return lambda *x: sum((a - b) ** 2 for a, b in zip(x, centre, strict=True)) < radius**2


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("corners", [SEGMENT, SQUARE, fan(12) + 0.5])
def test_every_feature_of_the_stated_width_is_found(corners, seed):
    d = corners.shape[2]
    inside = spot(np.random.default_rng(seed).uniform(0.2, 0.8, d), 1e-3)
    height = 1 / (2e-3 if d == 1 else np.pi * 1e-6)
    found = mass(lambda *x: 1 + height * inside(*x), corners) - sizes(corners).sum()
    assert found == pytest.approx(1, abs=1e-3)


def test_faint_features_are_found_beside_a_bright_one():
    centres = 0.5 + 0.004 * (np.indices((4, 4)).reshape(2, -1).T @ [[1, 0.1], [-0.1, 1]])
    masses = np.append(1, np.full(15, 0.01))
    spots = [spot(centre, 1e-3) for centre in centres]
    total = mass(lambda x, y: 1 + masses @ [inside(x, y) for inside in spots] / (np.pi * 1e-6))
    assert total == pytest.approx(2.15, abs=1e-3)


def test_a_thin_line_is_found_all_along():
    total = mass(lambda x, y: 1 + 500 * (abs(y - 0.3 - 0.002 * x) < 1e-3))
    assert total == pytest.approx(2, abs=2e-3)


@pytest.mark.parametrize("degrees", [0.53, np.degrees(2 / 500)])
@pytest.mark.parametrize("seed", range(6))
def test_the_sun_gets_its_half_of_the_points(seed, degrees):
    chord = 2 * np.sin(np.radians(degrees) / 4)
    sun = spot(stats.uniform_direction(3).rvs(random_state=seed), chord)
    sky = ots.Target.sphere(density=lambda x, y, z: 1 + 4 / chord**2 * sun(x, y, z))
    points = sky.frame.outward(sky.draw(2000, np.random.default_rng(0), even=True))
    assert sun(*points.T).mean() == pytest.approx(0.5, abs=0.005)
