"""The fitness of a linear or additive model, from Gram matrices."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from deap_fs._docs import shared_docs
from deap_fs.fitness._model import ModelFitness, check_unit
from deap_fs.models import (
    DEFAULT_ALPHA,
    Alpha,
    Calibration,
    CoxScorer,
    Design,
    Knots,
    RidgeScorer,
    check_alpha,
    check_knots,
)
from deap_fs.scoring import Score, find_score, read_target
from deap_fs.tables import (
    Cases,
    Floats,
    Indices,
    Split,
    as_cases,
    check_learnable,
    list_splits,
    splits_of,
)


@shared_docs
class LinearFitness(ModelFitness):
    """The held-out squared error of ridge regression, linear or additive.

    The rows are summed once, into a Gram matrix for each side of each split. After that the time
    to score a subset does not depend on the number of rows. If those matrices would be too large,
    as on a table with more columns than rows, each subset is fitted from its own columns instead.

    The error is summed over classes, averaged over a split's test rows and then over the splits.
    For a continuous target it is the mean squared error, in the target's units.

    For survival, the model is Cox's, and the error is minus the held-out log partial likelihood
    for each row. If `scoring` is a Poisson or gamma deviance, it is Poisson regression. Both are
    fitted from the rows, so their time grows with the rows.

    Parameters
    ----------
    X : DataFrame or array of shape (n_rows, n_features)
        Categories and text are one-hot encoded, with rare levels pooled and at most 50 levels.
        A missing number is replaced by the mean and marked by a flag. The encoding and the scaling
        are learned from all rows, without `y`.
    y : array of shape (n_rows,)
        Classes or numbers. Each class becomes a target of zeros and ones. Survival is
        scikit-survival's records or, with `task="survival"`, a frame of `duration` and `event`.
    knots : int or "auto", default=None
        By default the model is linear. With `knots`, each number gets a curve of up to this many
        pieces between its quantiles. The curve follows ranks, so skew and outliers do not matter.
        "auto" is 8 pieces, or 5 under 3,000 rows, or 2 under 800.
    alpha : float or "auto", default=1e-06
        The penalty, as in scikit-learn's `Ridge` on standardised columns. The default is in effect
        least squares. "auto" chooses it for each subset and split by generalised cross-validation
        on the training rows, which is slower, but better for large subsets of few rows.
    {scoring_any}
        If None, it is the squared error. Any other score needs a pass over the held-out rows for
        each subset. For classes, the outputs are first turned into probabilities (Platt scaling).
    {cv_halves}
        {not_shuffled}
    {groups} {sample_weight} {task_any} {random_state_split}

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
        scoring: Any = None,
        cv: Any = None,
        groups: Any = None,
        sample_weight: Any = None,
        task: str | None = None,
        random_state: Any = None,
    ) -> None:
        check_knots(knots)
        check_alpha(alpha)
        cases = as_cases(X, read_target(y, task, scoring), groups, None, sample_weight)
        check_learnable(cases.target)
        score = None if scoring is None else find_score(scoring, cases.target)
        self._bind(
            cases,
            list_splits(cases, splits_of(cv, X, y, groups), random_state),
            knots,
            alpha,
            False,
            score,
        )

    def _bind(
        self,
        cases: Cases,
        splits: Sequence[Split],
        knots: Knots,
        alpha: Alpha,
        robust: bool,
        score: Score | None,
    ) -> None:
        check_unit(cases.target, score)
        self._hold(cases, splits, score)
        self.guide_knots = knots
        self.scorer: RidgeScorer | CoxScorer
        if cases.target.risk_sets is None:
            design = Design.of(cases, knots, robust, cases.target.weights)
            self.scorer = RidgeScorer(design, splits, alpha)
        else:
            self.scorer = CoxScorer(cases, splits, knots, alpha, robust)

    @classmethod
    def from_cases(
        cls,
        cases: Cases,
        splits: Sequence[Split],
        knots: Knots = None,
        alpha: Alpha = DEFAULT_ALPHA,
        robust: bool = False,
        score: Score | None = None,
    ) -> Self:
        fitness = cls.__new__(cls)
        fitness._bind(cases, splits, knots, alpha, robust, score)
        return fitness

    def _own_measures(self, genes: Floats) -> Floats:
        return self.scorer.errors(genes != 0)[:, None]

    @property
    def stops_early(self) -> bool:
        """Does it offer `measure_until`?"""
        return isinstance(self.scorer, RidgeScorer) and self.scorer.stops_early

    def measure_until(self, masks: Floats, error: float, penalties: list[float]) -> list[float]:
        """Score masks in order. Stop after one whose error plus penalty may be below `error`."""
        assert isinstance(self.scorer, RidgeScorer)
        # The margin covers rounding: stopping early costs only another call.
        bars = error + 1e-12 * (abs(error) + max(penalties)) - np.array(penalties)
        return self.scorer.errors_until(masks[: len(bars)] != 0, bars).tolist()

    def test_outputs(self, columns: Indices, weights: Floats | None = None) -> list[Floats]:
        raw = self.scorer.outputs(np.sort(columns))
        if not self.test_target.n_classes:
            return raw
        calibration = Calibration.fit(self.test_target, np.vstack(raw))
        return [calibration.probabilities(part) for part in raw]
