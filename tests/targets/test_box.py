import numpy as np
import pytest

import otsampling as ots
from otsampling.targets.box import Box

LOWER, UPPER = np.zeros(3), np.array([1.0, 2, 3])


def test_uniform_box():
    box = Box(LOWER, UPPER, None, (False,) * 3)
    assert box.area == 6
    assert box.pdf([[0.5, 1, 1], [0.5, 3, 1]]) == pytest.approx([1 / 6, 0])


def test_pdf_and_draws_follow_a_density_that_is_no_product():
    box = Box(LOWER, UPPER, lambda x, y, z: (x + y) * (z < 1), (False,) * 3)
    assert box.pdf([[0.5, 1, 0.5], [0.5, 1, 2]]) == pytest.approx([0.5, 0], rel=1e-3)
    points = box.frame.outward(box.draw(20_000, np.random.default_rng(0)))
    assert box.contains(points).all()
    assert (points[:, 0] * points[:, 1]).mean() == pytest.approx(2 / 3, abs=0.012)


@pytest.mark.parametrize("density", [np.ones((2, 2)), lambda x, y, z: 0, lambda x, y, z: -x])
def test_bad_densities_are_refused(density):
    with pytest.raises(ValueError, match="density"):
        Box(LOWER, UPPER, density, (False,) * 3)


def test_what_needs_cells_points_to_sliced_transport():
    box = ots.Target.box([0] * 4, [1] * 4)
    with pytest.raises(ValueError, match="use sample_sliced"):
        ots.sample(5, box)
    with pytest.raises(ValueError, match="use sample_sliced"):
        ots.transport([[0.5, 1, 1, 1]], box)
