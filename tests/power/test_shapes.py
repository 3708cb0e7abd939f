"""Cells as a polygonal coverage: no gaps, no overlaps, and the same vertices on both sides."""

import numpy as np
import pytest
import shapely
from shapely import affinity

import otsampling as ots
from tests.domains import HOLED_L, circle, grid, scattered

SITES = {
    "scattered": scattered(300),
    "three": scattered(3),
    "grid": grid(10),
    "grid on the boundary": grid(10) - 0.05,
    "grid moved by 1e-12": grid(10) + 1e-12 * scattered(100),
    "grid moved by 1e-9": grid(10) + 1e-9 * scattered(100),
    "circle": circle(60),
    "close pairs": np.vstack([scattered(100), scattered(100) + 1e-8 * scattered(100, 1)]),
}


def holes(shape):
    return shapely.get_num_interior_rings(shapely.get_parts(shape)).sum()


def check_coverage(diagram, tolerance=1e-9):
    cells, outline = diagram.cells, diagram.target.outline
    assert shapely.is_valid(cells).all()
    assert shapely.coverage_is_valid(cells)
    assert holes(shapely.union_all(cells)) == holes(outline)
    assert shapely.area(cells).sum() == pytest.approx(outline.area, rel=tolerance, abs=0)


@pytest.mark.parametrize("sites", SITES.values(), ids=SITES)
def test_cells_form_a_coverage(target, sites):
    check_coverage(ots.power_diagram(sites, np.zeros(len(sites)), target))


@pytest.mark.parametrize(
    "domain",
    [
        None,
        affinity.translate(HOLED_L, 5e5, 6e6),
        affinity.rotate(affinity.scale(HOLED_L, 1e-7, 1e-7, origin=(0, 0)), 17),
        shapely.Point(0, 0).buffer(1, 2000),
        ots.Target.box((1000.1, 0.3), (1001.7, 0.9), periodic=True),
    ],
    ids=["square", "far", "tiny", "long outline", "far torus"],
)
def test_the_cells_of_a_sample_form_a_coverage(domain):
    check_coverage(ots.sample(1000, domain, rng=0))


def test_the_cells_of_distant_sites_form_a_coverage():
    check_coverage(ots.transport(1e4 * scattered(300), HOLED_L))


@pytest.mark.parametrize("n", [20, 500])
def test_cells_in_degrees_form_a_coverage(tmp_path, n):
    outline = affinity.translate(affinity.scale(HOLED_L, 20, 20, origin=(0, 0)), 5, 40)
    (path := tmp_path / "map.geojson").write_text(shapely.to_geojson(outline))
    check_coverage(ots.sample(n, ots.read_target(path), rng=0), 1e-6)
