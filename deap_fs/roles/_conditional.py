"""Does a column tell something about the target that the other columns do not?

The test is double selection (Belloni, Chernozhukov and Hansen, 2014). Without the column, forward
least squares chooses the terms that predict the target, and then those that predict the column.
Both are taken out of both sides, and what is left is tested. It errs only if both models miss the
same thing. See "Roles" in docs/methods.md.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc

from deap_fs.roles._dictionary import Dictionary
from deap_fs.roles._forward import MIN_PIVOT, Forward, least_gain, whitener
from deap_fs.roles._leftovers import Leftovers
from deap_fs.roles._rows import f_ratio
from deap_fs.roles._terms import Kind
from deap_fs.tables import Indices

SHARES = {Kind.MAIN: 0.8, Kind.CURVE: 0.1, Kind.PRODUCT: 0.1}
"""How a column's share of the error rate is spent."""

_TWINS = 0.999
"""A column with this R² from one other has nothing of its own to test."""

_SETTLED = 0.001
"""Once the corrected p-value is this small, a column's further terms are not tested."""

_MAX_STEPS = 30
_N_RUNNERS_UP = 10


@dataclass(frozen=True)
class Finding:
    """`p_value` is uncorrected. `gain` is the column's own, as a share of that of all columns."""

    p_value: float
    gain: float


class ConditionalTest:
    def __init__(self, terms: Dictionary) -> None:
        self._terms, self._leftovers = terms, Leftovers(terms)
        total = terms.gram[terms.target, terms.target].sum()
        self._error = float(terms.model.left[terms.target].sum())
        self._whole_gain = max(total - self._error, MIN_PIVOT)
        # A target that is balanced within groups, as in pairs, makes the plain F far too small.
        self._leniency = 1 / np.clip(terms.rows.design_effect(terms.white[terms.target]), 0.01, 1)

    def promising(self, least: float = 0.0) -> list[int]:
        """Give the columns that could pass with a gain of `least`.

        They are those of the target's model and of the products, and the next best. Two columns
        may help only as a difference, which forward steps miss and a full fit does not.
        """
        terms, mains = self._terms, np.flatnonzero(self._terms.kinds == Kind.MAIN)
        gains = terms.model.gains(terms.target) * (terms.kinds != Kind.TARGET)
        if len(mains) < terms.n_rows / 2:
            inverse = np.linalg.inv(terms.gram[np.ix_(mains, mains)] + 1e-4 * np.eye(len(mains)))
            slopes = terms.gram[np.ix_(terms.target, mains)] @ inverse
            gains[mains] = np.maximum(gains[mains], (slopes**2).sum(axis=0) / inverse.diagonal())
        by_column = np.zeros(len(terms.factors))
        np.maximum.at(by_column, terms.owners[:, 0], gains)
        products = np.flatnonzero(terms.kinds == Kind.PRODUCT)
        found = np.unique(terms.owners[[*terms.model.chosen, *products]])
        by_column[found] = 0
        n_clear = (by_column > least_gain(terms.n_columns, terms.n_rows) * self._error).sum()
        others = np.argsort(-by_column, kind="stable")[: max(_N_RUNNERS_UP, n_clear)]
        others = others[by_column[others] >= least * self._whole_gain / 2]
        return np.setdiff1d(np.union1d(found, others), terms.covariates).tolist()

    def test(
        self, column: int, banned: NDArray[np.bool_], least: float = 0.0, straight: bool = False
    ) -> Finding:
        """Test a column given all but the `banned` ones, of which it is one.

        The p-value is given as 1 if the correction would make it so, or if the gain is under
        `least`. A `straight` test leaves out the column's curves and products.
        """
        terms, hopeless = self._terms, 1 / self._terms.n_columns
        if terms.explains[~banned, column].max(initial=0) >= _TWINS:
            return Finding(1.0, 0.0)
        model, p_value, gain = terms.model_without(banned, _MAX_STEPS), 1.0, 0.0
        is_own = (terms.owners == column).any(axis=1)
        for kind, share in SHARES.items():
            tested = np.flatnonzero(is_own & (terms.kinds == kind))
            if (
                not len(tested)
                or p_value <= _SETTLED * hopeless
                or (straight and kind != Kind.MAIN)
            ):
                continue
            if kind == Kind.PRODUCT:
                tested = tested[[model.gains(terms.target)[tested].argmax()]]
                share /= _n_products(terms.n_columns, len(set(terms.owners[tested[0]])))
            if kind != Kind.MAIN and self._classical(model, tested).p_value > share * hopeless:
                continue
            model.extend(tested, terms.hurdle_for(tested), _MAX_STEPS)
            found = self._classical(model, tested)
            gain = max(gain, found.gain)
            if found.p_value < share * min(p_value, hopeless) and gain >= least:
                p_value = min(
                    p_value, self._leftovers.p_value(model, column, tested, banned) / share
                )
        return Finding(p_value, gain)

    def _classical(self, model: Forward, tested: Indices) -> Finding:
        """Give the F test of adding these terms to a model."""
        both, size = np.concatenate([tested, self._terms.target]), len(tested)
        left, freedom = model.among(both), self._terms.n_rows - 1 - len(model.chosen)
        cross, errors = whitener(left[:size, :size]) @ left[:size, size:], left[size:, size:]
        ratio, *freedoms = f_ratio(cross @ whitener(errors).T, freedom)
        gain = max(float((cross**2).sum() - len(cross) * errors.trace() / max(freedom, 1)), 0)
        return Finding(
            float(fdtrc(*freedoms, ratio * self._leniency)), min(gain / self._whole_gain, 1)
        )


def _n_products(n_columns: int, n_factors: int) -> int:
    """Count the products that hold a given column. Twos and threes each get half of the share."""
    others = max(n_columns - 1, 2)
    return 2 * others if n_factors == 2 else others * (others - 1)
