"""Numbers to text in bulk, each with the fewest digits that read back to the same value."""

import numpy as np
import orjson

from otsampling._types import Floats, Indices

ROWS_AT_ONCE = 20_000
"""Rows formatted in one go: enough to hide Python's overhead, few enough to stay in cache."""


def texts(values: np.ndarray) -> list[bytes]:
    """One text for each number of a 1-D array."""
    return _joined(values).replace(b"null", b"nan").split(b",") if len(values) else []


def runs(values: Floats, sizes: Indices, before: bytes, after: bytes) -> list[bytes]:
    """One text for each run of finite numbers, which spaces separate. No run may be empty."""
    if not len(sizes):
        return []
    marked = _joined(np.insert(values, np.cumsum(sizes[:-1]), np.nan)).replace(b",", b" ")
    return (before + marked.replace(b" null ", after + b"|" + before) + after).split(b"|")


def _joined(values: np.ndarray) -> bytes:
    """The numbers between commas, with "null" for NaN."""
    return orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
