"""Checking sample weights."""

from typing import Any

import numpy as np
import pandas as pd

from deap_fs._errors import InputError, Option
from deap_fs.tables._table import Floats


def as_row_weights(sample_weight: Any, n_rows: int) -> Floats | None:
    """Give weights whose mean is 1, or None if they are all equal."""
    cells, name = np.asarray(sample_weight, dtype=object), Option("sample_weight")
    if isinstance(sample_weight, str):
        raise InputError(name, f" must hold the weights themselves, such as X[{sample_weight!r}].")
    if cells.ndim == 0:
        cells = np.full(n_rows, cells)
    if cells.shape != (n_rows,):
        fault = f" must hold one number for each of the {n_rows} rows; got shape {cells.shape}."
        raise InputError(name, fault)
    weights = pd.to_numeric(pd.Series(cells), errors="coerce").to_numpy(float, na_value=np.nan)
    if not (usable := np.isfinite(weights) & (weights >= 0)).all():
        row = int(np.argmin(usable))
        found = "is missing" if pd.isna(cells[row]) else f"is {cells[row]!r}"
        raise InputError(
            name, f" {found} in row {row + 1}; each weight must be a number of at least 0."
        )
    if not weights.any():
        raise InputError(name, " is zero in every row; at least one weight must be above zero.")
    weights = weights / weights.max()
    return None if weights.min() == 1 else weights / weights.mean()
