"""Supports that fill little of their bounding box, and boxes that are periodic along some axes."""

import tracemalloc

import numpy as np
import pytest
import shapely

import otsampling as ots
from otsampling import analysis
from otsampling.analysis import raster
from otsampling.analysis.survey import Survey

FAR = shapely.box(0, 0, 1, 1) | shapely.box(1000, 700, 1000.6, 700.5)


def ring(width):
    return shapely.Point(0, 0).buffer(1 + width, 256) - shapely.Point(0, 0).buffer(1, 256)


def independent(domain, count, n):
    """Independent points, drawn without the library."""
    triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(domain))
    corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]
    rng = np.random.default_rng(0)
    chosen = rng.choice(len(corners), (count, n), p=shapely.area(triangles) / domain.area)
    return np.einsum("snk,snkd->snd", rng.dirichlet(np.ones(3), (count, n)), corners[chosen])


@pytest.mark.parametrize("domain", [FAR, ring(0.04), ring(0.001)], ids=["far", "ring", "thin"])
def test_independent_points_are_white_and_uncorrelated_in_little_memory(domain):
    sets = independent(domain, 20, 1000)
    tracemalloc.start()
    spectrum = analysis.spectrum(sets, domain, max_frequency=1)
    pairs = analysis.pair_correlation(sets, domain, bins=4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert spectrum.band(0, 0.25) == pytest.approx(1, abs=0.1)
    assert spectrum.band(0.25, 1) == pytest.approx(1, abs=0.03)
    np.testing.assert_allclose(pairs.correlation, 1, atol=0.03)
    assert peak < 60e6


def test_grids_on_far_boxes_have_their_closed_forms():
    cells = np.indices((40, 40)).reshape(2, -1).T + 0.5
    points = np.vstack([cells / 40, cells[(cells < (24, 20)).all(axis=1)] / 40 + (1000, 700)])
    found = analysis.summary(points, FAR)
    assert (found.energy, found.hexagons) == pytest.approx((1 / 6, 0), abs=1e-5)
    assert max(found.low_power, found.middle_power) < 1e-4


def test_a_summary_on_a_thin_ring_has_its_closed_forms():
    angles = 2 * np.pi * np.arange(512) / 512
    domain = ring(0.001)
    found = analysis.summary(1.0005 * np.c_[np.cos(angles), np.sin(angles)], domain)
    along = domain.area / 0.001 / 512
    assert found.energy == pytest.approx((along**2 + 1e-6) / 12 / (along * 0.001), rel=1e-3)
    assert np.isnan(found.hexagons)


def test_windows_give_what_one_raster_does(monkeypatch):
    domain = shapely.LineString([(0, 0), (9, 7), (9, 0)]).buffer(0.12)
    points = independent(domain, 1, 3000)

    def measure():
        survey = Survey(points, domain, False)
        power = analysis.spectrum(points, domain, max_frequency=1).power
        pairs = analysis.pair_correlation(points, domain).correlation
        return len(raster.Raster(survey, survey.spacing).windows), power, pairs

    count, *split = measure()
    monkeypatch.setattr(raster, "_WELL_FILLED", 0)
    one, *whole = measure()
    assert (count > 10, one) == (True, 1)
    for found, expected in zip(split, whole, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize(
    "periodic", [(True, False), (False, True), (False,) * 3, (False, True, True), (True,) * 3]
)
def test_independent_points_are_white_and_uncorrelated_whichever_axes_are_periodic(periodic):
    sets = np.random.default_rng(0).random((20, 1000, len(periodic)))
    spectrum = analysis.spectrum(sets, periodic=periodic, max_frequency=0.8)
    assert spectrum.band(0, 0.4) == pytest.approx(1, abs=0.1)
    assert spectrum.radial().power[-1] == pytest.approx(1, abs=0.1)
    pairs = analysis.pair_correlation(sets, periodic=periodic, max_distance=3, bins=6)
    np.testing.assert_allclose(pairs.correlation, 1, atol=0.04)


def test_a_shift_along_the_periodic_axis_changes_no_figure():
    points = np.random.default_rng(0).random((400, 2))
    one, other = (
        analysis.summary(np.add(points, (x, 0)), periodic=(True, False)) for x in (0, 0.5)
    )
    assert one[:-1] == pytest.approx(other[:-1], rel=1e-4)
    with pytest.raises(ValueError, match="target is not"):
        analysis.summary(
            points, ots.Target.box((0, 0), (1, 1), periodic=(True, False)), periodic=True
        )
