import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from otsampling import Target, sample
from tests.domains import HOLED_L


def bits(target=HOLED_L, workers=2):
    result = sample(9000, target, rng=0, iterations=2, workers=workers)
    return result.points.tobytes() + result.power_weights.tobytes()


def test_the_number_of_workers_changes_no_bit(target):
    assert bits(target, 1) == bits(target, 2) == bits(target, 5)


def test_two_threads_can_share_a_target():
    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(bits, [Target.polygon(HOLED_L)] * 4)) == {bits()}


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
def test_a_forked_child_works():
    expected = bits()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(bits).get(timeout=60) == expected


def test_no_thread_outlives_its_call():
    bits()
    assert not [each for each in threading.enumerate() if each.name.startswith("otsampling")]
