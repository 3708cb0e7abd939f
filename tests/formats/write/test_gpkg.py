"""What GDAL's formats must keep: attributes, plain coordinates, other layers and odd paths."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
import shapely

import otsampling as ots

pyogrio = pytest.importorskip("pyogrio")

BOXES = [shapely.box(0, 0, 1, 1), shapely.box(1, 0, 2, 1)]


def write(path, columns=None, **options):
    columns = columns or {"n": np.array([1, 2])}
    options = {"geometry_type": "Polygon", "crs": "EPSG:4326"} | options
    pyogrio.raw.write(path, shapely.to_wkb(BOXES), list(columns.values()), list(columns), **options)
    return path


def layers(path):
    return {
        name: pyogrio.read_info(path, layer=name)["features"]
        for name, _ in pyogrio.list_layers(path)
    }


def column(path, name):
    return [record[name] for record in ots.sample_features(path, 1, rng=0).attributes]


@pytest.fixture(scope="module")
def result():
    return ots.sample(5, rng=0)


@pytest.mark.parametrize("name", ["a.gpkg", "a.shp"])
def test_a_large_integer_beside_a_null(tmp_path, name):
    large = 2**62 + 1
    path = write(
        tmp_path / name, {"h3": np.array([0, large])}, field_mask=[np.array([True, False])]
    )
    assert column(path, "h3") == [None, large]
    ots.save(ots.sample_features(path, 1, rng=0), tmp_path / "out.gpkg")
    assert column(tmp_path / "out.gpkg", "h3") == [None, large]


@pytest.mark.parametrize("encoding", ["UTF-8", "ISO-8859-1"])
def test_a_shapefile_that_names_no_encoding(tmp_path, encoding):
    path = write(tmp_path / "a.shp", {"år": np.array(["Tromsø", "Å"], object)}, encoding=encoding)
    path.with_suffix(".cpg").unlink()
    assert column(path, "år") == ["Tromsø", "Å"]


def test_the_primary_key_is_an_attribute(tmp_path):
    path = write(tmp_path / "a.gpkg", {"tract": np.array([70, 90])}, layer_options={"FID": "tract"})
    assert column(path, "tract") == [70, 90]
    assert ots.read_target(path, where={"tract": 90}).bounds == BOXES[1].bounds


@pytest.mark.parametrize(("srs_id", "area"), [(-1, 2), (0, 2.46e10)])
def test_the_undefined_systems(tmp_path, srs_id, area):
    path = write(tmp_path / "a.gpkg")
    with closing(sqlite3.connect(path)) as database, database:
        for table in ("gpkg_contents", "gpkg_geometry_columns"):
            database.execute(f"UPDATE {table} SET srs_id = ?", [srs_id])
    assert ots.read_target(path).area == pytest.approx(area, rel=1e-2)


@pytest.mark.parametrize("name", ["a.geojson", "a.gpkg"])
def test_our_planar_files_are_read_back_as_planar(tmp_path, result, name):
    ots.save(result, tmp_path / name)
    assert ots.read_target(tmp_path / name).area == pytest.approx(1)
    assert "Undefined Cartesian" in pyogrio.read_info(tmp_path / name, layer=0)["crs"]


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
def test_planar_cells_as_version_0_1_wrote_them(tmp_path, result):
    columns = {"site": np.arange(2), "mass": np.full(2, 0.5)}
    path = write(tmp_path / "a.gpkg", columns, layer="cells", crs=None)
    assert ots.read_target(path).area == 2
    ots.save(result, path)
    assert layers(path) == {"cells": 5, "points": 5}


def test_other_layers_stay_and_ours_are_replaced(tmp_path, result):
    path = write(tmp_path / "a.gpkg", layer="roads")
    ots.save(result, path)
    assert layers(path) == {"roads": 2, "cells": 5, "points": 5}
    ots.save(result.points[:3], path)
    assert layers(path) == {"roads": 2, "points": 3}
    with closing(sqlite3.connect(path)) as database:
        assert not [line for line in database.iterdump() if "cells" in line]
    assert list(tmp_path.iterdir()) == [path]


def test_raster_tiles_stay(tmp_path, result):
    rasterio, path = pytest.importorskip("rasterio"), tmp_path / "a.gpkg"
    place = {"crs": "EPSG:4326", "transform": rasterio.Affine(1, 0, 5, 0, -1, 5)}
    with rasterio.open(path, "w", "GPKG", 2, 2, 1, dtype="uint8", **place) as tiles:
        tiles.write(np.full((1, 2, 2), 7, np.uint8))
    ots.save(result, path)
    with rasterio.open(path) as tiles:
        assert (tiles.read(1) == 7).all()


def test_a_user_s_layer_of_our_name_is_not_replaced(tmp_path, result):
    path = write(tmp_path / "a.gpkg", layer="Points")
    before = path.read_bytes()
    with pytest.raises(ValueError, match="another program's layer 'points'"):
        ots.save(result, path)
    assert path.read_bytes() == before


def test_a_file_that_another_program_has_open_is_left_untouched(tmp_path, result):
    path = write(tmp_path / "a.gpkg", layer="roads")
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE notes (note TEXT)")
        before = path.read_bytes()
        with pytest.raises(ValueError, match="another program has it open"):
            ots.save(result, path)
        assert path.read_bytes() == before
    assert ots.read_target(path).bounds == (0, 0, 2, 1)
    ots.save(result, path)
    assert layers(path) == {"roads": 2, "notes": 0, "cells": 5, "points": 5}
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("mark", "!;?#%: ")
def test_any_character_in_a_path(tmp_path, monkeypatch, result, mark):
    monkeypatch.chdir(tmp_path)
    bystander = write(tmp_path / "out.gpkg")
    before = bystander.read_bytes()
    write(tmp_path / "copy.gpkg", layer="roads").rename(f"new{mark}out.gpkg")
    ots.save(result, f"new{mark}out.gpkg")
    assert bystander.read_bytes() == before
    assert ots.read_target(f"new{mark}out.gpkg", layer="cells").area == pytest.approx(1)
    assert ots.read_target(f"new{mark}out.gpkg", layer="roads").bounds == (0, 0, 2, 1)

    (tmp_path / "Done").mkdir()
    write(tmp_path / "Done" / "m.shp")
    (tmp_path / "Done").rename(f"Done{mark}")
    assert column(f"Done{mark}/m.shp", "n") == [1, 2]


@pytest.mark.parametrize("layer", ["points", "Points", "cells"])
@pytest.mark.parametrize(
    "columns",
    [
        {"site": np.array(["Well A", "Well B"], object), "ph": np.array([7.1, 6.8])},
        {"site": np.array([12, 40]), "mass": np.array([7.1, 6.8])},
        {"site": np.arange(2), "mass": np.full(2, 0.5), "ph": np.array([7.1, 6.8])},
    ],
)
def test_a_column_named_site_does_not_make_a_layer_ours(tmp_path, result, layer, columns):
    path = write(tmp_path / "a.gpkg", columns, layer=layer)
    before = path.read_bytes()
    with pytest.raises(ValueError, match="another program's layer"):
        ots.save(result, path)
    assert path.read_bytes() == before


def test_our_layer_is_replaced_until_a_user_adds_a_column(tmp_path, result):
    path = tmp_path / "out.gpkg"
    ots.save(ots.sample_features(write(tmp_path / "a.gpkg"), "n", rng=0), path)
    ots.save(result, path)
    assert layers(path) == {"cells": 5, "points": 5}
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("ALTER TABLE points ADD COLUMN ph REAL")
    with pytest.raises(ValueError, match="'points', or ours with other columns"):
        ots.save(result, path)
