"""Turn what goes wrong in another library's reader into a message for the user."""

import importlib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from deap_fs._errors import InputError
from deap_fs._text import shown
from deap_fs.files._job import Job


def import_extra(name: str, what: str, job: Job) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise InputError(
            f"{job.source} is {what}, which needs {name}; install it with "
            "pip install 'deap-fs[formats]', or save the table as CSV."
        ) from None


@contextmanager
def library_errors(what: str, job: Job, advice: str = "save it again") -> Iterator[None]:
    """Report a library's error as a damaged file, and hide its warnings of styles and the like."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # A reader that meets damage may raise an error of any type.
        raise InputError(
            f"{job.source} is a damaged or unsupported {what} ({shown(str(error))}); {advice}."
        ) from None
