"""Running a job on the user's own pool, without knowing if it uses threads or processes."""

import contextlib
import itertools
import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any

from deap_fs.parallel._cores import n_workers
from deap_fs.parallel._transport import Delivery, Payload, pack, unpack

# We cannot clear jobs from the workers of the user's pool, so each keeps only the latest.
_MAX_KEPT_JOBS = 8
_kept: dict[str, Delivery] = {}
_keeping = threading.Lock()


class ForeignRoute:
    def __init__(self, pool: Any, payload: Payload) -> None:
        self._pool, self._payload = pool, payload
        self._delivered = False
        sizes = (getattr(pool, name, None) for name in ("_max_workers", "_processes", "nodes"))
        self.width = next((size for size in sizes if isinstance(size, int)), 0) or n_workers(-1)

    def run(self, items: Sequence[Any]) -> Generator[tuple[int, Any], None, None]:
        """Send the job with the first run's tasks. Later, only to workers that ask for it."""
        waiting, enclose = dict(enumerate(items)), not self._delivered
        while waiting:
            tasks = [_Task(self._payload, enclose, *entry) for entry in waiting.items()]
            try:
                with contextlib.closing(self._replies(tasks)) as replies:
                    for position, result, packed in replies:
                        if packed and result is None:
                            continue
                        self._delivered = True
                        del waiting[position]
                        yield position, unpack(result) if packed else result
            finally:
                for task in tasks:
                    task.cancelled = True
            if enclose and waiting:
                raise RuntimeError(
                    f"{self._pool!r} gave no result for {len(waiting)} of its tasks."
                )
            enclose = True

    def _replies(self, tasks: list["_Task"]) -> Generator["_Reply", None, None]:
        if isinstance(self._pool, Executor):
            yield from _from_executor(self._pool, tasks)
        elif hasattr(self._pool, "apply_async") and hasattr(self._pool, "_processes"):
            yield from _from_multiprocessing(self._pool, tasks, 2 * self.width)
        else:
            yield from self._pool.map(_perform, tasks)


# The position, the result, and whether that is packed. A packed None means "send me the job".
_Reply = tuple[int, Any, bool]


@dataclass
class _Task:
    """On a thread, it calls the job directly. The job is serialized only if the pool pickles it."""

    payload: Payload
    enclose: bool
    position: int
    item: Any
    cancelled: bool = False

    def __call__(self) -> _Reply:
        return self.position, None if self.cancelled else self.payload.job(self.item), False

    def __reduce__(self) -> tuple[Any, ...]:
        payload = self.payload.payload if self.enclose else None
        return _SentTask, (self.payload.token, payload, self.position, pack(self.item))


@dataclass
class _SentTask:
    token: str
    payload: bytes | None
    position: int
    item: bytes

    def __call__(self) -> _Reply:
        with _keeping:
            delivery = _kept.pop(self.token, None)
            if delivery is None:
                if self.payload is None:
                    return self.position, None, True
                delivery = Delivery(self.payload)
            _kept[self.token] = delivery
            if len(_kept) > _MAX_KEPT_JOBS:
                del _kept[next(iter(_kept))]
        return self.position, delivery(self.item), True


def _perform(task: _Task | _SentTask) -> _Reply:
    return task()


def _from_executor(executor: Executor, tasks: list[_Task]) -> Iterator[_Reply]:
    done: SimpleQueue[Future[_Reply]] = SimpleQueue()
    futures = []
    try:
        for task in tasks:
            futures.append(executor.submit(_perform, task))
            futures[-1].add_done_callback(done.put)
        for _ in tasks:
            yield done.get().result()
    finally:
        for future in futures:
            future.cancel()


def _from_multiprocessing(pool: Any, tasks: list[_Task], window: int) -> Iterator[_Reply]:
    """Submit a few tasks at a time, because a `multiprocessing` pool cannot cancel a task."""
    done: SimpleQueue[_Reply | BaseException] = SimpleQueue()
    unsent = iter(tasks)
    for finished in range(len(tasks)):
        for task in itertools.islice(unsent, 1 if finished else window):
            pool.apply_async(_perform, (task,), callback=done.put, error_callback=done.put)
        reply = done.get()
        if isinstance(reply, BaseException):
            raise reply
        yield reply
