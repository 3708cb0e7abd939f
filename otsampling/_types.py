"""Type names shared by every layer."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.floating]
Indices: TypeAlias = NDArray[np.integer]
"""Whole numbers: indices, counts, labels and keys."""
Mask: TypeAlias = NDArray[np.bool_]
Complex: TypeAlias = NDArray[np.complexfloating]
Records: TypeAlias = NDArray[np.void]
"""A structured array, such as a polygon's corners or a tree's nodes."""
Geometries: TypeAlias = NDArray[np.object_]
"""Shapely geometries."""
Seed: TypeAlias = int | np.random.SeedSequence | np.random.Generator | np.random.RandomState | None
Function: TypeAlias = Callable[..., ArrayLike]
"""A vectorised function that takes one array per coordinate."""
Density: TypeAlias = Function | ArrayLike | None
