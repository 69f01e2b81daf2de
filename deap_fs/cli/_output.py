"""Results go to stdout; progress and timing go to stderr, so that one seed gives the same bytes."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from deap_fs._errors import InputError, check_count
from deap_fs.cli._invocation import Invocation
from deap_fs.files import write_together
from deap_fs.parallel import n_workers
from deap_fs.report import as_json, say
from deap_fs.tasks import CHECKPOINT_FILE, Resources

RESULT = "result.json"


def print_note(sentence: str) -> None:
    say(Console(stderr=True), sentence, "dim")


@contextlib.contextmanager
def running(asked: Invocation, writes: tuple[str, ...]) -> Iterator[Resources]:
    """Give a study its cores or its cluster, its checkpoint and a progress bar."""
    check_count("--seed", asked.seed, least=0)
    n_workers(asked.jobs, "--jobs")
    if asked.out is not None and asked.file is not None:
        for name in (*writes, RESULT, CHECKPOINT_FILE):
            if os.path.realpath(Path(asked.out, name)) == os.path.realpath(asked.file):
                raise InputError(f"--out would overwrite {asked.file}; choose another folder.")
    console = Console(stderr=True)
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    with contextlib.ExitStack() as stack:
        pool = None
        if asked.scheduler is not None:
            from deap_fs.parallel import connect

            pool = stack.enter_context(connect(asked.scheduler))
        task = stack.enter_context(bar).add_task("", total=None) if console.is_terminal else None

        def progress(step: int, done: int, total: int) -> None:
            if task is not None:
                bar.update(task, description=f"Step {step}", completed=done, total=total)

        yield Resources(asked.jobs, pool, asked.out, progress)


def deliver(
    asked: Invocation,
    document: dict[str, Any],
    show: Callable[[Console], None],
    files: Callable[[], dict[str, bytes]],
    started: float,
) -> None:
    """Save the files, all or none, and then print the result."""
    text = as_json(document)
    saved = ""
    if asked.out is not None:
        contents = {**files(), RESULT: text.encode()}
        write_together(Path(asked.out), contents)
        saved = f" Wrote {', '.join(contents)} to {asked.out}."
    if asked.json:
        sys.stdout.write(text)
        for warning in document.get("warnings", ()):
            print_note(f"Warning: {warning}")
    else:
        show(stdout())
    print_note(f"Took {time.perf_counter() - started:.1f} s.{saved}")


def stdout() -> Console:
    """Away from a terminal the width is fixed, so that the bytes are too."""
    return Console(width=None if sys.stdout.isatty() else 120)
