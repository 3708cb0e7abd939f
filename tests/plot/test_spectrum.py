import numpy as np
import pytest
from matplotlib.figure import Figure

import otsampling as ots

POINTS = np.random.default_rng(0).random((100, 2))


@pytest.fixture
def ax():
    return Figure().add_subplot()


def test_each_frequency_is_the_centre_of_its_pixel(ax):
    assert ots.plot.spectrum(POINTS, ax, periodic=True) is ax
    (image,) = ax.images
    assert np.array_equal(image.get_array(), ots.analysis.spectrum(POINTS, periodic=True).power)
    assert image.get_extent() == pytest.approx([-2.55, 2.55] * 2)
    assert image.origin == "lower"


@pytest.mark.parametrize(("view", "field"), [("radial", "power"), ("anisotropy", "anisotropy")])
def test_curves_are_those_of_the_rings(ax, view, field):
    spectrum = ots.analysis.spectrum(POINTS)
    (line,) = ots.plot.spectrum(spectrum, ax, view=view, label="random").lines
    np.testing.assert_array_equal(line.get_ydata(), getattr(spectrum.radial(), field))
    assert ax.get_legend().texts[0].get_text() == "random"


def test_an_unknown_view_is_refused(ax):
    with pytest.raises(ValueError, match="view must"):
        ots.plot.spectrum(POINTS, ax, view="polar")
