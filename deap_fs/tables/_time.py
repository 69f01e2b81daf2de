"""Rows in time order: reading the times, and splits that train on the past."""

from typing import Any

import numpy as np
import pandas as pd

from deap_fs._errors import InputError, Option
from deap_fs.tables._table import Indices

_FIRST_SHARE = 0.4
"""The earliest rows, which every fold trains on."""

_PANEL_SHARE = 0.6
"""With groups, the share of the rows that lies in the past of every fold."""


def as_times(time: Any) -> Indices:
    """Number the distinct times from 0, the earliest first."""
    option = Option("time")
    if np.ndim(time) != 1:
        raise InputError(option, f" must hold one time for each row; got shape {np.shape(time)}.")
    cells = pd.Series(time).reset_index(drop=True)
    if (missing := cells.isna()).any():
        raise InputError(option, f" is missing in row {missing.argmax() + 1}; every row needs one.")
    if not (isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.ordered):
        cells = cells.astype(object).infer_objects() if cells.dtype.kind == "O" else cells
        if pd.api.types.infer_dtype(cells) in ("string", "mixed", "mixed-integer"):
            # Text in any other form would sort by its spelling, and not by its time.
            dates = pd.to_datetime(cells.astype(str), format="ISO8601", errors="coerce", utc=True)
            if dates.isna().any():
                row = dates.isna().argmax()
                raise InputError(
                    option,
                    f" must hold dates or numbers, but row {row + 1} has {cells[row]!r}; write it "
                    "as 2024-01-31, or number the periods.",
                )
            cells = dates
    return pd.factorize(cells, sort=True)[0]


def forward_folds(
    time: Indices, unit: Indices | None, n_folds: int, rng: np.random.Generator
) -> list[tuple[Indices, Indices]]:
    """Give folds that each test on rows later than all of its training rows, the latest first.

    Two folds are two random cuts near the middle. With groups (`unit`), a fold also holds out whole
    groups: it trains on the past of the other groups.
    """
    ordered = np.sort(time)
    later = ordered[ordered > ordered[0]]
    if not len(later):
        raise InputError(
            Option("time"), " has too few different values to split the rows into past and future."
        )

    def cut(share: float) -> int:
        return max(ordered[int(share * len(time))], later[0])

    if n_folds == 2:
        sides = [(time < at, time >= at) for at in map(cut, rng.uniform(0.4, 0.7, 2))]
    elif unit is not None:
        sides = [(time < cut(_PANEL_SHARE), time >= cut(_PANEL_SHARE))] * n_folds
    else:
        starts = np.unique([cut(share) for share in np.linspace(_FIRST_SHARE, 1, n_folds + 1)[:-1]])
        ends = np.append(starts[1:], ordered[-1] + 1)
        sides = [
            (time < a, (time >= a) & (time < b))
            for a, b in zip(starts[::-1], ends[::-1], strict=True)
        ]
    if unit is not None:
        sides = _groups_apart(sides, unit, rng)
    return [(np.flatnonzero(past), np.flatnonzero(future)) for past, future in sides]


def _groups_apart(
    sides: list[tuple[Any, Any]], unit: Indices, rng: np.random.Generator
) -> list[tuple[Any, Any]]:
    shuffled, apart = rng.permutation(unit.max() + 1), []
    for fold, (past, future) in enumerate(sides):
        present = shuffled[np.isin(shuffled, unit[future])]
        held_out = np.isin(unit, present[fold :: len(sides)])
        if (past & ~held_out).any() and held_out.any():
            apart.append((past & ~held_out, future & held_out))
    if not apart:
        raise InputError(
            "No group has later rows than another group, so none can be held out in time order; "
            "leave out ",
            Option("groups"),
            " or ",
            Option("time"),
            ".",
        )
    return apart
