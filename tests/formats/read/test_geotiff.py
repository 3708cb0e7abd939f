"""Rasters are measured against the areas of bands of latitude, which have a closed form."""

import pickle
import sys

import numpy as np
import pyproj
import pytest
import shapely
from PIL import Image
from shapely import box

import otsampling as ots
from otsampling.cli.app import run

rasterio = pytest.importorskip("rasterio")
Affine = rasterio.Affine
pytestmark = pytest.mark.filterwarnings("ignore:Use `@` matmul")

NO_DATA = -9999
UTM = (500_000, 5_000_000, 500_400, 5_000_300)
HALVES = np.tile(np.repeat([0.1, 0.9], 20), (30, 1))
HALVES[:10] = NO_DATA


@pytest.fixture
def tiff(tmp_path):
    def write(values, place=UTM, crs="EPSG:32632", name="a.tif", dtype="float32", **options):
        bands = np.array(values, dtype=dtype, ndmin=3)
        count, height, width = bands.shape
        if not isinstance(place, Affine):
            place = rasterio.transform.from_bounds(*place, width, height)
        options = {"nodata": NO_DATA, "transform": place, "crs": crs, "dtype": dtype} | options
        with rasterio.open(tmp_path / name, "w", "GTiff", width, height, count, **options) as out:
            out.write(bands)
        return tmp_path / name

    return write


@pytest.fixture
def wkt(tmp_path):
    def write(shape, crs=None):
        (tmp_path / "a.wkt").write_text((f"SRID={crs};" if crs else "") + shape.wkt)
        return tmp_path / "a.wkt"

    return write


def points_of(path, n=200, **options):
    return ots.sample(n, ots.read_target(path, **options), rng=0).points.T


def zone(south, north):
    """The area between two parallels on the WGS 84 ellipsoid, up to a constant factor."""
    e, sine = 0.0818191908426, np.sin(np.radians([south, north]))
    return np.diff(sine / (1 - (e * sine) ** 2) + np.arctanh(e * sine) / e)[0]


@pytest.mark.parametrize(
    ("bounds", "crs"),
    [
        (UTM, "EPSG:32632"),
        (UTM, None),
        ((10, 50, 14, 53), "EPSG:4326"),
        ((176, -20, 184, -14), "EPSG:4326"),
        ((0, -90, 360, 90), "EPSG:4326"),
        ((-180, -90, 180, 90), "EPSG:4326"),
        ((1e6, 7e6, 3e6, 9e6), "EPSG:3857"),
    ],
)
def test_values_place_and_no_data(tiff, bounds, crs):
    west, south, east, north = bounds
    target = ots.read_target(tiff(HALVES, bounds, crs), per="area")
    assert target.bounds == pytest.approx(bounds)
    x, y = ots.sample(200, target, rng=0).points.T
    assert np.mean(x > (west + east) / 2) == pytest.approx(0.9, abs=0.02)
    edge, hair = north - (north - south) / 3, 1e-6 * (north - south)
    assert y.max() < edge
    assert not target.contains(np.column_stack([x, np.full_like(x, edge + hair)])).any()


@pytest.mark.parametrize(
    "options",
    [
        {"BIGTIFF": "YES"},
        {"ENDIANNESS": "BIG"},
        {"BIGTIFF": "YES", "ENDIANNESS": "BIG"},
        {"dtype": "float64", "compress": "zstd", "tiled": True},
        {"PROFILE": "BASELINE"},
        {"PROFILE": "BASELINE", "TFW": "YES"},
        {"name": "Done!;a?.TIFF"},
    ],
    ids=str,
)
def test_ways_to_store_a_raster(tiff, options):
    west, east, north = ots.read_target(tiff(HALVES, **options)).pdf(
        np.add(UTM[:2], [[100, 100], [300, 100], [300, 250]])
    )
    assert (west, east, north) == pytest.approx(np.array([0.1, 0.9, 0]) / 200**2)


@pytest.mark.parametrize(
    "place",
    [
        Affine(10, 0, 5e5, 0, 10, 5e6),
        Affine(-10, 0, 5e5, 0, -10, 5e6),
        Affine(8, 6, 5e5, 6, -8, 5e6),
    ],
)
def test_flipped_and_rotated_grids(tiff, place):
    column, row = ~place * tuple(points_of(tiff(HALVES, place)))
    assert np.mean(column > 20) == pytest.approx(0.9, abs=0.02)
    assert row.min() > 10


def test_values_are_per_unit_of_true_area(tiff):
    target = ots.read_target(tiff([[3], [1]], (0, 20, 40, 80), "EPSG:4326"), per="area")
    degree = pyproj.Geod(ellps="WGS84").geometry_area_perimeter(box(0, 0, 1, 1).segmentize(0.01))[0]
    total = 40 * degree * (3 * zone(50, 80) + zone(20, 50)) / zone(0, 1)
    assert target.pdf([[5, 75], [35, 25]]) * total == pytest.approx([3, 1], rel=1e-3)


def test_a_world_map_whose_corners_are_off_the_earth(tiff):
    x, y = np.meshgrid(np.linspace(-1, 1, 200), np.linspace(1, -1, 100))
    values = np.where(x**2 + y**2 < 0.98, np.where(x > 0, 3, 1), NO_DATA)
    x, _ = points_of(tiff(values, (-18.04e6, -9.02e6, 18.04e6, 9.02e6), "ESRI:54009"))
    assert np.mean(x > 0) == pytest.approx(0.75, abs=0.02)


@pytest.mark.parametrize(
    ("crs", "width", "height"),
    [
        ("ESRI:54009", 18_041_000, 9_000_000),
        ("ESRI:54008", 20_037_508, 10_001_965),
        ("ESRI:54030", 17_005_833, 8_625_154),
    ],
)
def test_values_beyond_the_edge_of_the_world_count_for_nothing(tiff, crs, width, height):
    world = tiff(np.ones((90, 180)), (-width, -height, width, height), crs)
    assert ots.read_target(world, per="area").area == pytest.approx(5.1e14, rel=5e-3)


@pytest.mark.parametrize(
    ("bounds", "crs"), [((10, 0, 20, 70), "EPSG:4326"), ((1e6, 0, 3e6, 11e6), "EPSG:3857")]
)
def test_counts_per_pixel(tiff, wkt, bounds, crs):
    people = np.zeros((140, 10))
    people[:10] = people[-10:] = 100
    path, land = tiff(people, bounds, crs), wkt(box(*bounds), crs[5:])
    for source, options in [(path, {}), (land, {"density": path})]:
        with pytest.raises(ValueError, match=r"a\.tif: .* set per to 'pixel'"):
            ots.read_target(source, **options)
        _, y = points_of(source, 100, per="pixel", **options)
        assert np.mean(y > bounds[3] / 2) == pytest.approx(0.5, abs=0.011)


def test_the_command_takes_per(tiff, tmp_path):
    path = tiff([[3], [1]], (0, 20, 40, 80), "EPSG:4326")
    assert not run(["sample", str(path), "-n", "40", "--per", "pixel", "-o", f"{tmp_path}/a.npy"])
    assert np.mean(np.load(tmp_path / "a.npy")[:, 1] > 50) == pytest.approx(0.75, abs=0.051)


@pytest.mark.parametrize(("name", "world"), [("a.png", "a.pgw"), ("a.tif", "a.tfw")])
def test_a_world_file_and_a_prj_file_place_a_density(tmp_path, wkt, name, world):
    pixels = np.repeat([[0, 255] if name == "a.tif" else [255, 0]], 20, axis=1).repeat(30, axis=0)
    Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / name)
    (tmp_path / world).write_text("10\n0\n0\n-10\n500005\n5000295\n")
    (tmp_path / "a.prj").write_text(pyproj.CRS(32632).to_wkt("WKT1_ESRI"))
    to_degrees = pyproj.Transformer.from_crs(32632, 4326, always_xy=True).transform
    land = shapely.transform(box(*UTM[:2], 500_250, UTM[3]), to_degrees, interleaved=False)
    x, _ = points_of(wkt(land, 4326), 20, density=tmp_path / name)
    assert x.min() > to_degrees(500_200, 5_000_000)[0]


def test_nan_scale_and_bands(tiff):
    path = tiff([[[1, 1, 1]], [[np.nan, 0, 4]]], (0, 0, 3, 1), nodata=None)
    with rasterio.open(path, "r+") as dataset:
        dataset.scales, dataset.offsets, dataset.descriptions = (1, 0.5), (0, 1), (None, "people")
    with pytest.raises(ValueError, match="choose a band with layer: 1, people"):
        ots.read_target(path)
    for layer in ("people", "2"):
        target = ots.read_target(path, layer=layer, crs="planar")
        assert target.pdf([[0.5, 0.5], [1.5, 0.5], [2.5, 0.5]]) == pytest.approx([0, 0.25, 0.75])


def test_as_the_density_of_a_map_in_another_system(tiff, wkt):
    to_degrees = pyproj.Transformer.from_crs(32632, 4326, always_xy=True)
    land = box(500_100, 4_999_900, 500_250, 5_000_280)  # 100 m of the west, and 50 m of the east
    in_degrees = shapely.transform(land, to_degrees.transform, interleaved=False)
    for shape, crs in [(land, 32632), (land, None), (in_degrees, 4326)]:
        x, y = points_of(wkt(shape, crs), density=tiff(HALVES))
        if crs == 4326:
            x, y = to_degrees.transform(x, y, direction="INVERSE")
        assert np.mean(x > 500_200) == pytest.approx(45 / 55, abs=0.02)
        assert 5_000_000 < y.min() < y.max() < 5_000_200


@pytest.mark.parametrize(("west", "column"), [(-180, 0), (0, 180)])
def test_a_raster_of_the_world_under_the_antimeridian(tiff, wkt, west, column):
    values = np.ones((180, 360))
    values[:, column : column + 5] = 3
    fiji = shapely.MultiPolygon([box(178, -19, 180, -16), box(-180, -19, -178, -16)])
    world = tiff(values, (west, -90, west + 360, 90), "EPSG:4326")
    target = pickle.loads(pickle.dumps(ots.read_target(wkt(fiji, 4326), density=world)))
    places = [[179, -17], [179.999, -17], [-179.99, -17], [-179, -17]]
    assert target.pdf(places)[[0, 2, 3]] * target.area == pytest.approx([0.5, 1.5, 1.5], rel=2e-3)
    assert target.contains(np.array(places)).all()


def test_lone_pixels_of_a_fine_raster_keep_their_mass(tiff, monkeypatch):
    monkeypatch.setattr("otsampling.maps.redraw._SIDES", (256, 256))
    values = np.zeros((700, 700))
    values[range(20, 700, 61), range(20, 700, 61)] = 1
    target = ots.read_target(tiff(values, (10, 0, 12, 2), "EPSG:4326"))
    sites = np.column_stack([10 + np.arange(20, 700, 61) / 350, 2 - np.arange(20, 700, 61) / 350])
    assert ots.power_diagram(sites, np.zeros(12), target).masses == pytest.approx(1 / 12, rel=0.02)


def test_what_is_refused(tiff, wkt, meshes):
    with pytest.raises(ValueError, match=r"value -9999.*no-data"):
        ots.read_target(tiff(HALVES, nodata=None))
    with pytest.raises(ValueError, match="all 0 or no-data"):
        ots.read_target(tiff(HALVES[:10]))
    path = tiff(HALVES)
    with pytest.raises(ValueError, match=r"a\.tif: it does not overlap the map"):
        ots.read_target(wkt(box(10, 10, 11, 11), 4326), density=path)
    with pytest.raises(ValueError, match="gamma applies only to images"):
        ots.read_target(path, gamma=2)
    with pytest.raises(ValueError, match="a map, not a picture"):
        ots.read_target(meshes / "square.obj", density=path)
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(ValueError, match="cut short"):
        ots.read_target(path)


@pytest.mark.parametrize("start", ["stipple", "sample --density"])
def test_no_command_takes_it_for_a_picture(tiff, capsys, start):
    assert run([*start.split(), str(tiff(HALVES)), "-n", "5"])
    assert "a map, not a picture" in capsys.readouterr().err


def test_without_the_extra(tiff, wkt, tmp_path, monkeypatch):
    path = tiff(HALVES)
    monkeypatch.setitem(sys.modules, "rasterio", None)
    for target, density in [(path, None), (wkt(box(*UTM), 32632), path)]:
        with pytest.raises(ValueError, match=r"GeoTIFF.*pip install 'otsampling\[maps\]'"):
            ots.read_target(target, density=density)
    Image.new("L", (3, 2)).save(tmp_path / "plain.tif")
    assert ots.read_target(tmp_path / "plain.tif").bounds == (0, 0, 3, 2)
