import numpy as np
import pytest

from otsampling.targets.interval import Interval


def test_quantiles_and_pdf_of_a_function():
    target = Interval(10, 13, lambda x: (x - 10) ** 2, False)
    shares = np.linspace(0, 1, 50)
    assert target.frame.outward(target.quantile(shares)) == pytest.approx(
        10 + 3 * shares ** (1 / 3)
    )
    assert target.pdf([9, 11, 12.5, 14]) == pytest.approx([0, 1 / 9, 6.25 / 9, 0], abs=1e-7)


def test_bins_run_left_to_right_and_draws_avoid_empty_ones():
    target = Interval(0, 4, [0, 3, 0, 1], False)
    assert target.pdf([0.5, 1.5, 2.5, 3.5]) == pytest.approx([0, 0.75, 0, 0.25])
    assert not target.contains(np.array([[1.0], [2], [3], [4], [2.5]])).any()
    points = target.frame.outward(target.draw(4000, np.random.default_rng(0)))
    assert target.contains(points).all()
    assert (points < 2).mean() == pytest.approx(0.75, abs=0.03)


def test_a_density_that_is_infinite_at_an_end_far_from_the_origin():
    target = Interval(1e6, 1e6 + 1, lambda x: (x - 1e6) ** -0.5, False)
    assert target.pdf([1e6 + 0.25]) == pytest.approx(1, rel=1e-4)


@pytest.mark.parametrize("density", [[0, 0], [1, -1], [1, np.inf], [], [[1, 2], [3, 4]], "a"])
def test_bad_bins_are_refused(density):
    with pytest.raises(ValueError, match="density"):
        Interval(0, 1, density, False)
