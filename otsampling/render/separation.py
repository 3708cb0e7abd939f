"""A colour picture as the share of the paper that each of several translucent inks covers.

Inks whose dots are independent leave, in each channel, the light Π (1 − cover · absorption):
Neugebauer's model with Demichel's weights. On black paper, light and dark change places.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from otsampling._types import Floats, Indices

_NODES = 17  # along each axis of the table of colours
_SWEEPS = 12
_DARKEST = 0.1  # errors are weighted by 1 / (light + this), roughly as the eye sees them
_FAINTEST = 1e-3  # a smaller cover is round-off


def separated(ink: Floats, pens: Floats) -> Floats:
    """(k, rows, columns) covers, from what (3, rows, columns) pixels and (k, 3) pens absorb."""
    nodes = np.indices((_NODES,) * 3).reshape(3, -1).T / (_NODES - 1)
    tables = _fit(1 - nodes, pens).T.astype(np.float32)
    covers = np.zeros((len(pens), *ink.shape[1:]), np.float32)
    for corner, weight in _simplex(ink * np.float32(_NODES - 1)):
        covers += weight * tables[:, corner]
    return np.where(covers < _FAINTEST, 0, np.minimum(covers, 1))


def _simplex(places: Floats) -> Iterator[tuple[Indices, Floats]]:
    """The nodes and weights of tetrahedral interpolation, in which a grey mixes only greys."""
    lower = np.minimum(places.astype(np.int32), _NODES - 2)
    rest, strides = places - lower.astype(np.float32), np.array([_NODES**2, _NODES, 1])
    ends: list[Any] = [np.float32(1), *np.sort(rest, axis=0)[::-1], np.float32(0)]
    for high, low in pairwise(ends):
        yield np.tensordot(strides, lower + (rest >= high), 1), high - low


def _fit(light: Floats, pens: Floats) -> Floats:
    """(m, k) covers for (m, 3) colours, by least squares on one pen at a time.

    The darkest pen goes first, so that it does all that it can: grey is black ink alone.
    """
    covers, weights = np.zeros((len(light), len(pens))), 1 / (light + _DARKEST) ** 2
    first, *_ = order = np.argsort(-pens.sum(axis=1), kind="stable")
    absorbs = pens[first] > 0
    covers[:, first] = ((1 - light[:, absorbs]) / pens[first, absorbs]).min(axis=1).clip(0, 1)
    for pen in np.tile(np.roll(order, -1), _SWEEPS):
        others = np.delete(1 - covers[:, :, None] * pens, pen, axis=1).prod(axis=1)
        slope = others * pens[pen]
        gain, cost = (
            (weights * slope * (others - light)).sum(axis=1),
            (weights * slope**2).sum(axis=1),
        )
        covers[:, pen] = np.divide(gain, cost, np.zeros(len(light)), where=cost > 1e-12).clip(0, 1)
    return covers
