"""Specht's probabilistic and generalised regression neural networks."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError
from deap_fs.models._distance import fit_space, row_blocks, squared_distances
from deap_fs.models._estimator import TableEstimator
from deap_fs.models._pair_model import PairModel, Priors, check_sigma, class_weights, search_sigma
from deap_fs.tables import Cases, Floats, LeaveOut, subsample

_MAX_SIGMA_SEARCH_ROWS = 2000


class _KernelNetwork(TableEstimator):
    sigma: float | str
    scale: str | None

    def _store(self, cases: Cases, priors: Priors) -> None:
        check_sigma(self.sigma, ("once",))
        self._space = fit_space(cases, "euclidean", self.scale)
        self._points = self._space.transform(cases.table)
        if not isinstance(self.sigma, str):
            self.sigma_ = float(self.sigma)
        elif cases.n_rows == 1:
            self.sigma_ = 1.0
        else:
            rng = np.random.default_rng(0)
            rows = subsample(cases, np.arange(cases.n_rows), _MAX_SIGMA_SEARCH_ROWS, rng)
            model = PairModel(scale=self.scale, priors=priors)
            scorer = model.scorer(cases.take(rows), LeaveOut(np.arange(len(rows))))
            self.sigma_ = search_sigma(scorer, cases.n_features)

    def _kernel_sums(self, X: Any, terms: Floats) -> Floats:
        """Return the sum over training rows of kernel value * `terms[row]`, for each query."""
        queries = self._space.transform(self._read_table(X))
        sums = np.empty((len(queries), terms.shape[1]))
        for block in row_blocks(len(queries), len(self._points)):
            excess = squared_distances(queries[block], self._points, self._space.starts, None)
            np.minimum(excess, np.finfo(float).max, out=excess)
            # The nearest row gets a kernel value of 1, so no sigma can make every term vanish.
            excess -= excess.min(axis=1, keepdims=True)
            with np.errstate(over="ignore", under="ignore"):
                sums[block] = np.exp(excess / self.sigma_ / (-2 * self.sigma_)) @ terms
        return sums


@shared_docs
class PNNClassifier(ClassifierMixin, _KernelNetwork):
    """A probabilistic neural network: a classifier with a Gaussian kernel on every training row.

    Parameters
    ----------
    {sigma} {priors}
    loss_matrix : array-like of shape (n_classes, n_classes), default=None
        `loss_matrix[i, j]` is the cost of predicting `classes_[j]` when the true class is
        `classes_[i]`. A DataFrame labelled with the classes may have them in any order. If None,
        all mistakes cost the same.
    {scale}

    Attributes
    ----------
    {classes_}
    sigma_ : float
        The kernel width in use.
    {features_in_}

    Examples
    --------
    >>> from deap_fs import PNNClassifier
    >>> PNNClassifier(sigma=0.5).fit([[0], [1], [4], [5]], list("aabb")).predict([[3]]).tolist()
    ['b']
    """

    def __init__(
        self,
        sigma: float | str = "once",
        *,
        priors: Priors = "empirical",
        loss_matrix: Any = None,
        scale: str | None = "standard",
    ) -> None:
        self.sigma = sigma
        self.priors = priors
        self.loss_matrix = loss_matrix
        self.scale = scale

    def fit(self, X: Any, y: Any) -> Self:
        """Store the training rows, and choose the kernel width if `sigma` is "once".

        Parameters
        ----------
        {X} {y_classes}

        Returns
        -------
        {returns_self}
        """
        cases = self._read_cases(X, y)
        target = cases.target
        self.classes_: NDArray[Any] = np.asarray(target.classes)
        given = self.loss_matrix
        self._losses = None if given is None else _as_losses(given, self.classes_.tolist())
        self._terms = np.diag(class_weights(target, self.priors))[target.values]
        self._store(cases, self.priors)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Estimate the probability of each class.

        Parameters
        ----------
        {X_new}

        Returns
        -------
        {returns_probabilities}
        """
        check_is_fitted(self)
        sums = self._kernel_sums(X, self._terms)
        return sums / sums.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the most probable class or, with `loss_matrix`, that of lowest expected cost.

        Parameters
        ----------
        {X_new}

        Returns
        -------
        {returns_labels}
        """
        probabilities = self.predict_proba(X)
        cost = -probabilities if self._losses is None else probabilities @ self._losses
        return self.classes_[cost.argmin(axis=1)]


@shared_docs
class GRNNRegressor(RegressorMixin, _KernelNetwork):
    """A generalised regression neural network: the kernel-weighted mean of the training targets.

    Parameters
    ----------
    {sigma} {scale}

    Attributes
    ----------
    sigma_ : float
        The kernel width in use.
    {features_in_}

    Examples
    --------
    >>> from deap_fs import GRNNRegressor
    >>> GRNNRegressor(sigma=1).fit([[0], [2]], [10.0, 20.0]).predict([[1]]).tolist()
    [15.0]
    """

    def __init__(self, sigma: float | str = "once", *, scale: str | None = "standard") -> None:
        self.sigma = sigma
        self.scale = scale

    def fit(self, X: Any, y: Any) -> Self:
        """Store the training rows, and choose the kernel width if `sigma` is "once".

        Parameters
        ----------
        {X}
        y : array-like of shape (n_rows,)
            The numeric target of each row.

        Returns
        -------
        {returns_self}
        """
        cases = self._read_cases(X, y)
        self._terms = np.column_stack([cases.target.values, np.ones(cases.n_rows)])
        self._store(cases, "empirical")
        return self

    def predict(self, X: Any) -> Floats:
        """Predict the target of each row.

        Parameters
        ----------
        {X_new}

        Returns
        -------
        y : ndarray of shape (n_rows,)
            The predicted values.
        """
        check_is_fitted(self)
        weighted, total = self._kernel_sums(X, self._terms).T
        return weighted / total


def _as_losses(matrix: Any, labels: list[Any]) -> Floats:
    if isinstance(matrix, pd.DataFrame) and set(matrix.index) == set(matrix.columns) == set(labels):
        order = [[list(axis).index(label) for label in labels] for axis in matrix.axes]
        matrix = matrix.iloc[order[0], order[1]]
    losses, shape = np.array(matrix, dtype=float), (len(labels), len(labels))
    if losses.shape != shape or not np.isfinite(losses).all():
        raise InputError(f"loss_matrix must hold finite numbers in the shape {shape}.")
    return losses
