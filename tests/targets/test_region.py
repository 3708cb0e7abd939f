import numpy as np
import pytest
import shapely

from otsampling import Target, read_target
from otsampling.geometry.triangles import signed_areas
from otsampling.targets.triangulate import triangulate
from tests.domains import HOLED_L, SQUARE, grid


def test_pdf_integrates_to_one_and_draws_follow_it(target):
    probes = grid(468)  # a multiple of the rasters' sides
    pdf = target.pdf(probes)
    assert pdf.mean() == pytest.approx(1, abs=0.01)
    for even in False, True:
        points = target.frame.outward(target.draw(40_000, np.random.default_rng(0), even=even))
        expected = np.histogram2d(*probes.T, 4, [[0, 1]] * 2, weights=pdf / pdf.sum())[0]
        found = np.histogram2d(*points.T, 4, [[0, 1]] * 2)[0] / len(points)
        np.testing.assert_allclose(found, expected, atol=0.008)


def test_row_zero_of_a_raster_is_at_the_top():
    target = Target.box((0, 0), (2, 2), density=[[1, 2], [3, 4]])
    points = [[0.5, 1.5], [1.5, 1.5], [0.5, 0.5], [1.5, 0.5], [3, 1]]
    np.testing.assert_allclose(target.pdf(points), [0.1, 0.2, 0.3, 0.4, 0])


def test_the_boundary_is_not_inside():
    points = np.array([[0.1, 0.1], [0, 0.5], [0.5, 0.75], [0.25, 0.25], [0.75, 0.75]])
    assert Target.polygon(HOLED_L).contains(points).tolist() == [True] + [False] * 4


def test_overlapping_parts_count_once():
    assert Target.polygon(shapely.MultiPolygon([SQUARE, shapely.box(0.5, 0, 2, 1)])).area == 2


def test_triangles_tile_a_ragged_outline():
    angles = np.linspace(0, 2 * np.pi, 2000, endpoint=False)
    radii = 1 + 0.3 * np.random.default_rng(0).random(2000)
    outline = shapely.Polygon(radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]))
    corners = triangulate(outline - HOLED_L)
    assert np.abs(signed_areas(corners)).sum() == pytest.approx((outline - HOLED_L).area, rel=1e-12)
    assert shapely.intersects_xy((outline - HOLED_L).buffer(1e-12), corners.mean(axis=1)).all()


def test_the_crescent_is_a_disc_less_a_disc(meshes):
    crescent = read_target(meshes / "crescent.obj")
    assert crescent.area == pytest.approx(np.pi * (0.5**2 - 0.25**2), rel=1e-3)
    assert (crescent.pdf([[0.5, 0.25], [0.5, 0.75]]) > 0).tolist() == [True, False]


def test_a_ring_that_crosses_itself_is_refused_with_the_place():
    with pytest.raises(ValueError, match=r"Self-intersection\[0.5 0.5\]"):
        Target.polygon([[0, 0], [1, 1], [1, 0], [0, 1]])


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("lower", lambda: Target.box((0, np.nan), (1, 1))),
        ("upper", lambda: Target.box((0, 0), (1, 0))),
        ("geometry", lambda: Target.polygon([[0, 0], [1, 1], [2, 2]])),
        ("geometry", lambda: Target.polygon([[0, 0], [1, np.inf], [2, 0]])),
        ("geometry", lambda: Target.polygon(shapely.LineString([(0, 0), (1, 1)]))),
        ("target", lambda: Target.box((0, 0), (1e200, 1e200))),
        ("density", lambda: Target.polygon(SQUARE, density=np.zeros((2, 2)))),
        ("density", lambda: Target.polygon(SQUARE, density=[[1, -1]])),
        ("density", lambda: Target.polygon(SQUARE, density=[[1, np.inf]])),
        ("density", lambda: Target.polygon(SQUARE, density=np.ones((2, 2, 3)))),
        ("density", lambda: Target.polygon(HOLED_L, density=[[0, 1], [0, 0]])),
        ("density", lambda: Target.polygon(SQUARE, density=np.broadcast_to(1, (10**6, 10**6)))),
        ("faces", lambda: Target.mesh([[0, 0], [1, 0], [0, 1]], [[0, 1, 3]])),
    ],
)
def test_bad_arguments_are_named(name, make):
    with pytest.raises(ValueError, match=f"^{name}"):
        make()
