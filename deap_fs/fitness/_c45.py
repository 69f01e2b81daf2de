"""Scoring a subset by the C4.5 tree that it gives."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from deap_fs._errors import InputError
from deap_fs.fitness._base import Fitness
from deap_fs.models import CONFIDENCE, Grower, as_singles, check_settings
from deap_fs.tables import Cases, Floats, Indices, Split, as_cases, check_learnable, list_splits


class C45Fitness(Fitness):
    """The error of a pruned C4.5 tree on the selected columns.

    The tree's size is a second measure, for ``objectives=("error", "nodes")``.

    Parameters
    ----------
    X : DataFrame or array of shape (n_rows, n_features)
        It may have nominal columns and missing values.
    y : array of shape (n_rows,)
        The classes.
    min_cases : int, default=2
        At least two branches of a test must hold this many cases.
    confidence : float, default=0.25
        From 0 to 1; a lower value prunes more.
    cv : int, splitter or pairs of indices, optional
        Without it, the error is C4.5's pessimistic estimate from all the rows, as in Jarmulak and
        Craw's paper. With it, the error is the share of held-out rows misclassified, and both
        measures are means over the splits.
    groups : array of shape (n_rows,), optional
        Rows that `cv` must keep together. It needs `cv`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> fitness = C45Fitness(*load_iris(return_X_y=True, as_frame=True))
    >>> round(fitness([1, 1, 1, 1]), 3)
    0.065
    >>> fitness.tested_features([1, 1, 1, 1])
    ['petal length (cm)', 'petal width (cm)']
    """

    _measures = ("error", "nodes")

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        min_cases: int = 2,
        confidence: float = 0.25,
        cv: Any = None,
        groups: Any = None,
    ) -> None:
        check_settings(min_cases, confidence)
        if groups is not None and cv is None:
            raise InputError(
                "C4.5's own estimate holds no rows out, so it cannot honour groups; give cv too."
            )
        cases = as_cases(X, y, groups, "classification")
        check_classes(cases)
        self._bind(cases, None if cv is None else list_splits(cases, cv), min_cases, confidence)

    @classmethod
    def _on(
        cls,
        cases: Cases,
        splits: list[Split] | None,
        min_cases: int,
        confidence: float = CONFIDENCE,
    ) -> Self:
        fitness = cls.__new__(cls)
        fitness._bind(cases, splits, min_cases, confidence)
        return fitness

    def _bind(
        self, cases: Cases, splits: list[Split] | None, min_cases: int, confidence: float
    ) -> None:
        self.feature_names = cases.table.schema.names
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
        """Name the selected features that the pruned tree, grown on all rows, really tests."""
        tree = self._whole.tree(np.flatnonzero(self._checked(mask, weights=False)))
        return [self.feature_names[column] for column in tree.tested]

    def _measure(self, genes: Floats) -> Floats:
        return np.array([self._score(np.flatnonzero(mask)) for mask in genes]).reshape(-1, 2)

    def _score(self, columns: Indices) -> tuple[float, float]:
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
