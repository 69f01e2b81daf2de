"""Scoring a subset by the C4.5 tree that it gives."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError
from deap_fs.fitness._base import Fitness
from deap_fs.models import CONFIDENCE, Grower, as_singles, check_settings
from deap_fs.tables import Cases, Floats, Indices, Split, as_cases, check_learnable, list_splits


@shared_docs
class C45Fitness(Fitness):
    """Score subsets by the error of a pruned C4.5 tree on the selected columns.

    To minimise the size of the tree too, give the toolbox ``objectives=("error", "nodes")``.

    Parameters
    ----------
    {X} {y_classes} {min_cases} {confidence}
    cv : int, cross-validation splitter or iterable of (train, test), default=None
        If None, the error is C4.5's pessimistic estimate from all rows, as in Jarmulak and Craw's
        paper. Otherwise it is the share of held-out rows that are misclassified, and both the
        error and the tree's size are averaged over the splits.
    {groups}
        It requires `cv`.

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
