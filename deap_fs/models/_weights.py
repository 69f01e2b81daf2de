"""Checking the column weights that a user gives."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from deap_fs._errors import InputError, suggestion
from deap_fs.tables import Floats


def as_weights(weights: Any, names: tuple[str, ...]) -> Floats:
    """Check a user's weights, given in order or by name, and put them in the columns' order."""
    if weights is None:
        return np.ones(len(names))
    if isinstance(weights, str) or callable(weights):
        raise InputError(
            f"weights holds one number for each column, not a rule for voting such as {weights!r}; "
            "leave it out to weigh the columns equally."
        )
    if isinstance(weights, Mapping | pd.Series):
        weights = _in_order(weights, names)
    try:
        numbers = np.array(weights, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"weights must hold one number for each column: {error}.") from None
    if numbers.shape != (len(names),):
        raise InputError(
            f"weights must hold one number for each of the {len(names)} columns; "
            f"got shape {numbers.shape}."
        )
    usable = np.isfinite(numbers) & (numbers >= 0)
    if not usable.all():
        column = np.argmin(usable)
        raise InputError(
            f"The weight of column {names[column]!r} is {numbers[column]:g}; "
            "it must be a finite number of at least 0."
        )
    if not numbers.any():
        raise InputError("All weights are 0; give at least one column a positive weight.")
    return numbers


def _in_order(weights: Any, names: tuple[str, ...]) -> list[Any]:
    by_name = {str(name): weight for name, weight in weights.items()}
    if len(by_name) < len(weights):
        raise InputError("weights names a column more than once; give each column one weight.")
    if unknown := sorted(by_name.keys() - set(names)):
        raise InputError(
            f"weights names {unknown[0]!r}, which is not a column.{suggestion(unknown[0], names)}"
        )
    if absent := [name for name in names if name not in by_name]:
        raise InputError(f"weights lacks the column {absent[0]!r}; give it 0 to leave it out.")
    return [by_name[name] for name in names]
