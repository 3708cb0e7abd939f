"""One function over the whole target as a control variate, by cross-fitting.

The replicates are split into folds. For each fold, a function P with a known integral is fitted to
the values in the other folds: a polynomial, or in a box a product of one polynomial for each axis.
A rule Q of this fold then gives

    Q f − (Q P − ∫P).

P does not depend on Q, so the bracket, its defect, has mean 0 whatever f is.
"""

import numpy as np

from otsampling.integration.polynomial import family_for, polynomial_fits
from otsampling.integration.separable import product_fits
from otsampling.integration.sums import Replicate, Sums
from otsampling.targets.base import Target

LEAST_REPLICATES = 4
"""With fewer, the others' spread cannot tell whether a fit helps."""
_FOLDS = 8
_INFLATION = 1.3  # the noise of the fits is shared by the folds, which at most doubles the variance
_MOST_FACTORS = 48  # components × dimension, since each has a fit of its own in a product


def controlled(
    target: Target, replicates: list[Replicate], sums: Sums, *, mean: bool, in_box: bool
) -> Sums:
    """The corrected sums. ``in_box`` says that the rules integrate over the whole bounding box."""
    count, shape = len(replicates), sums.integral.shape
    family = family_for(target, sum(len(r.nodes) for r in replicates), mean, in_box)
    if family is None:
        return sums
    plain, size = sums.integral.reshape(count, -1), sums.magnitude.reshape(count, -1)
    values = [r.rows(plain.shape[1]) for r in replicates]
    if family.by_density:
        values = [
            v / np.where(r.density, r.density, 1) for v, r in zip(values, replicates, strict=True)
        ]
    elif mean and not target.uniform:  # the measure is one more integral to correct
        plain, size = (np.column_stack([part, sums.measure]) for part in (plain, size))
        values = [np.vstack([v, r.density]) for v, r in zip(values, replicates, strict=True)]
    unit = np.abs(size).max(axis=0) + np.finfo(float).tiny  # keeps squares within float64
    total = np.abs(sums.measure).mean() if family.by_density else target.area
    scaled = [
        Replicate(
            target.frame.inward(r.nodes), r.weights / total, (v.T / unit).T * total, r.density
        )
        for v, r in zip(values, replicates, strict=True)
    ]
    folds = [slice(fold, None, _FOLDS) for fold in range(min(count, _FOLDS))]
    fits = [polynomial_fits(family, scaled, plain / unit, folds)]
    if in_box and not family.by_density and len(unit) * target.dimension <= _MOST_FACTORS:
        fits.append(product_fits(family.basis.corners, scaled, plain / unit, folds))

    corrected, size = plain.copy(), size.copy()
    used = np.zeros(len(unit))  # the share of the folds that have a fit
    for fold, *candidates in zip(folds, *fits, strict=True):
        best = np.argmin([candidate.spread for candidate in candidates], axis=0)
        corrected[fold] -= unit * np.choose(best, [c.defects[fold] for c in candidates])
        size[fold] = np.maximum(size[fold], unit * np.choose(best, [c.size for c in candidates]))
        used += (np.choose(best, [c.size for c in candidates]) > 0) / len(folds)
    columns = sums.integral[0].size
    measure = corrected[:, -1].real if len(unit) > columns else sums.measure
    if mean and target.uniform:
        measure = np.full(count, target.area)
    return Sums(
        corrected[:, :columns].reshape(shape),
        size[:, :columns].reshape(shape),
        measure,
        (_INFLATION ** used[:columns]).reshape(shape[1:]),
    )
