"""Running a study's tasks: on which pool, saved to which checkpoint, telling whom."""

import contextlib
import copy
import itertools
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from deap_fs._errors import InputError
from deap_fs.evaluation import Evaluator
from deap_fs.parallel import Dispatcher, Pool, n_workers, process_pool, thread_pool
from deap_fs.tables import as_seed
from deap_fs.tasks._checkpoint import CHECKPOINT_FILE, LOCK_NAME, Checkpoint
from deap_fs.tasks._own_objects import checking_objects
from deap_fs.tasks._task import Output, Task

_SECONDS_BETWEEN_SAVES = 2.0
_SECONDS_WORTH_KEEPING = 60.0
_MAX_WORKERS_A_CORE = 2

# Below this many pairs an evaluation is mostly Python, and threads only queue for the GIL.
_PAIRS_FOR_THREADS = 20_000
# Above this many evaluations in Python, starting processes pays.
_EVALUATIONS_FOR_PROCESSES = 300_000


@dataclass(frozen=True)
class Resources:
    """What a run may use. None of it changes the answer.

    `own_objects` are the user's estimator, scorer and so on, by which the checkpoint knows its run.
    """

    n_jobs: int | None = None
    pool: Pool | None = None
    checkpoint: str | os.PathLike[str] | None = None
    progress: Callable[[int, int, int], None] = lambda step, done, total: None
    own_objects: Mapping[str, Any] = field(default_factory=dict)

    @property
    def local_workers(self) -> int:
        """The workers that a run starts itself. The memory of a user's pool is not ours to know."""
        asked = n_workers(self.n_jobs)
        if asked == 1 or self.pool is not None:  # Counting the cores imports joblib.
            return 1
        return min(asked, _MAX_WORKERS_A_CORE * n_workers(-1))


@dataclass(frozen=True)
class Workload:
    """What decides between threads, processes and neither.

    `pairs` is the number of pairs of rows in one evaluation, or the like amount of compiled work.
    """

    compiled: bool
    pairs: float
    evaluations: float

    def pool(self, n: int) -> contextlib.AbstractContextManager[Any]:
        if n > 1 and self.compiled and self.pairs >= _PAIRS_FOR_THREADS:
            return thread_pool(n)
        if n > 1 and (not self.compiled or self.evaluations >= _EVALUATIONS_FOR_PROCESSES):
            return process_pool(n)
        return contextlib.nullcontext()


class Workers:
    """`seed` is the run's own, or the one that an unseeded run drew before it was broken off."""

    def __init__(
        self, resources: Resources, pool: Any, saved: Checkpoint | None, seed: int
    ) -> None:
        self.pool, self.seed = pool, seed
        self._progress, self._saved = resources.progress, saved
        self._steps, self._prefix = itertools.count(1), ""

    def start(self, study: Any) -> None:
        """Give the workers what every task needs. It travels to each of them once."""
        self._dispatcher = Dispatcher(self.pool, partial(_run_task, study))

    def branch(self, name: str, study: Any) -> "Workers":
        """Give the same workers for another study. Its tasks are saved under this name."""
        other = copy.copy(self)
        other._prefix = f"{self._prefix}{name}: "
        other.start(study)
        return other

    def run(self, tasks: Iterable[Task[Output]]) -> list[Output]:
        """Give each task's result, from the checkpoint if it is there."""
        tasks, saved = list(tasks), self._saved
        results: list[Any] = [task.from_saved(self.saved(task.key)) for task in tasks]
        waiting = [index for index, result in enumerate(results) if result is None]
        step, done = next(self._steps), len(tasks) - len(waiting)
        self._progress(step, done, len(tasks))
        for position, result in self._dispatcher.run([tasks[index] for index in waiting]):
            index, done = waiting[position], done + 1
            results[index] = result
            if saved:
                saved.put(self._prefix + tasks[index].key, tasks[index].to_saved(result))
            self._progress(step, done, len(tasks))
        return results

    def saved(self, key: str) -> Any:
        """Give the checkpoint's record of a task, or None."""
        return self._saved.get(self._prefix + key) if self._saved else None

    @contextlib.contextmanager
    def saving_cache(self, evaluator: Evaluator) -> Iterator[None]:
        """Save a single search's cache as it grows. Replayed over it, the search resumes."""
        saved = self._saved
        if saved is None:
            yield
            return
        keys = (f"{self._prefix}cache {number}" for number in itertools.count())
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


def _run_task(study: Any, task: Task[Output]) -> Output:
    return task.run(study)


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
            stack.enter_context(checking_objects(saved, resources.own_objects))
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
    discard = False
    try:
        with Checkpoint(folder, identity) as saved:
            new = saved.get("seed") is None
            try:
                yield saved
            except InputError as error:
                disk_failed = isinstance(error.__cause__, OSError)
                discard = new and not disk_failed and time.monotonic() < worth_keeping
                raise
    finally:
        if discard:
            with contextlib.suppress(OSError):
                (folder / CHECKPOINT_FILE).unlink()
                (folder / LOCK_NAME).unlink(missing_ok=True)
                for path in made:
                    path.rmdir()
