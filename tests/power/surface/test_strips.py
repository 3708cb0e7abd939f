"""Long slivers, which are cut into strips."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import otsampling as ots
from otsampling.power.surface import strips
from tests.solids import sheet

TURN = Rotation.from_rotvec([0.3, -0.8, 0.5]).as_matrix()


def pipe(sections):
    angle = 2 * np.pi * np.arange(sections) / sections
    ring = 0.02 * np.column_stack([np.cos(angle), np.sin(angle)])
    vertices = np.vstack([np.column_stack([ring, np.full(sections, z)]) for z in (0, 1)])
    k = np.arange(sections)
    after = (k + 1) % sections
    return ots.Target.mesh(
        vertices @ TURN, np.column_stack([k, after, after + sections, k + sections])
    )


def test_cells_on_a_flat_sheet_of_slivers_are_those_of_the_plane():
    vertices, faces = sheet(lambda u, v: (u, v, 0 * u), 2, 150)
    rng = np.random.default_rng(0)
    points, weights = rng.random((1500, 2)), 2e-4 * rng.normal(size=1500)
    flat = ots.power_diagram(points, weights)
    target = ots.Target.mesh(vertices @ TURN, faces)
    tilted = ots.power_diagram(np.pad(points, [(0, 0), (0, 1)]) @ TURN, weights, target)
    assert len(tilted.tessellation.tiling.strips.parts)
    np.testing.assert_allclose(tilted.masses, flat.masses, rtol=0, atol=1e-13)
    assert tilted.cost == pytest.approx(flat.cost, rel=1e-11)
    assert (tilted.neighbors != flat.neighbors).nnz == 0


@pytest.mark.parametrize("spread", [0, 1e-2])  # the second leaves a few cells, each of many strips
def test_strips_do_not_change_the_cells(monkeypatch, spread):
    target, rng = pipe(64), np.random.default_rng(0)
    points, weights = target.frame.outward(target.draw(800, rng)), spread * rng.normal(size=800)
    cut = ots.power_diagram(points, weights, target)
    monkeypatch.setattr(strips, "_TESTS_PER_FACET", np.inf)
    whole = ots.power_diagram(points, weights, target)
    assert (
        len(cut.tessellation.tiling.strips.parts) > 0 == len(whole.tessellation.tiling.strips.parts)
    )
    np.testing.assert_allclose(cut.masses, whole.masses, rtol=0, atol=1e-13)
    np.testing.assert_allclose(cut.barycenters, whole.barycenters, rtol=0, atol=1e-9)


def test_even_draws_are_even_across_slivers():
    target = pipe(256)
    points = target.frame.outward(target.draw(1500, np.random.default_rng(0), even=True))
    assert len(points) == 1500
    assert ots.power_diagram(points, None, target).masses.std() * 1500 < 0.33  # independent: 0.53
