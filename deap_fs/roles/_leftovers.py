"""The test on the rows, once the shapes that no fixed list of terms can hold are taken out too.

Those are the bends of a model's own prediction, a step at any value of a similar column, a crease
between two such, and any product of two columns. They are found from the residuals, and enter a
model as other terms do.
"""

from functools import cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from deap_fs.roles._dictionary import MAX_FACTORS, Dictionary
from deap_fs.roles._forward import Forward, whitener
from deap_fs.roles._products import PairScan, StepScan, level_means
from deap_fs.roles._terms import MAX_LEVELS, Kind, rescaled
from deap_fs.tables import Floats, Indices

_N_STEPPED, _MAX_ROUNDS = 3, 3
_KNOTS = np.linspace(-1, 1, 5)[:, None]

_CLEAR_BEND = 6.0
"""A column's main term is tested given the bends of its own prediction only if the target follows
one by this many standard errors. Else a column that is nearly a formula of others, as many a
laboratory's are, could not be confirmed where least squares confirms it."""


class Leftovers:
    def __init__(self, terms: Dictionary) -> None:
        self._terms, self._pairs = terms, PairScan(terms.raw, terms.factors[:MAX_FACTORS])
        self._steps = cache(lambda column: StepScan(terms.table.values[:, column]))

    def p_value(
        self, model: Forward, column: int, tested: Indices, banned: NDArray[np.bool_]
    ) -> float:
        """Test some terms of a column, given a `model` of both sides without the banned columns."""
        terms, rows, size = self._terms, self._terms.rows, len(tested)
        both = np.concatenate([tested, terms.target])
        design, inverse = terms.white[model.chosen], model.inverse()
        slopes = terms.gram[np.ix_([*both, terms.factors[column]], model.chosen)] @ inverse
        fitted = slopes @ (design if terms.white is terms.raw else terms.raw[model.chosen])
        left = terms.white[both] - rows.whitened(fitted[:-1])

        offers, added = self._bends(column, tested[0], fitted[-1:], fitted[size:-1]), left[:0]
        n_doubtful = len(offers[0]) if terms.kinds[tested[0]] == Kind.MAIN else 0
        hurdle = terms.hurdle_for(tested)
        for _ in range(_MAX_ROUNDS):
            # Of several terms, follow the combination that goes most with the target.
            lead = np.linalg.svd(left[:size] @ left[size:].T)[0][:, 0] if size > 1 else np.ones(1)
            offers += self._scanned(column, lead @ left[:size], banned)
            extra = rows.whitened(rescaled(np.vstack(offers)))
            extra -= (extra @ design.T @ inverse / terms.n_rows) @ design
            if len(added):
                extra -= (extra @ added.T / terms.n_rows) @ added
            new, helped_column = self._chosen(extra, left, size, hurdle, n_doubtful)
            left -= (left @ new.T / terms.n_rows) @ new
            added, offers, n_doubtful = np.vstack([added, new]), [], 0
            if not helped_column:
                break
        n_between = rows.between(design, inverse) + rows.between(added, np.eye(len(added)))
        return rows.p_value(left[:size], left[size:], len(design) + len(added), n_between)

    def _bends(self, column: int, term: int, of_column: Floats, of_target: Floats) -> list[Floats]:
        """Give functions of the two predictions, the column's first.

        A probability levels off. And a square or a product of a column follows that of its
        prediction, which tells nothing of the column's own.
        """
        terms, own, level = self._terms, rescaled(of_column), rescaled(of_target).clip(-3, 3)
        found = [np.vstack([own * own, own * own * own, np.maximum(own - _KNOTS, 0)])]
        found += [level * level, level * level * level]
        if terms.kinds[term] == Kind.PRODUCT:
            partners = terms.factors[np.setdiff1d(terms.owners[term], column)]
            found.append(own * terms.raw[partners].prod(axis=0))
        return found

    def _scanned(self, column: int, residuals: Floats, banned: NDArray[np.bool_]) -> list[Floats]:
        """Give the product, creases and steps of other columns that may predict these residuals."""
        terms, found = self._terms, [self._pairs.best(residuals, ~banned[:MAX_FACTORS])]
        nearest = np.argsort(-terms.explains[:, column], kind="stable")
        nearest = nearest[~banned[nearest]][:_N_STEPPED]
        # The larger of two columns is half their sum, plus half the size of their difference.
        for first, second in combinations(terms.raw[terms.factors[nearest]], 2):
            found += [np.abs(first - second), np.abs(first + second)]
        for other in sorted({*nearest, *terms.covariates}):
            if not (n_levels := terms.table.schema.n_categories[other]):
                found.append(self._steps(other).best(residuals))
            elif n_levels >= MAX_LEVELS:
                found.append(level_means(terms.table.values[:, other], residuals))
        return found

    def _chosen(
        self, extra: Floats, left: Floats, size: int, hurdle: float, n_doubtful: int
    ) -> tuple[Floats, bool]:
        """Give the `extra` terms that help either side, made orthonormal.

        The first `size` of those `left` are the column's. Also say if any helped that side.
        """
        local, first, n_rows = np.vstack([extra, left]), len(extra), self._terms.n_rows
        gram, places = local @ local.T / n_rows, np.arange(len(local))
        tested, target = places[first : first + size], places[first + size :]
        model = Forward(gram, places < first, first)
        strongest = model.gains(target)[:n_doubtful].max(initial=0) / model.left[target].sum()
        if strongest * n_rows < _CLEAR_BEND**2:
            model = Forward(gram, (places < first) & (places >= n_doubtful), first)
        model.extend(tested, hurdle, first)
        helped_column = bool(model.chosen)
        model.extend(target, self._terms.hurdle_for_target, first)
        chosen = model.chosen
        return whitener(gram[np.ix_(chosen, chosen)]) @ extra[chosen], helped_column
