"""The fitness of a linear or additive model, from Gram matrices."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from deap_fs._errors import InputError
from deap_fs.fitness._base import Fitness, is_scored
from deap_fs.models import (
    DEFAULT_ALPHA,
    Alpha,
    Design,
    Knots,
    RidgeScorer,
    check_alpha,
    check_knots,
)
from deap_fs.tables import Cases, Floats, Indices, Split, as_cases, check_learnable, list_splits


class LinearFitness(Fitness):
    """The held-out squared error of ridge regression, linear or additive.

    The rows are summed once, into a Gram matrix for each side of each split. After that the time
    to score a subset does not depend on the number of rows. If those matrices would be too large,
    as on a table with more columns than rows, each subset is fitted from its own columns instead.

    The error is summed over classes, averaged over a split's test rows and then over the splits.
    For a continuous target it is the mean squared error, in the target's units.

    Parameters
    ----------
    X : DataFrame or array of shape (n_rows, n_features)
        Categories and text are one-hot encoded, with rare levels pooled and at most 50 levels.
        A missing number is replaced by the mean and marked by a flag. The encoding and the scaling
        are learned from all rows, without `y`.
    y : array of shape (n_rows,)
        Classes or numbers. Each class becomes a target of zeros and ones.
    knots : int or "auto", optional
        By default the model is linear. With `knots`, each number gets a curve of up to this many
        pieces between its quantiles. The curve follows ranks, so skew and outliers do not matter.
        "auto" is 8 pieces, or 5 under 3,000 rows, or 2 under 800.
    alpha : float or "auto", default=1e-6
        The penalty, as in scikit-learn's `Ridge` on standardised columns. The default is in effect
        least squares. "auto" chooses it for each subset and split by generalised cross-validation
        on the training rows, which is slower, but better for large subsets of few rows.
    cv : int, splitter or index pairs, optional
        The number of folds, a scikit-learn splitter, or pairs of training and test rows. By
        default one random split into halves.
    groups : array of shape (n_rows,), optional
        A label for each row. No group is ever on both sides of a split.
    sample_weight : array of shape (n_rows,), optional
        The weight of each row, both in the fit and in the error.
    task : "classification" or "regression", optional
        Overrules the guess from `y`.
    random_state : int, optional
        Seeds the split into halves.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(500, 3))
    >>> y = X[:, 0] + X[:, 1] ** 2
    >>> linear = LinearFitness(X, y, cv=5)
    >>> linear([1, 0, 0]) < linear([0, 0, 1])
    True

    Only the additive model can use the square:

    >>> additive = LinearFitness(X, y, knots=8, cv=5)
    >>> additive([1, 1, 0]) < linear([1, 1, 0]) / 10
    True
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        knots: Knots = None,
        *,
        alpha: Alpha = DEFAULT_ALPHA,
        cv: Any = None,
        groups: Any = None,
        sample_weight: Any = None,
        task: str | None = None,
        random_state: Any = None,
    ) -> None:
        check_knots(knots)
        check_alpha(alpha)
        cases = as_cases(X, y, groups, task)
        check_learnable(cases.target)
        self._bind(cases, list_splits(cases, cv, random_state), knots, alpha, False, sample_weight)

    def _bind(
        self,
        cases: Cases,
        splits: Sequence[Split],
        knots: Knots,
        alpha: Alpha,
        robust: bool,
        sample_weight: Floats | None,
    ) -> None:
        self.feature_names = cases.table.schema.names
        if not is_scored(np.ptp(cases.target.values) ** 2):
            raise InputError("The target is too large to square; rescale it.")
        self._scorer = RidgeScorer(Design.of(cases, knots, robust, sample_weight), splits, alpha)

    @classmethod
    def _on(
        cls,
        cases: Cases,
        splits: Sequence[Split],
        knots: Knots = None,
        alpha: Alpha = DEFAULT_ALPHA,
        robust: bool = False,
        sample_weight: Floats | None = None,
    ) -> Self:
        fitness = cls.__new__(cls)
        fitness._bind(cases, splits, knots, alpha, robust, sample_weight)
        return fitness

    def _measure(self, genes: Floats) -> Floats:
        return self._measure_masks(genes != 0)

    def _measure_masks(self, masks: NDArray[np.bool_]) -> Floats:
        return self._scorer.errors(masks)[:, None]

    def _outputs(self, columns: Sequence[int] | Indices) -> list[Floats]:
        """Give the raw outputs for each split's test rows, `[row, class]` or `[row, 1]`."""
        return self._scorer.outputs(np.unique(np.asarray(columns, dtype=np.intp)))
