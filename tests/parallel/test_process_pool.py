import contextlib
import copy
import gc
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from deap_fs._errors import InputError
from deap_fs.parallel._pools import Dispatcher
from deap_fs.parallel._process_pool import process_pool
from deap_fs.parallel._transport import PoolError
from tests.parallel.jobs import eventually, process_ids, watched_job

IMPORT = "from deap_fs.evaluation._process_pool import process_pool\n"


@pytest.fixture(scope="module")
def pool():
    with process_pool(2) as pool:
        yield pool


def ended(process_id):
    try:
        return psutil.Process(process_id).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_map_keeps_the_order(pool):
    assert pool.map(lambda x: time.sleep(x / 100) or x, iter([5, 0, 2, 1])) == [5, 0, 2, 1]
    assert pool.map(abs, []) == []


def test_an_error_shows_where_it_arose_and_leaves_the_pool_usable(pool):
    def reciprocal(x):
        return 1 / x

    with pytest.raises(ZeroDivisionError) as caught:
        pool.map(reciprocal, [1, 0, 2])
    assert "in reciprocal" in str(caught.value.__cause__)
    with pytest.raises(TypeError, match="cannot pickle"):
        pool.map(lambda x: (y for y in x), ["result"])
    assert pool.map(reciprocal, [1, 2]) == [1, 0.5]


def test_a_killed_worker_is_an_error_and_is_replaced(pool):
    with pytest.raises(PoolError, match="worker process died"):
        pool.map(lambda _: os.kill(os.getpid(), signal.SIGKILL), [0])
    assert pool.map(abs, range(-20, 0)) == list(range(20, 0, -1))


def test_long_work_that_was_abandoned_is_stopped(pool, tmp_path):
    def job(slow):
        if slow:
            (tmp_path / "busy").write_text(str(os.getpid()))
            time.sleep(600)

    results = Dispatcher(pool, job).run([False, True])
    next(results)
    assert eventually(lambda: process_ids(tmp_path / "busy"))
    results.close()
    assert eventually(lambda: ended(*process_ids(tmp_path / "busy")))


def test_workers_use_one_thread(pool):
    def threads(_):
        import numpy as np
        from threadpoolctl import threadpool_info

        np.ones(1)
        return {each["num_threads"] for each in threadpool_info()}, os.environ["OMP_NUM_THREADS"]

    assert pool.map(threads, [0]) == [({1}, "1")]


def test_workers_release_a_job_with_its_dispatcher(pool, tmp_path):
    dispatcher = Dispatcher(pool, watched_job(tmp_path))
    workers = sorted({worker for _, worker in dispatcher.run(range(8))})
    assert process_ids(tmp_path / "released") == []
    del dispatcher
    assert eventually(lambda: process_ids(tmp_path / "released") == workers)


def test_threads_can_share_the_pool(pool):
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda k: pool.map(lambda x: k * x, range(30)), range(4)))
    assert results == [[k * x for x in range(30)] for k in range(4)]


def test_a_copy_is_the_same_pool_and_a_pickle_is_none(pool):
    assert copy.deepcopy({"pool": pool})["pool"] is pool
    assert copy.copy(pool) is pool
    assert pickle.loads(pickle.dumps(pool)) is None


def test_closing_ends_a_busy_worker_and_the_call_that_waits_for_it(tmp_path):
    def job(_):
        (tmp_path / "busy").write_text(str(os.getpid()))
        time.sleep(600)

    with ThreadPoolExecutor(1) as thread, process_pool(1) as pool:
        call = thread.submit(pool.map, job, range(3))
        assert eventually(lambda: process_ids(tmp_path / "busy"))
    assert ended(*process_ids(tmp_path / "busy"))
    with pytest.raises(InputError, match="closed"):
        call.result()
    pool.close()
    with pytest.raises(InputError, match="closed"):
        pool.map(abs, [1])


def test_a_collected_pool_ends_its_workers():
    [worker] = process_pool(1).map(lambda _: os.getpid(), [0])
    gc.collect()
    assert ended(worker)


def test_no_workers_is_refused():
    with pytest.raises(InputError, match="n must be a number of workers"):
        process_pool(0)


@pytest.mark.parametrize("how", [["script.py"], ["-m", "script"], ["-c"], ["-"]], ids=" ".join)
def test_a_script_needs_no_main_guard(tmp_path, how):
    script = f"""{IMPORT}
print("once", flush=True)
class Model:
    def fit(self, x):
        print("in the worker")
        self.x = x
        return self
pool = process_pool(1)
[model] = pool.map(Model().fit, [3])
print(isinstance(model, Model), model.x)
"""
    (tmp_path / "script.py").write_text(script)
    command = [sys.executable, *how, script]
    run = subprocess.run(command, input=script, cwd=tmp_path, capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("once\nin the worker\nTrue 3\n", "")


@pytest.mark.skipif(sys.platform != "linux", reason="the job holds the GIL")
@pytest.mark.parametrize("ending", ["Ctrl-C", "Ctrl-C at the start", "kill -9", "exit"])
def test_no_process_or_traceback_outlasts_the_script(ending):
    script = f"""{IMPORT}
import signal
from deap_fs.parallel._pools import Dispatcher
signal.signal(signal.SIGINT, signal.default_int_handler)
def job(slow):
    if slow:
        print("busy", flush=True)
        sum(range(10**11))
try:
    results = Dispatcher(process_pool(2), job).run([False, True])
    print("started", flush=True)
    next(results)
    input() if {ending == "exit"} else next(results)
except KeyboardInterrupt:
    pass
"""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], start_new_session=True, **pipes) as run:
        try:
            assert run.stdout.readline() == b"started\n"
            if ending != "Ctrl-C at the start":
                assert run.stdout.readline() == b"busy\n"
            family = psutil.Process(run.pid).children(recursive=True)
            if ending == "kill -9":
                run.kill()
            elif ending != "exit":
                os.killpg(run.pid, signal.SIGINT)
            _, errors = run.communicate(b"\n", timeout=30)
            assert errors == b""
            assert len(family) >= 2
            assert eventually(lambda: all(ended(process.pid) for process in family))
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)
            raise
