"""The orthographic view of a surface."""

import numpy as np

from otsampling._types import Floats

_THREE_QUARTER = np.array([[0.6, 0.5, 1], [-1, 0.5, 0.6], [-0.6, 0.5, -1], [0.3, 1, 0.5]])
"""Views to try in turn, with y up. No plane is edge-on to them all."""
_ENOUGH = 0.5  # of the area that the best of those views shows


def camera_axes(normals: Floats, view: tuple[float, ...] | None, up: str) -> Floats:
    """The rows right, up and toward the viewer, for triangles with these area-weighted normals."""
    upward = np.eye(3)["xyz".index(up)]
    if view is None:
        views = np.roll(_THREE_QUARTER, "xyz".index(up) - 1, axis=1)
        shown = np.abs(normals @ _unit(views).T).sum(axis=0)
        view = views[np.argmax(shown >= _ENOUGH * shown.max())]
    toward = _unit(np.array(view) / np.abs(view).max())
    if np.linalg.norm(np.cross(upward, toward)) < 1e-9:  # seen from straight above or below
        upward = np.roll(upward, -1)
    right = _unit(np.cross(upward, toward))
    return np.array([right, np.cross(toward, right), toward])


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
