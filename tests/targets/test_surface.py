import numpy as np
import pytest
import shapely

import otsampling as ots
from tests.solids import cuboid, joined, scatter


def test_repeated_and_degenerate_faces_count_for_nothing():
    vertices, faces = joined(cuboid((1, 2, 3)), cuboid((1, 2, 3)))
    target = ots.Target.mesh(vertices, np.vstack([[0, 0, 1], faces[:12], faces[12:, ::-1]]))
    assert target.area == pytest.approx(22)
    assert len(target.faces) == 25
    assert set(ots.sample(300, target, rng=0).face_index) == set(range(1, 13))


def test_pdf_is_linear_on_the_surface_and_zero_off_it():
    vertices, faces = cuboid(2)
    target = ots.Target.mesh(vertices, faces, density=7 * (2 + vertices[:, 0]))
    points = scatter(vertices, faces, 100)
    np.testing.assert_allclose(target.pdf(points), (2 + points[:, 0]) / 48)
    assert not target.pdf(0.99 * points).any()


def test_pdf_of_the_hemisphere():
    target = ots.Target.sphere(hemisphere=True, density=lambda x, y, z: z)
    points = [[0, 0, 1], [0.6, 0, 0.8], [0.6, 0, -0.8], [0, 0, 0.9]]
    np.testing.assert_allclose(target.pdf(points), np.array([1, 0.8, 0, 0]) / np.pi, rtol=2e-3)


@pytest.mark.parametrize("density", [np.ones(7), np.zeros(8), -np.ones(8), np.ones((4, 4))])
def test_a_bad_density_is_refused(density):
    with pytest.raises(ValueError, match="density"):
        ots.Target.mesh(*cuboid(), density=density)


def test_a_mesh_of_lines_is_refused():
    with pytest.raises(ValueError, match="zero area"):
        ots.Target.mesh([[0, 0, 0], [1, 2, 3], [2, 4, 6]], [[0, 1, 2]])


def test_the_sphere_takes_no_colours():
    with pytest.raises(ValueError, match="function"):
        ots.Target.sphere(density=np.ones((4, 8, 3)))


def test_a_t_junction_leaves_no_slit_in_a_planar_mesh():
    a, c = np.array([0.1, 0.2]), np.array([0.9, 0.7])
    faces = [[0, 1, 2], [0, 4, 3], [4, 2, 3]]
    for share in np.linspace(0.1, 0.9, 20):
        target = ots.Target.mesh([a, [1, 0], c, [0, 1], a + share * (c - a)], faces)
        assert shapely.get_num_interior_rings(target.outline) == 0
        assert target.area == pytest.approx(0.65)


TILTED = np.array([[0, 0, 0], [1, 0, 0], [1, 0.6, 0.8], [0, 0.6, 0.8]])
TWICE = {
    "triangle": [[0, 1, 2], [0, 2, 3], [0, 1, 2]],
    "windings": [[0, 1, 2, 3], [3, 2, 1, 0]],
    "rotated": [[0, 1, 2, 3], [1, 2, 3, 0]],
    "diagonals": [[0, 1, 2], [0, 2, 3], [3, 2, 1], [3, 1, 0]],
    "interleaved": [[0, 1, 2], [1, 2, 3], [0, 2, 3], [0, 1, 3]],
    "partly": [[0, 1, 3], [0, 1, 2, 3]],
}


@pytest.mark.parametrize("faces", TWICE.values(), ids=TWICE)
@pytest.mark.parametrize("square", [TILTED, np.array([[0, 0], [1, 0], [1, 1], [0, 1]])])
def test_a_place_that_two_faces_cover_counts_once(square, faces):
    target = ots.Target.mesh(square, faces, density=1 + square[:, 0])
    assert target.area == pytest.approx(1)
    points = np.random.default_rng(0).random((50, 2)) @ square[[1, 3]]
    np.testing.assert_allclose(target.pdf(points), (1 + points[:, 0]) / 1.5)
    result = ots.sample(20, target, rng=0)
    np.testing.assert_allclose(result.masses @ result.barycenters, [5 / 9, 0.5] @ square[[1, 3]])


def test_a_bent_quad_in_both_windings_counts_once():
    bent = np.vstack([TILTED[:3], [0, 1, 0]])
    once = ots.Target.mesh(bent, [[0, 1, 2, 3]]).area
    assert ots.Target.mesh(np.vstack([bent, bent]), [[0, 1, 2, 3], [7, 6, 5, 4]]).area == once


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_a_solid_whose_inner_faces_are_cut_another_way_counts_once(precision):
    angles = np.arange(6) * np.pi / 3
    rim = np.column_stack([np.cos(angles), np.sin(angles)])
    prism = np.column_stack([np.tile(rim, (2, 1)), np.arange(12) // 6])
    turned = (prism @ np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3))).Q).astype(
        precision
    )
    walls = [[k, (k + 1) % 6, (k + 1) % 6 + 6, k + 6] for k in range(6)]
    polygons = [*walls, list(range(6)), list(range(6, 12))]
    polygons += [polygon[::-1] for polygon in polygons]
    faces = [[p[0], p[k], p[k + 1]] for p in polygons for k in range(1, len(p) - 1)]
    assert ots.Target.mesh(turned, faces).area == pytest.approx(6 + 3 * 3**0.5, rel=1e-5)


def test_planar_faces_that_cross_take_the_density_of_the_first():
    boxes = [[0, 0], [2, 0], [2, 2], [0, 2], [1, 1], [3, 1], [3, 3], [1, 3]]
    target = ots.Target.mesh(boxes, [[0, 1, 2, 3], [4, 5, 6, 7]], density=[1] * 4 + [2] * 4)
    assert target.pdf([(0.5, 0.4), (1.5, 1.4), (2.5, 2.4)]) == pytest.approx([0.1, 0.1, 0.2])
