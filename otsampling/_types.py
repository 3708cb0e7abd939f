"""Type names shared by every layer."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Seed: TypeAlias = int | np.random.SeedSequence | np.random.Generator | np.random.RandomState | None
Function: TypeAlias = Callable[..., ArrayLike]
"""A vectorised function that takes one array per coordinate."""
Density: TypeAlias = Function | ArrayLike | None
