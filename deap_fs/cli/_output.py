"""Results go to stdout; progress and timing go to stderr, so that one seed gives the same bytes."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from deap_fs._errors import InputError, check_count
from deap_fs._text import counted, printable
from deap_fs.casebase import CASE_BASE_FILE
from deap_fs.cli._invocation import Invocation
from deap_fs.cli._layout import LAYOUT, Layout
from deap_fs.files import write_together
from deap_fs.parallel import n_workers
from deap_fs.report import as_json, cells_as_csv, say
from deap_fs.tasks import CHECKPOINT_FILE, Resources

RESULT = "result.json"
_OWN_FILES = (RESULT, LAYOUT, CHECKPOINT_FILE)


class Start(NamedTuple):
    """When a study began, and how its file was read."""

    time: float
    layout: Layout


def print_note(sentence: str) -> None:
    sys.stdout.flush()  # Where both streams go to one place, a note must not land inside a line.
    say(Console(stderr=True), sentence, "dim")


@contextlib.contextmanager
def running(asked: Invocation, writes: tuple[str, ...]) -> Iterator[Resources]:
    """Give a study its cores or its cluster, its checkpoint and a progress bar."""
    check_count("--seed", asked.seed, least=0)
    n_workers(asked.jobs, "--jobs")
    if asked.out is not None:
        written = [Path(asked.out, name) for name in (*writes, *_OWN_FILES)]
        _check_kept(written, [asked.file, asked.get("labels"), asked.get("panels")], "folder")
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
    started: Start | float,
) -> None:
    """Save the files, all or none, and then print the result."""
    text = as_json(document)
    saved = ""
    if asked.out is not None:
        contents = {**files(), RESULT: text.encode()}
        if isinstance(started, Start):
            used = {feature["name"] for feature in document["features"]}
            contents[LAYOUT] = started.layout.as_bytes(used)
        write_together(Path(asked.out), contents)
        saved = f" Wrote {', '.join(contents)} to {asked.out}."
    if asked.json:
        sys.stdout.write(text)
        for warning in document.get("warnings", ()):
            print_note(f"Warning: {warning}")
    else:
        show(stdout())
    seconds = time.perf_counter() - (started.time if isinstance(started, Start) else started)
    print_note(f"Took {seconds:.1f} s.{saved}")


def check_out_file(asked: Invocation) -> None:
    """Where --out is one file, it must not replace the input or what the folder needs."""
    if asked.out is not None:
        if asked.out.is_dir():
            raise InputError(f"{asked.out} is a folder; give --out the name of a CSV file.")
        own = [asked.folder / name for name in (*_OWN_FILES, CASE_BASE_FILE)]
        _check_kept([asked.out], [asked.file, asked.get("labels"), *own], "name")


def _check_kept(written: list[Path], kept: list[Any], choice: str) -> None:
    for path in filter(None, kept):
        if os.path.realpath(path) in map(os.path.realpath, written):
            raise InputError(f"--out would overwrite {path}; choose another {choice}.")


def users_csv(table: pd.DataFrame, name: str) -> bytes:
    """Give the user's own rows as CSV, and tell if any cell had to be changed."""
    content, n_marked = cells_as_csv(table)
    if n_marked:
        print_note(
            f"An apostrophe was put before {counted(n_marked, 'cell')} of {name} that a "
            "spreadsheet would run as a formula. deap-fs reads the text without it."
        )
    return content


def write_csv(out: Path | None, content: bytes, n_rows: int) -> None:
    if out is not None and str(out) != "-":
        write_together(out.parent, {out.name: content})
        print_note(f"Wrote {counted(n_rows, 'row')} to {out}.")
    elif sys.stdout.isatty():
        for line in content.decode().removesuffix("\r\n").split("\r\n"):
            print(printable(line))
    elif hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.write(content)  # UTF-8, whatever the terminal's encoding.
    else:
        sys.stdout.write(content.decode())


def stdout() -> Console:
    """Away from a terminal the width is fixed, so that the bytes are too."""
    return Console(width=None if sys.stdout.isatty() else 120)
