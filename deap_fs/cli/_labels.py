"""`--labels`: more columns for the same samples, from a second file, joined by name."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from deap_fs._errors import InputError
from deap_fs._text import counted, folded, shown
from deap_fs.cli._output import print_note
from deap_fs.files import Reading, ReadOptions, Untyped, read_file
from deap_fs.report import listed
from deap_fs.tables import Indices

_MAX_NAMED = 10


@dataclass(frozen=True)
class Labels:
    """`rows[sample]` is the sample's row among the `cells`, or -1. `columns` lack the names."""

    cells: Untyped
    columns: list[str]
    rows: Indices
    doubts: list[str]

    def text(self, names: Sequence[str]) -> pd.DataFrame:
        return self._for_samples(self.cells.text(names)).fillna("")

    def typed(self, nominal: Mapping[str, bool | None]) -> Reading:
        reading = self.cells.typed(nominal)
        return replace(reading, frame=self._for_samples(reading.frame), lines=None)

    def _for_samples(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.reindex(self.rows).reset_index(drop=True)
        for name in frame.select_dtypes("category"):
            frame[name] = frame[name].cat.remove_unused_categories()
        return frame


def read_labels(path: str, main: Untyped, key: str | None, na: Sequence[str]) -> Labels:
    """`key` is the column of `main` that names the samples."""
    source = main.job.source
    if key is None:
        raise InputError(
            f"--labels joins by name, never by position; give --id with the column of {source} "
            "that names the samples, or --transpose if they are its columns."
        )
    samples = main.text([key])[key].tolist()
    cells, own_key = _read(path, key, set(samples) - {""}, na, source)
    other, names = cells.job.source, cells.text([own_key])[own_key].tolist()
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"{other} has several rows for {_named(repeated)}; keep one for each.")
    columns = [name for name in cells.columns if name != own_key]
    if not columns:
        raise InputError(f"{other} has only the samples' names; add a column with the target.")
    if shared := [name for name in columns if name in main.columns]:
        raise InputError(
            f"Both {source} and {other} have a column {_named(shared)}; give it another name in "
            f"the header of {other}."
        )
    position = {name: row for row, name in enumerate(names) if name}
    rows = np.array([position.get(name, -1) for name in samples], dtype=np.intp)
    print_note(f"Joined {listed(columns)} by the names in column {shown(own_key)} of {other}.")
    sides = (
        (samples, set(position), source, other),
        (list(position), set(samples), other, source),
    )
    doubts = [
        f"{counted(len(alone), 'name')} in {here} had no match in {there}: {_named(alone)}."
        for listing, others, here, there in sides
        if (alone := [name for name in listing if name not in others])
    ]
    return Labels(cells, columns, rows, doubts)


def _read(
    path: str, key: str, samples: set[str], na: Sequence[str], source: str
) -> tuple[Untyped, str]:
    """Read the file, and find its column of names."""
    expect = None if key.isdecimal() else {key: True}
    options = ReadOptions(na=na, expect=expect, untyped=True, row_names=key)
    try:
        reading = read_file(path, options)
    except InputError:
        # A few rows of words do not show whether they have a header. The names will.
        reading = read_file(path, replace(options, header=True))
    column = _key_column(reading.cells, key, samples, source)
    if column in samples and not column.isdecimal():
        reading = read_file(path, replace(options, header=False))
        column = _key_column(reading.cells, key, samples, source)
    for note in reading.notes:
        print_note(note)
    return reading.cells, column


def _key_column(cells: Untyped, key: str, samples: set[str], source: str) -> str:
    """Take the column that is called like the identifier, or else the one with the most names."""
    alike = [name for name in cells.columns if folded(name) == folded(key)]
    text = cells.text(alike or list(cells.columns))
    matches = {name: len(samples.intersection(text[name])) for name in text}
    best, *rivals = [name for name, count in matches.items() if count == max(matches.values())]
    if not matches[best]:
        raise InputError(
            f"No sample of {source}, such as {shown(min(samples, default=''))}, is named in "
            f"{cells.job.source}, which starts with {shown(text.iloc[0, 0])}; spell them alike."
        )
    if rivals:
        raise InputError(
            f"The samples' names could be in column {shown(best)} or {shown(rivals[0])} of "
            f"{cells.job.source}; call the right one {shown(key)}."
        )
    return best


def _named(names: Sequence[str]) -> str:
    return listed(list(map(shown, names)), _MAX_NAMED)
