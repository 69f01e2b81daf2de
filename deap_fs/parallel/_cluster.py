"""Running a job on a Dask cluster. `distributed` is optional, and is imported only when used."""

import asyncio
import contextlib
import logging
import operator
import pickle
import time
import uuid
import warnings
from collections import Counter, deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from typing import Any

from deap_fs._errors import InputError
from deap_fs.parallel._transport import (
    Delivery,
    Payload,
    PoolError,
    missing_package,
    pack,
    unpack,
)

# Seconds to wait for the scheduler and for its first worker; then, during a run, the longest time
# without a reply or a worker, and the polling interval.
_CONNECT_WAIT = 4
_FIRST_WORKER_WAIT = 10
_PATIENCE = 60
_POLL = 1.0


@contextlib.contextmanager
def connect(address: str) -> Iterator[Any]:
    """Return a `distributed.Client` of the scheduler at `address`, once it has a worker."""
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port
        from distributed.utils import silence_logging_cmgr
    except ImportError as error:
        raise InputError(
            'A cluster needs the package distributed; run pip install ".[dask]" in the checkout '
            "of deap-fs."
        ) from error
    try:
        host, port = get_address_host_port(address)
    except (ValueError, TypeError, NotImplementedError):
        host, port = "", 0
    if not host or not 0 < port < 2**16:
        raise InputError(f"{address!r} is not a scheduler's address; write it as tcp://HOST:PORT.")
    try:
        # In a thread, because the caller's may already run an event loop, as a notebook's does.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _greet(address)).result()
        client = Client(address, timeout=_CONNECT_WAIT, set_as_default=False)
    except Exception as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}; check the address and that "
            "the scheduler is running."
        ) from error
    # Dask logs tracebacks when it loses the scheduler; our error says it in a sentence.
    with silence_logging_cmgr(logging.CRITICAL):
        try:
            if not _await_workers(client, _FIRST_WORKER_WAIT):
                raise InputError(
                    f"The scheduler at {address!r} has no worker after {_FIRST_WORKER_WAIT} "
                    "seconds; start one with `dask worker` and that address."
                )
            yield client
        finally:
            with contextlib.suppress(OSError):
                client.close(timeout=_CONNECT_WAIT)


async def _greet(address: str) -> None:
    """Raise an error unless a scheduler answers. A Client would wait forever on a silent port."""
    from distributed import Security, rpc

    arguments = Security().get_connection_args("client")
    async with asyncio.timeout(_CONNECT_WAIT), rpc(address, connection_args=arguments) as peer:
        if not (await peer.identity())["type"].endswith("Scheduler"):
            raise OSError("The address is that of a worker.")


class ClusterRoute:
    """Keeps each thread of each worker busy with one task, next to that worker's copy of the job.

    The job is submitted, not scattered, so the scheduler can rebuild it when a worker dies. Each
    worker has a copy under a key of its own: Dask drops spare replicas of one key between runs.
    Tasks name only standard functions, so the scheduler needs no deap-fs, and a worker that lacks
    it fails an ordinary task. The cluster forgets the job when these futures are collected.
    """

    def __init__(self, client: Any, payload: Payload) -> None:
        if client.asynchronous:
            raise InputError("pool must be a blocking Dask Client; leave out asynchronous=True.")
        self._client, self._payload = client, payload
        self._source: Any = None
        self._copies: dict[str, Any] = {}
        self._threads: dict[str, int] = {}
        self._asked_at = -_POLL

    @property
    def width(self) -> int:
        return max(1, sum((self._threads or _workers(self._client)).values()))

    def run(self, items: Sequence[Any]) -> Generator[tuple[int, Any], None, None]:
        unsent = deque(enumerate(items))
        running: dict[Future[bytes], tuple[int, str]] = {}
        finished: list[tuple[int, Future[bytes]]] = []
        try:
            self._look_at_workers()
            while True:
                free = Counter(self._threads) - Counter(worker for _, worker in running.values())
                while unsent and free.total():
                    [(worker, _)] = free.most_common(1)
                    free[worker] -= 1
                    position, item = unsent.popleft()
                    running[self._start(worker, item)] = position, worker
                # Submit the next tasks before yielding results, so no worker is idle.
                for position, future in finished:
                    yield position, self._result(future)
                if not running:
                    return
                self._look_at_workers()
                done = wait(running, _POLL, FIRST_COMPLETED).done
                finished = [(running.pop(future)[0], future) for future in done]
        finally:
            for future in running:
                future.cancel()

    def _look_at_workers(self) -> None:
        if self._client.status == "running" and time.monotonic() - self._asked_at < _POLL:
            return
        self._threads = _await_workers(self._client, _PATIENCE)
        if not self._threads:
            raise PoolError(
                f"The Dask cluster has had no worker for {_PATIENCE} seconds; "
                "start some and run again."
            )
        self._copies = {name: copy for name, copy in self._copies.items() if name in self._threads}
        self._asked_at = time.monotonic()

    def _start(self, worker: str, item: Any) -> Future[bytes]:
        if self._source is None:
            delivery = pickle.dumps(Delivery(self._payload.payload))
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._source = self._submit("data", worker, bytes, delivery)
        if worker not in self._copies:
            self._copies[worker] = self._submit("job", worker, pickle.loads, self._source)
        task = self._submit("task", worker, operator.call, self._copies[worker], pack(item))
        return asyncio.run_coroutine_threadsafe(_fetch(task), self._client.loop.asyncio_loop)

    def _submit(self, kind: str, worker: str, *call: Any) -> Any:
        key = f"deap_fs_{kind}-{uuid.uuid4().hex}"
        try:
            return self._client.submit(*call, key=key, workers=[worker], allow_other_workers=True)
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise _scheduler_lost() from error

    def _result(self, future: Future[bytes]) -> Any:
        from distributed import KilledWorker

        try:
            outcome = future.result()
        except ImportError as error:
            raise missing_package(error) from error
        except KilledWorker as error:
            raise PoolError(
                "One task ended several Dask workers in turn; if they ran out of memory, "
                "give each more."
            ) from error
        except (CancelledError, OSError) as error:
            raise _scheduler_lost() from error
        return unpack(outcome)


async def _fetch(task: Any) -> bytes:
    try:
        return await task
    finally:
        task.release()


def _workers(client: Any) -> dict[str, int]:
    """Return the number of threads of each worker."""
    if client.status != "running":
        raise _scheduler_lost()
    try:
        return client.nthreads(callback_timeout=_PATIENCE)
    except Exception as error:
        raise _scheduler_lost() from error


def _await_workers(client: Any, seconds: float) -> dict[str, int]:
    deadline = time.monotonic() + seconds
    while not (threads := _workers(client)) and time.monotonic() < deadline:
        time.sleep(0.1)
    return threads


def _scheduler_lost() -> PoolError:
    return PoolError(
        "The connection to the Dask scheduler is lost, or the work was cancelled there; "
        "check the cluster and run again."
    )
