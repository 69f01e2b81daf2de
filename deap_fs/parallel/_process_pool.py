"""A process pool that sends the data once, detects killed workers and cleans up after itself."""

import contextlib
import pickle
import threading
import weakref
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, Self

from multiprocess.util import Finalize

from deap_fs._errors import InputError
from deap_fs.parallel._cores import n_workers
from deap_fs.parallel._settings import under_settings, with_settings
from deap_fs.parallel._transport import Payload, PoolError, pack, unpack
from deap_fs.parallel._worker import start_worker

_POLL_SECONDS = 0.25


def process_pool(n: int | None = None) -> "ProcessPool":
    """Start worker processes, to pass as ``pool=`` to a toolbox or a selector.

    The workers can run lambdas, and classes defined in a script or a notebook. A script needs no
    ``if __name__ == "__main__"`` guard. Each worker receives the data once, and uses one thread
    for BLAS and OpenMP. If a worker is killed, the call raises a ``RuntimeError``, and a new
    worker is started for the next call.

    Parameters
    ----------
    n : int, default=None
        The number of processes. None or -1 means one for each usable core, and -2 one fewer.

    Returns
    -------
    pool : context manager
        It has ``map(function, iterable)`` and ``close()``. Copying it gives the same pool. It is
        pickled as None, so that a selector that holds it can be saved.

    Examples
    --------
    >>> with process_pool(2) as pool:
    ...     pool.map(lambda x: x * x, range(4))
    [0, 1, 4, 9]
    """
    return ProcessPool(n_workers(-1 if n is None else n, "n"))


@dataclass
class _Run:
    """One call's job, and the queue on which its (position, bytes or exception) come back."""

    payload: Payload
    outcomes: SimpleQueue[tuple[int, bytes | Exception]] = field(default_factory=SimpleQueue)
    abandoned: bool = False


_Task = tuple[_Run, int, bytes]


class ProcessPool:
    """The pool that `process_pool` gives."""

    def __init__(self, width: int) -> None:
        self.width = width
        self._tasks: SimpleQueue[_Task] = SimpleQueue()
        feeders: list[_Feeder] = []
        # This also runs when the pool is collected, and at exit, but never in a fork.
        self._stop = Finalize(self, _stop_all, (feeders,), exitpriority=20)
        try:
            for _ in range(width):
                feeders.append(_Feeder(self._tasks))
        except BaseException:
            self.close()
            raise

    def map(self, function: Callable[[Any], Any], iterable: Iterable[Any]) -> list[Any]:
        """Return ``function(item)`` for each item, in order."""
        job = Payload(partial(under_settings, function))
        results = dict(self.run_pickled(job, with_settings(iterable)))
        return [results[position] for position in range(len(results))]

    def close(self) -> None:
        """End the workers at once, busy or not."""
        self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()

    def __repr__(self) -> str:
        return f"process_pool({self.width})"

    def run_pickled(
        self, payload: Payload, items: Sequence[Any]
    ) -> Generator[tuple[int, Any], None, None]:
        self._check_open()
        _ = payload.payload  # A job that cannot be pickled fails here, in the caller's thread.
        run = _Run(payload)
        try:
            for position, item in enumerate(items):
                self._tasks.put((run, position, pack(item)))
            for _item in items:
                position, outcome = self._next_outcome(run)
                if isinstance(outcome, Exception):
                    self._check_open()
                    raise outcome
                yield position, unpack(outcome)
        finally:
            run.abandoned = True

    def _next_outcome(self, run: _Run) -> tuple[int, bytes | Exception]:
        while True:
            with contextlib.suppress(Empty):
                return run.outcomes.get(timeout=_POLL_SECONDS)
            self._check_open()

    def _check_open(self) -> None:
        if not self._stop.still_active():
            raise InputError("The process pool is closed; use it inside its `with` block.")


def _stop_all(feeders: list["_Feeder"]) -> None:
    for feeder in feeders:
        feeder.closed = True
    for feeder in feeders:
        feeder.kill()


class _Feeder:
    """A thread that hands tasks to one worker process, and replaces the process if it is lost.

    Only this thread uses the pipe, so Ctrl-C never leaves half a message in it. It holds no
    reference to the pool, nor to a job between tasks, so both can be collected.
    """

    def __init__(self, tasks: SimpleQueue[_Task]) -> None:
        self.closed = False
        self._tasks = tasks
        # Reentrant, because the garbage collector may stop the pool from within this thread.
        self._lock = threading.RLock()
        self._start()
        threading.Thread(target=self._feed, name="deap-fs feeder", daemon=True).start()

    def kill(self) -> None:
        with self._lock:
            self._process.kill()
            self._process.join()

    def _start(self) -> None:
        self._process, self._connection = start_worker()
        self._sent: dict[str, weakref.ref[Payload]] = {}

    def _feed(self) -> None:
        while not self.closed:
            with contextlib.suppress(Empty):
                self._perform(*self._tasks.get(timeout=_POLL_SECONDS))
            for token in [token for token, payload in self._sent.items() if payload() is None]:
                del self._sent[token]
                with contextlib.suppress(OSError):
                    self._send("drop", token)
        self.kill()
        self._connection.close()

    def _perform(self, run: _Run, position: int, item: bytes) -> None:
        if run.abandoned:
            return
        try:
            with self._lock:
                if not self.closed and not self._process.is_alive():
                    self._connection.close()
                    self._start()
            run.outcomes.put((position, self._exchange(run, item)))
        except Exception as error:
            self.kill()
            run.outcomes.put((position, error))

    def _exchange(self, run: _Run, item: bytes) -> bytes:
        token = run.payload.token
        with contextlib.suppress(EOFError, OSError):
            if token not in self._sent:
                self._send("keep", token, run.payload.payload)
                self._sent[token] = weakref.ref(run.payload)
            self._send("run", token, item)
            # Cancelled work gets one interval to finish, which may avoid a restart.
            overdue = False
            while not overdue and self._process.is_alive():
                overdue = run.abandoned
                if self._connection.poll(_POLL_SECONDS):
                    return self._connection.recv_bytes()
        self.kill()
        raise PoolError(
            f"A worker process died (exit code {self._process.exitcode}); "
            "if it ran out of memory, use fewer workers."
        )

    def _send(self, order: str, token: str, data: bytes = b"") -> None:
        self._connection.send_bytes(pickle.dumps((order, token, data)))
