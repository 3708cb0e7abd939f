import os
from pathlib import Path

# Test processes already fill the cores, and BLAS threads spin while they wait for one.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest

from tests.domains import KINDS

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def data():
    """Public data files, kept beside the checkout. Tests that need them skip without them."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data files are absent")
    return folder


@pytest.fixture(scope="session")
def meshes():
    """Our own example domains."""
    return ROOT / "meshes"


@pytest.fixture(scope="session", params=KINDS)
def target(request):
    """A planar target of each kind in turn."""
    return KINDS[request.param]()
