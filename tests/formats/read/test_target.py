import subprocess
import sys

import pytest

import otsampling as ots

SQUARE = "POLYGON ((0 0, 2 0, 2 2, 0 2, 0 0))"
EXTENSIONS = ["obj", "off", "ply", "stl", "msh", "wkt", "svg", "png", "geojson", "zip", "gpkg"]


@pytest.fixture
def wkt(tmp_path):
    def read(text, **options):
        (tmp_path / "a.WKT").write_text(text, encoding="utf-8")
        return ots.read_target(str(tmp_path / "a.WKT"), **options)

    return read


@pytest.mark.parametrize(
    ("text", "area"),
    [
        (f"\ufeff# mine\r\n{SQUARE.lower()};\r\n", 4),
        ("POLYGON Z ((0 0 1, 3 0 1, 3 3 1, 0 3 1, 0 0 1),\n(1 1 1, 2 1 1, 2 2 1, 1 1 1))", 8.5),
        (f"{SQUARE}\nMULTIPOLYGON (((1 1, 3 1, 3 3, 1 3, 1 1)))\n", 7),
        (f"POLYGON EMPTY\n{SQUARE}", 4),
        (f"GEOMETRYCOLLECTION (POINT (9 9), {SQUARE})", 4),
        ("POLYGON ((0 0, 2 0, 5 0, 2 0, 2 2, 0 2, 0 0))", 4),
    ],
)
def test_wkt(wkt, text, area):
    assert wkt(text).area == area


def test_wkt_with_a_coordinate_system_is_a_map(wkt):
    assert wkt(f"SRID=4326;{SQUARE}").area == wkt(SQUARE, crs=4326).area
    assert wkt(SQUARE, crs=4326).area == pytest.approx(222_600 * 221_100, rel=1e-3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("POLYGON ((0 0, 2 2, 2 0, 0 2, 0 0))", r"Self-intersection\[1 1\]"),
        ("LINESTRING (0 0, 1 1)", "no polygon"),
        ("POLYGON ((0 0, 1 0, nan 1, 0 0))", "NaN"),
        (SQUARE[:-9], "cut short"),
        pytest.param("GEOMETRYCOLLECTION (" * 100_000, "too deeply", id="deep"),
    ],
)
def test_bad_wkt(wkt, text, message):
    with pytest.raises(ValueError, match=message):
        wkt(text)


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize("content", [b"", b"\n", b"\0\xff nonsense\n" * 20], ids=len)
def test_an_empty_or_foreign_file_gets_one_line(tmp_path, extension, content):
    path = tmp_path / f"a.{extension}"
    path.write_bytes(content)
    with pytest.raises(ValueError, match=rf"^\S*a\.{extension}: [^\n]+$"):
        ots.read_target(path)


def test_paths_that_cannot_be_read(tmp_path):
    for error in (ValueError, FileNotFoundError):
        with pytest.raises(error, match=r"absent\.obj: no such file"):
            ots.read_target(tmp_path / "absent.obj")
    with pytest.raises(ValueError, match="folder"):
        ots.read_target(tmp_path)
    with pytest.raises(ValueError, match=r"from \.py; use one of \.obj"):
        ots.read_target(__file__)
    with (tmp_path / "huge.obj").open("wb") as stream:
        stream.truncate(3_000_000_000)
    with pytest.raises(ValueError, match="past the limit"):
        ots.read_target(tmp_path / "huge.obj")


@pytest.mark.parametrize("option", [{"crs": 4326}, {"where": {}}, {"invert": True}, {"gamma": 2}])
def test_an_option_is_never_ignored(meshes, option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} applies only to"):
        ots.read_target(meshes / "square.obj", **option)


def test_a_mesh_loads_no_other_format_s_library(meshes):
    script = (
        f"import sys, otsampling; otsampling.read_target({str(meshes / 'square.obj')!r}); "
        "print({'PIL', 'meshio', 'pyogrio', 'pyproj', 'svgelements'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
