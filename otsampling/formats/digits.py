"""Numbers to text in bulk, each with the fewest digits that read back to the same value."""

import numpy as np
import orjson

from otsampling._types import Array

ROWS_AT_ONCE = 20_000
"""Rows formatted in one go: enough to hide Python's overhead, few enough to stay in cache."""


def texts(values: Array) -> list[bytes]:
    """One text for each number of a 1-D array."""
    return _joined(values).split(b",") if len(values) else []


def runs(values: Array, sizes: Array) -> list[bytes]:
    """One text for each run of consecutive finite numbers, which spaces separate."""
    marked = np.insert(values.astype(float, copy=False), np.cumsum(sizes), np.nan)
    return [run.strip() for run in _joined(marked).replace(b",", b" ").split(b"nan")[:-1]]


def _joined(values: Array) -> bytes:
    text = orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)
    return text[1:-1].replace(b"null", b"nan")
