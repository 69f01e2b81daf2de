"""C4.5 as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from deap_fs.models._c45_tree import Grower, check_settings
from deap_fs.models._estimator import TableEstimator
from deap_fs.tables import Floats


class C45Classifier(ClassifierMixin, TableEstimator):
    """Quinlan's C4.5 decision tree, release 8, with its default options.

    Tests are chosen by gain ratio. A nominal column has one branch for each declared category, a
    case with a missing value is shared among the branches, and pessimistic pruning may raise a
    subtree. A category that training did not declare counts as missing. As in C4.5, numbers are
    rounded to 32 bits, and values less than 1e-5 apart are never separated: rescale a column of
    tiny numbers. Printing a fitted classifier shows its tree.

    Parameters
    ----------
    min_cases : int, default=2
        At least two branches of a test must hold this many cases (C4.5's ``-m``).
    confidence : float, default=0.25
        From 0 to 1; a lower value prunes more (C4.5's ``-c``, as a fraction).

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted. A categorical target's own order breaks ties between them.
    n_nodes_, unpruned_n_nodes_ : int
        Tests and leaves, empty leaves included, after and before pruning.
    training_errors_, unpruned_training_errors_ : int
        The number of training rows misclassified, after and before pruning.
    estimated_error_ : float
        The pruned tree's pessimistic error, as a fraction of the rows.
    tested_features_ : list of str
        The columns that the pruned tree tests, in the table's order.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> print(C45Classifier(min_cases=8).fit(X, y))
    petal width (cm) <= 0.6: 0 (50)
    petal width (cm) > 0.6:
    |   petal width (cm) <= 1.7: 1 (54/5)
    |   petal width (cm) > 1.7: 2 (46/1)
    """

    def __init__(self, min_cases: int = 2, confidence: float = 0.25) -> None:
        self.min_cases = min_cases
        self.confidence = confidence

    def fit(self, X: Any, y: Any) -> Self:
        """Grow the tree and prune it."""
        check_settings(self.min_cases, self.confidence)
        cases = self._read_cases(X, y)
        grower = Grower(cases, self.min_cases, self.confidence)
        unpruned = grower.unpruned(np.arange(cases.n_features))
        self._tree, self._declared = grower.prune(unpruned), cases.target.declared
        self.classes_ = np.asarray(cases.target.classes)
        self.n_nodes_, self.unpruned_n_nodes_ = self._tree.n_nodes, unpruned.n_nodes
        self.training_errors_, self.unpruned_training_errors_ = (
            int((tree.predict(cases.table) != cases.target.values).sum())
            for tree in (self._tree, unpruned)
        )
        self.estimated_error_ = self._tree.estimated_error
        self.tested_features_ = [self._schema.names[column] for column in self._tree.tested]
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Give the likeliest class of each row."""
        table = self._read_table(X)
        return self.classes_[self._tree.predict(table)]

    def predict_proba(self, X: Any) -> Floats:
        """Give the class shares of the leaves that each row reaches, in the order of `classes_`."""
        table = self._read_table(X)
        return self._tree.probabilities(table)

    def __str__(self) -> str:
        if not hasattr(self, "_tree"):
            return repr(self)
        return self._tree.describe(self._schema, self._declared)
