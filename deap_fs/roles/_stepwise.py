"""Least squares with forward steps over columns, their bends and their products.

It can rebuild a column that is only a handy form of others, such as a square or a product.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from deap_fs.stats import by_frequency, indicators, normal_scores, standardized
from deap_fs.tables import Floats, Indices, Table

_BENDS = [(knot, np.inf) for knot in (-1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5)]
_BENDS += [(-reach, reach) for reach in (0.4, 0.9, np.inf)]
"""Normal scores are clipped to these ranges, which give hinges and S shapes."""

_MAX_LEVELS = 40
_MAX_FACTORS, _FACTORS_OF_A_CATEGORY = 24, 2
_MAX_STEPS = 30
_MIN_PIVOT = 1e-6

_MAX_WHOLE = 3000
_LEAST_SINGLE = 30
"""After this many rows of the Gram matrix, and a twentieth of it, the whole is cheaper at once."""


class Stepwise:
    """Terms made from some `columns`, of which the first few also enter products.

    It learns from the first rows of the table, one for each of the `weights`, and predicts the
    rest. Columns are positions in the table, and a term is known by its number.
    """

    def __init__(self, table: Table, columns: Indices, weights: Floats) -> None:
        self._terms = _Terms(table.take(columns=columns))
        self._is_plain, self._sources = self._terms.is_plain, columns[self._terms.sources]
        self._weights, n_terms = weights / weights.sum(), len(self._is_plain)
        self.train = self._terms.values(np.arange(n_terms), slice(len(weights)))
        self._means = (self.train @ self._weights)[:, None]
        self.train -= self._means
        spread = np.sqrt(self.train**2 @ self._weights)
        self._spreads = np.where(spread > 1e-8, spread, np.inf)[:, None]
        self.train /= self._spreads
        self._n_rows, self._gram = 1 / (self._weights @ self._weights), dict[int, Floats]()
        # The luckiest of m useless terms gains about 2 log m times the noise. Plain ones are few.
        self._hurdle = 2 * np.log(1 + np.where(self._is_plain, self._is_plain.sum(), n_terms))

    def plain(self, columns: Indices) -> list[int]:
        """List the terms that are these columns as they were given."""
        return np.flatnonzero(self._is_plain & np.isin(self._sources[:, 0], columns)).tolist()

    def test(self, terms: Sequence[int]) -> Floats:
        """Give `[term, row]` for the other rows, which may be too many to hold every term for."""
        wanted = np.array(terms, np.intp)
        values = self._terms.values(wanted, slice(len(self._weights), None))
        values -= self._means[wanted]
        values /= self._spreads[wanted]
        return values

    def columns(self, terms: Sequence[int]) -> list[int]:
        return list(dict.fromkeys(self._sources[list(terms)].ravel().tolist()))

    def select(
        self, truth: Floats, banned: Indices, start: Sequence[int] = ()
    ) -> tuple[list[int], Floats]:
        """Add to `start` the terms that clearly help. Give them, and the R² after each."""
        start = list(start)
        truth = truth - self._weights @ truth
        cross, total = self.train @ (truth * self._weights[:, None]), self._weights @ truth**2
        left = np.where(np.isin(self._sources, banned).any(axis=1), 0.0, 1.0)
        error = float(total.sum())
        most = min(len(start) + _MAX_STEPS, int(self._n_rows // 2))
        factor, size, waiting = np.empty((most, len(left))), 0, start[::-1]
        added, errors, least = [], [], 1e-6 * error
        if 1 < len(start) < most and (known := self._factor(start)) is not None:
            size, waiting, steps = len(start), [], known[1] @ cross[start]
            factor[:size], left[start] = known[0], 0
            cross -= factor[:size].T @ steps
            left, error = left - (factor[:size] ** 2).sum(axis=0), error - (steps**2).sum()
        while size < most and error > least:
            if is_free := not waiting:
                gains = np.vecdot(cross, cross) / np.where(left > _MIN_PIVOT, left, np.inf)
                gains -= self._hurdle * error / (self._n_rows - size)
                if gains[term := int(gains.argmax())] <= 0:
                    break
            else:
                term = waiting.pop()
            row = self._products(term) - factor[:size, term] @ factor[:size]
            left[term] = 0
            if row[term] > _MIN_PIVOT:
                factor[size], step = row / np.sqrt(row[term]), cross[term] / np.sqrt(row[term])
                cross -= np.outer(factor[size], step)
                left, error, size = left - factor[size] ** 2, error - step @ step, size + 1
                if is_free:
                    added.append(term)
                    errors.append(error)
        return added, 1 - np.array(errors) / total.sum()

    def predict(self, truth: Floats, terms: Sequence[int]) -> Floats:
        """Fit `truth[row, output]` on these terms, and predict the other rows."""
        terms, mean = sorted(set(terms)), self._weights @ truth
        weighted = self.train[terms] * self._weights
        gram = weighted @ self.train[terms].T + np.eye(len(terms)) / (10 * self._n_rows)
        return mean + self.test(terms).T @ np.linalg.solve(gram, weighted @ (truth - mean))

    def _factor(self, terms: Sequence[int]) -> tuple[Floats, Floats] | None:
        """Take these steps at once, unless a term repeats the others.

        Give their rows of the Cholesky factor, and the inverse of its first block.
        """
        rows = np.array([self._products(term) for term in terms])
        try:
            lower = np.linalg.cholesky(rows[:, terms])
        except np.linalg.LinAlgError:
            return None
        if lower.diagonal().min() ** 2 <= _MIN_PIVOT:
            return None
        inverse = np.linalg.inv(lower)
        return inverse @ rows, inverse

    def _products(self, term: int) -> Floats:
        n_terms = len(self.train)
        if n_terms <= _MAX_WHOLE and max(n_terms / 20, _LEAST_SINGLE) <= len(self._gram) < n_terms:
            scaled = self.train * np.sqrt(self._weights)
            self._gram = dict(enumerate(scaled @ scaled.T))
        if term not in self._gram:
            self._gram[term] = self.train @ (self.train[term] * self._weights)
        return self._gram[term]


class _Terms:
    """Each term is one series, clipped to a range, times another. Only the series are stored.

    `sources` are the two columns behind each term, and `is_plain` marks the columns as given.
    """

    def __init__(self, table: Table) -> None:
        values, whole = np.ascontiguousarray(table.values.T), (-np.inf, np.inf)
        series, factors, owners = [np.ones(values.shape[1])], [], []
        terms: list[tuple[int, int, int, int, bool, float, float]] = []
        for column, cells, number, scores in zip(
            range(len(values)), values, standardized(values), normal_scores(values), strict=True
        ):
            if is_nominal := table.schema.n_categories[column]:
                own = list(indicators(by_frequency(cells), _MAX_LEVELS))
            else:
                own = [number, gaps] if (gaps := np.isnan(cells)).any() else [number]
            terms += [(len(series) + k, 0, column, column, True, *whole) for k in range(len(own))]
            series += own
            if not is_nominal:
                terms += [(len(series), 0, column, column, False, *bend) for bend in _BENDS]
                series.append(scores)
            factors += own[:_FACTORS_OF_A_CATEGORY]
            owners += [column] * len(own[:_FACTORS_OF_A_CATEGORY])
        mains = standardized(np.array(factors[:_MAX_FACTORS], float).reshape(-1, values.shape[1]))
        terms += [
            (len(series) + a, len(series) + b, owners[a], owners[b], False, *whole)
            for a, b in combinations_with_replacement(range(len(mains)), 2)
        ]
        self._series, fields = np.array([*series, *mains]), np.reshape(terms, (-1, 7))
        self._pairs, self.sources = fields[:, :2].astype(np.intp), fields[:, 2:4].astype(np.intp)
        self.is_plain, self._ranges = fields[:, 4].astype(bool), fields[:, 5:]

    def values(self, terms: Indices, rows: slice) -> Floats:
        """Give `[term, row]`."""
        (first, second), ranges = self._pairs[terms].T, self._ranges[terms]
        values = self._series[first, rows]
        np.clip(values, ranges[:, :1], ranges[:, 1:], out=values)
        values *= self._series[second, rows]
        return values
