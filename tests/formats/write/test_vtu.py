"""VTU files."""

import base64
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from scipy.spatial import ConvexHull

import otsampling as ots

meshio = pytest.importorskip("meshio")


@pytest.fixture
def saved(tmp_path):
    def call(result, **options):
        """The corners of each element, and the cell data."""
        ots.save(result, tmp_path / "cells.vtu", **options)
        grid = meshio.read(tmp_path / "cells.vtu")
        elements = [grid.points[corners] for block in grid.cells for corners in block.data]
        return elements, {name: np.concatenate(parts) for name, parts in grid.cell_data.items()}

    return call


def test_planar_cells_carry_their_masses_and_weights(saved):
    rng = np.random.default_rng(0)
    result = ots.transport(rng.random((40, 2)), masses=rng.uniform(1, 3, 40))
    elements, data = saved(result)
    assert sorted(data["cell"]) == list(range(40))
    np.testing.assert_allclose([shapely.Polygon(each).area for each in elements], data["mass"])
    np.testing.assert_array_equal(data["power_weight"], result.power_weights[data["cell"]])
    np.testing.assert_array_equal(np.c_[data["x"], data["y"]], result.points[data["cell"]])


def test_grains_in_a_periodic_cube_are_polyhedra_of_their_prescribed_volumes(tmp_path):
    rng, cube = np.random.default_rng(0), ots.Target.box((0, 0, 0), (1, 1, 1), periodic=True)
    masses = rng.lognormal(0, 1, 100)
    ots.save(ots.transport(rng.random((100, 3)), cube, masses=masses), tmp_path / "a.vtu")
    arrays = {
        each.get("Name"): np.frombuffer(base64.b64decode(each.text)[8:], each.get("type").lower())
        for each in ElementTree.parse(tmp_path / "a.vtu").iter("DataArray")
    }
    points = arrays["Points"].reshape(-1, 3)
    streams = np.split(arrays["faces"], arrays["faceoffsets"])[:-1]
    vertices = np.split(arrays["connectivity"], arrays["offsets"])[:-1]
    assert arrays["types"].tolist() == [42] * 100
    for stream, own, mass in zip(streams, vertices, masses / masses.sum(), strict=True):
        volume, place = 0, 1
        for _ in range(stream[0]):
            ring = points[stream[place + 1 : (place := place + 1 + stream[place])]]
            volume += ring[0] @ np.cross(ring, np.roll(ring, -1, axis=0)).sum(axis=0) / 6
        assert place == len(stream)
        assert (volume, ConvexHull(points[own]).volume) == pytest.approx((mass, mass), rel=1e-6)


def test_the_cell_of_coincident_points_holds_all_their_mass(saved):
    _, data = saved(ots.power_diagram([(0.25, 0.5), (0.25, 0.5), (0.75, 0.5)]))
    assert (data["cell"].tolist(), data["mass"].tolist()) == ([0, 2], [0.5, 0.5])


def test_a_flat_mesh_gets_its_axis_back(saved):
    ground = ots.Target.mesh([(0, 5, 0), (1, 5, 0), (0, 5, 2)], [(0, 1, 2)])
    corners = np.concatenate(saved(ots.sample(5, ground, rng=0))[0])
    np.testing.assert_allclose(
        [corners.min(axis=0), corners.max(axis=0)], [(0, 5, 0), (1, 5, 2)], atol=1e-15
    )


def test_an_interval_is_lines(saved):
    elements, _ = saved(ots.power_diagram([1, 3], target=ots.Target.box(0, 8)))
    assert np.array(elements)[..., 0].tolist() == [[0, 2], [2, 8]]


def test_points_without_cells_are_vertices(saved):
    points = np.random.default_rng(0).random((2, 4, 3))
    elements, data = saved(points)
    np.testing.assert_array_equal(np.concatenate(elements), points.reshape(8, 3))
    assert data["set"].tolist() == [0] * 4 + [1] * 4
    assert np.shape(saved(ots.sample(5, rng=0), cells=False)[0]) == (5, 1, 3)
    with pytest.raises(ValueError, match="three coordinates at most"):
        saved(np.eye(4))
