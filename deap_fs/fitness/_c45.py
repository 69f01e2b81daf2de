"""Scoring a subset by the C4.5 tree that it gives."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError
from deap_fs.fitness._model import ModelFitness
from deap_fs.models import CONFIDENCE, Grower, as_singles, blanks_as_missing, check_settings
from deap_fs.scoring import SCORES, Score, find_score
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
class C45Fitness(ModelFitness):
    """Score subsets by the error of a pruned C4.5 tree on the selected columns.

    To minimise the size of the tree too, give the toolbox ``objectives=("error", "nodes")``.

    Parameters
    ----------
    {X} {y_classes} {min_cases} {confidence}
    cv : int, cross-validation splitter or iterable of (train, test), default=None
        If None, the error is C4.5's pessimistic estimate from all rows, as in Jarmulak and Craw's
        paper. Otherwise it is the share of held-out rows that are misclassified, and both the
        error and the tree's size are averaged over the splits.
        {not_shuffled}
    {groups}
        It requires `cv`.
    {scoring_any}
        It needs `cv`. If None, it is the error described there.
    {sample_weight_error}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> fitness = C45Fitness(*load_iris(return_X_y=True, as_frame=True))
    >>> round(fitness([1, 1, 1, 1]), 3)
    0.065
    >>> fitness.tested_features([1, 1, 1, 1])
    ['petal length (cm)', 'petal width (cm)']
    """

    measure_names: tuple[str, ...] = ("error", "nodes")

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        min_cases: int = 2,
        confidence: float = 0.25,
        cv: Any = None,
        groups: Any = None,
        scoring: Any = None,
        sample_weight: Any = None,
    ) -> None:
        check_settings(min_cases, confidence)
        if groups is not None and cv is None:
            raise InputError(
                "C4.5's own estimate holds no rows out, so it cannot honour groups; give cv too."
            )
        if cv is None and (scoring is not None or sample_weight is not None):
            raise InputError("scoring and sample_weight judge held-out rows; give cv too.")
        cases = blanks_as_missing(as_cases(X, y, groups, "classification", sample_weight))
        check_classes(cases)
        score = None if scoring is None else find_score(scoring, cases.target)
        self._bind(
            cases,
            None if cv is None else list_splits(cases, splits_of(cv, X, y, groups)),
            min_cases,
            confidence,
            score,
        )

    @classmethod
    def from_cases(
        cls,
        cases: Cases,
        splits: list[Split] | None,
        min_cases: int,
        confidence: float = CONFIDENCE,
        score: Score | None = None,
    ) -> Self:
        fitness = cls.__new__(cls)
        fitness._bind(cases, splits, min_cases, confidence, score)
        return fitness

    def _bind(
        self,
        cases: Cases,
        splits: list[Split] | None,
        min_cases: int,
        confidence: float,
        score: Score | None,
    ) -> None:
        if score is None and cases.target.weights is not None:
            score = SCORES["misclassification"]
        self._hold(cases, splits or (), score)
        self.measure_names = self.measure_names if score is None else ("error",)
        self._whole = Grower(cases, min_cases, confidence)
        self._folds = [
            (
                Grower(cases.take(train), min_cases, confidence),
                as_singles(cases.table.take(test)),
                cases.target.values[test],
            )
            for train, test in splits or ()
        ]

    def tested_features(self, mask: Sequence[float]) -> list[str]:
        """Find which of the selected columns the pruned tree uses, when it is grown on all rows.

        Parameters
        ----------
        mask : sequence of int or bool
            One value for each column: 1 if the tree may use it, and 0 if not.

        Returns
        -------
        names : list of str
            The columns that the tree splits on.
        """
        tree = self._whole.tree(np.flatnonzero(self.checked_genes(mask, weights=False)))
        return [self.feature_names[column] for column in tree.tested]

    def _own_measures(self, genes: Floats) -> Floats:
        return np.array([self._error_and_nodes(np.flatnonzero(mask)) for mask in genes]).reshape(
            -1, 2
        )

    def test_outputs(self, columns: Indices, weights: Floats | None = None) -> list[Floats]:
        return [grower.tree(columns).shares(values) for grower, values, _ in self._folds]

    def _error_and_nodes(self, columns: Indices) -> tuple[float, float]:
        if not self._folds:
            tree = self._whole.tree(columns)
            return tree.estimated_error, tree.n_nodes
        error, n_nodes = 0.0, 0
        for grower, values, labels in self._folds:
            tree = grower.tree(columns)
            error += np.count_nonzero(tree.classify(values) != labels) / len(labels)
            n_nodes += tree.n_nodes
        return error / len(self._folds), n_nodes / len(self._folds)


def check_classes(cases: Cases) -> None:
    """Refuse a target from which no tree can be learnt."""
    check_learnable(cases.target)
    labels = np.asarray(cases.target.classes)
    if len(labels) > 2 and labels.dtype.kind == "f" and (labels != np.round(labels)).any():
        raise InputError(
            "C4.5 and the case base predict classes, but the target is continuous; "
            "cut it into classes, or use PNNFitness."
        )
