"""Does a column tell something about the target that the other columns do not?

The test is double selection (Belloni, Chernozhukov and Hansen, 2014). Without the column, forward
least squares chooses the terms that predict the target, and then those that predict the column.
Both are taken out of both sides, and what is left is tested. It errs only if both models miss the
same thing. See "Roles" in docs/methods.md.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc

from deap_fs.roles._forward import MIN_PIVOT, Forward, least_gain, whitener
from deap_fs.roles._products import best_step, level_means, standing_pairs, standing_triple
from deap_fs.roles._rows import Rows, f_ratio
from deap_fs.roles._terms import MAX_LEVELS, TERMS_OF_A_NUMBER, Kind, make_terms, rescaled
from deap_fs.tables import Cases, Floats, Indices

SHARES = {Kind.MAIN: 0.8, Kind.CURVE: 0.1, Kind.PRODUCT: 0.1}
"""How a column's share of the error rate is spent."""

_TWINS = 0.999
"""A column with this R² from one other has nothing of its own to test."""

_MAX_OUTPUTS = 12
_MAX_TARGET_STEPS, _MAX_STEPS = 100, 30
_N_RUNNERS_UP = 10
_MAX_FACTORS, _MAX_SCANNED_ROWS = 64, 1000
_N_STEPPED, _MAX_ROUNDS = 3, 3


@dataclass(frozen=True)
class Finding:
    """`p_value` is uncorrected. `gain` is the column's own, as a share of that of all columns."""

    p_value: float
    gain: float


class ConditionalTest:
    """The test, ready for the columns of `cases`, whose rows are in order of time if they have one.

    Parameters
    ----------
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
    explains : ndarray of shape (n, n)
        The R² of the second column from the first.
    """

    def __init__(
        self,
        cases: Cases,
        n_curved: int,
        n_columns: int,
        covariates: Sequence[int],
        together: Indices,
    ) -> None:
        self._table, self._covariates, self._n_columns = cases.table, covariates, n_columns
        target, terms = target_terms(cases), make_terms(cases.table, n_curved)
        self._rows, self._n_rows = Rows(cases, target), cases.n_rows
        self._n_terms = max(len(terms.values), TERMS_OF_A_NUMBER * n_columns)

        # The terms are those of the columns, then the target's, then the products.
        self._raw = self._white = terms.values[:0]
        self._gram, self._kinds, self._owners = (
            np.empty((0, 0)),
            np.arange(0),
            np.empty((0, 3), int),
        )
        self._append(terms.values, terms.kinds, np.repeat(terms.columns[:, None], 3, axis=1))
        held = terms.shares > 0
        plain = self._gram[:, held]
        if self._white is not self._raw:
            plain = terms.values @ terms.values[held].T / cases.n_rows
        self.explains = terms.explains(terms, plain)
        self._target = np.arange(len(target)) + len(terms.values)
        self._append(target, np.full(len(target), -1), np.full((len(target), 3), -1))
        self._n_independent = self._rows.n_independent(self._white[self._target])

        # A column's first term is its factor in products.
        self._factors = np.searchsorted(terms.columns, np.arange(cases.n_features))
        self._add_products(together)
        self._model = self._target_model()
        self._order_of = cache(lambda column: cases.table.values[:, column].argsort())
        self._scanned_rows = slice(None, None, -(-cases.n_rows // _MAX_SCANNED_ROWS))
        self._scanned = self._raw[self._factors[:_MAX_FACTORS], self._scanned_rows]
        self._spreads = np.sqrt(self._scanned**2 @ self._scanned.T**2) + 1e-9

    def promising(self) -> Indices:
        """Give the columns that could pass: those of the target's model, and the next best.

        Two columns may help only as a difference, which forward steps miss and a full fit does not.
        """
        model, mains = self._model, np.flatnonzero(self._kinds == Kind.MAIN)
        gains = model.gains(self._target) * (self._kinds >= 0)
        if len(mains) < self._n_rows / 2:
            inverse = np.linalg.inv(self._gram[np.ix_(mains, mains)] + 1e-4 * np.eye(len(mains)))
            slopes = self._gram[np.ix_(self._target, mains)] @ inverse
            gains[mains] = np.maximum(gains[mains], (slopes**2).sum(axis=0) / inverse.diagonal())
        by_column = np.zeros(len(self._factors))
        np.maximum.at(by_column, self._owners[:, 0], gains)
        found = np.unique(
            self._owners[[*model.chosen, *np.flatnonzero(self._kinds == Kind.PRODUCT)]]
        )
        by_column[found] = 0
        clear = (
            by_column > least_gain(self._n_columns, self._n_rows) * model.left[self._target].sum()
        )
        runners_up = np.argsort(-by_column, kind="stable")[: max(_N_RUNNERS_UP, clear.sum())]
        return np.setdiff1d(np.union1d(found, runners_up), self._covariates)

    def test(self, column: int, banned: NDArray[np.bool_], least: float = 0.0) -> Finding:
        """Test a column given all but the `banned` ones, of which it is one.

        The p-value is given as 1 if the correction would make it so, or if the gain is under
        `least`.
        """
        if self.explains[~banned, column].max(initial=0) >= _TWINS:
            return Finding(1.0, 0.0)
        model = self._forward((self._kinds >= 0) & ~banned[self._owners].any(axis=1))
        chosen = np.array(self._model.chosen, np.intp)
        model.start(chosen[~banned[self._owners[chosen]].any(axis=1)])
        self._extend(model, self._target, self._n_independent, _MAX_STEPS)

        p_value, gain, is_own = 1.0, 0.0, (self._owners == column).any(axis=1)
        for kind, share in SHARES.items():
            tested = np.flatnonzero(is_own & (self._kinds == kind))
            if not len(tested):
                continue
            if kind == Kind.PRODUCT:
                tested = tested[[model.gains(self._target)[tested].argmax()]]
                share /= max(_n_products(self._n_columns, len(set(self._owners[tested[0]]))), 1)
            if kind != Kind.MAIN and self._classical(model, tested)[0] * self._n_columns > share:
                continue
            self._extend(model, tested, self._rows.n_independent(self._white[tested]), _MAX_STEPS)
            classical, own = self._classical(model, tested)
            gain = max(gain, own)
            if classical / share < min(p_value, 1 / self._n_columns) and gain >= least:
                p_value = min(p_value, self._robust(model, column, tested, banned) / share)
        return Finding(p_value, gain)

    def _classical(self, model: Forward, tested: Indices) -> tuple[float, float]:
        """Give the F test's p-value and the gain, from the Gram matrix alone."""
        both, size = np.concatenate([tested, self._target]), len(tested)
        left, freedom = model.cross(both)[:, both], self._n_rows - 1 - len(model.chosen)
        cross, errors = whitener(left[:size, :size]) @ left[:size, size:], left[size:, size:]
        ratio, *freedoms = f_ratio(cross @ whitener(errors).T, freedom)
        gain = float((cross**2).sum() - len(cross) * errors.trace() / max(freedom, 1))
        target = self._target
        whole = self._gram[target, target].sum() - self._model.left[target].sum()
        return float(fdtrc(*freedoms, ratio)), gain / max(whole, gain, MIN_PIVOT)

    def _robust(
        self, model: Forward, column: int, tested: Indices, banned: NDArray[np.bool_]
    ) -> float:
        """Test on the rows, after taking out the bends, steps and products that the models lack."""
        n_rows, size, both = self._n_rows, len(tested), np.concatenate([tested, self._target])
        design, inverse = self._white[model.chosen], model.inverse()
        slopes = self._gram[np.ix_([*both, self._factors[column]], model.chosen)] @ inverse
        fitted = slopes @ (design if self._white is self._raw else self._raw[model.chosen])
        left = self._white[both] - self._rows.whitened(fitted[:-1])

        # A probability levels off, and a column's square follows the square of its prediction.
        bent = rescaled(fitted[size : -1 if self._kinds[tested[0]] == Kind.MAIN else None].copy()).clip(-3, 3)
        offers = [bent * bent, bent * bent * bent]
        if self._kinds[tested[0]] == Kind.PRODUCT:
            partners = self._factors[np.setdiff1d(self._owners[tested[0]], column)]
            offers.append(fitted[-1:] * self._raw[partners].prod(axis=0))

        added = left[:0]
        for _ in range(_MAX_ROUNDS):
            lead = (left[:size] @ left[size:].T)[:, :].sum(axis=1) if size > 1 else np.ones(1)
            offers += self._missing(column, lead @ left[:size], banned)
            extra = self._rows.whitened(rescaled(np.vstack(offers)))
            extra -= (extra @ design.T @ inverse / n_rows) @ design
            extra -= (extra @ added.T / n_rows) @ added
            local = np.vstack([extra, left])
            gram, first = local @ local.T / n_rows, len(extra)
            choice = Forward(gram, np.arange(len(local)) < first, first)
            for side in np.split(np.arange(first, len(local)), [size]):
                self._extend(choice, side, self._rows.n_independent(local[side]), first)
            if not choice.chosen:
                break
            new = whitener(gram[np.ix_(choice.chosen, choice.chosen)]) @ extra[choice.chosen]
            left -= (left @ new.T / n_rows) @ new
            added, offers = np.vstack([added, new]), []
        n_between = self._rows.between(design, inverse)
        n_between += self._rows.between(added, np.eye(len(added)))
        return self._rows.p_value(left[:size], left[size:], len(design) + len(added), n_between)

    def _missing(self, column: int, residuals: Floats, banned: NDArray[np.bool_]) -> list[Floats]:
        """Give the product and the steps of other columns that best predict these residuals."""
        allowed = ~banned[:_MAX_FACTORS]
        sums = (self._scanned * residuals[self._scanned_rows]) @ self._scanned.T
        sums = np.abs(sums) / self._spreads * allowed * allowed[:, None]
        pair = self._factors[list(np.unravel_index(sums.argmax(), sums.shape))]
        found = [self._raw[pair].prod(axis=0) * allowed.any()]
        nearest = np.argsort(-self.explains[:, column], kind="stable")
        for other in {*nearest[~banned[nearest]][:_N_STEPPED].tolist(), *self._covariates}:
            cells, n_levels = self._table.values[:, other], self._table.schema.n_categories[other]
            if not n_levels:
                found.append(best_step(cells, self._order_of(other), residuals))
            elif n_levels >= MAX_LEVELS:
                found.append(level_means(cells, residuals))
        return found

    def _add_products(self, together: Indices) -> None:
        """Scan the target too, since a column that mimics a product hides it in the residuals."""
        model, target = self._target_model(), self._target
        slopes = self._gram[np.ix_(target, model.chosen)] @ model.inverse()
        targets = np.vstack(
            [self._raw[target] - slopes @ self._raw[model.chosen], self._raw[target]]
        )
        factors = self._raw[self._factors[:_MAX_FACTORS]]
        found = standing_pairs(factors, targets, self._n_columns)
        factors = self._raw[self._factors[together]]
        for triple in standing_triple(factors, targets[: len(target)], self._n_columns):
            found.append(tuple(together[list(triple)].tolist()))
        if found:
            values = np.array([self._raw[self._factors[list(one)]].prod(axis=0) for one in found])
            owners = np.array([(*one, one[0])[:3] for one in found])
            self._append(rescaled(values), np.full(len(found), Kind.PRODUCT), owners)

    def _append(self, values: Floats, kinds: Indices, owners: Indices) -> None:
        white = self._rows.whitened(values)
        cross = white @ self._white.T / self._n_rows
        self._gram = np.block([[self._gram, cross.T], [cross, white @ white.T / self._n_rows]])
        self._raw = np.vstack([self._raw, values]) if len(self._raw) else values
        self._white = self._raw if white is values else np.vstack([self._white, white])
        self._kinds = np.concatenate([self._kinds, kinds])
        self._owners = np.vstack([self._owners, owners])

    def _target_model(self) -> Forward:
        model = self._forward(self._kinds >= 0)
        is_given = np.isin(self._owners[:, 0], self._covariates) & (self._kinds == Kind.MAIN)
        for term in np.flatnonzero(is_given).tolist():
            model.add(term)
        most = min(_MAX_TARGET_STEPS, int(self._n_independent // 4))
        self._extend(model, self._target, self._n_independent, most)
        return model

    def _forward(self, allowed: NDArray[np.bool_]) -> Forward:
        return Forward(self._gram, allowed, min(self._n_rows // 2, len(allowed), 400))

    def _extend(self, model: Forward, targets: Indices, n_rows: float, most: int) -> None:
        model.extend(targets, least_gain(self._n_terms, n_rows, len(targets)), most)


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


def _n_products(n_columns: int, n_factors: int) -> int:
    """Count the products that hold a given column. Twos and threes each get half of the share."""
    others = n_columns - 1
    return 2 * others if n_factors == 2 else others * (others - 1)
