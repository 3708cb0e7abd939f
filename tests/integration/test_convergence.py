import numpy as np
import pytest
from matplotlib.figure import Figure

import otsampling as ots

SIZES = [64, 256, 1024]


def growth(x, y):
    return np.exp(x + y)


@pytest.mark.parametrize("exact", [None, (np.e - 1) ** 2])
def test_the_baselines_have_their_known_rates(exact):
    study = ots.convergence(growth, sizes=SIZES, exact=exact, rng=0)
    assert study.slopes["random"] == pytest.approx(-0.5, abs=0.2)
    assert study.slopes["sobol"] == pytest.approx(-1.4, abs=0.35)
    # The midpoint rule errs by h² / 24 of the Laplacian, and so falls as 1 / n.
    assert study.errors["grid"] == pytest.approx((np.e - 1) ** 2 / 12 / study.sizes, rel=0.01)
    assert str(study).splitlines()[-1].split()[-1] == "-1.00"


def test_the_plot_shows_every_method_with_its_slope():
    study = ots.convergence(lambda x, y: x * x, sizes=SIZES[:2], methods=["ot", "grid"], rng=0)
    ax = ots.plot.convergence(study, Figure().subplots())
    assert [line.get_label() for line in ax.lines] == ["ot, at round-off", "grid, slope -1.00"]
    assert np.array_equal(ax.lines[1].get_ydata(), study.errors["grid"])
    assert ax.get_xscale() == ax.get_yscale() == "log"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sizes": [64, 64]}, "two different numbers"),
        ({"sizes": [0, 4]}, "sizes"),
        ({"methods": []}, "methods must not be empty"),
        ({"methods": ["ot", "simpson"]}, "method must be one of"),
        ({"replicates": 1}, "replicates"),
        ({"exact": [1, 2]}, "exact must have the shape"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        ots.convergence(growth, **{"sizes": [4, 8], **arguments})


@pytest.mark.parametrize("exact", [None, (np.e - 1) ** 2])
def test_the_plain_mean_is_a_method(exact):
    study = ots.convergence(growth, sizes=[64, 256], methods=["mean", "random"], exact=exact, rng=0)
    assert (study.errors["mean"] < study.errors["random"] / 1000).all()
    assert ots.plot.convergence(study, Figure().subplots()).lines[0].get_label().startswith("mean")
