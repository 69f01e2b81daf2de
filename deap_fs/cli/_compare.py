"""`deap-fs compare`."""

import contextlib
import functools
import importlib
import itertools
import math
import os
import shlex
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import typer

from deap_fs._compare import names_of_files
from deap_fs._errors import InputError, Option
from deap_fs.cli._input import load
from deap_fs.cli._invocation import Invocation
from deap_fs.cli._output import RESULT, deliver, print_note, running
from deap_fs.cli._select import asked_rules
from deap_fs.comparison import (
    Bench,
    Compared,
    ComparedTable,
    Design,
    make_entrants,
    make_table,
    naming,
    run_comparison,
)
from deap_fs.evaluation import Objectives
from deap_fs.report import COMPARISON_FILES, comparison_document, print_comparison
from deap_fs.tasks import CHECKPOINT_FILE

_BASELINES = ("ga", "pso", "pbil", "annealing", "sparse", "random")
_USUAL_EVALUATIONS = 5000
_MODEL_OPTIONS = {"neighbors": "n_neighbors", "metric": "metric", "min_cases": "min_cases"}


def run(asked: Invocation) -> None:
    started = time.perf_counter()
    try:
        with _printing_to_stderr():
            result = _compare(asked)
    except InputError as error:
        flags = {"n_seeds": "--seeds"}
        parts = (flags.get(p, p) if isinstance(p, Option) else p for p in error.parts)
        raise InputError(*parts) from error
    deliver(
        asked,
        comparison_document(result),
        lambda out: print_comparison(out, result),
        lambda: _files(asked, result),
        started,
    )
    if result.runs.empty:
        raise typer.Exit(1)


def _compare(asked: Invocation) -> Compared:
    unlimited = asked.max_evaluations is None and asked.max_seconds is None
    others = [name for name in asked.objective or () if name != "error"]
    if "cost" in others and not asked.cost:
        raise InputError("--objective cost needs --cost COLUMN=X.")
    design = Design(
        asked.seeds,
        _USUAL_EVALUATIONS if unlimited else asked.max_evaluations,
        asked.max_seconds,
        asked.test_size,
        int(asked.cv) if asked.cv.isdecimal() else asked.cv,
        Objectives(("error", *others), asked.penalty or 0.0),
        asked.outer_cv,
        asked.control,
        None if asked.reference_point is None else _point(asked.reference_point),
    )
    words = list(dict.fromkeys(asked.search or _BASELINES))
    searches = {word: _imported(word) if ":" in word else word for word in words}
    entrants = make_entrants(searches, asked.population, design)
    tables = _tables(asked)
    with running(_changed(asked), writes=()) as resources:
        return run_comparison(Bench(tables, entrants, design), resources, asked.seed)


def _point(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.split(",")))
    except ValueError:
        raise InputError(f"--reference-point takes numbers, such as 1,1; got {text!r}.") from None


def _tables(asked: Invocation) -> list[ComparedTable]:
    files, examples = list(asked.files or ()), list(asked.example or ())
    if not files and not examples:
        raise InputError("Give at least one FILE or --example, such as --example wine.")
    written = (*COMPARISON_FILES, RESULT, CHECKPOINT_FILE) if asked.out is not None else ()
    for file, name in itertools.product(files, written):
        if os.path.realpath(Path(asked.out, name)) == os.path.realpath(file):
            raise InputError(f"--out would overwrite {file}; choose another folder.")
    sources = [{"file": file} for file in files] + [{"example": name} for name in examples]
    options = asked.given(**{name: option for option, name in _MODEL_OPTIONS.items()})
    # As an objective, costs have an effect without a limit.
    traded = "cost" in (asked.objective or ()) and asked.max_cost is None
    limits = _changed(asked, max_cost=math.inf) if traded else asked
    tables = []
    for name, source in zip(names_of_files(files + examples), sources, strict=True):
        with naming(name):
            given = load(_changed(asked, **source), asked.task)
            print_note(f"{name}: {given.heading}")
            rules = asked_rules(limits, given)
            tables.append(
                make_table(
                    name,
                    given.cases,
                    rules,
                    asked.fitness,
                    asked.scoring,
                    options,
                    n_dropped=given.dropped,
                )
            )
    return tables


def _imported(word: str) -> Callable[..., Any]:
    """Find `module:function` or `file.py:function`. The current folder is searched first."""
    module, _, name = word.rpartition(":")
    folder = Path.cwd()
    if module.endswith(".py"):
        folder, module = Path(module).resolve().parent, Path(module).stem
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))  # Worker processes start with this path too.
    try:
        found: Any = functools.reduce(getattr, name.split("."), importlib.import_module(module))
    except Exception as error:
        raise InputError(
            f"--search cannot load {word!r} ({type(error).__name__}: {error})."
        ) from None
    if not (callable(found) or hasattr(found, "fit")):
        raise InputError(
            f"--search needs a function or a selector, but {word!r} is a {type(found).__name__}."
        )
    return found


def _changed(asked: Invocation, **options: Any) -> Invocation:
    """Give the same options for one table. Those that only other commands have are None."""
    context = asked.context
    params = defaultdict(lambda: None, {**context.params, "example": None, **options})
    return Invocation(SimpleNamespace(command=context.command, params=params))


def _files(asked: Invocation, result: Compared) -> dict[str, bytes]:
    from deap_fs.report import comparison_files

    return comparison_files(result, _command(asked, result))


def _command(asked: Invocation, result: Compared) -> str:
    """Spell out the defaults, so that the command stays the same comparison in a later release."""
    settled = {name: result.method[name] for name in ("max_evaluations", "test_size", "penalty")}
    models = [table["model"] for table in result.tables]
    for option, name in (*_MODEL_OPTIONS.items(), ("scoring", "scoring")):
        if len(values := {model.get(name) for model in models}) == 1:
            settled[option] = values.pop()
    shared = _changed(asked, files=None, example=asked.example)
    program, name, *options = shlex.split(shared.command(True, search=result.searches, **settled))
    files = [
        f"./{file}" if file.startswith("-") and file != "-" else file for file in asked.files or ()
    ]
    return shlex.join([program, name, *files, *options])


@contextlib.contextmanager
def _printing_to_stderr() -> Iterator[None]:
    """Keep what a user's search prints, here or in a worker, out of the results."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)
