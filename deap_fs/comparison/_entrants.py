"""The searches of a comparison: their labels, their settings, and what tells one from another."""

import contextlib
import hashlib
import inspect
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from deap_fs._errors import InputError, check_count
from deap_fs.comparison._design import Design
from deap_fs.learners import describe
from deap_fs.study import AUDITED, GENETIC, SEARCHES, Searcher, make_searcher

_GENERATIONS_PER_BUDGET = 2
"""A search is given generations for this many budgets, since many of its children are revisits."""


@dataclass(frozen=True)
class Entrant:
    """`fingerprint` changes with the search's settings or its code, so a checkpoint can tell."""

    label: str
    searcher: Searcher
    fingerprint: str


def make_entrants(searches: Any, population_size: int, design: Design) -> list[Entrant]:
    """Take one search, a list or a mapping from labels. Each may be paired with its settings."""
    check_count("population_size", population_size)
    if isinstance(searches, str) or callable(searches) or _has_settings(searches):
        searches = [searches]
    if not np.iterable(searches) or not (listed := list(searches)):
        raise InputError(
            f"searches must list names or functions, such as ['ga']; got {searches!r}."
        )
    labels = numbered([str(one) if isinstance(searches, Mapping) else _name(one) for one in listed])
    given = searches.values() if isinstance(searches, Mapping) else listed
    searchers = [_searcher(one, population_size, design) for one in given]
    return [
        Entrant(label, searcher, _fingerprint(label, searcher))
        for label, searcher in zip(labels, searchers, strict=True)
    ]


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


def _searcher(given: Any, population_size: int, design: Design) -> Searcher:
    search, settings = given if _has_settings(given) else (given, dict[str, Any]())
    search = next((name for name, ours in SEARCHES.items() if ours is search), search)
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


def _fingerprint(label: str, searcher: Searcher) -> str:
    """Someone who invents a search edits it often, so the file that holds it counts too."""
    parts = [label, describe(searcher.settings())]
    if callable(search := searcher.search):
        while isinstance(search, partial):
            search = search.func
        search = inspect.unwrap(search)
        parts += [describe(search), _plain_values(search)]
        with contextlib.suppress(TypeError, OSError):
            home = search if inspect.isroutine(search) else type(search)
            parts.append(Path(inspect.getfile(home)).read_bytes().hex())
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def _plain_values(search: Any) -> str:
    """Spell the numbers and words that a closure or a callable object was made with."""
    values = list(getattr(getattr(search, "__self__", search), "__dict__", {}).values())
    values += [cell.cell_contents for cell in getattr(search, "__closure__", None) or ()]
    return describe([value for value in values if isinstance(value, int | float | str)])
