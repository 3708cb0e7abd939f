"""The linear model against finite differences of whole diagrams."""

import numpy as np
import pytest

import otsampling as ots
from otsampling.solvers.dual import Dual
from otsampling.solvers.model import Model
from otsampling.solvers.sensitivities import offsets, predicted_weights
from tests.domains import KINDS
from tests.solids import globe

COUNT, STEP = 60, 1e-6
TARGETS = {name: KINDS[name] for name in ("square", "holed", "vertices", "torus")} | {
    "raster": lambda: ots.Target.box((0, 0), (1, 1), density=[[1, 2, 5], [4, 3, 1]]),
    "interval": lambda: ots.Target.box(0, 1, density=lambda x: 1 + x),
    "surface": lambda: ots.Target.mesh(*globe(rows=6)),
}


@pytest.fixture(scope="module", params=TARGETS)
def diagram(request):
    return ots.sample(COUNT, TARGETS[request.param](), rng=0, iterations=2).tessellation


def normal(*shape):
    return np.random.default_rng(1).normal(size=shape)


def assert_close(found, expected, share):
    np.testing.assert_allclose(found, expected, rtol=0, atol=share * np.abs(expected).max())


def test_the_gradient_and_hessian_are_the_derivatives_of_the_dual(diagram):
    dual, change = Dual(diagram, np.random.default_rng(0).dirichlet(np.ones(COUNT))), normal(COUNT)
    more, less = (dual.at(diagram.weights + s * STEP / COUNT * change) for s in (1, -1))
    slope = (more.value - less.value) / (2 * STEP / COUNT)
    assert slope == pytest.approx(dual.gradient @ change, rel=1e-5)
    found = dual.laplacian.solve((more.mass - less.mass) / (2 * STEP / COUNT), 1e-5)
    assert_close(found - found.mean(), change - change.mean(), 1e-4)


def test_predicted_weights_cancel_the_derivative_of_the_masses_in_the_sites(diagram):
    dual = Dual(diagram, diagram.integrate().mass)
    move = STEP * normal(*diagram.sites.shape)
    predicted, unchanged = [], []
    for goals in diagram.sites + move, diagram.sites - move:
        weights = predicted_weights(Model(dual, dual.gradient, 1e-13), goals, 1e-13)
        predicted.append(dual.at(weights, goals).mass)
        unchanged.append(dual.at(diagram.weights, goals).mass)
    assert np.abs(np.subtract(*predicted)).max() < 1e-4 * np.abs(np.subtract(*unchanged)).max()


def test_offsets_follow_the_derivative_of_the_barycenters_in_the_weights(diagram):
    predicted, actual = [], []
    for sign in 1, -1:
        cells = diagram.update(diagram.weights + sign * STEP / COUNT * normal(COUNT)).integrate()
        actual.append(cells.moment / cells.mass[:, None])
        dual = Dual(diagram, cells.mass)
        predicted.append(offsets(Model(dual, dual.gradient, 1e-13)))
    assert_close(np.subtract(*predicted), np.subtract(*actual), 1e-4)
