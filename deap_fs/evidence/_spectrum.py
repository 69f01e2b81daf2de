"""Telling whether columns stand in a natural order, as the channels of a spectrum do."""

import itertools
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deap_fs.stats import standard_ranks
from deap_fs.tables import Floats, Indices, Table

_MIN_CHANNELS = 20
_MAX_COMPARED_ROWS, _MAX_COMPARED_PAIRS = 200, 200
_LEAST_CORRELATION = 0.5
_NUMBERED = re.compile(r"(\D*)(\d{1,15}(?:\.\d+)?)(.*)", re.ASCII | re.DOTALL)


@dataclass(frozen=True)
class Spectrum:
    """Adjacent `columns`, the number in the name of each, and the mean of each."""

    columns: Indices
    positions: Floats
    means: Floats


def find_spectrum(table: Table) -> Spectrum | None:
    """Find the longest run of columns that are numbered in order and resemble their neighbours.

    Numbers alone would not do, since genes and the items of a survey have them too.
    """
    found = [
        None if nominal else _NUMBERED.fullmatch(name)
        for name, nominal in zip(table.schema.names, table.schema.n_categories, strict=True)
    ]
    runs = itertools.groupby(enumerate(found), lambda one: one[1] and one[1].group(1, 3))
    longest = max((list(run) for pattern, run in runs if pattern), key=len, default=[])
    columns = np.array([column for column, _ in longest], dtype=np.intp)
    positions = np.array([float(name[2]) for _, name in longest if name])
    if len(columns) < _MIN_CHANNELS or abs(np.sign(np.diff(positions)).mean()) < 1:
        return None
    step = -(-len(table.values) // _MAX_COMPARED_ROWS)
    rows = table.values[::step]
    near, far = (_correlation(rows, columns, lag) for lag in (1, len(columns) // 2))
    if near < _LEAST_CORRELATION or 1 - near >= (1 - far) / 2:
        return None
    channels = pd.DataFrame(table.values[:, columns[0] : columns[-1] + 1], copy=False)
    return Spectrum(columns, positions, channels.mean().to_numpy())


def _correlation(values: Floats, columns: Indices, lag: int) -> float:
    """Give the median rank correlation of the columns that stand `lag` apart."""
    first = columns[:-lag]
    first = first[:: -(-len(first) // _MAX_COMPARED_PAIRS)]
    one, other = (standard_ranks(values[:, side].T) for side in (first, first + lag))
    return float(np.median((one * other).mean(axis=1)))
