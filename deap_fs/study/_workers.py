"""Running a study's tasks: on which pool, saved to which checkpoint, telling whom."""

import contextlib
import itertools
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from deap_fs.evaluation._evaluator import Evaluator
from deap_fs.evaluation._pools import Dispatcher, Pool, n_workers, thread_pool
from deap_fs.evaluation._process_pool import process_pool
from deap_fs.study._checkpoint import FILE_NAME, LOCK_NAME, Checkpoint
from deap_fs.tables._errors import InputError
from deap_fs.tables._splits import as_seed

Task = tuple[Any, ...]
"""The name of a job's method, a number that tells the task from its like, and any arguments."""

_SECONDS_BETWEEN_SAVES = 2.0
_SECONDS_WORTH_KEEPING = 60.0
_MOST_WORKERS_A_CORE = 2

# Below this many pairs an evaluation is mostly Python, and threads only queue for the GIL.
_PAIRS_FOR_THREADS = 20_000
# Above this many evaluations in Python, starting processes pays.
_EVALUATIONS_FOR_PROCESSES = 300_000


@dataclass(frozen=True)
class Resources:
    """What a run may use. None of it changes the answer."""

    n_jobs: int | None = None
    pool: Pool | None = None
    checkpoint: str | os.PathLike[str] | None = None
    progress: Callable[[int, int], None] | None = None

    @property
    def local_workers(self) -> int:
        """The workers that a run starts itself. The memory of a user's pool is not ours to know."""
        most = _MOST_WORKERS_A_CORE * n_workers(-1)
        return min(n_workers(self.n_jobs), most if self.pool is None else 1)


@dataclass(frozen=True)
class Workload:
    compiled: bool
    pairs: float
    evaluations: float

    def pool(self, n: int) -> contextlib.AbstractContextManager[Any]:
        if n > 1 and self.compiled and self.pairs >= _PAIRS_FOR_THREADS:
            return thread_pool(n)
        if n > 1 and (not self.compiled or self.evaluations >= _EVALUATIONS_FOR_PROCESSES):
            return process_pool(n)
        return contextlib.nullcontext()


@dataclass(frozen=True)
class _Call:
    job: Any

    def __call__(self, task: Task) -> Any:
        return getattr(self.job, task[0])(*task[1:])


class Workers:
    """`seed` is the run's own, or the one that an unseeded run drew before it was broken off."""

    def __init__(
        self, resources: Resources, pool: Any, saved: Checkpoint | None, seed: int
    ) -> None:
        self.pool, self.seed = pool, seed
        self._progress, self._saved = resources.progress, saved
        self._done = self._total = 0

    def start(self, job: Any, n_tasks: int) -> None:
        self._dispatcher = Dispatcher(self.pool, _Call(job))
        self._done, self._total = 0, n_tasks

    def run(self, tasks: Sequence[Task]) -> list[Any]:
        """Give each task's result, from the checkpoint if it is there."""
        keys = [f"{task[0]} {task[1]}" for task in tasks]
        results = [self._saved.get(key) if self._saved else None for key in keys]
        waiting = [index for index, result in enumerate(results) if result is None]
        self._advance(len(tasks) - len(waiting))
        for position, result in self._dispatcher.run([tasks[index] for index in waiting]):
            results[waiting[position]] = result
            if self._saved:
                self._saved.put(keys[waiting[position]], result)
            self._advance(1)
        return results

    @contextlib.contextmanager
    def keeping(self, evaluator: Evaluator) -> Iterator[None]:
        """Save a single search's cache as it grows. Replayed over it, the search resumes."""
        saved = self._saved
        if saved is None:
            yield
            return
        keys = (f"cache {number}" for number in itertools.count())
        while (part := saved.get(key := next(keys))) is not None:
            evaluator.cache.add(dict(zip(map(bytes, part[0]), part[1].tolist(), strict=True)))
        unsaved: dict[bytes, list[float]] = {}
        due = time.monotonic() + _SECONDS_BETWEEN_SAVES

        def save() -> None:
            nonlocal key, due
            packed = np.frombuffer(b"".join(unsaved), np.uint8).reshape(len(unsaved), -1)
            saved.put(key, [packed, np.array(list(unsaved.values()))])
            unsaved.clear()
            key, due = next(keys), time.monotonic() + _SECONDS_BETWEEN_SAVES

        def note(measured: dict[bytes, list[float]]) -> None:
            unsaved.update(measured)
            if time.monotonic() >= due:
                save()

        evaluator.on_measured = note
        try:
            yield
        finally:
            evaluator.on_measured = None
            if unsaved:
                save()

    def _advance(self, count: int) -> None:
        self._done += count
        if self._progress:
            self._progress(self._done, max(self._total, self._done))


@contextlib.contextmanager
def open_workers(
    resources: Resources,
    workload: Workload,
    random_state: Any,
    identity: Callable[[], Mapping[str, Any]],
) -> Iterator[Workers]:
    seed, saved, pool = as_seed(random_state), None, resources.pool
    n = resources.local_workers
    if not isinstance(resources.checkpoint, str | os.PathLike | None):
        raise InputError(f"checkpoint must be the path of a folder; got {resources.checkpoint!r}.")
    with contextlib.ExitStack() as stack:
        if resources.checkpoint is not None:
            given = {**identity(), "seed": None if random_state is None else seed}
            saved = stack.enter_context(_checkpoint(Path(resources.checkpoint), given))
            if saved.get("seed") is None:
                saved.put("seed", seed)
            seed = saved.get("seed")
        if pool is None:
            pool = stack.enter_context(workload.pool(n))
        yield Workers(resources, pool, saved, seed)


@contextlib.contextmanager
def _checkpoint(folder: Path, identity: Mapping[str, Any]) -> Iterator[Checkpoint]:
    """Take back a new checkpoint if the input proves bad: it would refuse the corrected run."""
    made = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    worth_keeping = time.monotonic() + _SECONDS_WORTH_KEEPING
    void = False
    try:
        with Checkpoint(folder, identity) as saved:
            new = saved.get("seed") is None
            try:
                yield saved
            except InputError as error:
                disk_failed = isinstance(error.__cause__, OSError)
                void = new and not disk_failed and time.monotonic() < worth_keeping
                raise
    finally:
        if void:
            with contextlib.suppress(OSError):
                (folder / FILE_NAME).unlink()
                (folder / LOCK_NAME).unlink(missing_ok=True)
                for path in made:
                    path.rmdir()
