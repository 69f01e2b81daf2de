"""The Gram matrix of all the rows: whole if that is cheap, and otherwise a column at a time."""

from typing import Any

import numpy as np

from deap_fs.models._design import Design, gram_around, means_of
from deap_fs.tables import Floats, Indices

MAX_WHOLE_COORDINATES = 1000
MAX_CACHED_CELLS = 2**24
_MAX_DATA_CELLS = 2**26


class Gram:
    """The weighted covariances of a design's coordinates and, after them, its targets.

    `cross` holds the targets' rows. `blocks` holds the lower triangle of each column's own
    covariances, whose cells are in the rows `block_rows` and the columns `block_columns`.
    """

    def __init__(self, design: Design) -> None:
        self.starts, size = design.basis.starts, design.basis.n_coordinates
        rows = np.arange(design.n_rows)
        firsts = np.repeat(self.starts[:-1], np.diff(self.starts))
        lengths = np.arange(size) - firsts + 1
        self.block_rows = np.repeat(np.arange(size), lengths)
        self.block_columns = np.arange(lengths.sum()) + np.repeat(
            firsts + lengths - lengths.cumsum(), lengths
        )
        self._whole: Floats | None = None
        self._cache: dict[int, Floats] = {}
        cheap = size <= min(MAX_WHOLE_COORDINATES, 2 * len(rows))
        if cheap or (size <= len(rows) and size * len(rows) > _MAX_DATA_CELLS):
            moments = design.moments(rows)
            self._whole = whole = gram_around(moments, means_of(moments)) / moments[-1, -1]
            self.cross, self.blocks = whole[size:], whole[self.block_rows, self.block_columns]
            return
        weights, data = design.weights_of(rows), design.matrix(rows)
        weights = weights / weights.sum()
        data -= weights @ data
        data *= np.sqrt(weights)[:, None]
        self._data = data
        self.cross, self.blocks = data[:, size:].T @ data, np.empty(len(self.block_rows))
        lags = self.block_rows - self.block_columns
        for lag in range(lags.max() + 1):
            cells = np.flatnonzero(lags == lag)
            left = self.block_columns[cells]
            if len(cells) > size // 8:  # Cheaper than gathering the pairs.
                products = np.einsum("ij,ij->j", data[:, lag:size], data[:, : size - lag])[left]
            else:
                products = np.einsum("ij,ij->j", data[:, left + lag], data[:, left])
            self.blocks[cells] = products

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_cache": {}}

    def rows_of(self, column: int) -> Floats:
        """Give the rows of this column's coordinates, which the caller must not change."""
        own = slice(self.starts[column], self.starts[column + 1])
        if self._whole is not None:
            return self._whole[own]
        rows = self._cache.get(column)
        if rows is None:
            rows = self._data[:, own].T.copy() @ self._data
            mean_width = self.starts[-1] / (len(self.starts) - 1)
            if len(self._cache) * mean_width * rows.shape[1] > MAX_CACHED_CELLS:
                self._cache = {}
            self._cache[column] = rows
        return rows

    def ridge(self, coordinates: Indices, alpha: float) -> Floats:
        """Give `[coordinate, target]`, the coefficients of ridge regression on these."""
        if self._whole is not None:
            gram = self._whole[coordinates[:, None], coordinates]
        else:
            X = self._data.take(coordinates, axis=1)
            if len(coordinates) > len(X):
                targets = self._data[:, self.starts[-1] :]
                return X.T @ np.linalg.solve(X @ X.T + alpha * np.eye(len(X)), targets)
            gram = X.T @ X
        return np.linalg.solve(gram + alpha * np.eye(len(gram)), self.cross[:, coordinates].T)
