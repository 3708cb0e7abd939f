"""Densities of faces, and images on meshes and on the sphere."""

import pickle

import numpy as np
import pytest

import otsampling as ots
from otsampling import Target

ROOF = np.array([[0, 0, 0], [2, 0, 0.5], [2, 1, 0.5], [0, 1, 0], [4, 0, 0], [4, 1, 0]], float)
QUADS = [[0, 1, 2, 3], [1, 4, 5, 2]]
TETRAHEDRON = (
    [[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]],
    [[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]],
)


def mass(target, inside):
    """Of the pieces of a surface whose middles meet a condition."""
    corners, values, _ = target.tree.patches
    areas = np.linalg.norm(np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)), axis=1)
    masses = areas * values.mean(axis=1)
    return masses[inside(*target.frame.outward(corners.mean(axis=1)).T)].sum() / masses.sum()


def test_masked_values_and_nan_are_no_data():
    masked = np.ma.masked_equal([[-9999, 1], [3, -9999]], -9999)
    for density in (masked, [[np.nan, 1], [3, np.nan]]):
        pdf = Target.box((0, 0), (2, 2), density=density).pdf([[0.5, 1.5], [1.5, 1.5], [0.5, 0.5]])
        assert pdf == pytest.approx([0, 0.25, 0.75])
    assert masked.data.min() == -9999


@pytest.mark.parametrize("vertices", [ROOF, ROOF[:, :2]], ids=["surface", "plane"])
def test_each_face_has_its_own_density(vertices):
    target = Target.mesh(vertices, [[0, 1, 2, 3], [1, 4, 5], [1, 5, 2]], face_density=[1, 3, 0])
    pdf = target.pdf(
        np.array([[1, 0.5, 0.25], [3, 0.1, 0.25], [3, 0.9, 0.25]])[:, : target.dimension]
    )
    assert pdf * target.area == pytest.approx([0.8, 2.4, 0])


def test_an_image_lies_on_a_terrain_as_seen_from_above():
    image = np.array([[1, 2], [3, 4]])
    z_up = Target.mesh(ROOF, QUADS, density=image)
    y_up = Target.mesh(ROOF[:, [0, 2, 1]] * (1, 1, -1), QUADS, density=image)
    assert mass(z_up, lambda x, y, z: (x < 2) & (y > 0.5)) == pytest.approx(0.1, abs=1e-4)
    assert mass(y_up, lambda x, y, z: (x < 2) & (z < -0.5)) == pytest.approx(0.1, abs=1e-4)


def test_one_bright_texel_keeps_its_mass_and_its_place():
    image = np.ones((500, 1000))
    image[100, 300] += image.size
    target = Target.mesh(ROOF, QUADS, density=image, mapping=ROOF[:, :2] / (4, 1))
    near = mass(target, lambda x, y, z: np.hypot(x - 1.202, y - 0.799) < 0.004)
    assert near == pytest.approx(0.5, abs=1e-4)


@pytest.mark.parametrize("vertices", [ROOF, ROOF[:, :2]], ids=["surface", "plane"])
def test_a_texture_repeats(vertices):
    uv = ROOF[:, :2] * (0.75, 1) - (1.25, 7)
    target = Target.mesh(vertices, QUADS, density=[[1, 0]], mapping=uv)
    x = np.array([0.2, 0.7, 1.3, 1.9, 2.7, 3.3, 3.9])
    points = np.column_stack([x, np.full(7, 0.4), 0.5 - np.abs(x - 2) / 4])[:, : target.dimension]
    assert target.pdf(points) * target.area == pytest.approx([0, 2, 0, 2, 0, 2, 0])


def test_faces_that_collapse_onto_one_texel_take_its_value():
    uv = np.repeat([[0.25, 0.5], [0.75, 0.5]], 4, axis=0)
    target = Target.mesh(
        ROOF[np.ravel(QUADS)], np.arange(8).reshape(2, 4), density=[[1, 3]], mapping=uv
    )
    assert mass(target, lambda x, y, z: x < 2) == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"density": np.ones((2, 2))}, "set mapping to the axis"),
        ({"density": np.ones((2, 2)), "mapping": [[0, 0]]}, "a row for each of 4"),
        ({"density": np.ones((2, 2)), "mapping": 1e9 * np.eye(4, 2)}, "repeats too often"),
        ({"mapping": "z"}, "mapping needs an image"),
        ({"face_density": [1, 2]}, "one value a face"),
        ({"face_density": np.ones(4), "density": np.ones(4)}, "not both"),
    ],
)
def test_bad_densities_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        Target.mesh(*TETRAHEDRON, **options)


@pytest.mark.parametrize(("row", "column"), [(0, 5), (3, 0), (150, 599), (77, 211), (299, 300)])
def test_a_sun_of_one_pixel_keeps_its_light_anywhere(row, column):
    sky = np.ones((300, 600))
    solid_angle = -np.diff(np.cos(np.pi * np.array([row, row + 1]) / 300))[0] * np.pi / 300
    sky[row, column] += 4 * np.pi / solid_angle
    polar, longitude = np.pi * (row + 0.5) / 300, np.pi * ((column + 0.5) / 300 - 1)
    sun = np.append(np.sin(polar) * np.array([np.cos(longitude), np.sin(longitude)]), np.cos(polar))
    target = Target.sphere(density=sky)
    near = mass(target, lambda *xyz: np.linalg.norm(np.transpose(xyz) - sun, axis=1) < 0.008)
    assert near == pytest.approx(0.5, abs=1e-4)
    assert target.pdf([sun, -sun]) == pytest.approx([0.5 / solid_angle, 1 / (8 * np.pi)], rel=0.02)


def test_points_follow_a_sky_of_few_pixels():
    sky = pickle.loads(pickle.dumps(Target.sphere(density=[[0, 3], [1, np.nan]])))
    _, y, z = (points := ots.sample(100, sky, rng=0).points).T
    assert np.linalg.norm(points, axis=1) == pytest.approx(1)
    assert (y * z > 0).all()
    assert abs((z > 0).sum() - 75) <= 1
    upper = Target.sphere(hemisphere=True, density=[[1, 3], [9, 9]])
    assert upper.pdf([[0, 0.6, 0.8], [0, 0.6, -0.8]]) == pytest.approx([0.75 / np.pi, 0], rel=1e-3)
