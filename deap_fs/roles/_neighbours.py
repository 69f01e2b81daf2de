"""Which kept columns cover a dropped one, and which dropped ones might stand in for a kept one."""

from collections.abc import Iterator

import numpy as np

from deap_fs.roles._terms import make_terms
from deap_fs.tables import Floats, Indices, Table

LEAST_EXPLAINED = 0.25
"""Columns are neighbours if one has this R² from the other: a correlation of 0.5."""

_MAX_COVERING = 3
_MAX_ROWS = 1000
_BLOCK_COLUMNS = 512


def explained(table: Table, kept: Indices, others: Indices) -> Floats:
    """Give `[kept, other]`: the R² of each other column from each kept one, whatever their kinds."""
    n_rows = len(table.values)
    rows = np.linspace(0, n_rows - 1, min(n_rows, _MAX_ROWS)).astype(np.intp)
    own, found = make_terms(table.take(rows, kept), len(kept)), [np.empty((len(kept), 0))]
    for start in range(0, len(others), _BLOCK_COLUMNS):
        other = make_terms(table.take(rows, others[start : start + _BLOCK_COLUMNS]), 0)
        found.append(own.explains(other, own.values @ other.values[other.shares > 0].T / len(rows)))
    return np.hstack(found).round(9)


def covering(shares: Floats) -> Indices:
    """Give `[other, place]`: the kept neighbours that predict it best, filled up with -1."""
    order = np.argsort(-shares, axis=0, kind="stable")[:_MAX_COVERING]
    best = np.take_along_axis(shares, order, axis=0)
    return np.where(best >= np.maximum(LEAST_EXPLAINED, best[0] / 3), order, -1).T


def stand_ins(shares: Floats, least: float, most: int) -> Iterator[tuple[int, int]]:
    """Yield places `(kept, other)`, the closest first: each one's best, and then its next best."""
    for nearest in np.argsort(-shares, axis=1, kind="stable")[:, :most].T:
        closeness = shares[np.arange(len(shares)), nearest]
        for kept in np.argsort(-closeness, kind="stable")[: np.count_nonzero(closeness >= least)]:
            yield int(kept), int(nearest[kept])
