"""Which columns can say nothing about new rows."""

import re

import numpy as np
from numpy.typing import NDArray

from deap_fs._errors import InputError
from deap_fs.tables._table import BLANK, Floats, Schema, Table

MAX_CATEGORIES = 10_000
"""Of a column that a model uses. A column of identifiers may have more, and is left out."""

_NAMES_A_ROW = re.compile(r"(?i:(^|[\W_])(id|key|index|serial)$)|[a-z](Id|ID)$")
_NAMES_A_TIME = re.compile(r"(?i)(^|[\W_])(date|datetime|timestamp|epoch)($|[\W_])|^time$")
_MIN_ROWS_TO_COUNT = 10
_MIN_ROWS_TO_NAME = 50
_SHARE_OF_NAMES = 0.9

_COUNTS_TIME = "a time that only counts the rows (for a series, give --time, or time= in Python)"
# Months differ by 3 days in 31. Of business days, one step in five is a weekend.
_STEP_TOLERANCE = 0.12
_SHARE_OF_EVEN_STEPS = 0.6
# A change of clocks repeats an hour, and a few times may be missing.
_SHARE_OF_DISTINCT_TIMES = 0.95


def useless_columns(table: Table, clocks: bool = True) -> dict[int, str]:
    """Give the reason for each column that is empty, constant, an identifier or a clock."""
    values, schema = table.values, table.schema
    low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    whole = (low == np.floor(low)) & (high == np.floor(high))
    timed = time_columns(schema) & clocks
    reasons = {}
    for column in np.flatnonzero(whole | timed | ~(low < high)).tolist():
        cells = values[:, column]
        if np.isnan(low[column]):
            reasons[column] = "no values"
        elif low[column] == high[column]:
            gaps = np.isnan(cells).any()
            reasons[column] = "one value, or none" if gaps else "the same value in every row"
        elif timed[column] and _steps_evenly(cells):
            reasons[column] = _COUNTS_TIME
        elif schema.n_categories[column]:
            if reason := _as_labels(cells):
                reasons[column] = reason
        elif _counts_rows(cells, high[column] - low[column], schema.names[column]):
            reasons[column] = "a different value in every row"
    return reasons


def useless_in_release_1(table: Table) -> dict[int, str]:
    """Give the columns that a checkpoint of release 1 was begun without."""
    boxes = [
        column
        for column, known in enumerate(table.schema.categories)
        if known and known[0] is BLANK
    ]
    return dict(
        sorted(
            {
                **useless_columns(table, clocks=False),
                **dict.fromkeys(boxes, "one value, or none"),
            }.items()
        )
    )


def time_columns(schema: Schema) -> NDArray[np.bool_]:
    """Mark the columns that hold dates, or numbers that are called a time."""
    return np.array(
        [
            name in schema.dates or (known is None and bool(_NAMES_A_TIME.search(name)))
            for name, known in zip(schema.names, schema.categories, strict=True)
        ],
        dtype=bool,
    )


def check_categories(table: Table) -> None:
    for column in np.flatnonzero(table.schema.n_categories > MAX_CATEGORIES):
        raise InputError(
            f"Column {table.schema.names[column]!r} has {table.schema.n_categories[column]:,} "
            f"categories, above the limit of {MAX_CATEGORIES:,}; ignore it or merge rare ones."
        )


def _as_labels(cells: Floats) -> str | None:
    known = cells[~np.isnan(cells)]
    distinct = len(np.unique(known))
    if distinct == len(known) and 2 * len(known) > len(cells):
        return "a different value in every row"
    if len(known) >= _MIN_ROWS_TO_NAME and distinct >= _SHARE_OF_NAMES * len(known):
        return "a different value in nearly every row"
    return None


def _steps_evenly(cells: Floats) -> bool:
    steps = np.diff(np.unique(cells[~np.isnan(cells)]))
    if len(steps) + 1 < max(_MIN_ROWS_TO_COUNT, _SHARE_OF_DISTINCT_TIMES * len(cells)):
        return False
    even = np.abs(steps / np.median(steps) - 1) <= _STEP_TOLERANCE
    return bool(even.mean() >= _SHARE_OF_EVEN_STEPS)


def _counts_rows(cells: Floats, span: float, name: str) -> bool:
    """Distinct whole numbers may well be a quantity, unless they run on or are called an id."""
    consecutive = span == len(cells) - 1 and len(cells) >= _MIN_ROWS_TO_COUNT
    return (
        bool(consecutive or _NAMES_A_ROW.search(name))
        and bool((cells == np.floor(cells)).all())
        and len(np.unique(cells)) == len(cells)
    )
