"""Run workloads with sdot, in its own environment: a pickled request in, a pickled answer out."""

import os
import pickle
import sys
import time

import numpy as np
from workloads import LLOYD_MOVES, LLOYD_TOL, TOL

os.environ["LOOM_EXTERNALS"] = "0"  # or it would download Eigen
answers = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)  # whatever sdot prints stays out of the answers

import sdot  # noqa: E402


def diagram(points, image):
    walls = sdot.box_half_spaces([0] * points.shape[1], [1] * points.shape[1])
    cells = sdot.PowerDiagram(points, np.zeros(len(points)), boundaries=walls, kernel_dtype="FP64")
    masses, *_ = [np.asarray(moment) for moment in cells.moments]
    return masses


def solve(points, image):
    target = sdot.Box() if image is None else sdot.Image(image)
    problem = sdot.OtProblem(sdot.SumOfDiracs(points), target)
    return np.asarray(problem.solve(sdot.Iterative(tol=TOL / len(points))).weights)


def lloyd(points, image):
    problem = sdot.OtProblem(sdot.SumOfDiracs(points), sdot.Box())
    for _ in range(LLOYD_MOVES):
        points = np.asarray(problem.solve(sdot.Iterative(tol=LLOYD_TOL / len(points))).barycenters)
        problem.source = sdot.SumOfDiracs(points)
    return points


def sample(points, image):
    return np.asarray(sdot.quantization(sdot.Box(), points))


JOBS = {job.__name__: job for job in (diagram, solve, lloyd, sample)}

while sys.stdin.buffer.peek(1):
    workload, seed = pickle.load(sys.stdin.buffer)
    inputs = workload.sites(seed), workload.image()
    start = time.perf_counter()
    answer = JOBS[workload.job](*inputs)
    seconds = time.perf_counter() - start
    pickle.dump((seconds, answer.tobytes()), answers)
    answers.flush()
