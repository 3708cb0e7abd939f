import numpy as np
import pytest
import shapely

import otsampling as ots
from otsampling import Target

FIELD = shapely.box(0, 0, 3, 3) - shapely.box(1, 1, 2, 2)


def test_fifty_cells_cover_trends_jumps_and_noise():
    cells, rng, covered = ots.sample(50, FIELD, rng=0), np.random.default_rng(0), []
    hill = (1 - np.cos(3)) ** 2 - (np.cos(1) - np.cos(2)) ** 2
    exact = np.array([12, hill, 3**2 / 2 - 0.5, 24])
    for _ in range(800):
        nodes, _ = ots.cubature(cells, degree=None, rng=rng, workers=1)
        x, y = nodes.T
        values = np.column_stack([x, np.sin(x) * np.sin(y), x + y < 3, rng.poisson(3, 50)])
        low, high = ots.estimate(cells, nodes, values).interval
        covered.append((low < exact) & (exact < high))
    assert (np.abs(np.mean(covered, axis=0) - 0.955) <= 0.035).all()


@pytest.mark.parametrize(
    "target",
    [
        Target.box([2], [5]),
        Target.box((0, 0), (2, 1), periodic=True),
        Target.box((0, 0), (9, 9), density=[[1, 30], [0, 2]]),
        Target.sphere(),
    ],
)
@pytest.mark.parametrize("n", [2, 30])
def test_the_total_is_that_of_the_weights_in_any_order(target, n):
    cells = ots.sample(n, target, rng=0)
    nodes, weights = ots.cubature(cells, degree=None, rng=0)
    values = 3 + np.exp(1j * nodes[:, 0])
    total = ots.estimate(cells, nodes[::-1], values[::-1])
    assert total.value == pytest.approx(
        weights @ values, rel=1e-3 if target.dimension == 3 else 1e-9
    )
    assert 0 < total.standard_error < abs(total.value)


def test_what_is_no_probability_sample_is_refused():
    cells = ots.sample(20, rng=0)
    nodes, ones = ots.cubature(cells, degree=None, rng=0)[0], np.ones(20)
    for given, values, message in [
        (cells.points, ones, "not random"),
        (cells.points[::-1].round(6), ones, "not random"),
        (nodes[1:], ones[1:], "cell 0 holds 0 of the nodes"),
        (nodes, ones[1:], "one row for each of the 20"),
        (nodes, ones * np.nan, "values"),
        (nodes + 5, ones, "outside"),
    ]:
        with pytest.raises(ValueError, match=message):
            ots.estimate(cells, given, values)
