"""How kernels are compiled and cached.

Kernels allocate nothing: they write to output arguments and return a status. That lets them run
without Numba's reference counting, which otherwise costs more than the geometry does.
"""

import hashlib
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_INNER: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
_config: Any = numba.config  # its settings are made at run time


def kernel(function: F, **options: Any) -> F:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    if _config.DISABLE_JIT:
        return _interpreted(function)
    compiled: Any = numba.njit(nogil=True, **_OPTIONS, **options)(function)
    if folder := _cache_folder():
        # Numba reads the folder when it makes a cache; other users of Numba keep theirs.
        previous, _config.CACHE_DIR = _config.CACHE_DIR, folder
        try:
            compiled._cache = _OptionalCache(function)
        finally:
            _config.CACHE_DIR = previous
    return cast(F, compiled)


def summing_kernel(function: F) -> F:
    """A `kernel` whose sums may be reordered when it is compiled, so that they are vectorised."""
    return kernel(function, fastmath={"reassoc", "contract"})


def inline(function: F) -> F:
    """Compile a function that only kernels call, into the body of its callers."""
    return cast(F, numba.njit(forceinline=True, **_INNER)(function))


def view(function: F) -> F:
    """`inline` for a function that returns part of an array, which only its caller may hold."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))


def subroutine(function: F) -> F:
    """Compile a function that only kernels call, and that is too long to copy into each."""
    return cast(F, numba.njit(**_INNER)(function))


def _interpreted(function: F) -> F:
    """A kernel under ``NUMBA_DISABLE_JIT=1``: plain Python, with the semantics of compiled code."""

    @wraps(function)
    def run(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return function(*map(_as_compiled, arguments))

    return cast(F, run)


def _as_compiled(value: Any) -> Any:
    """An argument whose records have attributes, and whose floats may be divided by zero."""
    if isinstance(value, np.ndarray) and value.dtype.names:
        return value.view((np.record, value.dtype))
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_as_compiled, value))
    return np.float64(value) if isinstance(value, float) else value


class _OptionalCache(FunctionCache):
    """A cache whose failures only cost a compilation."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise any type
            # The index numbers the data files, so they are discarded together.
            with suppress(OSError):
                for path in Path(self.cache_path).glob(f"{self._impl.filename_base}.*"):
                    path.unlink()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # a full disk, or a damaged index that could not be removed
            super().save_overload(sig, data)


@cache
def _cache_folder() -> str:
    """A writable folder named after all the package's sources, or "" if there is none.

    Numba watches only the file that defines a kernel, so it would miss a change to a callee, to a
    constant, or to the order of a named tuple's fields.
    """
    digest = hashlib.sha256(numba.__version__.encode())
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    root = _config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    folder = os.path.join(os.path.expanduser(root), "otsampling", digest.hexdigest()[:16])
    try:
        os.makedirs(folder, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return ""
    return folder
