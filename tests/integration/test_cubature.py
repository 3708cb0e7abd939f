import numpy as np
import pytest
import shapely

import otsampling as ots
from otsampling import Target

HOLED = shapely.box(0, 0, 2, 1) - shapely.box(0.5, 0.25, 1, 0.75)


@pytest.mark.parametrize("degree", [None, 1, 2, 3])
def test_a_rule_is_exact_to_its_degree_and_no_further(degree):
    nodes, weights = ots.cubature(ots.sample(150, HOLED, rng=0), degree=degree, rng=0)

    def error(a, b):
        hole = (1 - 0.5 ** (a + 1)) * (0.75 ** (b + 1) - 0.25 ** (b + 1))
        exact = (2 ** (a + 1) - hole) / ((a + 1) * (b + 1))
        return abs(weights @ (nodes[:, 0] ** a * nodes[:, 1] ** b) - exact)

    top = degree or 0
    assert max(error(a, b) for a in range(top + 1) for b in range(top + 1 - a)) < 1e-12
    assert error(top + 1, 0) > 1e-9


@pytest.mark.parametrize(
    "target",
    [
        HOLED,
        Target.box((0, 0), (2, 1), periodic=True),
        Target.box((0, 0), (1, 1), density=np.eye(3)),
        Target.box([2], [5], density=[1, 0, 2], periodic=True),
    ],
)
def test_node_i_lies_in_cell_i(target):
    cells = ots.sample(60, target, rng=0)
    nodes, weights = ots.cubature(cells, degree=None, rng=0)
    assert (cells.locate(nodes) == np.arange(60)).all()
    assert weights * cells.target.pdf(nodes) == pytest.approx(cells.masses)


def test_empty_and_shared_cells_get_no_node_of_their_own():
    cells = ots.power_diagram([(0.2, 0.5), (9, 9), (0.2, 0.5), (0.6, 0.5)])
    nodes, weights = ots.cubature(cells, rng=0)
    assert weights == pytest.approx([0.4, 0.6])
    assert nodes[0, 0] < 0.4 < nodes[1, 0]


def test_one_seed_gives_the_same_bits_on_any_number_of_threads():
    cells = ots.sample(20_000, rng=0, iterations=0, tol=0.5)
    one, three = (np.column_stack(ots.cubature(cells, rng=1, workers=count)) for count in (1, 3))
    assert np.array_equal(one, three)


def test_bad_arguments_are_refused():
    with pytest.raises(ValueError, match="cells must be the result of sample"):
        ots.cubature(np.zeros((3, 2)))
    with pytest.raises(ValueError, match="degree"):
        ots.cubature(ots.sample(3, rng=0), degree=4)


def test_the_cells_of_a_solid_serve_every_estimator():
    faces = [(x, y, z) for x in (0, 3) for y in (1, 4) for z in (2, 5)]
    cells = ots.sample(100, Target.solid(np.vstack([np.eye(3), -np.eye(3)]), faces), rng=0)
    nodes, weights = ots.cubature(cells, rng=0)
    assert weights @ nodes[:, 0] ** 2 == pytest.approx(2 / 15, rel=1e-10)
    nodes, _ = ots.cubature(cells, degree=None, rng=0)
    exact = 4 * (np.sinh(1) - 1) * 2  # ∫ eˣ times the section's area, 2 (1 − |x|)²
    for total, accuracy in [
        (ots.estimate(cells, nodes, np.exp(nodes[:, 0])), 0.02),
        (ots.integrate(lambda x, y, z: np.exp(x), cells.target, 128, rng=0), 1e-5),
    ]:
        assert abs(total.value - exact) < 5 * total.standard_error < 5 * accuracy
