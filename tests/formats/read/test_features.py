import json
import sys
import zipfile

import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose, assert_array_equal
from shapely import box

import otsampling as ots

CRS = "EPSG:3035"  # equal-area, in metres
X, Y = 4_321_000, 3_210_000
SHAPES = [box(X, Y, X + 10, Y + 10), box(X + 10, Y, X + 30, Y + 10), box(X, Y + 20, X + 40, Y + 30)]
RECORDS = [
    {"name": 'Å "1", %b', "people": 300, "Mass": 0.5, "kind": "town", "fid": 7},
    {"name": "=B", "people": 40, "Mass": 1.5, "kind": "town", "fid": 7},
    {"name": "C", "people": 460, "Mass": None, "kind": "farm", "fid": None},
]


def collection(shapes=SHAPES, records=RECORDS):
    features = [
        {"type": "Feature", "properties": record, "geometry": shape and shape.__geo_interface__}
        for shape, record in zip(shapes, records, strict=True)
    ]
    crs = {"type": "name", "properties": {"name": CRS}}
    return json.dumps({"type": "FeatureCollection", "crs": crs, "features": features})


@pytest.fixture
def pyogrio():
    return pytest.importorskip("pyogrio")


@pytest.fixture
def geojson(tmp_path):
    (tmp_path / "land.geojson").write_text(collection())
    return tmp_path / "land.geojson"


def write_with_gdal(pyogrio, path, shapes=SHAPES, **options):
    names = ["name", "people", "kind"]
    fields = [np.array([record[name] for record in RECORDS]) for name in names]
    pyogrio.raw.write(
        str(path),
        shapely.to_wkb(shapes),
        fields,
        names,
        geometry_type="Polygon",
        crs=CRS,
        **options,
    )
    return path


def zipped(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.fixture(params=["geojson", "shp", "zip", "gpkg"])
def land(request, tmp_path):
    if request.param == "geojson":
        return request.getfixturevalue("geojson")
    pyogrio = request.getfixturevalue("pyogrio")
    if request.param != "zip":
        return write_with_gdal(pyogrio, tmp_path / f"land.{request.param}")
    write_with_gdal(pyogrio, tmp_path / "land.shp")
    members = {f"maps/{part.name.upper()}": part.read_bytes() for part in tmp_path.iterdir()}
    return zipped(tmp_path / "land.ZIP", members | {"__MACOSX/maps/._LAND.SHP": b"\0"})


def test_features_are_merged_or_selected(land):
    assert ots.read_target(land).outline.equals(shapely.union_all(SHAPES))
    assert ots.read_target(land, where={"KIND": "town"}).area == 300
    assert ots.read_target(land, where={"name": 'A\u030a\xa0"1", %b'}).area == 100
    assert ots.read_target(land, where={"people": ["40", 460], "kind": "town"}).area == 200
    with pytest.raises(ValueError, match="no feature has kind = 'fram'; there are 'farm'"):
        ots.read_target(land, where={"kind": ["town", "fram"]})
    with pytest.raises(ValueError, match="no attribute is named 'peple'; there are 'people'"):
        ots.read_target(land, where={"peple": 40})


def test_features_one_by_one(land):
    dots = ots.sample_features(land, "people", per_point=100, rng=0)
    assert [record["name"] for record in dots.attributes] == [RECORDS[0]["name"], "C"]
    assert_array_equal(dots.feature, [0] * 3 + [1] * 5)
    assert shapely.contains_xy(np.take(SHAPES, 2 * dots.feature), dots.points).all()
    assert_array_equal(
        ots.sample_features(land, "people", per_point=100, rng=0).points, dots.points
    )
    assert len(ots.sample_features(land, 2, where={"kind": "town"}).points) == 4


@pytest.mark.parametrize(
    ("counts", "per_point", "message"),
    [
        ("kind", 1, r"feature 0 \('Å.*has kind = 'town', which is no count"),
        ("people", 1e-6, "past the limit.*per_point"),
        ("people", 1e6, "no feature gets a point"),
        ("people", 0, "per_point must be"),
    ],
)
def test_bad_counts(geojson, counts, per_point, message):
    with pytest.raises(ValueError, match=message):
        ots.sample_features(geojson, counts, per_point=per_point)


def dots_of(tmp_path, shapes, people, **options):
    records = [{"name": f"block {k}", "people": each} for k, each in enumerate(people)]
    (tmp_path / "a.geojson").write_text(collection(shapes, records))
    return ots.sample_features(tmp_path / "a.geojson", "people", rng=0, **options)


def test_remainders_are_carried_among_neighbours(tmp_path):
    blocks = [box(X + k, Y, X + k + 1, Y + 1) for k in range(11)]
    dots = dots_of(tmp_path, blocks, [40] * 10 + [400], per_point=100)
    assert (len(dots.points), len(dots.results[-1].points)) == (8, 4)
    # Two towns, whose blocks alternate in the file.
    blocks = [box(X + k + k % 2 * 900, Y, X + k + k % 2 * 900 + 1, Y + 1) for k in range(20)]
    x = dots_of(tmp_path, blocks, [50] * 20, per_point=100).points[:, 0]
    assert ((x < X + 500).sum(), len(x)) == (5, 10)


def test_a_null_count_gives_no_dots_and_is_told(tmp_path):
    dots = dots_of(tmp_path, SHAPES, [None, 3, ""])
    assert len(dots.points) == 3
    assert "no points in 2 features whose count is null" in dots.note
    with pytest.raises(ValueError, match="null or 0 in all"):
        dots_of(tmp_path, SHAPES, [None, 0, None])


@pytest.mark.parametrize("nothing", [None, shapely.Polygon([(X, Y), (X + 1, Y), (X + 2, Y)])])
def test_a_count_with_no_area_names_its_feature(tmp_path, nothing):
    with pytest.raises(ValueError, match=r"feature 1 \('block 1'\) has people = 5, but no area"):
        dots_of(tmp_path, [SHAPES[0], nothing], [2, 5])
    assert len(dots_of(tmp_path, [SHAPES[0], nothing], [2, 0]).points) == 2


def test_a_tiny_feature_that_crosses_itself_is_mended(tmp_path):
    islet = shapely.Polygon(np.array([(0, 0), (1, 1), (1, 0), (0, 1)]) / 64 + (X - 1, Y))
    assert len(dots_of(tmp_path, [SHAPES[0], islet], [2, 2]).points) == 4
    assert len(ots.sample_features(tmp_path / "a.geojson", 2, rng=0).points) == 4


def test_a_system_named_in_each_geometry(tmp_path):
    document = json.loads(collection())
    crs = document.pop("crs")
    for feature in document["features"]:
        feature["geometry"]["crs"] = crs
    (tmp_path / "a.geojson").write_text(json.dumps(document))
    assert "LAEA Europe" in ots.sample_features(tmp_path / "a.geojson", 1).note


def test_geojson_with_heights_gaps_and_overlaps(tmp_path):
    shapes = [
        shapely.force_3d(SHAPES[0], 5),
        None,
        shapely.GeometryCollection([shapely.Point(0, 0), box(X + 5, Y, X + 15, Y + 10)]),
    ]
    (tmp_path / "a.json").write_text(collection(shapes, [None, {}, {}]), encoding="utf-8-sig")
    assert ots.read_target(tmp_path / "a.json").area == 150


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"type":"Polygon","coordinates":[[[0,0],[2,2],[2,0],[0,2],[0,0]]]}', r"tion\[1 1\]"),
        ('{"type":"Polygon","coordinates":[[0,0],[2,2],[2,0]]}', "feature 0: a ring must"),
        ('{"type":"Polygon","coordinates":[[[0,0],[NaN,2],[2,0]]]}', "NaN"),
        ('{"type":"Point","coordinates":[0,0]}', "no polygon"),
        ('{"type":"FeatureCollection","features":[]}', "no polygon"),
        ('{"type":"polygon","coordinates":[]}', "the type 'polygon' is unknown"),
        ('{"type":"Feature",\n"id":"Ås"}', "line 2 is not UTF-8"),
        ('{"type":"Topology"}', "TopoJSON"),
        ('{"type":"Polygon","coordinates":[],"crs":{"type":"link"}}', "type link' is unknown"),
        ('{"type":"Polygon","coordinates":[[[0,0]', "cut short"),
    ],
)
def test_bad_geojson(tmp_path, text, message):
    (tmp_path / "a.geojson").write_text(text, encoding="cp1252")
    with pytest.raises(ValueError, match=message):
        ots.read_target(tmp_path / "a.geojson")


def test_several_layers_need_a_choice(pyogrio, tmp_path):
    package = write_with_gdal(pyogrio, tmp_path / "a.gpkg", layer="all")
    write_with_gdal(pyogrio, package, [SHAPES[0]] * 3, layer="first")
    members = {"all.geojson": collection(), "first.geojson": collection([SHAPES[0]] * 3)}
    for path in (package, zipped(tmp_path / "a.zip", members)):
        with pytest.raises(ValueError, match=r"layer: all.*first"):
            ots.read_target(path)
        assert ots.read_target(path, layer="first").area == 100


@pytest.mark.parametrize("part", ["shp", "shx", "dbf"])
def test_a_shapefile_that_is_cut_short(pyogrio, tmp_path, part):
    path = write_with_gdal(pyogrio, tmp_path / "a.shp")
    damaged = path.with_suffix(f".{part}")
    damaged.write_bytes(damaged.read_bytes()[:-10])
    with pytest.raises(ValueError, match="cut short"):
        ots.read_target(path)


@pytest.mark.parametrize("name", ["a.shp", "a.gpkg"])
def test_a_file_that_points_to_another_is_not_followed(pyogrio, geojson, name):
    path = geojson.with_name(name)
    path.write_text(
        f'<OGRVRTDataSource><OGRVRTLayer name="land"><SrcDataSource>{geojson}</SrcDataSource>'
        "</OGRVRTLayer></OGRVRTDataSource>"
    )
    with pytest.raises(ValueError, match="this is not a"):
        ots.read_target(path)


def test_without_the_extra(monkeypatch, geojson):
    monkeypatch.setitem(sys.modules, "pyogrio", None)
    assert ots.read_target(geojson).area == 700
    with pytest.raises(ValueError, match=r"pip install 'otsampling\[maps\]'"):
        ots.read_target(geojson.rename(geojson.with_suffix(".gpkg")))


def read_with_gdal(pyogrio, path, kind):
    choice = {"layer": f"{kind}s"} if path.suffix.lower() == ".gpkg" else {}
    about, _, shapes, fields = pyogrio.raw.read(path, **choice)
    shapes = shapely.from_wkb(shapes)
    rows = (shapely.get_dimensions(shapes) == 0) == (kind == "point")
    columns = {name: field[rows] for name, field in zip(about["fields"], fields, strict=True)}
    return about["crs"], shapes[rows], columns


@pytest.mark.parametrize("name", ["out.geojson", "out.GPKG"])
def test_gdal_reads_points_and_cells_in_the_input_s_system(pyogrio, geojson, name):
    result, path = ots.sample(8, ots.read_target(geojson), rng=0), geojson.with_name(name)
    ots.save(result, path)
    crs, points, columns = read_with_gdal(pyogrio, path, "point")
    assert crs == CRS
    assert_array_equal(shapely.get_coordinates(points), result.points)
    assert_array_equal(columns["site"], range(8))
    assert_array_equal(columns["mass"], result.masses)
    cells = read_with_gdal(pyogrio, path, "cell")[1]
    assert shapely.equals(cells, result.cells).all()
    assert shapely.is_ccw(shapely.get_exterior_ring(shapely.get_parts(cells))).all()
    assert ots.read_target(path).area == pytest.approx(700)


@pytest.mark.parametrize("name", ["out.geojson", "out.gpkg"])
def test_written_points_keep_their_attributes(pyogrio, geojson, name):
    path = geojson.with_name(name)
    ots.save(ots.sample_features(geojson, 2, rng=0), path, cells=False)
    columns = read_with_gdal(pyogrio, path, "point")[2]
    for key in RECORDS[0]:
        expected = [np.nan if record[key] is None else record[key] for record in RECORDS]
        assert_array_equal(columns[key], np.repeat(expected, 2))
    assert_allclose(columns["mass_"], 0.5, rtol=1e-5)


@pytest.mark.parametrize("name", ["out.geojson", "out.gpkg"])
def test_results_that_are_no_maps(pyogrio, tmp_path, name):
    diagram = ots.power_diagram([[0.25, 0.5], [0.75, 0.5]], [9, 0])
    ots.save(diagram, tmp_path / name)
    shapes = pyogrio.raw.read(tmp_path / name, layer=0)[2]
    whole, empty = shapely.from_wkb(shapes)[:2]
    assert whole.area == 1
    assert not empty
    ots.save(diagram.points, tmp_path / name)
    assert len(read_with_gdal(pyogrio, tmp_path / name, "point")[1]) == 2


def test_longitude_and_latitude_make_standard_geojson(tmp_path):
    path = tmp_path / "a.geojson"
    path.write_text(shapely.to_geojson(box(20, 35, 25, 40)))
    ots.save(ots.sample(3, ots.read_target(path), rng=0), tmp_path / "out.geojson")
    written = json.loads((tmp_path / "out.geojson").read_text())
    assert written.keys() == {"type", "features"}
    assert [each["properties"]["kind"] for each in written["features"]] == ["cell"] * 3 + [
        "point"
    ] * 3


def test_real_shapefiles(pyogrio, data):
    world = data / "geo" / "naturalearth_lowres.zip"
    assert ots.read_target(world).area == pytest.approx(1.47e14, rel=0.01)
    assert ots.read_target(world, where={"name": "Greece"}).area == pytest.approx(1.32e11, rel=0.01)
    slope = ots.read_target(data / "geo" / "avalanche_release_area.zip")
    assert slope.area == slope.outline.area
