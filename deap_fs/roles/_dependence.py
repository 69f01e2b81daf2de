"""How well one column predicts another, whatever their kinds. The target plays no part."""

from dataclasses import dataclass

import numpy as np

from deap_fs.stats import by_frequency, normal_scores
from deap_fs.tables import Floats, Indices, Table

MAX_DEPENDENCE_ROWS = 3000

_MAX_LEVELS = 40
_ROWS_FOR_A_LEVEL = 10
_KNOTS = np.array([-0.8, 0.0, 0.8])
_BLOCK_COLUMNS = 256


@dataclass(frozen=True)
class Dependence:
    """Each array is `[one of the given columns, any column]`, less what chance would give.

    Attributes
    ----------
    explains, explained : array
        The R² of the other column from the given one, and the reverse. For a number it is that of
        the normal scores of its ranks, and for a category it is Goodman and Kruskal's tau.
    affinity : array
        The sum of the squared canonical correlations. It also sees a shared spread, as between
        a product and its factors.
    """

    explains: Floats
    explained: Floats
    affinity: Floats

    @property
    def closeness(self) -> Floats:
        """Like a correlation without its sign, in the better of the two directions."""
        return np.sqrt(np.maximum(self.explains, self.explained))


def spaced_rows(n_rows: int) -> Indices:
    """Give enough rows to compare columns on, evenly spaced."""
    return np.linspace(0, n_rows - 1, min(n_rows, MAX_DEPENDENCE_ROWS)).astype(np.intp)


def dependence(table: Table, given: Indices) -> Dependence:
    """Compare the `given` columns with every column."""
    n_rows, n_features = table.values.shape
    own, parts = _Terms(table.take(columns=given)), []
    for start in range(0, n_features, _BLOCK_COLUMNS):
        other = _Terms(table.take(columns=np.arange(n_features)[start : start + _BLOCK_COLUMNS]))
        squares = (own.basis @ other.basis.T) ** 2
        by_own, by_other = own.sums(squares), other.sums(squares.T)
        explains = other.sums(by_own.T * other.shares[:, None]).T
        explained = own.sums(by_other.T * own.shares[:, None])
        chance = own.ranks[:, None] / n_rows, other.ranks / n_rows
        parts.append(
            [
                (explains - chance[0]) / (1 - chance[0]),
                (explained - chance[1]) / (1 - chance[1]),
                other.sums(by_own.T).T - chance[0] * other.ranks,
            ]
        )
    return Dependence(*np.maximum(np.concatenate(parts, axis=2), 0).round(9))


class _Terms:
    """An orthonormal `basis[term, row]` for the functions of each column, column after column.

    `shares` say how much of the column's own variance lies along each term.
    """

    def __init__(self, table: Table) -> None:
        values = np.ascontiguousarray(table.values.T)
        scores, nominal = normal_scores(values), table.schema.n_categories > 0
        most = int(np.clip(values.shape[1] // _ROWS_FOR_A_LEVEL, 2, _MAX_LEVELS))
        stepped = nominal | (np.count_nonzero(np.diff(np.sort(scores)), axis=1) < most)
        curves = iter(zip(*_curves(scores[~stepped], np.isnan(values[~stepped])), strict=True))
        found = [
            _steps(cells, None if is_nominal else score, most) if is_stepped else next(curves)
            for cells, score, is_nominal, is_stepped in zip(
                values, scores, nominal, stepped, strict=True
            )
        ]
        self.basis, self.shares = map(np.concatenate, zip(*found, strict=True))
        self._starts = np.cumsum([0, *(len(shares) for _, shares in found[:-1])])
        self.ranks = self.sums(np.vecdot(self.basis, self.basis)).round()

    def sums(self, by_term: Floats) -> Floats:
        return np.add.reduceat(by_term, self._starts)


def _curves(scores: Floats, missing: Floats) -> tuple[Floats, Floats]:
    """Give each number's scores, then bends and a flag for missing, made orthonormal in turn."""
    bends = (np.maximum(scores - knot, 0) for knot in _KNOTS)
    basis: list[Floats] = []
    for term in (scores, *bends, *([1.0 * missing] if missing.any() else [])):
        term = term - term.mean(axis=1, keepdims=True)
        for earlier in basis:
            term -= np.vecdot(term, earlier)[:, None] * earlier
        length = np.sqrt(np.vecdot(term, term))[:, None]
        basis.append(term / np.where(length > 1e-8, length, np.inf))
    return np.stack(basis, axis=1), np.tile(np.eye(len(basis))[0], (len(scores), 1))


def _steps(cells: Floats, scores: Floats | None, most: int) -> tuple[Floats, Floats]:
    """Give the contrasts between a column's levels. A number with few values has `scores`."""
    levels = np.minimum(by_frequency(cells), most)
    counts = np.bincount(levels)
    roots = np.sqrt(counts)
    own = np.diag(roots) if scores is None else (np.bincount(levels, scores) / roots)[:, None]
    own = own - np.outer(roots, roots @ own) / len(cells)
    # The constant gets the eigenvalue -1, so that it comes first and can be left out.
    variances, axes = np.linalg.eigh(own @ own.T - np.outer(roots, roots) / len(cells))
    if len(counts) == 1 or variances[-1] < 1e-8:
        return np.zeros((1, len(cells))), np.zeros(1)
    return (axes[:, 1:].T / roots)[:, levels], variances[1:] / variances[1:].sum()
