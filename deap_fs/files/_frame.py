"""Name and type all the columns of a file, and join them in a DataFrame."""

import contextlib
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deap_fs._errors import InputError
from deap_fs._text import folded, shown
from deap_fs.files._cells import NOMINAL, Cells, Kind, as_told
from deap_fs.files._grid import Words
from deap_fs.files._job import Job, find_column
from deap_fs.files._numbers import MISSING, NO_NUMBER, written_number
from deap_fs.files._reading import Reading, Untyped

_EXACT = 2.0**53


class Columns(Protocol):
    """The interface of `Grid`. A column that is not `worded` (has no text) is all in `numbers`."""

    numbers: NDArray[np.float64]
    worded: NDArray[np.bool_]
    decimal: str

    @property
    def lines(self) -> NDArray[np.int64] | None: ...

    def words(self, columns: Sequence[int]) -> Iterator[Words]: ...


def typed_table(
    grid: Columns, kept: Sequence[int], names: Sequence[str], kinds: Sequence[Kind], job: Job
) -> Reading:
    """Make a table of the grid's `kept` columns. `names` and `kinds` are those of all columns."""
    names = _unique([names[place] for place in kept], job)
    kinds = [kinds[place] for place in kept]
    if job.durations:
        job.dialect = replace(job.dialect, durations=_of_durations(grid, kept, names, job))
    cells = Untyped(grid, dict(zip(names, zip(kept, kinds, strict=True), strict=True)), job, _typed)
    if job.options.untyped:
        frame = pd.DataFrame(index=range(len(grid.numbers)))
    else:
        frame = _typed(grid, kept, names, _overruled(names, kinds, job), job).frame
    return Reading(frame, [], grid.lines, job.dialect, cells)


def _typed(
    grid: Columns, kept: Sequence[int], names: Sequence[str], kinds: Sequence[Kind], job: Job
) -> Reading:
    numbers = grid.numbers
    needs_text = (grid.worded | ~np.isfinite(_largest(numbers)))[kept]
    needs_text |= [bool(kind.nominal or kind.date_layout) for kind in kinds]
    places = np.flatnonzero(needs_text).tolist()

    others: dict[int, object] = {}
    for place, words in zip(places, grid.words([kept[place] for place in places]), strict=True):
        values = Cells(names[place], words, grid.lines, grid.decimal, job).convert(kinds[place])
        if values.dtype == np.float64:
            numbers[:, kept[place]] = values
        elif kinds[place].nominal is None and values.dtype == "category" and pd.isna(values).all():
            numbers[:, kept[place]] = np.nan
        else:
            others[place] = values
    for mark in _numeric_marks(job, grid.decimal):
        numbers[numbers == mark] = np.nan

    is_huge = _largest(numbers)[kept] >= _EXACT
    for place in np.flatnonzero(is_huge & ~needs_text).tolist():
        (words,) = grid.words([kept[place]])
        cells = Cells(names[place], words, grid.lines, grid.decimal, job)
        if (exact := cells.long_integers(kinds[place])) is not None:
            others[place] = exact
    whole = _whole(numbers)[kept] & ~is_huge
    numeric = np.ones(len(names), dtype=bool)
    numeric[list(others)] = False

    parts = [pd.DataFrame(others, copy=False)] if others else []
    for chosen, dtype in ((numeric & ~whole, np.float64), (numeric & whole, np.int64)):
        block = numbers.T[np.asarray(kept)[chosen]].astype(dtype, copy=False)
        parts.append(pd.DataFrame(block.T, columns=np.flatnonzero(chosen), copy=False))
    frame = pd.concat(parts, axis=1).sort_index(axis=1)
    frame.columns = pd.Index(names)
    return Reading(frame, [], grid.lines)


def _of_durations(grid: Columns, kept: Sequence[int], names: Sequence[str], job: Job) -> list[str]:
    """Name the columns in which every value is one of the file's durations."""
    absent = MISSING.union(NO_NUMBER, job.options.na)
    present = (set(words.distinct) - absent for words in grid.words(kept))
    return [name for name, own in zip(names, present, strict=True) if own and own <= job.durations]


def _largest(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each column's largest magnitude, or NaN if it has no number."""
    return np.fmax(np.fmax.reduce(numbers), -np.fmin.reduce(numbers))


def _whole(numbers: NDArray[np.float64]) -> NDArray[np.bool_]:
    step = max(1, (1 << 20) // len(numbers))
    parts = (numbers[:, start : start + step] for start in range(0, numbers.shape[1], step))
    return np.concatenate([(part == np.rint(part)).all(axis=0) for part in parts])


def _numeric_marks(job: Job, decimal: str) -> list[float]:
    """`--na -999` also means -999.0."""
    numbers = filter(None, map(written_number, job.options.na))
    return [
        number.values[decimal] for number in numbers if decimal in number.values and not number.unit
    ]


def _unique(names: Sequence[str], job: Job) -> list[str]:
    tidy = [
        unicodedata.normalize("NFC", name.strip().replace("\n", " ")) or str(place)
        for place, name in enumerate(names, 1)
    ]
    taken = set(tidy)
    repeats: dict[str, int] = {}
    for place, name in enumerate(tidy):
        if name not in repeats:
            repeats[name] = 0
            continue
        while tidy[place] in taken:
            repeats[name] += 1
            tidy[place] = f"{name}.{repeats[name]}"
        taken.add(tidy[place])
        job.warn(
            "repeated names",
            f"Column {place + 1} repeats the name {shown(name)}, and is called "
            f"{shown(tidy[place])}.",
        )
    return tidy


def _overruled(names: list[str], kinds: Sequence[Kind], job: Job) -> list[Kind]:
    expect = job.options.expect or {}
    loosely = {folded(name): nominal for name, nominal in expect.items()}
    if expect:
        # A query may have a category that its file does not declare.
        kinds = [NOMINAL if kind.categories else kind for kind in kinds]
    told = {name: expect.get(name, loosely.get(folded(name), True)) for name in names if expect}
    known = set(names)
    labelled = [(word, "Nominal column") for word in job.options.nominal]
    for word, role in (*labelled, *job.options.unused):
        told[str(word) if word in known else find_column(names, word, role, job.source)] = True
    for word in job.options.optional:
        with contextlib.suppress(InputError):
            told[find_column(names, word, "Column", job.source)] = True
    return [as_told(kind, told.get(name)) for name, kind in zip(names, kinds, strict=True)]
