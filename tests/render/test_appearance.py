import json
import re
import zlib
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from PIL import Image

import otsampling as ots
from otsampling.render.tone import linear

SQUARE = ots.Target.box((0, 0), (1, 1))
POINTS = np.array([[0.2, 0.2], [0.8, 0.3], [0.5, 0.8]])
LABEL = "{http://www.inkscape.org/namespaces/inkscape}label"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def classes():
    return [ots.power_diagram(POINTS), ots.power_diagram(POINTS[:2] + 0.1)]


def groups(result, **options):
    ots.save(result, "a.svg", **options)
    return {group.get("id"): group for group in ElementTree.parse("a.svg").getroot()}


def fills(group):
    return [each.get("fill", group.get("fill")) for each in group]


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({"color": "red"}, ["red"] * 3),
        ({"color": (1, 0, 0)}, ["red"] * 3),
        ({"color": ["red", "#00f", "red"]}, ["red", "blue", "red"]),
        ({"color": np.eye(3)}, ["red", "lime", "blue"]),
        ({"color": [5, np.nan, 7], "cmap": "gray"}, ["black", "#d9d9d9", "white"]),
        ({"color": ["y", "x", "y"], "cmap": "tab10"}, ["tab:orange", "tab:blue", "tab:orange"]),
    ],
)
def test_each_point_has_its_colour(options, wanted):
    assert fills(groups(POINTS, **options)["sites"]) == list(map(to_hex, wanted))


def test_radii_and_colours_follow_their_points_into_drawing_order():
    points = np.random.default_rng(0).random((50, 2))
    options = {"radius": points[:, 0] / 50, "color": points[:, [0, 0, 0]], "marks": "circles"}
    dots = groups(points, target=SQUARE, width="100mm", **options)["sites"]
    x, r = np.array([[dot.get("cx"), dot.get("r")] for dot in dots], float).T
    np.testing.assert_allclose(r, x / 50, atol=1e-3)
    np.testing.assert_allclose([int(fill[1:3], 16) for fill in fills(dots)], 2.55 * x, atol=0.51)


def test_a_png_has_each_discs_area_and_the_last_on_top():
    points, radii = np.r_[POINTS, POINTS[:1]], np.array([0.15, 0.1, 0.05, 0.1])
    colors = ["cyan", "magenta", "yellow", "white"]
    ots.save(points, "a.png", target=SQUARE, outline=False, width=50, radius=radii, color=colors)
    absorbed = 1 - linear(np.asarray(Image.open("a.png")) / 255).mean(axis=(0, 1))
    np.testing.assert_allclose(absorbed / np.pi, [0.15**2 - 0.1**2, 0.1**2, 0.05**2], rtol=0.005)


def test_a_pdf_has_each_discs_width_and_a_true_table_of_offsets(tmp_path):
    radii = [0.1, 0, 0.05]
    ots.save(POINTS, "a.pdf", target=SQUARE, width=50, radius=radii, color=np.eye(3))
    content = (tmp_path / "a.pdf").read_bytes()
    for number, offset in enumerate(re.findall(rb"(\d{10}) 00000 n", content), 1):
        assert content[int(offset) :].startswith(b"%d 0 obj" % number)
    dots = zlib.decompress(content.split(b">\nstream\n")[-1])
    found = re.findall(rb"(\S+) \S+ (\S+) RG (\d+) w (\d+) (\d+) m", dots)
    assert np.array(found, float).tolist() == [[1, 0, 2e5, 2e5, 8e5], [0, 1, 1e5, 5e5, 2e5]]


def test_cells_take_their_colours_from_any_array(classes):
    cells = groups(classes[0], cell_color=[3, 1, 2])["cells"]
    assert fills(cells) == [to_hex(colormaps["viridis"](level)) for level in (1.0, 0.0, 0.5)]
    figure = Figure()
    ax = ots.plot.cells(classes[0], figure.subplots(), cell_color=[3, 1, 2], radius=[0.1, 0.2, 0.3])
    assert figure.axes[1].get_ylim() == (1, 3)
    np.testing.assert_allclose(ax.collections[-1].get_widths(), [0.2, 0.4, 0.6])


def test_points_on_a_surface_keep_their_own_colours():
    sphere, points = ots.Target.sphere(), np.array([[0, 0, -1.0], [0, 0, 1], [0.6, 0, 0.8]])
    options = {"color": ["red", "lime", "blue"], "radius": [0.3, 0.1, 0.2], "view": (0, 0.1, 1)}
    dots = groups(points, target=sphere, width="200mm", **options)["sites"]
    assert fills(dots) == ["#00ff00", "#0000ff"]
    assert [float(dot.get("r")) for dot in dots] == pytest.approx([10, 20], rel=0.01)


def test_classes_are_named_layers_of_their_own_colours(classes):
    drawn = groups(classes)
    assert list(drawn) == ["domain", "outline", "sites-1", "sites-2"]
    assert len({*fills(drawn["sites-1"]), *fills(drawn["sites-2"])}) == 2
    named = dict(zip(['<a> & "b"\x00', "$x^$"], classes, strict=True))
    drawn = groups(named, color=["red", "blue"], pen=1)
    assert [group.get(LABEL) for group in drawn.values()] == ['1 <a> & "b" ', "2 $x^$"]
    assert list(map(fills, drawn.values())) == [["#ff0000"] * 3, ["#0000ff"] * 2]
    ax = ots.plot.points({"_a": POINTS, "$x^$": POINTS}, Figure().subplots())
    ax.figure.savefig("a.png")
    assert len(ax.get_legend().get_texts()) == 2


def test_classes_are_a_column_of_a_table_or_a_map(classes, tmp_path):
    ots.save(classes, "a.csv")
    assert np.genfromtxt("a.csv", delimiter=",", names=True)["class"].tolist() == [0, 0, 0, 1, 1]
    assert len(ots.read_points("a.csv")) == 5
    named = {"=oak": classes[0], "pine": classes[1]}
    for kind in ("csv", "geojson", "txt", "ply", "npy", "vtu", "pdf", "png"):
        ots.save(named, f"a.{kind}", radius=[0.1, 0.2])
    assert (tmp_path / "a.csv").read_text().splitlines()[1].endswith(",0.1,0,'=oak")
    rows = [
        each["properties"] for each in json.loads((tmp_path / "a.geojson").read_text())["features"]
    ]
    assert [(row["class"], row["class_name"]) for row in rows[2:4]] == [(0, "=oak"), (1, "pine")]
    assert (tmp_path / "a.txt").read_text().splitlines()[3] == "#"
    assert b"property int class\n" in (tmp_path / "a.ply").read_bytes()


def test_a_list_of_arrays_is_still_a_stack():
    ots.save([POINTS, POINTS], "a.npy")
    assert np.load("a.npy").shape == (2, 3, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"radius": [1, 2]}, "each of the 3 points"),
        ({"radius": [1, -2, 1]}, "negative"),
        ({"radius": [1, np.nan, 1]}, "finite"),
        ({"radius": [1, 2, 3], "marks": "strokes"}, "one radius"),
        ({"color": '"/><script>'}, "opaque colour"),
        ({"color": ["oak", "red", "red"]}, "give a cmap"),
        ({"color": 255 * np.eye(3)}, "from 0 to 1"),
        ({"color": [1, 2, 3], "cmap": "virdis"}, "colour map"),
        ({"cell_color": [1, 2, 3]}, "needs the cells"),
    ],
)
def test_bad_sizes_and_colours_are_refused(options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        ots.save(POINTS, "a.svg", **options)
    assert not list(tmp_path.iterdir())


def test_the_groups_of_a_dot_map_are_classes(tmp_path):
    shape = {"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [0, 1], [0, 0]]]}
    feature = {"type": "Feature", "properties": {"a": 300, "b": 100, "c": 200}, "geometry": shape}
    (tmp_path / "m.json").write_text(
        json.dumps({"type": "FeatureCollection", "features": [feature]})
    )
    dots = ots.sample_features("m.json", ["a", "b", "c"], per_point=100, rng=0)
    layers = {group.get(LABEL): len(group) for group in groups(dots, pen=1).values()}
    assert layers == {"1 a": 3, "2 b": 1, "3 c": 2}
    ots.save(dots, "a.csv")
    assert np.genfromtxt("a.csv", delimiter=",", names=True)["class"].tolist() == [0, 0, 0, 1, 2, 2]
