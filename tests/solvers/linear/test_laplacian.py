import numpy as np
import pytest
from scipy import sparse

from otsampling import power_diagram
from otsampling.solvers.linear.laplacian import Laplacian
from tests.domains import scattered


@pytest.mark.parametrize(("decades", "cut"), [(0, 0), (6, 0), (2, 0.6)])
def test_solutions_and_components_agree_with_scipy(decades, cut):
    count, rng = 3000, np.random.default_rng(0)
    edges = power_diagram(scattered(count)).integrals.edges
    factors = 10 ** rng.uniform(-decades, 0, len(edges.first)) * (
        rng.random(len(edges.first)) > cut
    )
    edges = edges._replace(conductance=edges.conductance * factors)
    graph = sparse.coo_array((edges.conductance, edges[:2]), (count, count)).tocsr()
    graph.eliminate_zeros()
    components, label = sparse.csgraph.connected_components(graph, directed=False)

    load, laplacian = rng.normal(size=count) / count, Laplacian(edges, np.full(count, 1 / count))
    movable = load - (np.bincount(label, load) / np.bincount(label))[label]
    flow = sparse.csgraph.laplacian(graph + graph.T) @ laplacian.solve(load, 1e-7)
    assert laplacian.components == components
    assert count * np.abs(flow - movable).max() < 2e-7
