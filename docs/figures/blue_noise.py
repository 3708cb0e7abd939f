"""Five samplers side by side on the unit torus: the figure and table of the page on blue noise."""

import numpy as np
from _drawing import save_small
from matplotlib.figure import Figure
from scipy.spatial import KDTree
from scipy.stats import qmc

import otsampling as ots

COUNT, SEEDS = 1024, range(16)
TORUS = ots.Target.box((0, 0), (1, 1), periodic=True)
LLOYD_MOVES = 200


def poisson_disk(rng):
    """Dart throwing, with a radius at which 1024 darts nearly jam. SciPy's does not wrap round."""
    radius = 0.75 * np.sqrt(2 / (np.sqrt(3) * COUNT))
    points = rng.random((1, 2))
    while len(points) < COUNT:
        darts = rng.random((COUNT, 2))
        darts = darts[KDTree(points, boxsize=1).query(darts)[0] > radius]
        later = KDTree(darts, boxsize=1).query_pairs(radius, output_type="ndarray")[:, 1]
        points = np.vstack([points, np.delete(darts, later, axis=0)])
    return points[:COUNT]


def lloyd(rng):
    """The classical relaxation: Voronoi cells, with no weights to equalise their areas."""
    points = rng.random((COUNT, 2))
    for _ in range(LLOYD_MOVES):
        points = ots.power_diagram(points, target=TORUS).barycenters
    return points


SAMPLERS = {
    "Random": lambda rng: rng.random((COUNT, 2)),
    "Sobol": lambda rng: qmc.Sobol(2, rng=rng).random(COUNT),
    "Poisson disk": poisson_disk,
    "Lloyd": lloyd,
    "otsampling": lambda rng: ots.sample(COUNT, TORUS, rng=rng).points,
}


def main():
    figure = Figure((13, 7.4), dpi=100, layout="constrained")
    columns = figure.subplots(3, len(SAMPLERS), sharey="row", height_ratios=(1, 1, 0.75)).T
    for (name, sampler), (dots, image, curve) in zip(SAMPLERS.items(), columns, strict=True):
        sets = [sampler(np.random.default_rng(seed)) for seed in SEEDS]
        figures = ots.analysis.summary(sets, TORUS)
        print(f"| {name} |", " | ".join(text for _, text in figures.lines()[2:]), "|")
        spectrum = ots.analysis.spectrum(sets, TORUS)
        ots.plot.points(sets[0], dots, target=TORUS).set_title(name)
        dots.set(xlim=(0, 1), ylim=(0, 1), xticks=[], yticks=[])
        ots.plot.spectrum(spectrum, image).set(xlabel="", xticks=[], yticks=[])
        ots.plot.spectrum(spectrum, curve, view="radial").set(ylim=(1e-17, 100))
        curve.label_outer()
    columns[0, 0].set_ylabel("points")
    columns[0, 1].set_ylabel("mean periodogram")
    save_small(figure, "blue_noise.png", 64)


if __name__ == "__main__":
    main()
