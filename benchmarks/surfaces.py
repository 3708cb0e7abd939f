"""Sample a surface beside trimesh and point-cloud-utils: time, count, spacing and distance.

python benchmarks/surfaces.py MESH [N]

Needs `pip install trimesh point-cloud-utils`. Figures are medians over five seeds. The exit status
is 1 unless ours is as fast as the Lloyd sampler, and closest among those with about N points.
"""

import sys
import time

import numpy as np
import point_cloud_utils as pcu
import trimesh
from scipy.spatial import KDTree

import otsampling as ots

SEEDS = range(1, 6)
SAME_COUNT = 0.05
OURS, LLOYD = "otsampling", "point-cloud-utils, Lloyd"


def ours(vertices, faces, n, seed):
    return ots.sample(n, ots.Target.mesh(vertices, faces), rng=seed).points


def lloyd(vertices, faces, n, seed):
    return pcu.sample_mesh_lloyd(vertices, faces, n)


def poisson_disk(vertices, faces, n, seed):
    face, barycentric = pcu.sample_mesh_poisson_disk(vertices, faces, n, random_seed=seed)
    return pcu.interpolate_barycentric_coords(faces, face, barycentric, vertices)


def poisson_disk_asked_for_fewer(vertices, faces, n, seed):
    """It returns far more points than asked, and more points lower the distance by themselves."""
    ask = n
    for _ in range(3):
        points = poisson_disk(vertices, faces, ask, seed)
        if abs(len(points) / n - 1) < SAME_COUNT:
            break
        ask = round(ask * n / len(points))
    return points


def rejection(vertices, faces, n, seed):
    mesh = trimesh.Trimesh(vertices, faces, process=False)
    return trimesh.sample.sample_surface_even(mesh, n, seed=seed)[0]


SAMPLERS = {
    OURS: ours,
    LLOYD: lloyd,
    "point-cloud-utils, Poisson disk": poisson_disk,
    "The same, asked again for fewer": poisson_disk_asked_for_fewer,
    "trimesh, `sample_surface_even`": rejection,
}


def measure(sampler, target, n, seed):
    """Seconds, count, least and mean spacing over a hexagonal lattice's, and n·W₂² / area."""
    vertices, faces = np.array(target.vertices), np.array(target.faces)
    start = time.perf_counter()
    points = sampler(vertices, faces, n, seed)
    seconds, count = time.perf_counter() - start, len(points)
    gaps = KDTree(points).query(points, 2)[0][:, 1] / np.sqrt(2 * target.area / (3**0.5 * count))
    energy = count * ots.transport(points, target).wasserstein ** 2 / target.area
    return seconds, count, gaps.min(), gaps.mean(), energy


def main(path, n=10_000):
    target, n = ots.read_target(path), int(n)
    ots.sample(1000, target, rng=0)  # compiles
    runs = [[measure(each, target, n, seed) for each in SAMPLERS.values()] for seed in SEEDS]
    rows = dict(zip(SAMPLERS, np.median(runs, axis=0), strict=True))
    print("| Sampler | Seconds | Points | δ | δ̄ | n·W₂² / area |\n" + "|---" * 6 + "|")
    for name, row in rows.items():
        print("| {} | {:.3f} | {:,.0f} | {:.2f} | {:.2f} | {:.4f} |".format(name, *row))
    alike = [name for name, row in rows.items() if abs(row[1] / n - 1) < SAME_COUNT]
    closest = min(alike, key=lambda name: rows[name][4] / rows[name][1])
    return int(closest != OURS or rows[OURS][0] > rows[LLOYD][0])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
