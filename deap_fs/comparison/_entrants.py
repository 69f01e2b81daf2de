"""The entrants of a comparison: their labels, their settings, and what tells one from another."""

import contextlib
import hashlib
import inspect
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from deap_fs._errors import InputError, check_choice, check_count
from deap_fs.comparison._design import Design
from deap_fs.comparison._selectors import is_selector
from deap_fs.learners import describe
from deap_fs.study import AUDITED, GENETIC, SEARCHES, Searcher, make_searcher
from deap_fs.tasks import fingerprints

ALL_COLUMNS = "all"

_GENERATIONS_PER_BUDGET = 2
"""A search is given generations for this many budgets, since many of its children are revisits."""


_FULL_NAMES = {
    "bitwise": "bitwise gradient descent",
    "forward": "sequential forward selection",
    "backward": "sequential backward elimination",
    "floating-forward": "sequential floating forward selection",
    "floating-backward": "sequential floating backward elimination",
    "guided": "stepwise selection among the proposals of cheap models",
    "exhaustive": "exhaustive search",
    "ga": "a genetic algorithm with roulette selection, one-point crossover, bit flips and elitism",
    "nsga2": "NSGA-II with one-point crossover and bit flips",
    "pso": "binary particle swarm optimisation (Kennedy and Eberhart, 1997)",
    "pbil": "population-based incremental learning (Baluja, 1994)",
    "annealing": "simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983)",
    "random": "random search (Brooks, 1958)",
    "sparse": "a sparse evolutionary search after SparseEA (Tian, Zhang, Wang and Jin, 2020)",
}
_NOT_SETTINGS = ("max_evaluations", "max_seconds", "stats", "halloffame", "verbose")


@dataclass(frozen=True)
class Entrant:
    """A search, a scikit-learn selector or, with neither, all columns.

    `stats` is the user's, and `takes_stats` says if the search can be asked to call it.
    All columns is run even if it is not `named`.
    """

    label: str
    searcher: Searcher | None = None
    selector: Any = None
    stats: Any = None
    takes_stats: bool = False
    named: bool = True

    @property
    def keeps_all(self) -> bool:
        return self.searcher is None and self.selector is None

    def settings(self) -> dict[str, Any]:
        if self.searcher is not None:
            return self.searcher.settings()
        return {"search": ALL_COLUMNS if self.keeps_all else describe(self.selector)}

    def described(self) -> dict[str, Any]:
        """Give its kind, its full name and all its settings, with those left at their defaults."""
        if self.searcher is None:
            kind = ALL_COLUMNS if self.keeps_all else "selector"
            name = "all columns" if self.keeps_all else " ".join(repr(self.selector).split())
            return {"kind": kind, "name": name, "settings": {}}
        search = self.searcher.search
        function = SEARCHES[search] if isinstance(search, str) else search
        parameters = inspect.signature(function).parameters.values()
        usual = {one.name: one.default for one in parameters if one.default is not one.empty}
        settings = replace(self.searcher, params=usual | dict(self.searcher.params)).settings()
        return {
            "kind": "search",
            "name": f"the function {_name(search)}"
            if callable(search)
            else _FULL_NAMES.get(search, search),
            "settings": {k: v for k, v in settings.items() if k not in ("search", *_NOT_SETTINGS)},
        }

    def fingerprint(self) -> str:
        """It changes with the settings or the code, so that a checkpoint can tell."""
        parts = [self.label, describe(self.settings())]
        if self.searcher is not None and callable(self.searcher.search):
            parts += _code_of(self.searcher.search)
        if self.selector is not None or self.stats is not None:
            parts.append(describe(fingerprints({"selector": self.selector, "stats": self.stats})))
        return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def make_entrants(
    searches: Any, population_size: int, design: Design, stats: Any = None
) -> list[Entrant]:
    """Take one search, a list or a mapping from labels. Each may be paired with its settings."""
    check_count("population_size", population_size)
    if (
        isinstance(searches, str)
        or callable(searches)
        or _has_settings(searches)
        or hasattr(searches, "fit")
    ):
        searches = [searches]
    if not np.iterable(searches) or not (listed := list(searches)):
        raise InputError(
            f"searches must list names or functions, such as ['ga']; got {searches!r}."
        )
    labels = numbered([str(one) if isinstance(searches, Mapping) else _name(one) for one in listed])
    if design.control is not None:
        check_choice("control", design.control, labels)
    given = searches.values() if isinstance(searches, Mapping) else listed
    entrants = [
        _entrant(label, one, population_size, design, stats)
        for label, one in zip(labels, given, strict=True)
    ]
    if not any(one.keeps_all for one in entrants):
        entrants.append(Entrant(numbered([*labels, ALL_COLUMNS])[-1], named=False))
    return entrants


def numbered(labels: Sequence[str]) -> list[str]:
    """Make labels different, by a number after each that is already taken."""
    distinct: list[str] = []
    for label in labels:
        choices = itertools.chain([label], (f"{label} {k}" for k in itertools.count(2)))
        distinct.append(next(choice for choice in choices if choice not in distinct))
    return distinct


def _has_settings(search: Any) -> bool:
    return isinstance(search, tuple) and len(search) == 2 and isinstance(search[1], Mapping)


def _name(search: Any) -> str:
    if _has_settings(search):
        return _name(search[0])
    if isinstance(search, partial):
        return _name(search.func)
    name = search if isinstance(search, str) else getattr(search, "__name__", type(search).__name__)
    return name.replace("<lambda>", "lambda")


def _entrant(label: str, given: Any, population_size: int, design: Design, stats: Any) -> Entrant:
    search, settings = (given[0], dict(given[1])) if _has_settings(given) else (given, {})
    search = next((name for name, ours in SEARCHES.items() if ours is search), search)
    takes_stats = isinstance(search, str) or inspect.isgeneratorfunction(search)
    parameter = inspect.signature(search).parameters.get("stats") if callable(search) else None
    if parameter is None:
        stats = settings.pop("stats", stats)
    # A parameter of that name may be for something else; then it is left alone.
    elif (own := settings.get("stats", parameter.default)) is None or hasattr(own, "compile"):
        stats, takes_stats = stats if own is None else own, True
    if stats is not None and not hasattr(stats, "compile"):
        raise InputError(f"stats must be a deap.tools.Statistics; got {stats!r}.")
    if hasattr(search, "fit"):
        if isinstance(search, type) or not is_selector(search):
            raise InputError(
                f"{label!r} must be a selector with get_support, such as SelectFromModel(Lasso()), "
                "or a pipeline that ends in one."
            )
        from sklearn.base import clone

        return Entrant(label, selector=clone(search).set_params(**settings), stats=stats)
    if isinstance(search, str):
        check_choice("search", search, [*SEARCHES, ALL_COLUMNS])
    if search != ALL_COLUMNS:
        searcher = _searcher(search, settings, population_size, design)
        return Entrant(label, searcher, stats=stats, takes_stats=takes_stats)
    if settings:
        raise InputError(f"The entrant {ALL_COLUMNS!r} has no settings; got {settings!r}.")
    return Entrant(label, stats=stats)


def _searcher(
    search: Any, settings: Mapping[str, Any], population_size: int, design: Design
) -> Searcher:
    usual: dict[str, Any] = {}
    if callable(search) or search in GENETIC:
        usual["population_size"] = settings.get("population_size", population_size)
        check_count("population_size", usual["population_size"])
    # The budget ends a search, so none is cut short by a number of generations that suits another.
    most = design.max_evaluations
    if search in GENETIC:
        size = usual["population_size"]
        usual["ngen"] = math.ceil(_GENERATIONS_PER_BUDGET * most / size) if most else 1000
    elif search == "annealing" and most:
        usual["n_steps"] = most
    return make_searcher(search, AUDITED, {**usual, **settings})


def _code_of(search: Any) -> list[str]:
    """Someone who invents a search edits it often, so the file that holds it counts too."""
    while isinstance(search, partial):
        search = search.func
    search = inspect.unwrap(search)
    parts = [describe(search), _plain_values(search)]
    with contextlib.suppress(TypeError, OSError):
        home = search if inspect.isroutine(search) else type(search)
        parts.append(Path(inspect.getfile(home)).read_bytes().hex())
    return parts


def _plain_values(search: Any) -> str:
    """Spell the numbers and words that a closure or a callable object was made with."""
    values = list(getattr(getattr(search, "__self__", search), "__dict__", {}).values())
    values += [cell.cell_contents for cell in getattr(search, "__closure__", None) or ()]
    return describe([value for value in values if isinstance(value, int | float | str)])
