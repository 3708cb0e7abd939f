import re

import numpy as np
import pytest
import shapely
from scipy import stats

import otsampling as ots
from otsampling import Target

METHODS = ["auto", "ot", "random", "sobol", "grid", "hit-or-miss"]
RING = shapely.box(0, 0, 3, 3) - shapely.box(1, 1, 2, 2)
SUPPORTS = {
    "ring": (RING, lambda x, y: shapely.contains_xy(RING, x, y), 8),
    "raster": (Target.box((0, 0), (2, 2), density=np.eye(2)), lambda x, y: (x < 1) != (y < 1), 2),
    "jump": (Target.box((0, 0), (1, 1), density=lambda x, y: x > 0.3), lambda x, y: x > 0.3, 0.7),
    "bins": (Target.box([0], [3], density=[1, 0, 2]), lambda x: np.abs(x - 1.5) > 0.5, 2),
    "box": (
        Target.box([0] * 3, [1] * 3, density=lambda *x: x[2] < 0.5),
        lambda *x: x[2] < 0.5,
        0.5,
    ),
    "sky": (Target.sphere(hemisphere=True), lambda x, y, z: z >= 0, 2 * np.pi),
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("target", "inside", "area"), SUPPORTS.values(), ids=SUPPORTS)
def test_f_is_evaluated_only_in_the_support(target, inside, area, method):
    def one(*x):
        assert inside(*x).all()
        return np.ones(len(x[0]))

    estimate = ots.integrate(one, target, 256, method=method, rng=0)
    assert estimate.value == pytest.approx(area, rel=0.1 if method == "grid" else 0.06)
    assert estimate.evaluations <= 8 * 256


@pytest.mark.parametrize("method", METHODS)
def test_n_times_replicates_evaluations_are_made(method):
    counts = []
    estimate = ots.integrate(lambda x, y: counts.append(len(x)) or x, n=50, method=method, rng=0)
    assert sum(counts) == estimate.evaluations == 400


@pytest.mark.parametrize(
    "f",
    [
        lambda x, y: [x, x * y, 1],
        lambda x, y: np.array([x, x * y, x**0]),
        lambda x, y: np.column_stack([x, x * y, x**0]),
    ],
)
@pytest.mark.parametrize(("n", "accuracy"), [(3, 0.3), (50, 1e-12)])
def test_vector_values_may_run_along_either_axis(f, n, accuracy):
    estimate = ots.integrate(f, Target.box((0, 0), (1, 1)), n, rng=0)
    assert estimate.value == pytest.approx([0.5, 0.25, 1], rel=accuracy)
    assert estimate.standard_error.shape == estimate.interval[0].shape == (3,)


def test_given_cells_are_used_as_they_are():
    cells, seen = ots.sample(40, RING, rng=0), []
    ots.integrate(lambda x, y: seen.append(cells.locate(np.c_[x, y])) or x, cells, rng=0)
    assert np.array_equal(seen, [np.arange(40)] * 8)
    assert ots.expectation(lambda x, y: x, cells, rng=0).value == pytest.approx(1.5, abs=1e-12)
    assert ots.integrate(np.hypot, cells, 64, method="sobol", rng=0).evaluations == 512
    with pytest.raises(ValueError, match="n is 50, but the target has 40 cells"):
        ots.integrate(np.hypot, cells, 50)


@pytest.mark.parametrize(("corner", "side"), [((470_000, 5_118_000), 100), (0, 1e-9), (0, 1e9)])
def test_offsets_and_scales_cost_no_accuracy(corner, side):
    lower = np.zeros(2) + corner
    target = Target.box(lower, lower + side)
    estimate = ots.integrate(lambda x, y: np.exp((x - lower[0]) / side), target, 256, rng=0)
    assert estimate.value / side**2 == pytest.approx(np.e - 1, rel=3e-7)


@pytest.mark.parametrize(("method", "accuracy"), [("ot", 1e-9), ("sobol", 0.05)])
def test_a_map_is_integrated_in_square_metres(data, method, accuracy):
    fiji = ots.read_target(data / "geo" / "fiji.geojson")
    estimate = ots.integrate(lambda longitude, latitude: 1, fiji, method=method, rng=0)
    assert estimate.value == pytest.approx(fiji.area, rel=accuracy)


def test_an_exact_rule_still_has_an_interval_that_holds():
    for seed in range(20):
        low, high = ots.integrate(lambda x, y: x**3, n=40, rng=seed).interval
        assert low < 0.25 < high < low + 1e-12


def test_confidence_sets_the_quantile_of_students_distribution():
    estimate = ots.integrate(np.hypot, n=10, replicates=5, confidence=0.99, rng=0)
    assert estimate.interval[1] - estimate.value == pytest.approx(
        4.604095 * estimate.standard_error
    )


def test_the_grid_is_the_midpoint_rule_and_claims_no_error_bar():
    estimate = ots.integrate(lambda x, y: x**2, n=50, method="grid")
    assert estimate.value == pytest.approx(1 / 3 - 1 / (12 * 20**2), abs=1e-14)
    assert np.isnan([estimate.standard_error, *estimate.interval]).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_value_that_is_not_finite_is_reported_with_its_point(method, bad):
    def f(x, y):
        return [x, np.where((x > 0.8) & (y < 0.2), bad, 1)]

    with pytest.raises(ValueError, match=f"must be finite, but it is {bad} at") as caught:
        ots.integrate(f, n=100, method=method, rng=0)
    x, y = map(float, re.search(r"\((.*), (.*)\)", str(caught.value)).groups())
    assert y < 0.2 < 0.8 < x


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"f": lambda x, y: x[1:]}, r"got shape \(9,\) for 10 points, the first of them \(0\."),
        ({"f": lambda x, y: x.sum()}, "one value a point"),
        ({"f": lambda x, y: None}, "real numbers"),
        ({"rtol": -1}, "rtol and atol must be"),
        ({"atol": 0}, "not both 0"),
        ({"rtol": 0.1, "method": "grid"}, "need an error bar"),
        ({"max_evaluations": 79}, "n × replicates is 80"),
        ({"target": stats.norm([0, 1])}, "must be of one variable"),
        ({"target": stats.norm(0, -1)}, "one valid value"),
        ({"target": [stats.norm(), stats.poisson(2)]}, "use expectation"),
        ({"f": lambda x: x}, "must take 2 array"),
        ({"f": "x * y"}, "f must be a function"),
        ({"n": 0}, "n must"),
        ({"n": 10**12}, "past the limit"),
        ({"method": "simpson"}, "method must be one of"),
        ({"degree": 4}, "degree"),
        ({"replicates": 0}, "replicates"),
        ({"confidence": 95}, "confidence"),
        ({"target": "square"}, "target must be"),
        (
            {"target": shapely.Polygon([(0, 0), (1, 0.7), (1, 0.7000001)]), "method": "sobol"},
            "none of the 80 nodes",
        ),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        ots.integrate(**{"f": np.hypot, "n": 10, "rng": 0, **arguments})
