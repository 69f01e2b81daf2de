"""Running a command's own module, and ending in one sentence if it fails."""

import gc
import importlib
import sys
from typing import Any, NoReturn

import typer

from deap_fs._errors import InputError
from deap_fs._text import printable
from deap_fs.cli._invocation import Invocation

INTERRUPTED = 130


def run_command(context: Any) -> None:
    from deap_fs.parallel import PoolError

    asked = Invocation(context)
    try:
        _imported(f"deap_fs.cli._{context.command.name}").run(asked)
    except InputError as error:
        fail(error.with_flags(asked.flags()))
    except PoolError as error:
        fail(str(error), 1)
    except MemoryError:
        fail("Memory ran out; use fewer jobs, rows or columns.")
    except KeyboardInterrupt:
        resume = " The same command goes on from here." * bool(
            asked.get("out") and not asked.get("folder")
        )
        print(f"Stopped.{resume}", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None


def _imported(module: str) -> Any:
    """Imports make many objects and no garbage, so the collector need never look at them."""
    if module not in sys.modules:
        gc.disable()
        try:
            importlib.import_module(module)
            gc.freeze()
        finally:
            gc.enable()
    return sys.modules[module]


def fail(sentence: str, code: int = 2) -> NoReturn:
    print(f"Error: {printable(sentence)}", file=sys.stderr)
    raise typer.Exit(code) from None
