"""One worker process of `process_pool`: how it starts, what it runs, and how it ends."""

import contextlib
import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any

import multiprocess
from multiprocess import resource_tracker, spawn
from threadpoolctl import threadpool_limits

from deap_fs.parallel._transport import Delivery

_NAME = "deap-fs worker"
_ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "BLIS_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    # An estimator's own n_jobs must not start processes, which would outlive a killed worker.
    "JOBLIB_MULTIPROCESSING": "0",
    "LOKY_MAX_CPU_COUNT": "1",
}
_starting = threading.Lock()


def start_worker() -> tuple[Any, Any]:
    """Return a new process and the connection to it."""
    # Spawn, because a fork hangs once OpenMP has run.
    context = multiprocess.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,), name=_NAME, daemon=True)
    with theirs, _starting, _without_main_module(), _without_interrupts():
        process.start()
    return process, ours


@contextlib.contextmanager
def _without_main_module() -> Iterator[None]:
    """Keep a worker from running the user's script again: cloudpickle sends what it needs of it."""
    original = spawn.get_preparation_data

    def preparation(name: str) -> dict[str, Any]:
        data = original(name)
        if name == _NAME:
            data.pop("init_main_from_name", None)
            data.pop("init_main_from_path", None)
        return data

    spawn.get_preparation_data = preparation
    try:
        yield
    finally:
        spawn.get_preparation_data = original


@contextlib.contextmanager
def _without_interrupts() -> Iterator[None]:
    """Let the worker inherit a blocked SIGINT, so that Ctrl-C during its imports prints nothing."""
    if sys.platform == "win32":
        yield
        return
    # Starting the tracker unblocks SIGINT, so it goes first.
    resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(connection: Any) -> None:
    """Obey ("keep", token, payload), ("drop", token, b"") and ("run", token, item)."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _end_with_parent()
    # The variables cap the libraries that load later; threadpoolctl, those already loaded.
    os.environ.update(_ONE_THREAD)
    threadpool_limits(1)
    jobs: dict[str, Delivery] = {}
    with contextlib.suppress(EOFError, OSError):
        while True:
            order, token, data = pickle.loads(connection.recv_bytes())
            if order == "keep":
                jobs[token] = Delivery(data)
            elif order == "drop":
                del jobs[token]
            else:
                outcome = jobs[token](data)
                # A worker ends by being killed, which would lose what the job has printed.
                with contextlib.suppress(AttributeError, OSError, ValueError):
                    sys.stdout.flush()
                connection.send_bytes(outcome)


def _end_with_parent() -> None:
    parent, parent_id = multiprocess.parent_process(), os.getppid()

    def watch() -> None:
        # A fork of the parent keeps the sentinel open, so the parent's id is watched too.
        while parent.is_alive() and os.getppid() == parent_id:
            parent.join(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    if sys.platform == "linux":
        import fcntl

        # A job that holds the GIL blocks that thread, so SIGIO kills us when the pipe closes.
        signal.signal(signal.SIGIO, signal.SIG_DFL)
        fcntl.fcntl(parent.sentinel, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(parent.sentinel, fcntl.F_SETFL, os.O_ASYNC)
