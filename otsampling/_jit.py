"""How kernels are compiled and cached.

Kernels allocate nothing: they write to output arguments and return a status. That lets them run
without Numba's reference counting, which otherwise costs more than the geometry does.
"""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_INNER: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
_config: Any = numba.config  # its settings are made at run time


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    folder = _cache_folder()
    # Numba reads the folder when it decorates; other users of Numba keep theirs.
    previous, _config.CACHE_DIR = _config.CACHE_DIR, folder
    try:
        return cast(F, numba.njit(nogil=True, cache=bool(folder), **_OPTIONS)(function))
    finally:
        _config.CACHE_DIR = previous


def inline(function: F) -> F:
    """Compile a function that only kernels call, into the body of its callers."""
    return cast(F, numba.njit(forceinline=True, **_INNER)(function))


def view(function: F) -> F:
    """`inline` for a function that returns part of an array, which only its caller may hold."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))


def subroutine(function: F) -> F:
    """Compile a function that only kernels call, and that is too long to copy into each."""
    return cast(F, numba.njit(**_INNER)(function))


@cache
def _cache_folder() -> str:
    """A writable folder named after all kernel sources, or "" if there is none.

    Numba watches only the file that defines a kernel, so it would miss a change to a callee.
    """
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        source = path.read_bytes()
        if b"otsampling._jit" in source:
            digest.update(source)
    root = _config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    folder = os.path.join(os.path.expanduser(root), "otsampling", digest.hexdigest()[:16])
    try:
        os.makedirs(folder, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return ""
    return folder
