"""Countries, taken as planar: coasts, fjords, enclaves and far islands.

A few run by default, and with OTSAMPLING_ALL_OUTLINES=1 all do, at every size.
"""

import os

import numpy as np
import pyogrio
import pytest
import shapely

from otsampling import Target, sample, transport
from tests.domains import scattered

EVERY = bool(os.environ.get("OTSAMPLING_ALL_OUTLINES"))
SIZES = [7, 200, 5000] if EVERY else [7, 200]
COUNTRIES = ["fiji", "greece", "indonesia", "italy", "norway", "south_africa"]


def outlines(path):
    return shapely.make_valid(shapely.from_wkb(pyogrio.raw.read(path)[2]), method="structure")


def check(result, outline):
    areas = shapely.area(result.cells)
    np.testing.assert_allclose(areas, outline.area / len(areas), rtol=1.01e-6)


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("name", [*COUNTRIES, "world"])
def test_samples_have_equal_areas_and_stay_on_land(data, name, n):
    if name == "world":
        shapes = outlines(data / "geo" / "naturalearth_lowres.zip")[:: 1 if EVERY else 6]
    else:
        shapes = [shapely.union_all(outlines(data / "geo" / f"{name}.geojson"))]
    for outline in shapes:
        result = sample(n, outline, rng=0)
        check(result, outline)
        assert shapely.contains_xy(outline, result.points).all()


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("name", COUNTRIES)
def test_transport_from_all_over_the_bounding_box(data, name, n):
    outline = shapely.union_all(outlines(data / "geo" / f"{name}.geojson"))
    lower, upper = np.reshape(outline.bounds, (2, 2))
    check(transport(lower + (upper - lower) * scattered(n), Target.polygon(outline)), outline)
