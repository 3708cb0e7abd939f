import io
import json
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from PIL import Image

import otsampling as ots
from otsampling.cli.app import run
from otsampling.render.tone import linear


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder; return what it printed, and its one-line message."""
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        returned = run(shlex.split(line))
        out, err = capsys.readouterr()
        assert returned == status, err
        (message,) = [line for line in err.splitlines() if not line.startswith("Compiling")]
        return out, message

    return call


def table(source):
    return np.genfromtxt(source, delimiter=",", names=True)


def printed_points(out, dimension=2):
    return np.loadtxt(io.StringIO(out), delimiter=",", skiprows=1, ndmin=2)[:, :dimension]


def save_steps(name="steps.png"):
    """An image of 60 × 40 pixels: black on the left, then half opaque, then white."""
    pixels = np.zeros((40, 60, 2), np.uint8)
    pixels[:, :20, 1], pixels[:, 20:40, 1], pixels[:, 40:] = 255, 128, 255
    Image.fromarray(pixels).save(name)


def test_progressive_points_are_the_librarys(command):
    out, _ = command("sample -n 50 --seed 3 --progressive")
    expected = ots.sample(50, rng=3, progressive=True).points
    np.testing.assert_array_equal(printed_points(out), expected)


@pytest.mark.parametrize("counts", ["--counts a,b", "--counts a --counts b"])
def test_several_counts_make_one_table_with_a_class_column(command, counts):
    geometry = {"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [0, 1], [0, 0]]]}
    feature = {"type": "Feature", "properties": {"a": 5, "b": 3}, "geometry": geometry}
    Path("m.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    out, summary = command(f"sample m.geojson {counts}")
    header, *rows = (line.split(",") for line in out.splitlines())
    assert [row[header.index("class")] for row in rows] == ["0"] * 5 + ["1"] * 3
    assert summary.startswith("8 points in 1 feature;")


def test_sample_prints_the_librarys_points(command):
    out, summary = command("sample -n 50 --seed 3")
    assert out.startswith("x,y,")
    np.testing.assert_array_equal(printed_points(out), ots.sample(50, rng=3).points)
    assert summary.startswith("50 points")


@pytest.mark.parametrize(("text", "summary"), [("1", "1 point,"), ("2.5e1", "25 points,")])
def test_counts_are_read_and_told_as_people_write_them(command, text, summary):
    assert command(f"sample -n {text}")[1].startswith(summary)


def test_the_summary_gives_the_seed_that_repeats_a_run(command):
    out, summary = command("sample -n 10")
    seed = re.search(r"seed (\d+)", summary)[1]
    assert command(f"sample -n 10 --seed {seed} --workers 1")[0] == out


def test_the_classic_exercise(command, meshes):
    out, _ = command(
        f"sample -o a.svg '{meshes}/crescent.obj' -n 64 --seed 0 --solver gradient --init box "
        "--iterations 3 -o a.npy --log log.csv --plot plot.png --animate film.gif"
    )
    log = table("log.csv")
    assert out == ""
    assert log["iteration"].tolist() == [0, 1, 2, 3]
    assert (np.diff(log["wasserstein"]) < 0).all()
    assert len(ElementTree.parse("a.svg").findall(".//{*}circle")) == len(np.load("a.npy")) == 64
    with Image.open("film.gif") as film, Image.open("plot.png") as plot:
        assert (film.n_frames, plot.format) == (4, "PNG")


def test_a_table_gives_the_start_and_the_masses(command):
    Path("start.csv").write_text("y;x;mass\n0,5;0,2;1\n0,5;0,6;3\n")
    out, _ = command("sample --init start.csv --iterations 1 --method lloyd")
    np.testing.assert_allclose(printed_points(out), [[0.125, 0.5], [0.625, 0.5]], atol=1e-5)


def test_transport_meets_prescribed_masses(command):
    Path("sites.csv").write_text("east,north,size\n0.25,0.5,3\n0.75,0.5,7\n")
    out, _ = command("transport sites.csv --columns east,north --mass size --tol 1e-10")
    result = table(io.StringIO(out))
    np.testing.assert_allclose(result["mass"], [0.3, 0.7])
    assert -np.diff(result["power_weight"]) == pytest.approx(0.3 - 0.5)


def test_no_convergence_is_exit_1_with_a_log_but_no_result(command):
    np.save("sites.npy", np.random.default_rng(0).random((100, 2)))
    command("transport sites.npy --max-iterations 1 -o a.svg --log log.csv", status=1)
    assert not Path("a.svg").exists()
    assert len(table("log.csv")) == 2


def test_sets_match_the_library(command):
    command("sample -n 16 --sets 3 --periodic --seed 1 -o a.txt -o a.svg")
    expected = ots.sample_many(3, 16, ots.Target.box((0, 0), (1, 1), periodic=True), rng=1)
    np.testing.assert_array_equal(np.loadtxt("a.txt").reshape(3, 16, 2), expected)


def test_a_cube_and_a_solid_get_cells(command):
    out, _ = command("sample -n 16 -d 3 --periodic --seed 1")
    torus = ots.Target.box((0, 0, 0), (1, 1, 1), periodic=True)
    np.testing.assert_array_equal(printed_points(out, 3), ots.sample(16, torus, rng=1).points)
    faces = "f 1 2 3\nf 1 2 4\nf 1 3 4\nf 2 3 4\n"
    Path("a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n" + faces)
    points = printed_points(command("sample a.obj --solid -n 16 --seed 1")[0], 3)
    assert points.min() > 0.01
    assert points.sum(axis=1).max() < 0.99


@pytest.mark.parametrize(
    ("options", "d", "shape"),
    [
        ("-d 5", 5, "cube"),
        ("-d 3 --method sliced", 3, "cube"),
        ("--shape ball", 2, "ball"),
        ("--method sliced", 2, "cube"),
    ],
)
def test_sliced_sampling(command, options, d, shape):
    out, _ = command(f"sample -n 16 --seed 2 {options}")
    expected = ots.sample_sliced(16, d, shape=shape, rng=2)
    np.testing.assert_array_equal(printed_points(out, d), expected)


@pytest.mark.parametrize(
    ("options", "width"),
    [("--density steps.png", 1), ("steps.png", 60), ("steps.png --periodic", 60)],
)
def test_no_point_falls_on_white(command, options, width):
    save_steps()
    x = printed_points(command(f"sample -n 90 --seed 0 {options}")[0])[:, 0] / width
    assert x.max() < 2 / 3
    assert np.mean(x < 1 / 3) == pytest.approx(2 / 3, abs=0.05)


def test_features_keep_their_attributes(command):
    features = [
        {
            "type": "Feature",
            "properties": {"name": name, "people": people},
            "geometry": {"type": "Polygon", "coordinates": [[[x, 0], [x + 1, 0], [x, 1], [x, 0]]]},
        }
        for x, name, people in [(10, "West", 300), (12, "East", 500)]
    ]
    Path("map.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    out, _ = command("sample map.geojson --counts people --per-point 100")
    assert (out.count("West"), out.count("East")) == (3, 5)
    assert ots.sample_features("map.geojson", 4)._repr_svg_().count("<circle") == 8
    command("sample map.geojson --where name=East -n 4 -o a.csv -o a.geojson -o a.svg")
    assert table("a.csv")["x"].min() > 12


@pytest.mark.parametrize("options", ["-n 2000", "--pen 1.5mm --width 100mm"])
def test_a_stipples_ink_follows_the_tone(command, options):
    save_steps()
    command(f"stipple steps.png {options} --seed 0 -o a.png")
    with Image.open("a.png") as image:
        ink = 1 - linear(np.asarray(image.convert("L")) / 255)
    black, half, white = (band.mean() for band in np.array_split(ink, 3, axis=1))
    assert black > 0.88  # round dots cannot tile: some ink overlaps
    assert half == pytest.approx(0.5, abs=0.03)
    assert white < 0.005


def test_points_in_space_on_a_ground_plane(command):
    Path("ground.obj").write_text("v 0 5 0\nv 2 5 0\nv 2 5 1\nv 0 5 1\nf 1 2 3 4\n")
    Path("trees.csv").write_text("x,y,z\n0.5,5,0.25\n1.5,5,0.75\n")
    for line in ("transport trees.csv", "sample --init trees.csv --iterations 0"):
        command(f"{line} ground.obj -o a.npy")
        np.testing.assert_allclose(np.load("a.npy"), [[0.5, 0.25], [1.5, 0.75]])


@pytest.mark.parametrize(
    "line",
    [
        "sample -n 9 --seed 0 --plot a.svg",
        "analyze points.npy -o a.png",
        "convergence --sizes 16,32 --methods random --seed 0 -o a.png",
    ],
)
def test_figures_do_not_depend_on_matplotlibs_settings(command, line):
    np.save("points.npy", np.random.default_rng(0).random((50, 2)))
    written = []
    for settings in ({}, {"savefig.facecolor": "black", "text.color": "white", "font.size": 30}):
        with matplotlib.rc_context(settings):
            command(line)
        written.append(Path(line.split()[-1]).read_bytes())
    assert written[0] == written[1]


def test_a_stipple_tells_how_many_dots_its_pen_needs(command):
    save_steps()
    _, summary = command("stipple steps.png -n 100 --page a4 --pen 1mm -o a.svg")
    inked = 180 * 120 * (1 + 128 / 255) / 3
    assert f"needs -n {round(inked / (np.pi / 4))}" in summary


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sample", "-n"),
        ("sample -n 0", "-n"),
        ("sample -n many", "many"),
        ("sample -n 2.7", "whole number"),
        ("sample -n 10.000", "whole number"),
        ("sample -n 5 --iterations 1.55e1", "whole number"),
        ("sample -n 5 --width 0.01mm -o a.png", "no room"),
        ("stipple steps.png --pen 0.001mm -o a.svg", "wider pen"),
        ("sample -n 99999999999", "limit"),
        ("sample -n 99999999999 --init box", "limit"),
        ("sample -n 5 -d 4 --sets 1e12", "limit"),
        ("sample -n 5 --seed -1", "--seed"),
        ("sample -n 5 --solver magic", "magic"),
        ("sample -n 5 --tol 2", "tol"),
        ("sample -n 5 --colour red", "--colour"),
        ("smaple", "smaple"),
        ("sample absent.obj -n 5", "absent.obj"),
        ("sample -n 5 -o a.docx", ".svg"),
        ("sample -n 5 -o absent/a.svg", "no folder"),
        ("sample -n 5 -o a.csv --log a.csv", "twice"),
        ("sample -n 5 --animate a.mp4", ".gif"),
        ("sample -n 5 --sets 2 --log a.csv", "--log cannot go with --sets"),
        ("sample -n 5 -d 3 --solid", "--solid needs a closed mesh"),
        ("sample -n 5 -d 4 --periodic", "--periodic cannot go with sliced"),
        ("sample -n 5 -d 4 -o a.geojson", "planar"),
        ("sample -n 5 --invert", "--invert needs an image"),
        ("sample -n 5 --crs EPSG:3035", "--crs needs a map"),
        ("sample -n 5 --density steps.png --plot steps.png", "one of the inputs"),
        ("stipple steps.png -n 5 -o steps.png", "one of the inputs"),
        ("stipple steps.png -o a.svg", "-n"),
        ("stipple steps.png -n 5 --pen thick -o a.svg", "pen"),
        ("transport 'two\nlines.csv'", "two lines.csv"),
    ],
)
def test_bad_input_is_one_line_and_exit_2(command, line, message):
    save_steps()
    before = Path("steps.png").read_bytes()
    out, error = command(line, status=2)
    assert (out, message in error) == ("", True), error
    assert [path.read_bytes() for path in Path().iterdir()] == [before]


def test_convergence_prints_or_draws_the_errors_of_a_named_integrand(command):
    line = "convergence --integrand exponential --sizes 64,256 --methods ot,grid --seed 0"
    out, message = command(line)
    # The midpoint rule errs by h² / 24 of the integral of the Laplacian.
    laplacian = 1.25 * (np.e - 1) * 2 * (np.e**0.5 - 1)
    assert table(io.StringIO(out))["grid"] == pytest.approx(
        laplacian / 24 / np.r_[64, 256], rel=0.01
    )
    assert "grid -1.00" in message
    command(f"{line} -o errors.png")
    assert Image.open("errors.png").format == "PNG"
    assert "'gaussian'" in command("convergence --integrand x**2", status=2)[1]


def test_fixed_sites_stay_and_come_first(command):
    Path("wells.csv").write_text("name,x,y\nA,0.1,0.1\nB,0.2,0.7\n")
    points = printed_points(command("sample -n 12 --fixed wells.csv --seed 0")[0])
    assert points.shape == (12, 2)
    assert points[:2].tolist() == [[0.1, 0.1], [0.2, 0.7]]
    assert "must be larger" in command("sample -n 2 --fixed wells.csv", 2)[1]


def test_density_names_an_attribute_of_a_map(command):
    features = [
        {
            "type": "Feature",
            "properties": {"people": people},
            "geometry": {"type": "Polygon", "coordinates": [[[x, 0], [x + 1, 0], [x, 1], [x, 0]]]},
        }
        for x, people in ((0, 1), (2, 3))
    ]
    Path("map.json").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    points = printed_points(command("sample map.json --density people -n 20 --seed 0")[0])
    assert (points[:, 0] < 1.5).sum() == 5


def test_a_raw_mask_lies_on_the_sphere(command):
    Image.fromarray(np.uint8([[0, 255]])).save("east.png")
    out, _ = command("sample --shape hemisphere --density east.png --raw -n 20 --seed 0")
    assert (printed_points(out, 3)[:, 1:] > 0).all()


def test_transport_gives_grains_in_a_periodic_cube(command):
    np.savetxt(
        "a.csv",
        [(0.1, 0.2, 0.3, 1), (0.5, 0.6, 0.9, 3)],
        delimiter=",",
        header="x,y,z,mass",
        comments="",
    )
    command("transport a.csv -d 3 --periodic -o b.csv")
    table = np.genfromtxt("b.csv", delimiter=",", names=True)
    np.testing.assert_allclose([table["z"], table["mass"]], [(0.3, 0.9), (0.25, 0.75)], rtol=1e-6)
