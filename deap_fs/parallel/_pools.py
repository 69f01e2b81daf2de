"""One way to run a job over many items, whatever the pool."""

import contextlib
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Protocol

from threadpoolctl import ThreadpoolController

from deap_fs._errors import InputError
from deap_fs.parallel._cores import n_workers
from deap_fs.parallel._foreign import ForeignRoute
from deap_fs.parallel._process_pool import ProcessPool
from deap_fs.parallel._settings import under_settings, with_settings
from deap_fs.parallel._transport import Job, Payload, PoolError

__all__ = ["Dispatcher", "Pool", "PoolError", "n_workers", "thread_pool"]

_Results = Generator[tuple[int, Any], None, None]


class Pool(Protocol):
    """Anything with `map(function, iterable)`."""

    def map(self, function: Any, iterable: Any, /) -> Iterable[Any]: ...


class Dispatcher:
    """Runs one job (a callable that holds the large data) on a pool that the caller closes.

    Worker processes get the job as it is at the first run. Pickling or copying drops the pool.
    Every worker has scikit-learn's settings as they are at each run.
    """

    def __init__(self, pool: Pool | None, job: Job) -> None:
        self._job = job
        self._route = None if pool is None else _route(pool, Payload(partial(under_settings, job)))

    @property
    def width(self) -> int:
        """The number of workers, or a guess at it."""
        return 1 if self._route is None else self._route.width

    def run(self, items: Iterable[Any]) -> _Results:
        """Yield (position, job(item)) as each finishes; on leaving, cancel what has not begun."""
        if self._route is None:
            for position, item in enumerate(items):
                yield position, self._job(item)
        elif listed := with_settings(items):
            yield from self._route.run(listed)

    def __getstate__(self) -> dict[str, Any]:
        return {"_job": self._job, "_route": None}


class _Route(Protocol):
    @property
    def width(self) -> int: ...

    def run(self, items: Sequence[Any]) -> _Results: ...


class _ProcessRoute:
    def __init__(self, pool: ProcessPool, payload: Payload) -> None:
        self._pool, self._payload, self.width = pool, payload, pool.width

    def run(self, items: Sequence[Any]) -> _Results:
        return self._pool.run_pickled(self._payload, items)


def _route(pool: Pool, payload: Payload) -> _Route:
    if isinstance(pool, ProcessPool):
        return _ProcessRoute(pool, payload)
    # A Client can exist only if its module is imported.
    if isinstance(pool, getattr(sys.modules.get("distributed"), "Client", ())):
        from deap_fs.parallel._cluster import ClusterRoute

        return ClusterRoute(pool, payload)
    if isinstance(pool, type) or not callable(getattr(pool, "map", None)):
        raise InputError(
            f"pool must be an object with a map method, such as process_pool(2); got {pool!r}."
        )
    return ForeignRoute(pool, payload)


@contextlib.contextmanager
def thread_pool(n: int) -> Iterator[ThreadPoolExecutor | None]:
    """Return `n` threads, or None for one, with BLAS and OpenMP capped to one thread meanwhile.

    After an error or Ctrl-C, queued work is dropped and running work is not waited for.
    """
    if n == 1:
        yield None
        return
    libraries = ThreadpoolController()
    blas, openmp = (libraries.select(user_api=api) for api in ("blas", "openmp"))
    # OpenMP's limit is per thread; BLAS's is per process.
    executor = ThreadPoolExecutor(n, "deap-fs", initializer=lambda: openmp.limit(limits=1))
    with _shared_cap.held(blas), _own.cap.held(blas), openmp.limit(limits=1):
        try:
            yield executor
        except BaseException:
            executor.shutdown(wait=False, cancel_futures=True)
            raise
        executor.shutdown(cancel_futures=True)


class _BlasCap:
    """A limit on BLAS threads. The last pool to end removes it, as pools may end in any order.

    threadpoolctl lets only the thread that set OpenBLAS's limit change it again. So pools of
    several threads share one cap, which a keeper thread sets and removes.
    """

    def __init__(self, has_keeper: bool) -> None:
        self._has_keeper, self._holders, self._lock = has_keeper, 0, threading.Lock()
        self._keeper: ThreadPoolExecutor | None = None
        self._limits = contextlib.ExitStack()

    @contextlib.contextmanager
    def held(self, blas: ThreadpoolController) -> Iterator[None]:
        with self._lock:
            if self._has_keeper and not self._holders:
                self._keeper = ThreadPoolExecutor(1, "deap-fs-blas")
            self._holders += 1
        try:
            with self._lock:
                self._call(partial(self._limit, blas))
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._call(self._limits.close)
                    if self._keeper:
                        self._keeper.shutdown()

    def _call(self, step: Callable[[], None]) -> None:
        self._keeper.submit(step).result() if self._keeper else step()

    def _limit(self, blas: ThreadpoolController) -> None:
        """A library that is capped already is left to whoever capped it."""
        uncapped = [one["filepath"] for one in blas.info() if one["num_threads"] != 1]
        if uncapped:
            self._limits.enter_context(blas.select(filepath=uncapped).limit(limits=1))


class _PerThread(threading.local):
    """The keeper has no say if the caller has set a limit itself, or if limits are per thread."""

    def __init__(self) -> None:
        self.cap = _BlasCap(has_keeper=False)


_shared_cap, _own = _BlasCap(has_keeper=True), _PerThread()
