"""Maps are measured against PROJ's geodesic areas, which use no projection."""

import json

import pyproj
import pytest
import shapely
from numpy.testing import assert_allclose
from shapely import MultiPolygon, Polygon, box

import otsampling as ots
from otsampling.maps.projection import crs_note

EARTH = 5.10065621724e14  # square metres, on the WGS 84 ellipsoid
FIJI = MultiPolygon([box(177, -19, 180, -16), box(-180, -19, -178, -16)])


def true_area(shape):
    total = 0
    for part in shapely.get_parts(shapely.orient_polygons(shapely.segmentize(shape, 0.05))):
        total += pyproj.Geod(ellps="WGS84").geometry_area_perimeter(part)[0] % EARTH
    return total


def reprojected(shape, source, destination):
    transformer = pyproj.Transformer.from_crs(source, destination, always_xy=True)
    return shapely.transform(shape, transformer.transform, interleaved=False)


@pytest.fixture
def read(tmp_path):
    def read(shape, named=None, **options):
        document = shapely.geometry.mapping(shape)
        if named:
            document["crs"] = {"type": "name", "properties": {"name": named}}
        (tmp_path / "a.geojson").write_text(json.dumps(document))
        return ots.read_target(tmp_path / "a.geojson", **options)

    return read


REGIONS = {
    "far north": Polygon([(5, 58), (31, 70), (25, 80), (10, 79)], [[(15, 70), (20, 70), (20, 72)]]),
    "a field": box(11.4, 47.2, 11.401, 47.201),
    "antimeridian": FIJI,
    "south pole": box(-180, -90, 180, -70),
    "beside the north pole": box(-30, 60, 100, 90),
    "a ring round the pole": box(-180, 60, 180, 70),
    "pacific": MultiPolygon([box(90, -50, 180, 60), box(-180, -50, -70, 60)]),
    "nearly all": box(-170, -60, 175, 75),
    "world": box(-180, -90, 180, 90),
}


@pytest.mark.parametrize("shape", REGIONS.values(), ids=REGIONS)
def test_cells_are_valid_and_equal_in_true_area(read, shape):
    target = read(shape)
    area = EARTH if shape is REGIONS["world"] else true_area(shape)
    assert target.area == pytest.approx(area, rel=1e-5)

    result = ots.sample(30, target, rng=0)
    assert shapely.contains_xy(shape, result.points).all()
    assert shapely.is_valid(result.cells).all()
    assert_allclose([true_area(cell) for cell in result.cells], area / 30, rtol=1e-4)
    assert shapely.area(result.cells).sum() == pytest.approx(shape.area, rel=1e-3)
    assert shape.buffer(1e-2).covers(shapely.union_all(result.cells))
    assert_allclose(
        ots.power_diagram(result.points, result.power_weights, target).masses, 1 / 30, 1e-5
    )


def test_a_region_across_the_antimeridian_is_compact_however_it_is_written(read):
    at_greenwich = ots.sample(1, read(box(-3, -19, 2, -16)), rng=0).wasserstein
    jumping = Polygon([(177, -19), (-178, -19), (-178, -16), (177, -16)])
    for target, longitude in [
        (read(FIJI), 179.5),
        (read(jumping, antimeridian="cross"), 179.5),
        (read(box(-183, -19, -178, -16), crs=4326), -180.5),
    ]:
        result = ots.sample(1, target, rng=0)
        assert result.wasserstein == pytest.approx(at_greenwich, rel=1e-5)
        assert result.points[0, 0] == pytest.approx(longitude)
        assert result.cells[0].area == pytest.approx(15, rel=1e-5)


def test_land_round_a_pole_has_no_crack_at_the_seam(read):
    coast = [(180, -84.7), (100, -66), (0, -70), (-60, -63), (-179.9, -84.1), (-180, -84.7)]
    land = Polygon([(-180, -90), (180, -90), *coast])
    plane = read(land).plane
    assert (plane.geom_type, len(plane.interiors)) == ("Polygon", 0)
    shore = shapely.segmentize(shapely.LineString(coast), 0.05)
    # The projection stretches lengths this far from its centre by up to 3%; a crack adds 8%.
    assert plane.length == pytest.approx(pyproj.Geod(ellps="WGS84").geometry_length(shore), 0.03)


def test_a_ring_that_circles_a_pole_encloses_it(read):
    ring = Polygon([(longitude, 80) for longitude in range(-170, 180, 20)])
    assert read(ring).area == pytest.approx(true_area(box(-180, 80, 180, 90)), rel=1e-5)


@pytest.mark.parametrize(
    ("crs", "shape"),
    [
        (3857, box(5, 58, 30, 71)),
        (3857, FIJI),
        (3857, box(-180, -80, 180, 80)),
        (3031, Polygon([(0, -70), (120, -70), (-120, -70)])),
    ],
)
def test_a_projected_map_that_distorts_is_sampled_by_true_area(read, crs, shape):
    shape = reprojected(shape, 4326, crs)
    result = ots.sample(12, read(shape, f"urn:ogc:def:crs:EPSG::{crs}"), rng=0)
    assert shapely.contains_xy(shape, result.points).all()
    assert shapely.area(result.cells).sum() == pytest.approx(shape.area, rel=1e-4)
    geod, areas = pyproj.Geod(ellps="WGS84"), []
    for cell in shapely.orient_polygons(shapely.segmentize(result.cells, 2e4)):
        areas.append(geod.geometry_area_perimeter(reprojected(cell, crs, 4326))[0])
    assert_allclose(areas, result.target.area / 12, rtol=1e-4)


def test_a_survey_grid_keeps_its_own_plane_but_counts_in_metres(read):
    metres = read(box(470_000, 5_118_000, 470_100, 5_118_100), crs="EPSG:32632")
    assert metres.area == 1e4
    assert "UTM zone 32N, as given; sampled in its own plane" in crs_note(metres)
    feet = read(box(980_000, 190_000, 981_000, 191_000), "EPSG:2263")
    assert feet.area == pytest.approx((1000 * 1200 / 3937) ** 2)
    assert_allclose(ots.sample(1, feet).points, [[980_500, 190_500]])


def test_what_is_assumed(read):
    assert "longitude and latitude assumed" in crs_note(read(box(0, 0, 1, 1)))
    assert "plain coordinates assumed" in crs_note(read(box(0, 0, 200, 1)))
    assert read(box(0, 0, 200, 1)).area == 200
    assert read(box(0, 0, 1, 1), "EPSG:4326", crs="planar").area == 1
    assert crs_note(ots.Target.box((0, 0), (1, 1))) is None
    with pytest.raises(ValueError, match="not longitude and latitude"):
        read(box(0, 0, 1000, 1000), "EPSG:4326")
    with pytest.raises(ValueError, match="'nowhere' is unknown"):
        read(box(0, 0, 1, 1), crs="nowhere")
    with pytest.raises(ValueError, match="x must be the longitude"):
        ots.transport([[-17, 178]], read(FIJI))


def test_a_raster_lies_over_the_map_s_own_bounding_box(read):
    target = read(box(0, 50, 60, 80), density=[[1, 0], [0, 0]])
    inside, *outside = target.pdf([[29.5, 65.3], [30.5, 70], [1, 64.7], [29, 64.7]])
    assert inside == pytest.approx(1 / true_area(box(0, 65, 30, 80)), rel=2e-3)
    assert not any(outside)


@pytest.mark.parametrize("name", ["norway", "fiji"])
def test_real_countries(data, name):
    target = ots.read_target(data / "geo" / f"{name}.geojson")
    result = ots.sample(50, target, rng=0)
    assert shapely.is_valid(result.cells).all()
    areas = [true_area(cell) for cell in result.cells]
    assert_allclose(areas, true_area(target.outline) / 50, rtol=2e-4)
    assert result.wasserstein < 100_000
