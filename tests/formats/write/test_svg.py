import re
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely

import otsampling as ots
from otsampling.targets.base import Page

HOLED = shapely.Polygon([(0, 0), (4, 0), (4, 1), (2, 1), (2, 3), (0, 3)]).difference(
    shapely.box(0.5, 0.5, 0.7, 0.7)
)


@pytest.fixture
def drawn(tmp_path):
    """Save a picture; return its root element and its groups by name."""

    def draw(result, **options):
        ots.save(result, tmp_path / "a.svg", **options)
        root = ElementTree.parse(tmp_path / "a.svg").getroot()
        return root, {group.get("id"): group for group in root}

    return draw


def centers(group):
    return np.array([[float(dot.get("cx")), float(dot.get("cy"))] for dot in group])


def runs(path):
    texts = re.findall(r"M([^MZ]+)", path.get("d"))
    return [np.array(text.split(), float).reshape(-1, 2) for text in texts]


def signed_area(path):
    """Right only if holes wind against their shells, as the default fill rule needs."""
    return abs(
        sum(x @ np.roll(y, -1) - y @ np.roll(x, -1) for x, y in (run.T for run in runs(path))) / 2
    )


def test_each_row_has_its_circle_and_its_cell(drawn):
    points = np.r_[np.random.default_rng(0).random((12, 2)) * (4, 3), [[-9, -9]]]
    diagram = ots.power_diagram(points, target=HOLED)
    root, groups = drawn(diagram)
    assert len(root.findall(".//{*}circle")) == len(groups["sites"]) == len(groups["cells"]) == 13
    areas = np.array([signed_area(path) for path in groups["cells"]])
    np.testing.assert_allclose(areas / signed_area(groups["outline"][0]), diagram.masses, atol=2e-4)
    sites = centers(groups["sites"])
    scale = np.ptp(sites[:, 0]) / np.ptp(points[:, 0])
    np.testing.assert_allclose(sites - sites[0], (points - points[0]) * (scale, -scale), atol=0.02)


@pytest.mark.parametrize(("scale", "offset"), [(100, (470000, 5118000)), (1e-9, 0), (1e9, 0)])
def test_the_picture_is_the_same_at_any_offset_and_scale(drawn, scale, offset):
    points = np.random.default_rng(0).random((30, 2))
    _, plain = drawn(ots.power_diagram(points))
    corner = np.zeros(2) + offset
    target = ots.Target.box(corner, corner + scale)
    _, moved = drawn(ots.power_diagram(points * scale + corner, target=target))
    np.testing.assert_allclose(centers(moved["sites"]), centers(plain["sites"]), atol=0.011)
    assert moved["sites"][0].get("r") == plain["sites"][0].get("r")


def test_a_picture_overlays_its_source(drawn):
    target = ots.Target.box((20, 30), (60, 50))
    target.page = Page((10, 20, 110, 70), "200mm", "100mm")
    diagram = ots.power_diagram([[25, 45]], target=target)
    root, groups = drawn(diagram, pen="1mm")
    size = [root.get(name) for name in ("width", "height", "viewBox")]
    assert size == ["200mm", "100mm", "10 20 100 50"]
    assert centers(groups["sites"]).tolist() == [[25, 20 + 70 - 45]]
    assert float(groups["sites"][0].get("r")) == 0.25


def test_a_drawing_asked_for_at_100_mm_is_100_units_wide(drawn):
    root, groups = drawn(ots.power_diagram([[1, 1]], target=HOLED), width="10cm")
    assert (root.get("width"), root.get("height")) == ("100mm", "75mm")
    assert root.get("viewBox") == "0 0 100 75"
    assert np.ptp(np.concatenate(runs(groups["outline"][0])), axis=0).tolist() == [100, 75]


def test_a_page_centres_the_drawing_within_its_margins(drawn):
    _, groups = drawn(ots.power_diagram([[1, 1]], target=HOLED), page="a4", margin="25mm")
    corners = np.concatenate(runs(groups["outline"][0]))
    assert [*corners.min(axis=0), *corners.max(axis=0)] == [25, 88.5, 185, 208.5]


def test_a_stipple_holds_only_dots_of_the_pens_width(drawn):
    points = np.random.default_rng(0).random((500, 2))
    root, circles = drawn(points, pen="0.4mm")
    assert (root.get("width"), list(circles)) == ("210mm", ["sites"])
    assert {dot.get("r") for dot in circles["sites"]} == {"0.2"}
    _, strokes = drawn(points, pen="0.4mm", marks="strokes")
    assert strokes["sites"].get("stroke-width") == "0.4"
    ends = np.array([runs(path)[0] for path in strokes["sites"]])
    np.testing.assert_allclose(ends.mean(axis=1), centers(circles["sites"]), atol=2e-3)
    assert (ends[:, 0, 0] < ends[:, 1, 0]).all()


def test_arrows_end_at_barycenters_and_skip_empty_cells(drawn):
    diagram = ots.power_diagram([[0.1, 0.1], [0.6, 0.2], [-1, -1]])
    _, groups = drawn(diagram, arrows=True, barycenters=True)
    shafts = np.array([runs(path)[0][:2] for path in groups["arrows"]])
    np.testing.assert_allclose(shafts[:, 0], centers(groups["sites"])[:2], atol=0.011)
    np.testing.assert_allclose(shafts[:, 1], centers(groups["barycenters"]), atol=0.011)


def test_arrows_on_a_torus_take_the_short_way(drawn):
    torus = ots.Target.box((0, 0), (1, 1), periodic=True)
    diagram = ots.power_diagram([[0.02, 0.5], [0.2, 0.5], [0.5, 0.5]], target=torus)
    _, groups = drawn(diagram, arrows=True)
    tail, tip = runs(groups["arrows"][0])[0][:2]
    assert (tip - tail)[0] / 960 == pytest.approx((-0.24 + 0.11) / 2 - 0.02, abs=1e-4)


def test_cells_of_an_interval_are_equal_slices_of_its_density(drawn):
    target = ots.Target.box([0], [2], density=lambda x: 1 + x**2)
    _, groups = drawn(ots.sample(7, target, rng=0))
    areas = np.array([signed_area(path) for path in groups["cells"]])
    np.testing.assert_allclose(areas, signed_area(groups["outline"][0]) / 7, rtol=2e-3)


def test_denser_cells_are_darker(drawn):
    target = ots.Target.box((0, 0), (1, 1), density=[[1, 3, 9]])
    diagram = ots.power_diagram([[0.5, 0.5], [1 / 6, 0.5], [5 / 6, 0.5]], target=target)
    middle, thin, dense = (int(cell.get("fill")[1:3], 16) for cell in drawn(diagram)[1]["cells"])
    assert thin > middle > dense


@pytest.mark.parametrize(
    "points", [[[3, 4]], [[0, 1], [2, 1]], [0.1, 0.5], np.eye(5), np.ones((3, 2, 2)).cumsum(1)]
)
def test_any_bare_points_are_in_view(drawn, points):
    root, groups = drawn(points)
    sites = centers(groups["sites"])
    assert len(sites) == np.prod(np.shape(points)[:-1] or len(points))
    assert ((sites > 0) & (sites < np.array(root.get("viewBox").split()[2:], float))).all()


def test_rows_keep_their_order_across_batches(drawn):
    points = np.random.default_rng(0).random((20_500, 2))
    _, groups = drawn(ots.power_diagram(points))
    sites = centers(groups["sites"])
    for row in (0, 19_999, 20_000, 20_499):
        cell = shapely.Polygon(runs(groups["cells"][row])[0])
        assert cell.distance(shapely.Point(sites[row])) < 0.02


def test_dots_stay_visible_on_a_domain_thinner_than_a_cell(tmp_path):
    ots.save(ots.sample(40, shapely.box(0, 0, 1000, 0.01), rng=0), tmp_path / "a.svg")
    assert float(ElementTree.parse(tmp_path / "a.svg").find(".//{*}circle").get("r")) > 2
