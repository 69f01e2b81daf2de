"""All the terms that the conditional test chooses from, with their Gram matrix."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from deap_fs.roles._forward import Forward, least_gain
from deap_fs.roles._products import MAX_PAIRS, standing_pairs, standing_triple
from deap_fs.roles._rows import Rows
from deap_fs.roles._terms import TERMS_OF_A_NUMBER, Kind, make_terms, rescaled
from deap_fs.tables import Cases, Floats, Indices

MAX_FACTORS = 64
"""Products of two are looked for among the first so many columns."""

_MAX_OUTPUTS = 12
_MAX_TARGET_STEPS, _MAX_CHOSEN = 100, 400

_ENOUGH_ROWS = 1000
"""A column's model takes only the terms that would be clear on this many rows. One that it leaves
out holds about 1% of the column, which moves its test by under half a standard error."""


class Dictionary:
    """The terms of the columns, then the target's, then the products that go with the target.

    Parameters
    ----------
    cases : Cases
        In order of time, if they have one.
    n_curved : int
        The first so many columns have curves. The others have only their main terms.
    n_columns : int
        The number of columns that these were chosen from.
    covariates : sequence of int
        They are in every model.
    together : ndarray
        The columns among which a product of three is looked for.

    Attributes
    ----------
    raw, white : ndarray of shape (n_terms, n_rows)
        The standardised terms, and the same as `Rows.whitened` gives them. `gram` is the latter's.
    owners : ndarray of shape (n_terms, 3)
        The columns that a term is made of, with repeats. The target's have -1.
    target, factors : ndarray
        The target's terms, and the term by which each column enters products.
    explains : ndarray of shape (n, n)
        The R² of the second column from the first.
    model : Forward
        The target's model from all the columns.
    """

    def __init__(
        self,
        cases: Cases,
        n_curved: int,
        n_columns: int,
        covariates: Sequence[int],
        together: Indices,
    ) -> None:
        self.table, self.n_rows = cases.table, cases.n_rows
        self.covariates, self.n_columns = covariates, n_columns
        target = target_terms(cases)
        terms = make_terms(cases.table, n_curved, room=len(target) + MAX_PAIRS + 1)
        size = len(terms.columns)
        self._all, self._n_terms = terms.values, max(size, TERMS_OF_A_NUMBER * n_columns)
        self.rows, self.target = Rows(cases, target), size + np.arange(len(target))
        self._all[self.target] = target
        self.raw = self._all[: size + len(target)]
        self.white = self.rows.whitened(self.raw)
        self.gram = self.white @ self.white.T / self.n_rows
        self.kinds = np.append(terms.kinds, [Kind.TARGET] * len(target))
        self.owners = np.append(terms.columns, [-1] * len(target)).repeat(3).reshape(-1, 3)
        self.factors = np.searchsorted(terms.columns, np.arange(cases.n_features))

        held = np.flatnonzero(terms.shares)
        if self.white is self.raw:
            self.explains = terms.explains(terms, self.gram[:size, held])
        else:
            self.explains = terms.explains(terms, self.raw[:size] @ self.raw[held].T / self.n_rows)
        self._n_independent = self.rows.n_independent(self.white[self.target])
        self.model = self._target_model()
        if products := self._find_products(together):
            self._add_products(products)
            self.model = self._target_model()

    def model_without(self, banned: NDArray[np.bool_], most: int) -> Forward:
        """Give the target's model, in which up to `most` terms make up for the banned columns."""
        allowed = (self.kinds != Kind.TARGET) & ~banned[self.owners].any(axis=1)
        model, chosen = self._empty_model(allowed), np.array(self.model.chosen, np.intp)
        model.start(chosen[allowed[chosen]])
        model.extend(self.target, self.hurdle_for_target, most)
        return model

    @property
    def hurdle_for_target(self) -> float:
        """The share of the target's variance that a term must take, to enter a model."""
        return least_gain(self._n_terms, self._n_independent, len(self.target))

    def hurdle_for(self, tested: Indices) -> float:
        """Give the like for a model of some terms of a column."""
        n_rows = self.rows.n_independent(self.white[tested])
        return least_gain(self._n_terms, min(n_rows, _ENOUGH_ROWS), len(tested))

    def _empty_model(self, allowed: NDArray[np.bool_]) -> Forward:
        return Forward(self.gram, allowed, min(self.n_rows // 2, len(allowed), _MAX_CHOSEN))

    def _target_model(self) -> Forward:
        model = self._empty_model(self.kinds != Kind.TARGET)
        is_given = np.isin(self.owners[:, 0], self.covariates) & (self.kinds == Kind.MAIN)
        for term in np.flatnonzero(is_given).tolist():
            model.add(term)
        most = min(_MAX_TARGET_STEPS, int(self._n_independent // 4))
        model.extend(self.target, self.hurdle_for_target, most)
        return model

    def _find_products(self, together: Indices) -> list[tuple[int, ...]]:
        """Scan the target as well as its residuals: a column that mimics a product hides it."""
        target, chosen = self.raw[self.target], np.array(self.model.chosen, np.intp)
        slopes = self.gram[np.ix_(self.target, chosen)] @ self.model.inverse()
        residuals = target - slopes @ self.raw[chosen]
        factors = self.raw[self.factors[:MAX_FACTORS]]
        pairs = standing_pairs(factors, np.vstack([residuals, target]), self.n_columns)
        triples = standing_triple(self.raw[self.factors[together]], residuals, self.n_columns)
        return pairs + [tuple(together[list(triple)].tolist()) for triple in triples]

    def _add_products(self, products: list[tuple[int, ...]]) -> None:
        size, is_plain = len(self.raw), self.white is self.raw
        self.raw = self._all[: size + len(products)]
        for values, columns in zip(self.raw[size:], products, strict=True):
            values[:] = self.raw[self.factors[list(columns)]].prod(axis=0)
        added = self.rows.whitened(rescaled(self.raw[size:]))
        self.white = self.raw if is_plain else np.vstack([self.white, added])
        cross = added @ self.white.T / self.n_rows
        self.gram = np.block([[self.gram, cross[:, :size].T], [cross]])
        self.kinds = np.append(self.kinds, [Kind.PRODUCT] * len(products))
        self.owners = np.vstack([self.owners, *((*one, one[0])[:3] for one in products)])


def target_terms(cases: Cases) -> Floats:
    """Give `[output, row]`: the target's residuals, on axes that vary, with a total variance of 1.

    Beyond a dozen, outputs are summed in turn. A column that tells classes apart still tells
    their unions apart, and the test stays quick with hundreds of them.
    """
    residuals = cases.target.residuals().T
    if len(residuals) > _MAX_OUTPUTS:
        residuals = np.array([residuals[k::_MAX_OUTPUTS].sum(axis=0) for k in range(_MAX_OUTPUTS)])
    residuals = residuals - residuals.mean(axis=1, keepdims=True)
    residuals /= np.abs(residuals).max() or 1
    residuals /= np.sqrt((residuals**2).sum(axis=0).mean()) or 1
    variances, axes = np.linalg.eigh(residuals @ residuals.T / cases.n_rows)
    return axes[:, variances >= min(1e-5, variances[-1])].T @ residuals
