import re

import matplotlib
import numpy as np
import pytest
import shapely
from matplotlib.figure import Figure
from PIL import Image

import otsampling as ots
from otsampling.render.tone import linear

RING = shapely.box(10, 20, 14, 22).difference(shapely.box(11, 20.5, 12, 21.5))


@pytest.fixture(scope="module")
def result():
    return ots.sample(40, RING, rng=0)


@pytest.fixture
def ax():
    return Figure().add_subplot()


def test_cells_are_drawn_in_the_targets_coordinates(result, ax):
    assert ots.plot.cells(result, ax=ax, barycenters=True) is ax
    layers = {artist.get_gid(): artist for artist in ax.collections}
    np.testing.assert_array_equal(layers["sites"].get_offsets(), result.points)
    np.testing.assert_array_equal(layers["barycenters"].get_offsets(), result.barycenters)
    corners = np.concatenate([path.vertices for path in layers["cells"].get_paths()])
    assert set(map(tuple, corners)) == set(map(tuple, shapely.get_coordinates(result.cells)))
    assert ax.get_xlim() == pytest.approx((9.9, 14.1))


def test_points_takes_bare_points_and_cells_does_not(result, ax):
    assert ots.plot.points(result.points, ax=ax) is ax
    assert [artist.get_gid() for artist in ax.collections] == ["sites"]
    with pytest.raises(ValueError, match=r"plot\.points"):
        ots.plot.cells(result.points, ax=ax)


def test_history_shows_both_curves(result, ax):
    assert ots.plot.history(result, ax=ax) is ax
    distance, error = ax.figure.axes
    np.testing.assert_array_equal(distance.lines[0].get_ydata(), result.history.wasserstein)
    np.testing.assert_allclose(error.lines[0].get_ydata(), result.history.mass_error, atol=1e-15)
    assert error.get_yscale() == "log"


def test_runs_can_share_axes(result, ax):
    for label in ("one", "two"):
        ots.plot.history(result, ax, curve="mass_error", label=label)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["one", "two"]
    assert ax.figure.axes == [ax]


def test_a_png_is_upright_and_leaves_holes_blank(result, tmp_path):
    ots.save(result, tmp_path / "a.png", width="100mm")
    with Image.open(tmp_path / "a.png") as image:
        assert image.width == 2 * image.height
        assert image.width / image.info["dpi"][0] == pytest.approx(100 / 25.4, rel=1e-3)
        gray = np.asarray(image.convert("L"))
    column, row = ((result.points - (10, 22)) * (1, -1) * len(gray) / 2).astype(int).T
    assert gray[row, column].max() < 60
    assert gray[len(gray) // 2, 3 * len(gray) // 4] == 255


@pytest.mark.parametrize("pen", [0.3, 0.8])
def test_a_png_holds_as_much_ink_as_its_dots(tmp_path, pen):
    grid = np.indices((30, 30)).reshape(2, -1).T + np.random.default_rng(0).random((900, 2)) / 2
    ots.save(grid, tmp_path / "a.png", page="100mm", pen=pen)
    with Image.open(tmp_path / "a.png") as image:
        covered = 1 - linear(np.asarray(image.convert("L")) / 255).mean()
    assert covered * 100**2 == pytest.approx(900 * np.pi * (pen / 2) ** 2, rel=0.015)


@pytest.mark.parametrize("marks", ["circles", "strokes"])
@pytest.mark.parametrize("radius", [0.3, 0.5, 0.62, 0.72])
def test_small_dots_show_the_tone_of_their_cover_without_seams(tmp_path, radius, marks):
    grid = np.indices((240, 120)).reshape(2, -1).T + 0.5
    target = ots.Target.box((0, 0), (240, 120))
    ots.save(grid, tmp_path / "a.png", target=target, marks=marks, radius=radius, width="100mm")
    with Image.open(tmp_path / "a.png") as image:
        light = linear(np.asarray(image.convert("L")) / 255)
    cover = shapely.Point(0.5, 0.5).buffer(radius, 64).intersection(shapely.box(0, 0, 1, 1)).area
    assert 1 - light.mean() == pytest.approx(cover, abs=0.01)
    tiles = light.reshape(120, 5, 240, 5).mean(axis=(1, 3))  # one for each dot
    assert np.ptp(tiles) < 0.005


def test_each_pixel_shows_the_union_of_overlapping_dots(tmp_path):
    centers = np.random.default_rng(0).uniform(0, (1200, 12), (900, 2))
    target = ots.Target.box((0, 0), (1200, 12))
    ots.save(centers, tmp_path / "a.png", target=target, marks="circles", radius=2.5, width="1m")
    with Image.open(tmp_path / "a.png") as image:
        ink = 1 - linear(np.asarray(image.convert("L"))[::-1, :60] / 255)
    near = shapely.points(centers[centers[:, 0] < 65])
    y, x = np.indices(ink.shape)
    union = shapely.union_all(shapely.buffer(near, 2.5, quad_segs=32))
    cover = shapely.area(shapely.intersection(shapely.box(x, y, x + 1, y + 1), union))
    assert np.sqrt(np.mean((ink - cover) ** 2)) < 0.025


SETTINGS = {
    **{"savefig.facecolor": "black", "figure.facecolor": "red", "savefig.transparent": True},
    **{"savefig.bbox": "tight", "savefig.dpi": 10, "figure.autolayout": True, "text.usetex": True},
    **{"patch.antialiased": False, "path.sketch": (1, 100, 2), "pdf.compression": 0},
}


def test_files_do_not_depend_on_matplotlibs_settings(result, tmp_path):
    film = ots.plot.Animation()
    ots.sample(5, iterations=1, rng=0, callback=film)

    def written():
        ots.save(result, tmp_path / "a.png")
        ots.save(result, tmp_path / "a.pdf")
        film.save(tmp_path / "a.gif")
        return [(tmp_path / f"a.{kind}").read_bytes() for kind in ("png", "pdf", "gif")]

    plain = written()
    with matplotlib.rc_context(SETTINGS):
        assert written() == plain
        assert matplotlib.rcParams["savefig.facecolor"] == "black"


def test_an_unknown_option_is_named_with_the_valid_ones(result, tmp_path):
    for kind in (TypeError, ValueError):
        with pytest.raises(kind, match=r"^there is no option 'colour'; .* cells, outline, .* dpi$"):
            ots.save(result, tmp_path / "a.svg", colour="red")
    with pytest.raises(ValueError, match="cells must be"):
        ots.save(result, tmp_path / "a.svg", cells="no")
    assert not list(tmp_path.iterdir())


def test_a_pdf_has_the_size_of_its_page_and_no_date(result, tmp_path):
    ots.save(result, tmp_path / "a.pdf", page="a4")
    content = (tmp_path / "a.pdf").read_bytes()
    size = re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+)", content).groups()
    assert np.array(size, float) / 72 * 25.4 == pytest.approx((210, 297))
    assert b"CreationDate" not in content


def test_a_crowded_film_keeps_its_cells_only_where_the_sites_stand_still(monkeypatch):
    monkeypatch.setattr("otsampling.plot.animation._MAX_CELLS", 10)
    moving, still = ots.plot.Animation(), ots.plot.Animation()
    ots.transport(ots.sample(20, iterations=1, rng=0, callback=moving).points, callback=still)
    for film, cells in [(moving, False), (still, True)]:
        assert film._frames({})[-1].tobytes() == film._frames({"cells": cells})[-1].tobytes()


def test_a_long_animation_is_thinned_but_keeps_its_ends(tmp_path):
    film = ots.plot.Animation()
    points = np.random.default_rng(0).random((30, 2))
    result = ots.transport(points, solver="gradient", callback=film)
    film.save(tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        assert 8 < gif.n_frames < len(result.history.wasserstein)
    numbers = [step.number for step in film._steps]
    assert (numbers[:3], numbers[-1]) == ([0, 1, 2], len(result.history.wasserstein) - 1)


def test_an_animation_shows_the_target_of_its_run(tmp_path):
    target = ots.Target.box((5, 5), (9, 7))
    for name, film in {"a": ots.plot.Animation(), "b": ots.plot.Animation(target)}.items():
        ots.sample(20, target, iterations=1, rng=0, callback=film)
        film.save(tmp_path / f"{name}.gif")
    assert (tmp_path / "a.gif").read_bytes() == (tmp_path / "b.gif").read_bytes()


def test_a_lloyd_runs_errors_below_tol_are_drawn_at_it(ax):
    result = ots.sample(30, method="lloyd", iterations=8, tol=1e-5, rng=0)
    assert result.history.mass_error.min() < 1e-6
    ots.plot.history(result, ax, curve="mass_error")
    assert set(ax.lines[0].get_ydata()[1:]) == {1e-5}
    assert ax.get_ylim()[0] < 1e-5 < 0.1 < ax.get_ylim()[1]
