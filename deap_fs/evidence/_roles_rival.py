"""A flexible model that tries to do without some columns.

It is least squares with forward steps over the other columns, their bends and their products. So
it can rebuild a column that is only a handy form of others, such as a square or a product.
"""

from dataclasses import dataclass

import numpy as np

from deap_fs.filters import by_frequency, indicators, normal_scores, standardized
from deap_fs.tables import Cases, Floats, Indices

_KNOTS = np.array([-1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5])
_MAX_LEVELS = 40
_MAX_FACTORS, _FACTORS_OF_A_CATEGORY = 24, 2
_MAX_STEPS = 30
_MIN_PIVOT = 1e-6


@dataclass(frozen=True)
class Rebuilt:
    """The columns that were used, the best first, with the held-out `outputs` and `terms`."""

    columns: Indices
    outputs: Floats
    terms: Floats


class Rival:
    """Learns from the first `n_train` of the cases. The first columns enter products."""

    def __init__(self, cases: Cases, n_train: int) -> None:
        terms, self._sources, self._is_plain = _terms(cases)
        target = cases.target.take(np.arange(n_train))
        weights = np.ones(n_train) if target.weights is None else target.weights
        weights = weights / weights.sum()
        terms -= (terms[:, :n_train] @ weights)[:, None]
        self._train = terms[:, :n_train] * np.sqrt(weights)
        lengths = np.sqrt(np.vecdot(self._train, self._train))[:, None]
        lengths[lengths < 1e-8] = np.inf
        self._train /= lengths
        self._test = terms[:, n_train:] / lengths
        truth = target.as_outputs()
        self._mean = weights @ truth
        truth = (truth - self._mean) * np.sqrt(weights)[:, None]
        self._cross, self._error = self._train @ truth, float((truth**2).sum())
        self._n_rows, self._gram = 1 / (weights @ weights), dict[int, Floats]()
        # The luckiest of m useless terms gains about 2 log m times the noise. Plain ones are few.
        counts = np.where(self._is_plain, self._is_plain.sum(), len(terms))
        self._hurdle = 2 * np.log(counts + 1)

    def without(self, banned: Indices, start: Indices) -> Rebuilt:
        """Fit the columns `start`, and add the terms that clearly help."""
        allowed = ~np.isin(self._sources, banned).any(axis=1)
        forced = np.flatnonzero(self._is_plain & np.isin(self._sources[:, 0], start))
        most = min(len(forced) + _MAX_STEPS, int(self._n_rows // 2))
        cross, left, error = self._cross.copy(), 1.0 * allowed, self._error
        factor, chosen, waiting = np.empty((most, len(left))), [], forced.tolist()[::-1]
        while (size := len(chosen)) < most:
            if waiting:
                if left[term := waiting.pop()] <= _MIN_PIVOT:
                    continue
            else:
                gains = np.vecdot(cross, cross) / np.where(left > _MIN_PIVOT, left, np.inf)
                gains -= self._hurdle * max(error, 1e-9 * self._error) / (self._n_rows - size)
                if gains[term := int(gains.argmax())] <= 0:
                    break
            row = self._products(term) - factor[:size, term] @ factor[:size]
            if row[term] <= _MIN_PIVOT:
                continue
            factor[size], step = row / np.sqrt(row[term]), cross[term] / np.sqrt(row[term])
            cross -= np.outer(factor[size], step)
            left, error = left - factor[size] ** 2, error - step @ step
            chosen.append(term)
        root = factor[: len(chosen), chosen]
        slopes = np.linalg.solve(root.T @ root + 1e-8 * np.eye(len(root)), self._cross[chosen])
        added = np.array([term for term in chosen if term not in forced], dtype=np.intp)
        columns = np.array(list(dict.fromkeys(self._sources[added].ravel())), dtype=np.intp)
        return Rebuilt(columns, self._mean + self._test[chosen].T @ slopes, self._test[chosen])

    def _products(self, term: int) -> Floats:
        if term not in self._gram:
            self._gram[term] = self._train @ self._train[term]
        return self._gram[term]


def _terms(cases: Cases) -> tuple[Floats, Indices, np.ndarray]:
    """Give `[term, row]`, the two columns behind each term, and which are the columns as given."""
    values, terms, sources, plain = np.ascontiguousarray(cases.table.values.T), [], [], []
    numbers, scores = standardized(values), normal_scores(values)
    factors, owners = [], []
    for column, cells in enumerate(values):
        if cases.table.schema.n_categories[column]:
            own, bends = indicators(by_frequency(cells), _MAX_LEVELS), values[:0]
        else:
            own = np.vstack([numbers[column], *([gaps] if (gaps := np.isnan(cells)).any() else [])])
            bends = np.vstack([scores[column], np.maximum(scores[column] - _KNOTS[:, None], 0)])
        terms += [own, bends]
        sources += [(column, column)] * (len(own) + len(bends))
        plain += [True] * len(own) + [False] * len(bends)
        factors += list(own[:_FACTORS_OF_A_CATEGORY])
        owners += [column] * len(own[:_FACTORS_OF_A_CATEGORY])
    mains = standardized(np.reshape(factors[:_MAX_FACTORS], (-1, cases.n_rows)))
    for first, main in enumerate(mains):
        terms.append(main * mains[first:])
        sources += [(owners[first], other) for other in owners[first : len(mains)]]
    plain += [False] * (len(sources) - len(plain))
    return np.vstack(terms), np.reshape(sources, (-1, 2)), np.array(plain, dtype=bool)
