"""Least squares with forward steps over columns, their bends and their products.

It can rebuild a column that is only a handy form of others, such as a square or a product.
"""

from collections.abc import Sequence

import numpy as np

from deap_fs.filters import by_frequency, indicators, normal_scores, standardized
from deap_fs.tables import Floats, Indices, Table

_KNOTS = np.array([-1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5])[:, None]
_REACHES = np.array([0.4, 0.9, np.inf])[:, None]
"""In normal scores: where a bend may be, and how far an S shape may rise to each side."""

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
        terms, sources, self._is_plain = _terms(table.take(columns=columns))
        self._sources, self._weights = columns[sources], weights / weights.sum()
        train = terms[:, : len(weights)]
        terms -= (train @ self._weights)[:, None]
        spread = np.sqrt(train**2 @ self._weights)
        terms /= np.where(spread > 1e-8, spread, np.inf)[:, None]
        self.train, self.test = np.hsplit(terms, [len(weights)])
        self._n_rows, self._gram = 1 / (self._weights @ self._weights), dict[int, Floats]()
        # The luckiest of m useless terms gains about 2 log m times the noise. Plain ones are few.
        self._hurdle = 2 * np.log(1 + np.where(self._is_plain, self._is_plain.sum(), len(terms)))

    def plain(self, columns: Indices) -> list[int]:
        """List the terms that are these columns as they were given."""
        return np.flatnonzero(self._is_plain & np.isin(self._sources[:, 0], columns)).tolist()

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
        return mean + self.test[terms].T @ np.linalg.solve(gram, weighted @ (truth - mean))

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


def _terms(table: Table) -> tuple[Floats, Indices, np.ndarray]:
    """Give `[term, row]`, the two columns behind each term, and which are the columns as given."""
    values, terms, sources, plain = np.ascontiguousarray(table.values.T), [], [], []
    factors, owners = [], []
    for column, cells, number, scores in zip(
        range(len(values)), values, standardized(values), normal_scores(values), strict=True
    ):
        if table.schema.n_categories[column]:
            own, bends = indicators(by_frequency(cells), _MAX_LEVELS), values[:0]
        else:
            own = np.vstack([number, gaps]) if (gaps := np.isnan(cells)).any() else number[None]
            bends = np.vstack([np.maximum(scores, _KNOTS), np.clip(scores, -_REACHES, _REACHES)])
        terms += [own, bends]
        sources += [(column, column)] * (len(own) + len(bends))
        plain += [True] * len(own) + [False] * len(bends)
        factors += list(own[:_FACTORS_OF_A_CATEGORY])
        owners += [column] * len(own[:_FACTORS_OF_A_CATEGORY])
    mains = standardized(np.reshape(factors[:_MAX_FACTORS], (-1, values.shape[1])))
    for first, main in enumerate(mains):
        terms.append(main * mains[first:])
        sources += [(owners[first], other) for other in owners[first : len(mains)]]
    plain += [False] * (len(sources) - len(plain))
    return np.vstack(terms), np.array(sources, np.intp).reshape(-1, 2), np.array(plain, bool)
