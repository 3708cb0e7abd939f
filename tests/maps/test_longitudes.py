"""Which way an edge goes, which rings are holes, and how much may be mended."""

import json

import numpy as np
import pytest
import shapely
from shapely import MultiPolygon, Polygon, box

import otsampling as ots

SQUARE = box(10, 10, 11, 11)
BOW_TIE = np.array([(0, 0), (1, 1), (1, 0), (0, 1)])


@pytest.fixture(params=["geojson", "wkt", "shp"])
def read(request, tmp_path):
    def read(shape, **options):
        path = tmp_path / f"a.{request.param}"
        if request.param == "shp":
            pytest.importorskip("pyogrio").raw.write(
                path, shapely.to_wkb([shape]), [], [], geometry_type="Polygon", crs="EPSG:4326"
            )
        else:
            geojson = json.dumps(shape.__geo_interface__)
            path.write_text(geojson if request.param == "geojson" else f"SRID=4326;{shape.wkt}")
        return ots.read_target(path, **options)

    return read


@pytest.mark.parametrize("ccw", [True, False])
def test_winding_never_decides_which_way_an_edge_goes(read, ccw):
    for bounds in [(-120, -30, 120, 30), (-180, -5, 180, 5), (-179.9, -85, 179.9, 85)]:
        assert read(box(*bounds, ccw=ccw)).outline.equals(box(*bounds))
    pacific = MultiPolygon([box(120, -30, 180, 30), box(-180, -30, -120, 30)])
    assert read(box(-120, -30, 120, 30, ccw=ccw), antimeridian="cross").outline.equals(pacific)


@pytest.mark.parametrize("ccw", [True, False])
@pytest.mark.parametrize(("west", "east"), [(-179, 178), (-179.9, 179.9), (10, 350)])
def test_an_edge_that_could_go_either_way_asks(read, west, east, ccw):
    shape = box(west, -5, east, 5, ccw=ccw)
    with pytest.raises(ValueError, match="either way round; set antimeridian to 'cross'"):
        read(shape, crs=4326)
    assert read(shape, crs=4326, antimeridian="avoid").outline.equals(shape)
    crossing = read(shape, crs=4326, antimeridian="cross")
    assert crossing.outline.area == pytest.approx(10 * (360 - east + west))


@pytest.mark.parametrize("step", [1, -1])
def test_a_ring_that_is_valid_only_one_way(read, step):
    short = [(178, 0), (-179, 0), (-179, 3), (178, 3), (176, 4), (176, -1)]
    assert read(Polygon(short[::step])).outline.area == pytest.approx(17)
    long = Polygon([(-179, 0), (178, 0), (179, -1), (179.5, 3), (0, 3), (-179, 3)][::step])
    assert read(long).outline.equals(long)
    assert read(long, antimeridian="cross").outline.equals(long)


def test_a_hole_across_the_antimeridian(tmp_path):
    shape = Polygon(box(-180, -20, 180, 20).exterior, [box(-179, 0, 179, 1).exterior])
    (tmp_path / "a.wkt").write_text(shape.wkt)
    target = ots.read_target(tmp_path / "a.wkt", crs=4326, antimeridian="cross")
    assert target.outline.area == pytest.approx(360 * 40 - 2)


@pytest.mark.parametrize("bounds", [(-181, 50, -178, 60), (176, 18, 183, 23), (0, -9, 360, 60)])
def test_longitudes_past_180_are_longitudes(tmp_path, bounds):
    (tmp_path / "a.geojson").write_text(shapely.to_geojson(box(*bounds)))
    guessed, told = (ots.read_target(tmp_path / "a.geojson", crs=crs) for crs in (None, 4326))
    assert guessed.area == told.area


@pytest.mark.parametrize("bounds", [(10, 10, 300, 80), (220, 10, 280, 70), (5, 5, 182, 60)])
def test_a_plan_past_180_is_plain(tmp_path, bounds):
    (tmp_path / "a.geojson").write_text(shapely.to_geojson(box(*bounds)))
    assert ots.read_target(tmp_path / "a.geojson").area == pytest.approx(box(*bounds).area)


def test_our_own_results_past_180_open_as_they_were_written(tmp_path):
    path, shape = tmp_path / "a.geojson", box(176, 18, 183, 23)
    row = '{"type":"Feature","properties":{"kind":"cell","site":0,"mass":1},"geometry":%s}'
    path.write_text(row % shapely.to_geojson(shape))  # planar, as version 0.1.0 wrote it
    assert ots.read_target(path).area == pytest.approx(35)
    land = ots.read_target(path, crs=4326)
    ots.save(ots.sample(5, land, rng=0), path)
    assert ots.read_target(path).area == pytest.approx(land.area, rel=1e-3)


def test_a_repair_is_judged_against_the_whole_map(read):
    islet = Polygon(BOW_TIE * 1e-3 + 12)
    assert read(MultiPolygon([SQUARE, islet])).outline.area == pytest.approx(1 + 5e-7, abs=1e-10)
    with pytest.raises(ValueError, match=r"Self-intersection\[12.5 12.5\]"):
        read(MultiPolygon([SQUARE, Polygon(BOW_TIE + 12)]))


@pytest.mark.parametrize(
    ("sides", "area"),
    [
        ([(0, 4), (5, 6)], 17),
        ([(1, 2), (0, 4)], 15),
        ([(0, 5), (1, 4), (2, 3)], 17),
        ([(0, 1), (2, 5), (3, 4)], 9),
        ([(0, 4), (1, 2), (1, 2)], 15),
        ([(0, 4), (3, 5)], None),
        ([(0, 9), (1, 4), (3, 5)], None),
    ],
)
def test_rings_are_sorted_by_what_holds_them(tmp_path, sides, area):
    first, *others = (box(low, low, high, high).exterior for low, high in sides)
    (tmp_path / "a.wkt").write_text(Polygon(first, others).wkt)
    for crs in (None, 4326):
        if area:
            assert ots.read_target(tmp_path / "a.wkt", crs=crs).outline.area == area
        else:
            with pytest.raises(ValueError, match="not valid"):
                ots.read_target(tmp_path / "a.wkt", crs=crs)
