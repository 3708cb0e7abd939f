import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import otsampling as ots


@pytest.fixture(scope="module")
def targets(meshes):
    return [
        ots.Target.box((0, 0), (2, 1), periodic=True),
        ots.read_target(meshes / "crescent.obj", density=[[1, 2], [3, 0.5]]),
        ots.Target.box((0, 0), (1, 1), density=np.hypot),
    ]


def assert_serial_bits(targets, **where):
    for target in targets:
        seeds = np.random.default_rng(7).spawn(3)
        serial = [ots.sample(150, target, rng=seed, workers=1).points for seed in seeds]
        assert np.array_equal(ots.sample_many(3, 150, target, rng=7, **where), serial)


@pytest.mark.parametrize("workers", [1, 2, 5])
def test_threads_give_the_serial_bits(targets, workers):
    assert_serial_bits(targets, workers=workers)


def test_a_process_pool_gives_the_serial_bits(targets):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert_serial_bits(targets, executor=pool)


def test_a_dask_cluster_gives_the_serial_bits(targets):
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        assert_serial_bits(targets, executor=client.get_executor())


def test_sets_differ_and_do_not_depend_on_how_many_follow():
    seed = np.random.SeedSequence(3)
    few, more = (ots.sample_many(count, 20, rng=seed) for count in (2, 4))
    assert np.array_equal(few, more[:2])
    assert len(np.unique(more)) == more.size


def test_a_generator_moves_on():
    rng = np.random.default_rng(0)
    assert not np.isin(ots.sample_many(2, 5, rng=rng), ots.sample_many(2, 5, rng=rng)).any()


def test_options_reach_the_sampler():
    sets = ots.sample_many(2, 2, ots.Target.box([0], [1]), init=[[0.1], [0.2]], masses=[1, 3])
    np.testing.assert_allclose(sets[..., 0], [[1 / 8, 5 / 8]] * 2, atol=1e-3)


@pytest.mark.parametrize("index", range(4))
def test_targets_and_results_pickle(targets, index):
    result = ots.sample(30, [*targets, ots.Target.sphere()][index], rng=0)
    copy = pickle.loads(pickle.dumps(result))
    for name in ("points", "power_weights", "masses", "barycenters", "wasserstein"):
        assert np.array_equal(getattr(copy, name), getattr(result, name))
    assert np.array_equal(copy.locate(result.points), result.locate(result.points))
    assert np.array_equal(ots.sample(30, copy.target, rng=0).points, result.points)
    assert not copy.points.flags.writeable


def test_an_error_in_a_set_comes_back_from_the_executor():
    with ThreadPoolExecutor(1) as pool, pytest.raises(ValueError, match="tol"):
        ots.sample_many(3, 10, executor=pool, tol=-1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"count": 0}, "count must"),
        ({"count": 10**6, "n": 10**6}, "count × n × d is too large"),
        ({"executor": 4}, "executor must"),
        ({"workers": 0}, "workers must"),
        ({"target": ots.Target.box([0] * 4, [1] * 4)}, "sample_sliced"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        ots.sample_many(**{"count": 2, "n": 10, **arguments})
