"""The kernel cache and the interpreted mode, which show only in a process of their own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import otsampling

PACKAGE = Path(otsampling.__file__).parent
PAIR = "from typing import NamedTuple\nPair = NamedTuple('Pair', [('{}', int), ('{}', int)])"
KERNEL = """
from otsampling._jit import kernel
from otsampling.pair import Pair

@kernel
def first(pair):
    return pair.a
"""
CALL = """
from otsampling.probe import Pair, first
print(first(Pair(a=1, b=2)), "cached" if first.stats.cache_hits else "compiled")
"""
JOBS = """
import numpy as np
import otsampling as ots
from tests.domains import KINDS
from tests.solids import cuboid

targets = [KINDS[kind]() for kind in KINDS if kind != "function"]
targets += [ots.Target.box(0, 1), ots.Target.mesh(*cuboid())]
results = [ots.sample(12, target, rng=0, iterations=2) for target in targets]
results.append(ots.sample(300, rng=0, iterations=1))
print(*[result.wasserstein for result in results])
voxels = ots.Target.box([0] * 3, [1] * 3, density=[[[1, 2]]], periodic=(False, False, True))
print(ots.sample(12, voxels, rng=0, iterations=2).wasserstein)
print(*[ots.integrate(lambda *x: x[0] ** 2, result, rng=0).value for result in results[:-1]])
"""


def run(code, folder, **variables):
    command = [sys.executable, "-B", "-W", "error::RuntimeWarning", "-c", code]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.fixture
def call(tmp_path):
    """Runs one small kernel, in a copy of the package with a cache of its own."""
    copy = tmp_path / "otsampling"
    shutil.copytree(PACKAGE, copy, ignore=shutil.ignore_patterns("__pycache__"))
    (copy / "pair.py").write_text(PAIR.format("a", "b"))
    (copy / "probe.py").write_text(KERNEL)
    variables = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_DISABLE_JIT": "0"}
    return lambda before="": run(before + CALL, tmp_path, **variables)


@pytest.mark.parametrize(("suffix", "size"), [("nbi", 0), ("nbi", 60), ("nbc", 0), ("nbc", 500)])
def test_a_damaged_cache_is_rebuilt(call, tmp_path, suffix, size):
    call()
    (path,) = tmp_path.rglob(f"*.{suffix}")
    os.truncate(path, size)
    assert call() == ["1", "compiled"]
    assert call() == ["1", "cached"]


@pytest.mark.parametrize("size", [10, 3000])
def test_a_cache_that_cannot_be_written_is_done_without(call, size):
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"
    assert call(limit) == ["1", "compiled"]
    assert call() == ["1", "compiled"]


def test_a_change_to_a_file_without_kernels_compiles_again(call, tmp_path):
    assert call() == ["1", "compiled"]
    (tmp_path / "otsampling" / "pair.py").write_text(PAIR.format("b", "a"))
    assert call() == ["1", "compiled"]


def test_kernels_give_the_same_results_without_compiling():
    compiled, plain = (run(JOBS, PACKAGE.parent, NUMBA_DISABLE_JIT=flag) for flag in "01")
    np.testing.assert_allclose(np.array(plain, float), np.array(compiled, float), rtol=1e-6)
