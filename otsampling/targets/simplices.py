"""Segments and triangles that carry a linear density."""

import numpy as np

from otsampling._types import Array


def sizes(corners: Array) -> Array:
    """The lengths or areas of (m, k, d) simplices."""
    u = (corners[:, 1] - corners[:, 0]).T
    if corners.shape[1] == 2:
        return np.abs(u[0])
    v = (corners[:, 2] - corners[:, 0]).T
    if len(u) == 2:
        return np.abs(u[0] * v[1] - u[1] * v[0]) / 2
    return np.linalg.norm(np.cross(u, v, axis=0), axis=0) / 2
