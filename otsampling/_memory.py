"""Arrays that are allocated, and freed, together."""

from itertools import accumulate

import numpy as np
from numpy.typing import DTypeLike


def carve(*parts: tuple[int, DTypeLike]) -> list[np.ndarray]:
    """Empty arrays of these lengths and types, cut from one block.

    The allocator hands a large block back to the system, but keeps pieces of some megabytes, so
    that they would add to every later peak.
    """
    sizes = [length * np.dtype(kind).itemsize for length, kind in parts]
    starts = [0, *accumulate(-(-size // 64) * 64 for size in sizes)]
    block = np.empty(starts[-1], np.uint8)
    pieces = zip(starts, sizes, parts, strict=False)
    return [block[start : start + size].view(kind) for start, size, (_, kind) in pieces]
