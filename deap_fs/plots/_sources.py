"""Finding what to draw in a fitted selector or a logbook, or saying why it is not there."""

from typing import Any, TypeVar

from deap.tools import Logbook

from deap_fs._errors import InputError
from deap_fs.study import Result, Selection

_R = TypeVar("_R", bound=Result)


def result_of(source: Any, kind: type[_R], needs: str) -> _R:
    result = getattr(source, "_result", source)
    if not isinstance(result, kind):
        raise _refusal(source, needs)
    return result


def selection_of(source: Any) -> Selection:
    return result_of(source, Selection, "a fitted ResampledSelector")


def logbook_of(source: Any, field: str, needs: str) -> Logbook:
    """Return a logbook, or its chapter, in which every generation has `field`."""
    logbook = getattr(source, "logbook_", source)
    if logbook is None and source is not None:
        raise InputError("This selector's search returned no logbook, so there is nothing to draw.")
    if not isinstance(logbook, Logbook):
        raise _refusal(source, needs)
    for book in (logbook, *logbook.chapters.values()):
        if book and all(field in record for record in book):
            return book
    raise InputError(
        f"The logbook has no {field!r} for each generation; run the search with "
        "stats=deap_fs.tools.populationStatistics()."
    )


def gene_names(source: Any, n_genes: int) -> list[str]:
    """A selector's genes are the columns that it did not skip; a logbook's have only numbers."""
    if isinstance(source, Logbook):
        return [f"gene {gene}" for gene in range(n_genes)]
    return [name for name in source.results_.index if name not in source.skipped_]


def _refusal(source: Any, needs: str) -> InputError:
    name = type(source).__name__
    if hasattr(source, "fit") and name in needs.replace(",", " ").split():
        return InputError(f"This {name} is not fitted yet; call its fit method first.")
    return InputError(f"This plot needs {needs}; got {name}.")
