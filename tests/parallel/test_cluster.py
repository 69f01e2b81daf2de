import contextlib
import gc
import os
import signal
import socket
import subprocess
import sys
import time

import pytest
from sklearn import config_context

from deap_fs._errors import InputError
from deap_fs.parallel import _cluster
from deap_fs.parallel._cluster import connect
from deap_fs.parallel._pools import Dispatcher
from deap_fs.parallel._transport import PoolError
from tests.parallel.jobs import eventually, output_setting, process_ids, watched_job

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


def local_cluster(n_workers, processes=True):
    return distributed.LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        processes=processes,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as cluster, connect(cluster.scheduler_address) as client:
        client.wait_for_workers(2)
        yield client


def test_closures_run_and_dispatchers_keep_their_own_jobs(client):
    first, second = (Dispatcher(client, lambda x, k=k: (k, x())) for k in range(2))
    items = [lambda x=x: x for x in range(5)]
    firsts, seconds = zip(*zip(first.run(items), second.run(items), strict=True), strict=True)
    assert dict(firsts) == {x: (0, x) for x in range(5)}
    assert dict(seconds) == {x: (1, x) for x in range(5)}
    assert first.width == 2


def test_every_worker_loads_the_job_once_and_releases_it(client, tmp_path):
    dispatcher = Dispatcher(client, watched_job(tmp_path))
    workers = sorted({worker for _ in range(3) for _, worker in dispatcher.run(range(4))})
    assert len(workers) == 2
    assert process_ids(tmp_path / "loaded") == workers
    del dispatcher
    gc.collect()
    assert eventually(lambda: process_ids(tmp_path / "released") == workers)


def test_an_error_keeps_its_type_and_cancels_the_rest(client, tmp_path):
    def job(item):
        if item == 0:
            raise InputError("bad cell")
        (tmp_path / str(item)).touch()
        time.sleep(0.05)

    with pytest.raises(InputError, match=r"^bad cell$"):
        list(Dispatcher(client, job).run(range(200)))
    assert dict(Dispatcher(client, abs).run([-1, -2])) == {0: 1, 1: 2}
    assert len(list(tmp_path.iterdir())) < 150


def test_a_worker_without_the_package_is_named(client):
    def hide():
        sys.hidden = sys.modules.pop("deap_fs.parallel._transport", None)
        sys.modules["deap_fs.parallel._transport"] = None

    def restore():
        del sys.modules["deap_fs.parallel._transport"]
        if sys.hidden:
            sys.modules["deap_fs.parallel._transport"] = sys.hidden

    client.run(hide)
    try:
        with pytest.raises(InputError, match="install deap-fs"):
            list(Dispatcher(client, abs).run(range(4)))
    finally:
        client.run(restore)


def test_a_worker_killed_midway_loses_nothing(client, tmp_path):
    def job(item):
        if item == 0 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return item * item

    dispatcher = Dispatcher(client, job)
    assert dict(dispatcher.run([2, 3])) == {0: 4, 1: 9}
    assert sorted(dispatcher.run(range(12))) == [(x, x * x) for x in range(12)]
    assert (tmp_path / "killed").exists()
    assert dict(dispatcher.run([4, 5])) == {0: 16, 1: 25}


@pytest.mark.parametrize("lost", ["scheduler", "workers"])
def test_losing_the_cluster_midway_is_an_error(monkeypatch, lost):
    monkeypatch.setattr(_cluster, "_PATIENCE", 2)
    with (
        # Closing a cluster waits this long for a scheduler that has gone.
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),
        local_cluster(1, processes=False) as cluster,
        connect(cluster.scheduler_address) as client,
    ):
        results = Dispatcher(client, time.sleep).run([0.05] * 500)
        next(results)
        if lost == "scheduler":
            cluster.sync(cluster.scheduler.close)
        else:
            cluster.scale(0)
        with pytest.raises(PoolError, match="lost" if lost == "scheduler" else "no worker"):
            list(results)


def test_a_scheduler_without_workers_is_refused(monkeypatch):
    monkeypatch.setattr(_cluster, "_FIRST_WORKER_WAIT", 0.2)
    with local_cluster(0) as cluster, pytest.raises(InputError, match="has no worker"):
        connect(cluster.scheduler_address).__enter__()


@pytest.mark.parametrize("listening", [False, True])
def test_an_unreachable_scheduler_is_refused(monkeypatch, listening):
    monkeypatch.setattr(_cluster, "_CONNECT_WAIT", 0.3)
    with contextlib.closing(socket.socket()) as port:
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        with pytest.raises(InputError, match="No Dask scheduler answers"):
            connect(f"tcp://127.0.0.1:{port.getsockname()[1]}").__enter__()


@pytest.mark.parametrize(
    "address",
    [
        "",
        None,
        "127.0.0.1",
        "tcp://",
        "tcp://:1",
        "tcp://127.0.0.1:x",
        "127.0.0.1:99999",
        "no://x:1",
    ],
)
def test_a_malformed_address_is_refused_before_connecting(monkeypatch, address):
    monkeypatch.setattr(distributed, "Client", lambda *_, **__: pytest.fail("it connected"))
    with pytest.raises(InputError, match="tcp://HOST:PORT"):
        connect(address).__enter__()


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r'pip install "\.\[dask\]"'):
        connect("").__enter__()


def test_the_heavy_packages_are_not_imported_unless_used():
    script = """
import sys
import deap_fs.parallel._cluster, deap_fs.parallel._pools
print({"dask", "distributed", "numba", "sklearn"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_workers_have_the_settings_of_scikit_learn(client):
    with config_context(transform_output="pandas"):
        assert dict(Dispatcher(client, output_setting).run([0])) == {0: "pandas"}
