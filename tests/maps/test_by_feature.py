"""Dot maps of many small features, and of several groups."""

import json
import pickle

import numpy as np
import pyproj
import pytest
import shapely
from scipy.spatial import KDTree

import otsampling as ots
from otsampling.maps import by_feature
from otsampling.solvers import deferred

SHAPES = [
    shapely.box(0, 0, 0.8, 0.8),
    shapely.box(0, 0, 0.9, 0.9) - shapely.box(0.2, 0.2, 0.7, 0.7),
    shapely.box(0, 0, 0.9, 0.9) - shapely.box(0.2, 0.2, 1, 1),
    shapely.box(0, 0, 0.9, 0.02),
]


@pytest.fixture
def blocks(tmp_path):
    """Forty features in degrees, across two zones. The last is in two parts."""
    rng, features = np.random.default_rng(0), []
    shapes = [*(SHAPES * 10)[:39], shapely.box(0, 0, 0.3, 0.3) | shapely.box(0.5, 0.5, 0.9, 0.9)]
    for k, shape in enumerate(shapes):
        outline = shapely.transform(shape, lambda xy, k=k: (xy + divmod(k, 8)) / 10 + (4.8, 50))
        counts = {"a": int(rng.integers(1, 30)), "b": int(rng.integers(20)) * (k % 3 > 0)}
        geometry = outline.__geo_interface__
        features.append({"type": "Feature", "properties": counts, "geometry": geometry})
    path = tmp_path / "blocks.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def test_small_features_are_sampled_together_as_well_as_alone(blocks, monkeypatch):
    alone = ots.sample_features(blocks, "a", rng=0, method="accelerated")
    calls, one = [], by_feature.class_points
    monkeypatch.setattr(by_feature, "class_points", lambda *a, **k: calls.append(a) or one(*a, **k))
    dots = ots.sample_features(blocks, "a", rng=0)
    assert len(calls) == 1
    assert np.bincount(dots.feature).tolist() == [each["a"] for each in dots.attributes]
    assert shapely.contains_xy(dots.outlines[dots.feature], dots.points).all()
    pairs = zip(dots.results, alone.results, strict=True)
    ratios = [ours.wasserstein / theirs.wasserstein for ours, theirs in pairs]
    assert np.mean(ratios) < 1.01
    assert max(ratios) < 1.15


def test_cells_are_solved_on_first_use_and_have_equal_true_areas(blocks, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(deferred, "transport", None)
        dots = pickle.loads(pickle.dumps(ots.sample_features(blocks, "a", rng=0)))
        for name in "dots.geojson", "dots.svg", "dots.npy":
            ots.save(dots, tmp_path / name, cells=False)
    earth = pyproj.Geod(ellps="WGS84")
    for result in dots.results[:4]:
        assert isinstance(result, ots.Transport)
        cells = shapely.orient_polygons(shapely.segmentize(result.cells, 1e-4))
        areas = np.array([earth.geometry_area_perimeter(cell)[0] for cell in cells])
        np.testing.assert_allclose(areas / result.target.area, result.masses, rtol=3e-5)
        assert result.history.wasserstein.tolist() == [result.wasserstein]


def test_groups_get_their_counts_and_avoid_one_another(blocks):
    groups = ots.sample_features(blocks, ["a", "b"], rng=0)
    for name, dots in groups.items():
        assert np.bincount(dots.feature).tolist() == [each[name] for each in dots.attributes]
        assert [len(each.points) for each in dots.results] == np.bincount(dots.feature).tolist()
    first = {id(record): k for k, record in enumerate(groups["a"].attributes)}
    for record, second in zip(groups["b"].attributes, groups["b"].results, strict=True):
        own = groups["a"].results[first[id(record)]]
        points = np.concatenate([own.points, second.points])
        assert own.target.contains(points).all()
        metres = own.target.frame.projection.forward(points)
        spacing = (own.target.area / len(points)) ** 0.5
        assert KDTree(metres).query(metres, [2])[0].min() > 0.5 * spacing
    by_commas = ots.sample_features(blocks, "a, b", rng=0)
    np.testing.assert_array_equal(by_commas["b"].points, groups["b"].points)


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        (["a", "a"], {}, "each attribute once"),
        ([], {}, "each attribute once"),
        ("a,z", {}, "no attribute is named 'z'"),
        (["a", "b"], {"method": "lloyd"}, "method cannot go with several counts"),
        (["a", "b"], {"per_point": 800}, "no feature gets a point of b"),
    ],
)
def test_bad_groups_are_refused(blocks, counts, options, message):
    with pytest.raises(ValueError, match=message):
        ots.sample_features(blocks, counts, **options)
