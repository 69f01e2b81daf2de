"""Coded cells, given back as the user wrote them: numbers, labels and dates."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deap_fs.tables import Floats, Schema

SECONDS_IN = {"seconds": 1, "days": 86_400}
"""The units of stored durations: seconds from a file, and days from Python."""

_MILLISECONDS_A_DAY = 86_400_000
_DATES = ("date", "datetime")


class Decoder:
    def __init__(self, schema: Schema, dates: Collection[str]) -> None:
        self._nominal = np.flatnonzero(schema.n_categories)
        self._dates = np.flatnonzero([name in dates for name in schema.names])
        # One list holds every column's labels. Before each column's, None stands for the code -1.
        labels = [label for known in schema.categories if known for label in (None, *known)]
        self._labels = np.fromiter(labels, object, len(labels))
        widths = schema.n_categories[self._nominal] + 1
        self._starts = np.cumsum(widths) - widths + 1

    def cells(self, values: Floats) -> NDArray[np.object_]:
        """Decode `values[row, column]`. A blank or an unseen category becomes None."""
        cells = values.astype(object)
        cells[values != values] = None
        if len(self._nominal):
            codes = np.fmax(values.take(self._nominal, axis=1), -1).astype(np.intp)
            cells[:, self._nominal] = self._labels[codes + self._starts]
        if len(self._dates):
            moments = np.round(values[:, self._dates] * _MILLISECONDS_A_DAY)
            cells[:, self._dates] = moments.astype("datetime64[ms]").astype(object)
        return cells


def date_columns(frame: pd.DataFrame) -> list[str]:
    """Name the columns that a table holds as days since 1970."""
    return [
        str(name)
        for place, (name, dtype) in enumerate(frame.dtypes.items())
        if dtype.kind == "M"
        or (dtype == np.dtype(object) and pd.api.types.infer_dtype(frame.iloc[:, place]) in _DATES)
    ]


def duration_units(X: Any) -> dict[str, str]:
    """Give the unit in which a table holds each column of timedeltas."""
    return {
        str(name): "days"
        for place, (name, dtype) in enumerate(
            X.dtypes.items() if isinstance(X, pd.DataFrame) else ()
        )
        if dtype.kind in "mO" and pd.api.types.infer_dtype(X.iloc[:, place]).startswith("timedelta")
    }
