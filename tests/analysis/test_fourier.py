import numpy as np
import pytest
import shapely

import otsampling as ots
from otsampling import analysis

ANNULUS = shapely.Point(0, 0).buffer(1).difference(shapely.Point(0, 0).buffer(0.3))


def test_periodogram_is_the_mean_of_the_direct_sums():
    size, sets = np.array([3.0, 2.0]), np.random.default_rng(0).random((3, 54, 2))
    torus = ots.Target.box((5, -1), (8, 1), periodic=True)
    power, x, y, _ = analysis.spectrum(sets * size + (5, -1), torus, max_frequency=1)
    np.testing.assert_allclose(x, np.arange(-9, 10) / 9)  # √(n / area) = 3
    np.testing.assert_allclose(y, np.arange(-6, 7) / 6)
    harmonics = np.stack(np.meshgrid(9 * x, 6 * y), axis=-1)
    sums = np.exp(-2j * np.pi * np.einsum("yxd,snd->syxn", harmonics, sets)).sum(axis=-1)
    expected = np.mean(np.abs(sums) ** 2, axis=0) / 54
    expected[6, 9] = 0
    np.testing.assert_allclose(power, expected, atol=1e-9)


def test_a_periodogram_in_space_is_the_direct_sum():
    points = np.random.default_rng(0).random((48, 3))
    box = ots.Target.box((0, 0, 0), (3, 2, 1), periodic=True)
    power, x, y, z, _ = analysis.spectrum(points * (3, 2, 1), box, max_frequency=1)
    harmonics = np.stack(np.meshgrid(2 * z, 4 * y, 6 * x, indexing="ij")[::-1], axis=-1)
    expected = np.abs(np.exp(-2j * np.pi * harmonics @ points.T).sum(axis=-1)) ** 2 / 48
    expected[2, 4, 6] = 0  # (n / volume)^⅓ = 2
    np.testing.assert_allclose(power, expected, atol=1e-9)


def test_a_grid_is_silent_but_for_its_own_harmonics():
    grid = np.indices((10, 10)).reshape(2, -1).T / 10
    spectrum = analysis.spectrum(grid, periodic=True, max_frequency=1)
    assert spectrum.band(0, 0.99) < 1e-20
    assert spectrum.power[::10, ::10].sum() == pytest.approx(8 * 100)
    # The last ring has its power in 2 of 32 distinct frequencies.
    assert spectrum.radial().anisotropy[-1] == pytest.approx(10 * np.log10((32 / 2 - 1) * 32 / 31))


def test_a_band_holds_its_upper_rim_only():
    spectrum = analysis.spectrum(np.random.default_rng(0).random((100, 2)), periodic=True)
    centre = len(spectrum.x) // 2
    first_ring = spectrum.power[centre, centre + 1] + spectrum.power[centre + 1, centre]
    assert spectrum.band(0, 0.1) == pytest.approx(first_ring / 2)
    assert np.isnan(spectrum.band(0.1, 0.14))


def independent_sets(kind, count=40, n=600):
    """Independent points on a kind of target, drawn without the library."""
    u, v = np.random.default_rng(1).random((2, count, n))
    if kind == "annulus":
        radius = 0.995 * np.sqrt(0.091 + 0.909 * u)  # clear of the polygon's chords
        z = radius * np.exp(2j * np.pi * v)
        return np.stack([z.real, z.imag], axis=-1), ANNULUS
    if kind == "ramp":
        ramp = ots.Target.box((0, 0), (1, 1), density=lambda x, y: x)
        return np.stack([np.sqrt(u), v], axis=-1), ramp
    return np.stack([u, v], axis=-1), ots.Target.box((0, 0), (1, 1), periodic=kind == "torus")


@pytest.mark.parametrize("kind", ["torus", "square", "annulus", "ramp"])
def test_independent_points_are_white_and_uncorrelated_on_any_target(kind):
    sets, target = independent_sets(kind)
    spectrum = analysis.spectrum(sets, target)
    assert spectrum.band(0, 0.25) == pytest.approx(1, abs=0.15)
    assert spectrum.band(0.25, 2.5) == pytest.approx(1, abs=0.03)
    rings = spectrum.radial()
    assert np.nanmedian(rings.anisotropy) == pytest.approx(-10 * np.log10(len(sets)), abs=1)
    pairs = analysis.pair_correlation(sets, target, bins=5)
    np.testing.assert_allclose(pairs.correlation, 1, atol=0.03)


def test_a_boundary_does_not_pass_for_low_frequency_noise():
    points = ots.sample(4096, ots.Target.box((0, 0), (1, 1), periodic=True), rng=0).points
    disc = shapely.Point(0.5, 0.5).buffer(0.5)
    cut = points[shapely.contains_xy(disc, *points.T)]
    assert analysis.spectrum(points).band(0, 0.25) < 1e-7
    assert analysis.spectrum(cut, disc).band(0, 0.25) < 1e-5
    assert analysis.spectrum(cut, periodic=True).band(0, 0.25) > 0.1  # the outline's own


@pytest.mark.parametrize("n", [256, 300])
def test_the_cliff_at_the_end_of_the_polished_band_is_not_anisotropy(n):
    sets = ots.sample_many(16, n, ots.Target.box((0, 0), (1, 1), periodic=True), rng=0)
    frequency, power, anisotropy = analysis.radial_spectrum(sets, periodic=True)
    assert power[frequency < 0.5].max() < 1e-12 < 1e-3 < power[frequency > 0.5].min()
    assert np.nanmax(anisotropy) < -10 * np.log10(16) + 4


def test_workers_do_not_change_the_bits():
    sets = np.random.default_rng(0).random((5, 200, 2))
    one, two = (analysis.radial_spectrum(sets, workers=workers) for workers in (1, 2))
    np.testing.assert_array_equal(one, two)


@pytest.mark.parametrize(
    ("limit", "message"),
    [(0, "positive"), (np.nan, "max_frequency"), ([1, 2], "positive"), (1e300, "too large")],
)
def test_bad_frequency_limits_are_refused(limit, message):
    with pytest.raises(ValueError, match=message):
        analysis.spectrum([(0, 0), (1, 1)], max_frequency=limit)
