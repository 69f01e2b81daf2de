import copy
import multiprocessing
import multiprocessing.pool
import operator
import pickle
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import joblib
import multiprocess
import numpy as np
import pytest
from sklearn import config_context
from threadpoolctl import threadpool_info, threadpool_limits

from deap_fs._errors import InputError
from deap_fs.parallel._cores import n_workers
from deap_fs.parallel._pools import Dispatcher, thread_pool
from deap_fs.parallel._process_pool import process_pool
from tests.parallel.jobs import output_setting, process_ids, watched_job


class ToyPool:
    def map(self, function, items):
        return [function(item) for item in items]


class MapOnly:
    def __init__(self, pool):
        self.map = pool.map


THREADS = ["thread executor", "thread pool"]
PROCESSES = ["ours", "process executor", "multiprocessing", "multiprocess", "map of processes"]
IN_PROCESS = ["none", "toy", *THREADS]
EVERY = IN_PROCESS + PROCESSES


@pytest.fixture(scope="module")
def pools():
    spawn = multiprocessing.get_context("spawn")
    with (
        process_pool(2) as ours,
        ThreadPoolExecutor(2) as thread_executor,
        multiprocessing.pool.ThreadPool(2) as threads,
        ProcessPoolExecutor(2, spawn) as process_executor,
        spawn.Pool(2) as standard,
        multiprocess.get_context("spawn").Pool(2) as with_dill,
    ):
        yield {
            "none": None,
            "toy": ToyPool(),
            "thread executor": thread_executor,
            "thread pool": threads,
            "ours": ours,
            "process executor": process_executor,
            "multiprocessing": standard,
            "multiprocess": with_dill,
            "map of processes": MapOnly(standard),
        }


@pytest.fixture
def pool(pools, request):
    return pools[request.param]


def on(kinds):
    return pytest.mark.parametrize("pool", kinds, indirect=True)


@on(EVERY)
def test_closures_and_local_classes_travel_both_ways(pool):
    class Box:
        def __init__(self, value):
            self.value = value

    offset = np.arange(3)
    dispatcher = Dispatcher(pool, lambda box: Box(box.value + offset.sum()))
    for size in (0, 1, 9):
        results = list(dispatcher.run(Box(value) for value in range(size)))
        assert sorted((at, box.value) for at, box in results) == [(v, v + 3) for v in range(size)]
        assert all(isinstance(box, Box) for _, box in results)


@on(EVERY)
def test_none_is_a_result(pool):
    dispatcher = Dispatcher(pool, lambda _: None)
    assert [list(dispatcher.run([1])) for _ in range(2)] == [[(0, None)]] * 2


@on(EVERY)
def test_dispatchers_that_share_a_pool_keep_their_own_jobs(pool):
    dispatchers = [Dispatcher(pool, lambda x, k=k: (k, x)) for k in range(11)]
    for _ in range(2):
        interleaved = list(zip(*(each.run(range(3)) for each in dispatchers), strict=True))
        for k, results in enumerate(zip(*interleaved, strict=True)):
            assert dict(results) == {x: (k, x) for x in range(3)}


@on(EVERY)
def test_an_exception_keeps_its_type_and_message(pool):
    class Particular(Exception):
        def __init__(self, row, column):
            super().__init__(f"row {row}, column {column}")
            self.unpicklable = threading.Lock()

    class Reworded(Exception):
        def __init__(self, name):
            super().__init__(f"no {name}")

    def job(case):
        if case < 3:
            raise [InputError("bad cell"), Particular(1, 2), Reworded("rows")][case]
        return case

    dispatcher = Dispatcher(pool, job)
    expected = [(InputError, "bad cell"), (Particular, "row 1, column 2"), (Reworded, "no rows")]
    for case, (kind, message) in enumerate(expected):
        with pytest.raises(kind) as caught:
            list(dispatcher.run([5, case]))
        assert str(caught.value) == message
    assert list(dispatcher.run([7])) == [(0, 7)]


@on(IN_PROCESS)
def test_nothing_is_pickled_within_one_process(pool):
    lock = threading.Lock()
    assert dict(Dispatcher(pool, lambda item: item is lock).run([lock])) == {0: True}


@on(PROCESSES)
def test_a_job_that_cannot_be_pickled_is_refused(pool):
    lock = threading.Lock()
    with pytest.raises(InputError, match=r"cannot be sent.*lock"):
        list(Dispatcher(pool, lambda _: lock.locked()).run([1]))


@on(PROCESSES)
def test_each_worker_unpickles_the_job_once(pool, tmp_path):
    dispatcher = Dispatcher(pool, watched_job(tmp_path))
    workers = {worker for size in (1, 6, 6) for _, worker in dispatcher.run(range(size))}
    assert process_ids(tmp_path / "loaded") == sorted(workers)


@on([*THREADS, *PROCESSES[:-1]])
def test_results_come_as_they_finish(pool, tmp_path):
    def job(waits):
        for _ in range(3000):
            if not waits or (tmp_path / "go").exists():
                return
            time.sleep(0.01)

    dispatcher = Dispatcher(pool, job)
    results = dispatcher.run([True, False])
    assert next(results) == (1, None)
    (tmp_path / "go").touch()
    assert list(results) == [(0, None)]
    assert dispatcher.width == 2


@on(["none", *THREADS, *PROCESSES[:-1]])
@pytest.mark.parametrize("fails", [False, True])
def test_leaving_early_cancels_what_has_not_started(pool, tmp_path, fails):
    def job(item):
        if fails and item == 0:
            raise KeyError(item)
        (tmp_path / str(item)).touch()
        time.sleep(0.03)

    results = Dispatcher(pool, job).run(range(200))
    if fails:
        with pytest.raises(KeyError):
            list(results)
    else:
        next(results)
        del results
    # Work that was still queued would run before this does.
    list(Dispatcher(pool, abs).run([1, 2]))
    assert len(list(tmp_path.iterdir())) < 150


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_has_the_job_and_no_pool(pools, duplicate):
    twin = duplicate(Dispatcher(pools["thread executor"], operator.neg))
    assert twin.width == 1
    assert list(twin.run([1, 2])) == [(0, -1), (1, -2)]


@pytest.mark.parametrize("wrong", [4, "threads", ThreadPoolExecutor])
def test_what_is_not_a_pool_is_refused(wrong):
    with pytest.raises(InputError, match="pool must be an object with a map method"):
        Dispatcher(wrong, abs)


@pytest.mark.parametrize("n_jobs", [None, 1, 3, np.int64(2), -1, -2, -1000])
def test_n_jobs_means_what_it_does_in_joblib(n_jobs):
    assert n_workers(n_jobs) == joblib.effective_n_jobs(n_jobs)


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2", True])
def test_a_meaningless_n_jobs_is_refused(n_jobs):
    with pytest.raises(InputError, match="n_jobs must be"):
        n_workers(n_jobs)


def library_threads(_=None):
    return {library["num_threads"] for library in threadpool_info()}


def test_one_thread_needs_no_pool():
    with thread_pool(1) as threads:
        assert threads is None


def test_a_thread_pool_caps_blas_and_openmp_only_while_it_lives():
    import sklearn.neighbors  # noqa: F401  (loads OpenMP)

    with threadpool_limits(2):
        with thread_pool(2) as threads:
            assert list(threads.map(library_threads, range(2))) == [{1}, {1}]
        assert library_threads() == {2}


def test_overlapping_thread_pools_restore_blas_in_any_order():
    def blas():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with threadpool_limits(2):
        first, second = thread_pool(2), thread_pool(2)
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas() == {1}
        second.__exit__(None, None, None)
        assert blas() == {2}


def test_pools_of_two_threads_keep_blas_capped_until_the_last_ends():
    def blas():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    def set_from_a_thread_that_ends(limits):
        with ThreadPoolExecutor(1) as passing:
            return passing.submit(lambda: threadpool_limits(limits, "blas")).result()

    before = max(blas())
    set_from_a_thread_that_ends(2)
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        first, second = thread_pool(2), thread_pool(2)
        one.submit(first.__enter__).result()
        other.submit(second.__enter__).result()
        one.submit(first.__exit__, None, None, None).result()
        during = blas()
        other.submit(second.__exit__, None, None, None).result()
        after = blas()
    set_from_a_thread_that_ends(before)
    assert (during, after) == ({1}, {2})


def test_an_interrupted_thread_pool_does_not_wait():
    release, futures = threading.Event(), []

    def interrupted():
        with thread_pool(2) as threads:
            futures.extend(threads.submit(release.wait, 30) for _ in range(5))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert all(future.cancelled() for future in futures[2:])
    assert not any(future.done() and not future.cancelled() for future in futures)
    release.set()


@pytest.mark.parametrize("name", EVERY)
def test_workers_have_the_settings_of_scikit_learn_as_they_are_at_each_run(pools, name):
    dispatcher = Dispatcher(pools[name], output_setting)
    for setting in ("pandas", "default"):
        with config_context(transform_output=setting):
            assert dict(dispatcher.run(range(3))) == dict.fromkeys(range(3), setting)


def test_the_map_of_our_pool_carries_the_settings_too(pools):
    with config_context(transform_output="pandas"):
        assert pools["ours"].map(output_setting, range(2)) == ["pandas"] * 2


def test_the_default_settings_make_no_worker_import_scikit_learn():
    with process_pool(1) as pool:
        assert pool.map(lambda name: name in sys.modules, ["sklearn"]) == [False]
