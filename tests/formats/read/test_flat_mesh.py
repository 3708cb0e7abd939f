"""A mesh that is flat along an axis is sampled in the plane, and 3-D outputs put the axis back."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import otsampling as ots

trimesh = pytest.importorskip("trimesh")

RECTANGLE = np.array([[0, 0], [2, 0], [2, 1], [0, 1]])


def fields(path, prefix=""):
    cloud = trimesh.load(path).metadata["_ply_raw"]["vertex"]["data"]
    return np.column_stack([cloud[prefix + axis] for axis in "xyz"])


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("second", [[0, 2, 3], [0, 3, 2]])
def test_a_plane_keeps_its_place_and_its_normals(tmp_path, axis, second):
    vertices, faces = np.insert(RECTANGLE, axis, 5, axis=1), np.array([[0, 1, 2], second])
    target = ots.Target.mesh([*vertices, (9, 9, 9)], faces)
    result = ots.sample(30, target, rng=0)
    points = np.insert(result.points, axis, 5, axis=1)
    ots.save(result, tmp_path / "a.ply", barycenters=True)
    assert_array_equal(fields(tmp_path / "a.ply"), points)
    centers = np.insert(result.barycenters, axis, 5, axis=1)
    assert_array_equal(fields(tmp_path / "a.ply", "barycenter_"), centers)
    assert_array_equal(target.embedding.place(result.points), points)

    corners = vertices[faces[result.face_index]]
    assert_allclose(np.einsum("nk,nkd->nd", result.barycentric, corners), points, atol=1e-12)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2
    assert_array_equal(pickle.loads(pickle.dumps(result)).normals, normals)
    assert_array_equal(fields(tmp_path / "a.ply", "n"), normals)

    ots.save(np.stack([result.points] * 2), tmp_path / "b.ply", target=target)
    assert_array_equal(fields(tmp_path / "b.ply"), np.tile(points, (2, 1)))
