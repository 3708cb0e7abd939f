import numpy as np
import pytest

import otsampling as ots
from otsampling import analysis
from otsampling.analysis import pairs


def test_correlation_counts_every_pair_round_the_torus(monkeypatch):
    monkeypatch.setattr(pairs, "_CHUNK", 64)
    points = np.random.default_rng(0).random((300, 2))
    gaps = (points[:, None] - points + 0.5) % 1 - 0.5
    distances = np.linalg.norm(gaps, axis=2)[~np.eye(300, dtype=bool)]
    edges = np.linspace(0, 3, 13) * np.sqrt(2 / (np.sqrt(3) * 300))
    expected = np.histogram(distances, edges)[0] / (300 * 299 * np.pi * np.diff(edges**2))
    found = analysis.pair_correlation(points, periodic=True, max_distance=3, bins=12)
    np.testing.assert_allclose(found.distance, np.arange(0.125, 3, 0.25))
    np.testing.assert_allclose(found.correlation, expected)


def test_the_square_is_corrected_by_its_known_distribution_of_distances():
    points = np.random.default_rng(0).random((50, 2))
    distance, correlation = analysis.pair_correlation(points, max_distance=6, bins=30)
    unit = np.sqrt(2 / (np.sqrt(3) * 50))
    edges = np.linspace(0, 6 * unit, 31)
    gaps = np.linalg.norm(points[:, None] - points, axis=2)[~np.eye(50, dtype=bool)]
    within = np.pi * edges**2 - 8 / 3 * edges**3 + edges**4 / 2
    expected = np.histogram(gaps, edges)[0] / (50 * 49 * np.diff(within))
    assert distance[-1] * unit < 1  # where that formula holds
    np.testing.assert_allclose(correlation, expected, rtol=0.01)


def test_a_torus_stops_at_half_its_shorter_side():
    torus = ots.Target.box((0, 0), (4, 1), periodic=True)
    points = np.random.default_rng(0).random((16, 2)) * (4, 1)
    (middle,), _ = analysis.pair_correlation(points, torus, bins=1)
    assert middle * np.sqrt(2 * 4 / (np.sqrt(3) * 16)) == pytest.approx(0.25)


@pytest.mark.parametrize("options", [{"bins": 0}, {"bins": 10**9}, {"max_distance": -1}])
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        analysis.pair_correlation([(0, 0), (1, 1)], **options)
