"""GeoDataFrames in and out, and an attribute as the density."""

import sys

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from shapely import box

import otsampling as ots

EQUAL_AREA = "EPSG:6933"


@pytest.fixture
def tracts():
    return gpd.GeoDataFrame(
        {"people": pd.array([100, 300, None, 0], "Int64"), "name": list("abcd")},
        geometry=[box(10, 0, 20, 30), box(10, 30, 20, 70), box(20, 0, 25, 30), box(5, 0, 10, 30)],
        crs=4326,
    )


def true_areas(shapes):
    return (
        gpd.GeoSeries(shapely.segmentize(np.array(shapes), 0.05), crs=4326).to_crs(EQUAL_AREA).area
    )


def test_a_frame_or_series_is_a_target_in_its_own_system(tracts):
    cells = ots.sample(12, tracts, rng=0).to_geodataframe()
    assert cells.crs == tracts.crs
    assert list(cells) == ["site", "mass", "geometry"]
    assert [*true_areas(cells.geometry)] == pytest.approx(
        [true_areas(tracts.geometry).sum() / 12] * 12, rel=1e-4
    )
    result = ots.sample(5, tracts.to_crs(3035).geometry, rng=0)
    points = result.to_geodataframe(cells=False)
    assert points.crs == "EPSG:3035"
    assert (points.get_coordinates().to_numpy() == result.points).all()


def test_a_frame_with_no_system_is_planar():
    result = ots.sample(3, gpd.GeoSeries([box(0, 0, 2, 80), None]), rng=0)
    assert result.target.area == 160
    assert result.to_geodataframe().crs is None


def test_a_series_keeps_its_named_index(tracts):
    series = tracts.set_index("name").geometry
    dots = ots.sample_features(series, 1, where={"name": ["b", "d"]}, rng=0)
    assert list(dots.to_geodataframe(cells=False)["name"]) == ["b", "d"]


def test_labels_that_are_equal_as_text_do_no_harm(tracts):
    tracts[2020] = tracts["2020"] = 1
    assert ots.read_target(tracts).bounds == pytest.approx((5, 0, 25, 70))


@pytest.mark.parametrize("columns", ["people", ["people"]])
def test_a_column_of_values_is_not_taken_for_an_image(tracts, columns):
    with pytest.raises(ValueError, match="name of its column"):
        ots.read_target(tracts, density=tracts.fillna(0)[columns])


def test_a_series_in_place_of_numbers_gets_the_remedy(tracts):
    with pytest.raises(ValueError, match="get_coordinates"):
        ots.transport(tracts.representative_point(), tracts)
    with pytest.raises(ValueError, match="read_target"):
        ots.Target.polygon(tracts)


def test_districts_hold_equal_shares_of_an_attribute(tracts):
    districts = ots.sample(8, ots.read_target(tracts, density="people"), rng=0)
    shares = [
        true_areas(shapely.intersection(districts.cells, tract)) / true_areas([tract])[0]
        for tract in tracts.geometry[:2]
    ]
    assert [*(100 * shares[0] + 300 * shares[1])] == pytest.approx([50] * 8, rel=1e-4)
    assert shapely.contains_xy(box(10, 0, 20, 70), districts.points).all()


def test_the_densities_of_overlapping_features_add():
    frame = gpd.GeoDataFrame({"n": [2, 6]}, geometry=[box(0, 0, 2, 1), box(1, 0, 3, 1)])
    pdf = ots.read_target(frame, density="n").pdf([[0.5, 0.4], [1.5, 0.4], [2.5, 0.4]])
    assert pdf == pytest.approx([1 / 8, 4 / 8, 3 / 8])


def test_an_attribute_is_spread_across_the_antimeridian():
    shapes = [box(178, 0, 180, 1) | box(-180, 0, -179, 1), box(-179, 0, -178, 1)]
    target = ots.read_target(
        gpd.GeoDataFrame({"n": [1, 1]}, geometry=shapes, crs=4326), density="n"
    )
    pdf = target.pdf([[179, 0.4], [-179.5, 0.4], [-178.5, 0.4]])
    assert pdf * target.area == pytest.approx([2 / 3, 2 / 3, 2], rel=1e-4)


def test_features_keep_their_attributes(tracts, tmp_path):
    tracts["id"] = pd.array([2**60 + 1, None, 3, 4], "Int64")
    dots = ots.sample_features(tracts.set_index("name"), "people", per_point=100, rng=0)
    frame = dots.to_geodataframe(cells=False)
    assert frame["name"].tolist() == list("abbb")
    assert frame["id"].tolist() == [2**60 + 1, pd.NA, pd.NA, pd.NA]
    assert frame.within(tracts.geometry[[0, 1, 1, 1]], align=False).all()
    ots.save(dots, tmp_path / "dots.gpkg")
    assert gpd.read_file(tmp_path / "dots.gpkg", layer="points")["people"].tolist() == [
        100,
        300,
        300,
        300,
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"density": "peeple"}, "no attribute is named 'peeple'; there are .people"),
        ({"density": "name"}, "feature 0 .* has name = 'a'"),
        ({"layer": "a"}, "no layer"),
        ({"solid": True}, "GeoDataFrame: solid applies only to meshes"),
    ],
)
def test_bad_options_are_named(tracts, options, message):
    with pytest.raises(ValueError, match=message):
        ots.read_target(tracts, **options)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "geopandas", None)
    with pytest.raises(ValueError, match=r"otsampling\[geopandas\]"):
        ots.power_diagram([[0.5, 0.5]]).to_geodataframe()
