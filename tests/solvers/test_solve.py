import weakref

import numpy as np
import pytest

from otsampling import power_diagram
from otsampling.solvers.dual import Dual
from otsampling.solvers.solve import SOLVERS, Solver
from tests.domains import scattered


@pytest.mark.parametrize("name", SOLVERS)
def test_a_solve_keeps_only_its_current_diagram(target, name):
    solver = Solver(
        Dual(power_diagram(scattered(20), None, target).tessellation, np.full(20, 0.05)), name, 1e-2
    )
    diagrams = weakref.WeakSet([solver.dual.tessellation])

    def report(dual):
        diagrams.add(dual.tessellation)
        assert len(diagrams) == 1

    solver.solve(report=report)
    assert solver.failure is None


def test_a_dual_frees_its_integrals_for_the_next_diagram_and_can_make_them_again():
    dual = Dual(power_diagram(scattered(20)).tessellation, np.full(20, 0.05))
    held = [weakref.ref(part) for part in (dual.cells.moment, dual.laplacian)]
    moment = dual.cells.moment.copy()
    dual.at(np.zeros(20))
    assert [part() for part in held] == [None, None]
    assert np.array_equal(dual.cells.moment, moment)
