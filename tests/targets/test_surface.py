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


def test_the_sphere_takes_only_a_function():
    with pytest.raises(ValueError, match="function"):
        ots.Target.sphere(density=np.ones((4, 4)))


def test_a_t_junction_leaves_no_slit_in_a_planar_mesh():
    a, c = np.array([0.1, 0.2]), np.array([0.9, 0.7])
    faces = [[0, 1, 2], [0, 4, 3], [4, 2, 3]]
    for share in np.linspace(0.1, 0.9, 20):
        target = ots.Target.mesh([a, [1, 0], c, [0, 1], a + share * (c - a)], faces)
        assert shapely.get_num_interior_rings(target.outline) == 0
        assert target.area == pytest.approx(0.65)
