"""Scoring a subset by the held-out loss of gradient-boosted trees."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from deap_fs._docs import shared_docs
from deap_fs.fitness._model import ModelFitness
from deap_fs.models import BinnedCases, Boosting, Validation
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
class BoostingFitness(ModelFitness):
    """The held-out loss of gradient-boosted trees on the selected columns.

    The loss is the log loss for classes and the mean squared error for a continuous target,
    averaged over the splits. Each column is cut into bins once, so an evaluation is cheap.
    For survival it is minus Cox's log partial likelihood for each row. If `scoring` is a Poisson or
    gamma deviance, the trees predict the log of the target.

    Boosting stops early, at the round with the lowest loss on the held-out rows. That makes the
    loss a little optimistic: use it to compare subsets, and not to report a model's accuracy.

    Parameters
    ----------
    X : DataFrame or array of shape (n_rows, n_features)
        It may have nominal columns and missing values. Each split of a tree learns which way the
        missing values go.
    y : array of shape (n_rows,)
        The classes or the continuous target. Survival is scikit-survival's records or, with
        `task="survival"`, a frame of `duration` and `event`.
    max_rounds : int, default=60
        The most trees in one fit. A round adds one tree, however many classes there are.
    learning_rate : float, default=0.25
        The share of each tree's step that is taken, above 0 and at most 1. A lower rate gives a
        slightly lower loss, but needs more rounds.
    max_depth : int, default=6
        The most splits between a tree's root and a leaf, from 1 to 8. At 1 the model is additive.
    n_bins : int, default=32
        The most bins for a numeric column, from 2 to 255. A nominal column with more levels than
        this keeps up to twice as many of its most frequent levels, and pools the others.
    min_leaf : int, default=None
        The fewest training rows in a leaf. By default it grows with the rows, from 2 to 8.
    {scoring_any}
        If None, it is the log loss or the mean squared error.
    {cv_halves}
        {not_shuffled}
    {groups} {sample_weight} {task_any} {random_state_split}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> fitness = BoostingFitness(*load_iris(return_X_y=True), cv=3)
    >>> sepals, petals = [1, 1, 0, 0], [0, 0, 1, 1]
    >>> fitness(petals) < fitness(sepals) / 2
    True
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        max_rounds: int = Boosting.max_rounds,
        learning_rate: float = Boosting.learning_rate,
        max_depth: int = Boosting.max_depth,
        n_bins: int = Boosting.n_bins,
        min_leaf: int | None = None,
        scoring: Any = None,
        cv: Any = None,
        groups: Any = None,
        sample_weight: Any = None,
        task: str | None = None,
        random_state: Any = None,
    ) -> None:
        settings = Boosting(max_rounds, learning_rate, max_depth, n_bins, min_leaf)
        cases = as_cases(X, read_target(y, task, scoring), groups, None, sample_weight)
        check_learnable(cases.target)
        score = None if scoring is None else find_score(scoring, cases.target)
        self._bind(
            cases, list_splits(cases, splits_of(cv, X, y, groups), random_state), settings, score
        )

    @classmethod
    def from_cases(
        cls, cases: Cases, splits: Sequence[Split], settings: Boosting, score: Score | None = None
    ) -> Self:
        fitness = cls.__new__(cls)
        fitness._bind(cases, splits, settings, score)
        return fitness

    def _bind(
        self, cases: Cases, splits: Sequence[Split], settings: Boosting, score: Score | None
    ) -> None:
        self._hold(cases, splits, score)
        self._binned = BinnedCases(cases, cases.target.weights, settings)
        self._splits = [self._binned.split(train, test) for train, test in splits]

    def _own_measures(self, genes: Floats) -> Floats:
        totals = [sum(fit.loss for fit in self._validate(np.flatnonzero(mask))) for mask in genes]
        return np.array(totals, dtype=float).reshape(-1, 1) / len(self._splits)

    def test_outputs(self, columns: Indices, weights: Floats | None = None) -> list[Floats]:
        return [fit.outputs for fit in self._validate(columns)]

    def gains(self, columns: Indices) -> Floats:
        """The total split gain of each of these columns, averaged over the splits."""
        return np.mean([fit.gains for fit in self._validate(columns)], axis=0)

    def _validate(self, columns: Indices) -> list[Validation]:
        return [self._binned.validate_on(columns, split) for split in self._splits]
