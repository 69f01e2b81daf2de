"""ReliefF as a scikit-learn selector."""

import warnings
from typing import Any, Self

import numpy as np

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError, check_count, check_range
from deap_fs.filters import relieff_scores
from deap_fs.selectors._base import TableSelector
from deap_fs.tables import Floats, check_learnable, quantity_doubt


@shared_docs
class ReliefF(TableSelector):
    """Select the columns that separate nearby rows of different classes.

    ReliefF needs no model, but still finds columns that matter only in combination. For a
    continuous target, RReliefF is used. The scores equal those of Weka's ``ReliefFAttributeEval``
    with every row used and no weighting by distance. Time grows with the square of the number of
    rows, and memory grows linearly.

    Parameters
    ----------
    n_neighbors : int, default=10
        The number of nearest rows of each class that a row is compared with.
    threshold : float, default=0.0
        Keep the columns that score above this.
    n_features_to_select : int, default=None
        If given, keep this many of the best columns and ignore `threshold`. If two columns have
        the same score, the earlier one is kept.
    {task}

    Attributes
    ----------
    scores_ : ndarray of shape (n_features_in_,)
        From -1 to 1. A column that says nothing about the target scores near 0.
    {support_} {features_in_}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from deap_fs import ReliefF
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> ReliefF(n_features_to_select=2).fit_transform(X, y).columns.tolist()
    ['petal length (cm)', 'petal width (cm)']
    """

    def __init__(
        self,
        n_neighbors: int = 10,
        *,
        threshold: float = 0.0,
        n_features_to_select: int | None = None,
        task: str | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.threshold = threshold
        self.n_features_to_select = n_features_to_select
        self.task = task

    def fit(self, X: Any, y: Any) -> Self:
        """Score the columns, and select the best.

        Parameters
        ----------
        {X} {y}

        Returns
        -------
        {returns_self}
        """
        count = self.n_features_to_select
        check_count("n_neighbors", self.n_neighbors)
        check_range("threshold", self.threshold, -np.inf)
        if count is not None:
            check_count("n_features_to_select", count)
        cases = self._read_cases(X, y, task=self.task)
        check_learnable(cases.target)
        guessed = None if self.task else quantity_doubt(cases.target)
        for doubt in filter(None, [*self._doubts, guessed]):
            warnings.warn(doubt, stacklevel=2)
        if count is not None and count > cases.n_features:
            raise InputError(
                f"n_features_to_select is {count}, but X has only {cases.n_features} feature(s); "
                "ask for fewer."
            )
        self.scores_ = relieff_scores(cases, self.n_neighbors)
        place = np.argsort(np.argsort(-self.scores_, kind="stable"))
        self.support_ = self.scores_ > self.threshold if count is None else place < count
        return self

    @property
    def feature_importances_(self) -> Floats:
        """The same array as `scores_`, under the name that scikit-learn looks for."""
        return self.scores_
