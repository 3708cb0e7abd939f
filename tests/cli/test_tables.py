import io
import json
import shlex
from pathlib import Path

import numpy as np
import pyproj
import pytest
import shapely

from otsampling.cli.app import run

DEGREES = np.array([[9.01, 50.01], [9.05, 50.02], [9.03, 50.06], [9.08, 50.07]])
METRES = np.column_stack(pyproj.Proj("EPSG:32632")(*DEGREES.T))


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run a command line beside a map in UTM."""
    monkeypatch.chdir(tmp_path)
    town = shapely.box(500_000, 5_538_000, 510_000, 5_548_000).__geo_interface__
    crs = {"type": "name", "properties": {"name": "EPSG:32632"}}
    Path("town.geojson").write_text(json.dumps(town | {"crs": crs}))

    def call(line, status=0):
        returned, printed = run(shlex.split(line)), capsys.readouterr()
        assert returned == status, printed.err
        return printed

    return call


def write(header, rows):
    np.savetxt("a.csv", rows, delimiter=",", header=header, comments="")


def points(printed):
    return np.loadtxt(io.StringIO(printed.out), delimiter=",", skiprows=1)[:, :2]


@pytest.mark.parametrize(
    "line", ["transport a.csv town.geojson", "sample town.geojson --init a.csv --iterations 0"]
)
@pytest.mark.parametrize(
    ("header", "rows"),
    [("lon,lat", DEGREES), ("stop_lat,stop_lon", DEGREES[:, ::-1]), ("lon,lat", METRES)],
)
def test_degrees_are_converted_to_the_system_of_the_map(command, line, header, rows):
    write(header, rows)
    np.testing.assert_allclose(points(command(line)), METRES, rtol=0, atol=1e-3)


def test_degrees_are_measured_on_the_map(command):
    write("x,y", METRES)
    expected = command("analyze a.csv town.geojson").out
    write("lon,lat", DEGREES)
    assert command("analyze a.csv town.geojson").out == expected


@pytest.mark.parametrize(
    ("header", "rows", "options", "message"),
    [
        ("x,y", DEGREES, "", "head the columns lon and lat"),
        ("lat,lon", DEGREES[:, ::-1], "--columns lat,lon", "head the columns lon and lat"),
        ("lon,lat", [*DEGREES, [9, 95]], "", "latitude 95 has no place"),
    ],
)
def test_doubtful_degrees_are_refused(command, header, rows, options, message):
    write(header, rows)
    assert message in command(f"transport a.csv town.geojson {options}", status=2).err


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("0,1\n0.25,0.5\n0.75,0.5\n", "--header"),
        ("Site 1\t0.25\t0.5\nSite 2\t0.75\t0.5\n", "--delimiter tab"),
        ("é,y\n0.25,0.5\n0.75,0.5\n", "--encoding cp1252 --columns é,y"),
        ("x,y,mass\n0.25,0.5,light\n0.75,0.5,heavy\n", "--mass none"),
    ],
)
def test_options_settle_a_table(command, text, options):
    Path("a.csv").write_text(text, encoding="cp1252")
    assert points(command(f"transport a.csv {options}")).tolist() == [[0.25, 0.5], [0.75, 0.5]]


def test_a_map_given_for_the_fixed_sites_is_named_as_one(command):
    printed = command("sample town.geojson -n 5 --fixed town.geojson", status=2)
    assert "it is a map, not a table of points" in printed.err
