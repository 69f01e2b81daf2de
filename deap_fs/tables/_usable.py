"""Which columns can say nothing about new rows."""

import re

import numpy as np

from deap_fs._errors import InputError
from deap_fs.tables._table import Floats, Table

MAX_CATEGORIES = 10_000
"""Of a column that a model uses. A column of identifiers may have more, and is left out."""

_NAMES_A_ROW = re.compile(r"(?i:(^|[\W_])(id|key|index|serial)$)|[a-z](Id|ID)$")
_MIN_ROWS_TO_COUNT = 10
_MIN_ROWS_TO_NAME = 50
_SHARE_OF_NAMES = 0.9


def useless_columns(table: Table) -> dict[int, str]:
    """Give the reason for each column that is empty, constant or an identifier."""
    values, schema = table.values, table.schema
    low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    whole = (low == np.floor(low)) & (high == np.floor(high))
    reasons = {}
    for column in np.flatnonzero(whole | ~(low < high)).tolist():
        cells = values[:, column]
        if np.isnan(low[column]):
            reasons[column] = "no values"
        elif low[column] == high[column]:
            gaps = np.isnan(cells).any()
            reasons[column] = "one value, or none" if gaps else "the same value in every row"
        elif schema.n_categories[column]:
            if reason := _as_labels(cells):
                reasons[column] = reason
        elif _counts_rows(cells, high[column] - low[column], schema.names[column]):
            reasons[column] = "a different value in every row"
    return reasons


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


def _counts_rows(cells: Floats, span: float, name: str) -> bool:
    """Distinct whole numbers may well be a quantity, unless they run on or are called an id."""
    consecutive = span == len(cells) - 1 and len(cells) >= _MIN_ROWS_TO_COUNT
    return (
        bool(consecutive or _NAMES_A_ROW.search(name))
        and bool((cells == np.floor(cells)).all())
        and len(np.unique(cells)) == len(cells)
    )
