"""The plain mean over polished points, against Gauss rules that share no code with the polish."""

from itertools import product as combinations

import numpy as np
import pytest
import shapely
from scipy.special import gamma

import otsampling as ots
from benchmarks import quadrature as q
from otsampling import Target
from tests.domains import HOLED_L, ISLANDS, KINDS, SQUARE, TORUS, patchy, polynomial, ramp
from tests.solids import cuboid, globe

UNIT, CUBE = ((0, 0), (1, 1)), ((0, 0, 0), (1, 1, 1))
LINE = q.gauss(30)
VOXELS = 1 + np.random.default_rng(0).random((2, 3, 4))
FAR = shapely.affinity.affine_transform(q.ELL, [900, 200, -100, 700, 5e4, -3e4])


def holed_raster_rule():
    pixels = patchy()
    rows, columns = pixels.shape
    parts = []
    for (row, column), value in np.ndenumerate(pixels):
        pixel = shapely.box(
            column / columns, 1 - (row + 1) / rows, (column + 1) / columns, 1 - row / rows
        )
        if (part := pixel & HOLED_L).area > 1e-14:
            nodes, weights = q.polygon_rule(part.buffer(0), 6)
            parts.append((nodes, weights * value))
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def voxel_rule():
    rule = q.product(*(q.gauss(5, count) for count in VOXELS.shape))
    return rule[0], rule[1] * VOXELS[tuple((rule[0] * VOXELS.shape).astype(int).T)]


def hollow_cube():
    (outer, faces), (inner, _) = cuboid(center=0.5), cuboid(1 / 3, 0.5)
    return Target.solid(np.vstack([outer, inner]), np.vstack([faces, faces + 8]))


def tilt(x, y, z):
    return np.exp(x + y * z)


def mesh_rule(mesh):
    return q.triangle_rule(mesh[0][mesh[1]], 8)


def cube_rule(density, pieces=1):
    return q.weighted(q.product(*[q.gauss(16 // pieces, pieces)] * 3), density)


CASES = {
    "square": (KINDS["square"], lambda: q.polygon_rule(SQUARE)),
    "holed": (KINDS["holed"], lambda: q.polygon_rule(HOLED_L, 8)),
    "islands": (KINDS["islands"], lambda: q.polygon_rule(ISLANDS)),
    "far": (lambda: Target.polygon(FAR), lambda: q.polygon_rule(FAR)),
    "raster": (lambda: Target.box(*UNIT, density=q.PIXELS), lambda: q.raster_rule(q.PIXELS, 5)),
    "holed raster": (KINDS["holed raster"], holed_raster_rule),
    "function": (KINDS["function"], lambda: q.weighted(q.polygon_rule(HOLED_L, 8), polynomial)),
    "vertices": (ramp, lambda: q.weighted(q.polygon_rule(SQUARE), lambda x, y: x)),
    "torus": (lambda: TORUS, lambda: q.product(LINE, LINE)),
    "torus raster": (KINDS["torus raster"], lambda: q.raster_rule(patchy())),
    "cylinder": (
        lambda: Target.box(*UNIT, periodic=(False, True), density=lambda x, y: 1 + x * y),
        lambda: q.weighted(q.product(LINE, LINE), lambda x, y: 1 + x * y),
    ),
    "interval": (
        lambda: Target.box(0, 1, density=np.exp),
        lambda: q.weighted(q.product(LINE), np.exp),
    ),
    "circle": (
        lambda: Target.box(0, 1, density=[1, 2], periodic=True),
        lambda: q.weighted(q.product(q.gauss(60, 2)), lambda x: 1 + (x > 0.5)),
    ),
    "sphere": (Target.sphere, q.sphere_rule),
    "hemisphere": (
        lambda: Target.sphere(hemisphere=True, density=tilt),
        lambda: q.weighted(q.sphere_rule(0), tilt),
    ),
    "globe": (lambda: Target.mesh(*globe(rows=6)), lambda: mesh_rule(globe(rows=6))),
    "cube's surface": (
        lambda: Target.mesh(*cuboid(), density=lambda x, y, z: 2 + x + y * z),
        lambda: q.weighted(mesh_rule(cuboid()), lambda x, y, z: 2 + x + y * z),
    ),
    "slab": (
        lambda: Target.box(*CUBE, periodic=(True, False, False)),
        lambda: q.product(LINE, q.gauss(6), q.gauss(6)),
    ),
    "voxels": (lambda: Target.box(*CUBE, density=VOXELS), voxel_rule),
    "box function": (lambda: Target.box(*CUBE, density=tilt), lambda: cube_rule(tilt)),
    "solid": (
        hollow_cube,
        lambda: cube_rule(lambda *x: np.abs(np.array(x) - 0.5).max(0) > 1 / 6, 3),
    ),
}


def largest_error(result, rule):
    """Over products of Legendre polynomials on the bounding box, and of waves on periodic axes."""
    target, degree = result.target, result.degree
    lower, upper = np.reshape(target.bounds, (2, -1))
    orders = [np.arange(-degree * wraps, degree + 1) for wraps in target.periodic_axes]

    def means(points, weights):
        tables = [
            np.exp(2j * np.pi * np.outer(x, k))
            if k[0]
            else np.polynomial.legendre.legvander(2 * x - 1, degree)
            for x, k in zip(((points - lower) / (upper - lower)).T, orders, strict=True)
        ]
        operands = [each for axis, table in enumerate(tables) for each in (table, [9, axis])]
        return np.einsum(
            weights / weights.sum(), [9], *operands, list(range(len(tables))), optimize=True
        )

    errors = means(result.points, np.ones(len(result.points))) - means(*rule)
    return np.abs(errors[sum(np.abs(k) for k in np.ix_(*orders)) <= degree]).max()


@pytest.mark.parametrize("name", CASES)
def test_the_degree_is_true_and_the_points_keep_their_cells(name):
    target, rule = (make() for make in CASES[name])
    result = ots.sample(600, target, rng=0)
    assert result.degree >= 2
    assert largest_error(result, rule) < 2e-12
    assert target.contains(result.points).all()
    cells = ots.power_diagram(result.points, result.power_weights, target)
    np.testing.assert_allclose(cells.masses, 1 / 600, rtol=2e-6)


@pytest.mark.parametrize("name", q.SHAPES)
def test_polygons_meet_the_goals_and_keep_their_spacing(name):
    shape = q.SHAPES[name]
    result = ots.sample(4096, shape, rng=0)
    assert q.against([result.points], [q.cosine], q.polygon_rule(shape, 20)) < 1e-9
    least, average = q.spacings(result.points, shape.area)
    assert least >= 0.70
    assert average >= 0.89


def test_densities_and_the_sphere_meet_the_goals():
    rules = q.weighted(q.polygon_rule(SQUARE, 50), q.bump), q.raster_rule(q.PIXELS)
    for density, rule in zip((q.bump, q.PIXELS), rules, strict=True):
        points = ots.sample(4096, Target.box(*UNIT, density=density), rng=0).points
        assert q.against([points], [q.cosine], rule) < 1e-7
    points = ots.sample(4096, Target.sphere(), rng=0).points
    assert q.against([points], q.waves(3, 5), q.sphere_rule()) < 1e-9


@pytest.mark.parametrize(
    "density",
    [
        lambda x, y: 1 + (np.hypot(x - 0.4, y - 0.5) < 0.3),
        lambda x, y: 1 + 100 * (np.hypot(x - 0.37, y - 0.81) < 0.002),
    ],
    ids=["jump", "speck"],
)
def test_no_degree_is_claimed_where_the_moments_are_unknown(density):
    target = Target.box(*UNIT, density=density)
    result = ots.sample(200, target, rng=0)
    assert result.degree == 0
    relaxed = ots.sample(200, target, rng=0, polish=False, iterations=len(result.history) - 1)
    assert np.array_equal(result.points, relaxed.points)


@pytest.mark.parametrize("n", [1, 2, 16, 40, 300])
def test_scattered_targets_and_few_points_are_not_spoiled(n):
    rng = np.random.default_rng(n)
    discs = shapely.union_all(
        shapely.buffer(shapely.points(rng.random((12, 2))), 0.03, quad_segs=2)
    )
    result, plain = (ots.sample(n, discs, rng=0, polish=polish) for polish in (True, False))
    assert shapely.contains_xy(discs, result.points).all()
    assert result.wasserstein < 1.02 * plain.wasserstein
    assert not result.degree or largest_error(result, q.polygon_rule(discs, 8)) < 2e-12


@pytest.mark.parametrize(
    "options",
    [{"polish": False}, {"iterations": 3}, {"method": "lloyd"}, {"masses": np.arange(1, 51)}],
)
def test_unpolished_points_have_degree_zero(options):
    assert ots.sample(50, rng=0, **options).degree == 0


def test_a_map_in_degrees_claims_no_degree(tmp_path):
    path = tmp_path / "box.geojson"
    path.write_text(shapely.to_geojson(shapely.box(10, 40, 30, 60)))
    target = ots.read_target(path)
    result = ots.sample(300, target, rng=0)
    assert result.degree == 0
    assert target.contains(result.points).all()


def test_workers_do_not_change_the_bits():
    one, two = (ots.sample(3000, HOLED_L, rng=0, workers=workers) for workers in (1, 2))
    assert one.degree > 0
    assert np.array_equal(one.points, two.points)


@pytest.mark.parametrize(("n", "d"), [(100, 1), (300, 2), (512, 4), (512, 10)])
@pytest.mark.parametrize("shape", ["cube", "ball"])
def test_sliced_points_are_exact_and_stratified(shape, n, d):
    points = ots.sample_sliced(n, d, shape=shape, rng=0)
    for powers in combinations(range(3), repeat=min(d, 4)):
        powers = np.pad(powers, (0, d - len(powers)))
        if powers.sum() <= 2:
            halves = gamma((powers + 1) / 2) / gamma(0.5) * (powers % 2 == 0)
            ball = halves.prod() * gamma(d / 2 + 1) / gamma((d + powers.sum()) / 2 + 1)
            truth = ball if shape == "ball" else 1 / (powers + 1).prod()
            assert (points**powers).prod(axis=1).mean() == pytest.approx(truth, abs=1e-13)
    strata = points.T if shape == "cube" else np.linalg.norm(points, axis=1)[None] ** d
    if shape == "ball" and d == 1:
        strata = (points.T + 1) / 2
    assert (np.sort(np.floor(n * strata)) == np.arange(n)).all()


def test_sliced_points_beat_sobol_on_entire_functions():
    family, points = q.exponentials(6, 9j), ots.sample_sliced(4096, 6, rng=0)
    assert q.error([points], *family) < q.error(q.sobol(6), *family) / 10
