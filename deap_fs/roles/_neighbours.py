"""Which kept columns cover a dropped one, and which dropped ones might stand in for a kept one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from deap_fs.roles._terms import make_terms
from deap_fs.tables import Floats, Indices, Table

LEAST_EXPLAINED = 0.25
"""Columns are neighbours if one has this R² from the other: a correlation of 0.5."""

_LEAST_SWAPPED = 0.5
"""A stand-in has this R² from the column that it replaces: a correlation of 0.7."""

_MAX_NAMED, _MAX_STAND_INS = 3, 2
_MAX_ROWS = 1000
_BLOCK_COLUMNS = 512


@dataclass(frozen=True)
class Neighbours:
    """`shares[kept, dropped]` is the R² of the dropped column from the kept one, of any kinds."""

    kept: Indices
    dropped: Indices
    shares: Floats

    @classmethod
    def of(cls, table: Table, kept: Indices, dropped: Indices) -> "Neighbours":
        n_rows, found = len(table.values), [np.empty((len(kept), 0))]
        rows = np.linspace(0, n_rows - 1, min(n_rows, _MAX_ROWS)).astype(np.intp)
        own = make_terms(table.take(rows, kept), len(kept))
        for start in range(0, len(dropped), _BLOCK_COLUMNS):
            other = make_terms(table.take(rows, dropped[start : start + _BLOCK_COLUMNS]), 0)
            correlations = own.values @ other.values[other.shares > 0].T / len(rows)
            found.append(own.explains(other, correlations))
        return cls(kept, dropped, np.hstack(found).round(9))

    def covering(self) -> Iterator[tuple[int, Indices]]:
        """Yield each dropped column, with the kept neighbours that predict it best."""
        order = np.argsort(-self.shares, axis=0, kind="stable")[:_MAX_NAMED]
        best = np.take_along_axis(self.shares, order, axis=0)
        is_named = best >= np.maximum(LEAST_EXPLAINED, best[0] / 3)
        for place, column in enumerate(self.dropped.tolist()):
            yield column, self.kept[order[is_named[:, place], place]]

    def nearest(self, columns: Indices) -> Indices:
        """Give the few dropped neighbours of these columns that are not among them."""
        closeness = self.shares[np.isin(self.kept, columns)].max(axis=0, initial=0)
        closeness *= ~np.isin(self.dropped, columns)
        order = np.argsort(-closeness, kind="stable")[:_MAX_NAMED]
        return self.dropped[order[closeness[order] >= LEAST_EXPLAINED]]

    def swaps(self) -> Iterator[tuple[int, int]]:
        """Yield each kept column with its best stand-in, the closest first. Then the next best."""
        for places in np.argsort(-self.shares, axis=1, kind="stable")[:, :_MAX_STAND_INS].T:
            closeness = self.shares[np.arange(len(self.kept)), places]
            order = np.argsort(-closeness, kind="stable")
            for old in order[closeness[order] >= _LEAST_SWAPPED]:
                yield int(self.kept[old]), int(self.dropped[places[old]])
