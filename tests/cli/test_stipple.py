import io
import shlex
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import resvg_py
from PIL import Image
from scipy.ndimage import gaussian_filter, morphological_gradient
from scipy.spatial import KDTree

import otsampling as ots
from otsampling.cli.app import run
from otsampling.render.tone import linear, srgb

INKSCAPE = "{http://www.inkscape.org/namespaces/inkscape}"
SIDE = 240


def portrait(shift=0.0):
    """The tones of a lit face with eyes and a mouth, above a dark coat, against a grey wall."""
    y, x = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
    tone = 0.5 + 0.1 * x
    for across, down, wide, high, shade in [
        (0, 1, 0.9, 0.6, 0.08),
        (0, -0.3, 0.5, 0.55, 0.15),
        (0, -0.1, 0.4, 0.52, 0.75 - 0.3 * x),
        (-0.17, -0.2, 0.08, 0.04, 0.1),
        (0.17, -0.2, 0.08, 0.04, 0.1),
        (0, 0.2, 0.16, 0.03, 0.3),
        (0, 0.65, 0.12, 0.18, 0.97),
    ]:
        tone = np.where(np.hypot((x - across - shift) / wide, (y - down) / high) < 1, shade, tone)
    return np.rint(255 * tone).astype(np.uint8)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(portrait()).save("face.png")


def stipple(line, status=0):
    assert run(["stipple", *shlex.split(line), "--seed", "0"]) == status


def light(source):
    with Image.open(source) as image:
        return linear(np.asarray(image.convert("RGB")) / 255)


def seen(path, count):
    """The light of a grey picture, blurred over a few dots."""
    small = Image.fromarray(light(path)[..., 1].astype("f4")).resize((SIDE, SIDE), Image.BOX)
    return gaussian_filter(np.asarray(small), 1.5 * SIDE / count**0.5).ravel()


def table(path):
    return np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="utf-8")


def circles(group):
    return np.array([[dot.get(key) for key in ("cx", "cy", "r")] for dot in group], float)


def test_free_dots_keep_the_picture_and_its_contrast():
    stipple("face.png -n 3000 -o a.png -o a.csv")
    source, drawn = seen("face.png", 3000), seen("a.png", 3000)
    for scale in (np.asarray, srgb):
        assert np.corrcoef(scale(source), scale(drawn))[0, 1] > 0.99
        assert 0.95 < scale(drawn).std() / scale(source).std() < 1.1
    dots = table("a.csv")
    tones = portrait()[dots["y"].astype(int), dots["x"].astype(int)]
    dark, pale = (np.median(dots["radius"][where]) for where in (tones < 50, tones > 180))
    assert (dark / pale) ** 2 > 2**0.6  # half the cover has 2^-0.6 of the area


def test_too_few_dots_for_the_pen_keep_twice_the_contrast_and_the_eyes():
    stipple("face.png -n 3000 --pen 0.5mm --width 80mm -o a.png -o a.csv")
    plain = ots.sample(3000, ots.read_target("face.png"), rng=0, polish=False)
    ots.save(plain, "plain.png", pen="0.5mm", width="80mm")
    source, drawn = seen("face.png", 3000), seen("a.png", 3000)
    assert drawn.std() > 2 * seen("plain.png", 3000).std()
    assert np.corrcoef(source, drawn)[0, 1] > 0.6
    dots = table("a.csv")
    tree = KDTree(np.column_stack([dots["x"], dots["y"]]) / 40 - 1)
    eye, cheek = tree.query_ball_point([(-0.17, -0.2), (-0.17, 0)], 0.08, return_length=True)
    assert eye > 5 * max(cheek, 2)


@pytest.mark.parametrize("colors", ["black", "cmyk"])
def test_the_fewest_dots_draw_outlines_with_the_darkest_pen(colors):
    Image.fromarray(np.rint(portrait()[..., None] * [1, 0.85, 0.7]).astype("u1")).save("warm.png")
    stipple(f"warm.png -n 1000 --pen 0.5mm --width 120mm --colors {colors} -o a.csv")
    dots = table("a.csv")
    rows, columns = ((dots[axis] * SIDE / 120).astype(int) for axis in "yx")
    is_edge = morphological_gradient(portrait(), 7) > 40
    assert is_edge.mean() < 0.15
    on_edge = is_edge[rows, columns]
    assert on_edge.mean() > 0.45
    assert (dots["class_name"][on_edge] == "black").mean() > 0.75


def test_a_pale_shape_beside_a_black_one_keeps_its_outline():
    picture = np.full((200, 400), 255, "u1")
    picture[40:160, 40:160], picture[40:160, 240:360] = 0, 170
    Image.fromarray(picture).save("two.png")
    stipple("two.png -n 400 --pen 0.3mm --width 200mm -o a.csv")
    assert (table("a.csv")["x"] > 100).sum() > 40


def test_a_picture_without_edges_gets_no_outlines():
    Image.new("L", (60, 60), 100).save("grey.png")
    stipple("grey.png -n 400 --pen 0.3mm --width 100mm -o a.csv")
    dots = table("a.csv")
    counts, *_ = np.histogram2d(dots["x"], dots["y"], 4, [(0, 100)] * 2)
    np.testing.assert_allclose(counts, 25, atol=5)


def test_the_table_is_the_svgs_dots_in_their_order(capsys):
    stipple("face.png -n 500 --page a5 -o a.svg -o a.csv -o a.npy")
    (group,) = ElementTree.parse("a.svg").getroot()
    rows = np.loadtxt("a.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(rows, circles(group), atol=1e-3)
    np.testing.assert_array_equal(np.load("a.npy"), rows[:, :2])
    assert np.linalg.norm(np.diff(rows[:, :2], axis=0), axis=1).mean() < 1.2 * 118 / 500**0.5
    stipple("face.png -n 500 --page a5")
    assert capsys.readouterr().out == Path("a.csv").read_text()


@pytest.mark.parametrize(
    ("options", "colors"),
    [
        ("cmyk", [(220, 60, 50), (90, 160, 230), (128, 128, 128), (255, 255, 255)]),
        ("black,#ff0000", [(255, 128, 128), (160, 160, 160), (160, 0, 0), (255, 255, 255)]),
        ("red,lime,blue --invert", [(220, 60, 50), (90, 160, 230), (128, 128, 0), (0, 0, 0)]),
    ],
)
def test_pens_mix_to_the_pictures_colours(options, colors):
    Image.fromarray(np.repeat([colors] * 60, 60, axis=1).astype(np.uint8)).save("bands.png")
    stipple(f"bands.png -n 5000 --colors {options} -o a.png -o a.svg")
    viewed = io.BytesIO(resvg_py.svg_to_bytes(svg_path="a.svg", zoom=12, background="white"))
    for picture in (light("a.png"), light(viewed)):
        bands = [band[20:-20, 20:-20].mean(axis=(0, 1)) for band in np.array_split(picture, 4, 1)]
        np.testing.assert_allclose(bands, linear(np.array(colors) / 255), atol=0.05)


def test_each_pen_has_a_numbered_layer_and_grey_is_black_alone():
    stipple("face.png -n 300 --colors cmyk --pen 1mm --marks strokes -o a.svg -o a.csv -o a.pdf")
    groups = list(ElementTree.parse("a.svg").getroot())
    labels = [group.get(INKSCAPE + "label") for group in groups]
    assert labels == ["1 cyan", "2 magenta", "3 yellow", "4 black"]
    assert {group.get(INKSCAPE + "groupmode") for group in groups} == {"layer"}
    assert [group.get("stroke") for group in groups[3:]] == ["#000000"]
    assert [len(group) for group in groups] == [0, 0, 0, 300]
    assert set(table("a.csv")[["class", "class_name"]].tolist()) == {(3, "black")}


def test_an_inverted_stipple_is_white_on_black_at_the_dpi_asked_for():
    stipple("face.png -n 2000 --invert --width 2in --dpi 300 -o a.png -o a.svg")
    with Image.open("a.png") as image:
        assert (image.size, round(image.info["dpi"][0])) == ((600, 600), 300)
    np.testing.assert_allclose(seen("a.png", 2000), seen("face.png", 2000), atol=0.06)
    assert not ElementTree.parse("a.svg").findall(".//{*}rect")


@pytest.mark.parametrize(
    "size", ['width="80mm" height="40mm" viewBox="10 20 40 20"', 'viewBox="10 20 40 20"']
)
def test_a_drawing_keeps_its_tones_and_its_page(size):
    Path("in.svg").write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" {size}>'
        '<rect x="10" y="20" width="40" height="20" fill="rgb(255 255 255)"/>'
        '<rect x="10" y="20" width="20" height="10"/>'
        '<rect x="30" y="30" width="20" height="10" fill="#bcbcbc"/>'
        "<style>circle { fill: rgb(0 0 0 / 0) }</style>"
        '<circle r="99"/></svg>'
    )
    stipple("in.svg -n 1000 -o a.png -o a.svg")
    assert ElementTree.parse("a.svg").getroot().get("viewBox") == "10 20 40 20"
    quarters = light("a.png")[..., 0].reshape(2, 300, 2, 600).mean(axis=(1, 3))
    np.testing.assert_allclose(quarters, [[0, 1], [1, 0.5]], atol=0.05)


@pytest.mark.parametrize(
    "options", ["", "--colors black,red --page a5", "--pen 1.5mm --width 80mm"]
)
def test_a_frame_keeps_the_dots_of_the_one_before(options):
    for name, shift in (("one", 0), ("two", 0.01)):
        grey = portrait(shift)
        Image.fromarray(np.dstack([grey // 2 + 100, grey, grey])).save(f"{name}.png")
    count = "" if "pen" in options else "-n 1500"
    stipple(f"one.png {count} {options} -o one.csv")
    stipple(f"two.png --init one.csv {options} -o two.csv")
    assert run(shlex.split(f"stipple two.png {count} {options} --seed 1 -o fresh.csv")) == 0
    one, two, fresh = (
        np.loadtxt(f"{name}.csv", delimiter=",", skiprows=1, usecols=(0, 1))
        for name in ("one", "two", "fresh")
    )
    assert len(two) == len(fresh)
    carried, unrelated = (np.median(KDTree(one).query(each)[0]) for each in (two, fresh))
    assert carried < 0.5 * unrelated


def test_a_run_of_one_pen_is_recorded():
    stipple("face.png -n 100 --iterations 2 -o a.svg --log a.csv --plot b.svg --animate a.gif")
    assert len(table("a.csv")) == Image.open("a.gif").n_frames == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--colors rde,blue", "'rde'"),
        ("--colors red,#f00", "twice"),
        ("--colors cmyk --invert", "does not show"),
        ("--colors cmyk --log a.csv", "--log"),
        ("--dpi 0", "dpi"),
        ("--dpi 1e5", "change dpi"),
        ("--init far.csv", "off the picture"),
        ("--init far.csv --colors cmyk", "class"),
    ],
)
def test_bad_options_are_refused(options, message, capsys):
    Path("far.csv").write_text("x,y\n10,10\n900,5\n")
    stipple(f"face.png -n 10 {options} -o a.png", status=2)
    assert message in capsys.readouterr().err
    assert not Path("a.png").exists()
