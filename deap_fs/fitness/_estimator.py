"""Any scikit-learn estimator as a fitness."""

import contextlib
import inspect
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn import get_config
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.metrics import check_scoring
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError, Option
from deap_fs.fitness._base import Fitness
from deap_fs.tables import (
    Cases,
    Floats,
    Indices,
    Split,
    Target,
    as_cases,
    as_table,
    check_learnable,
    list_splits,
    take,
    untouched,
)

_MAX_PROBES = 10


@shared_docs
class EstimatorFitness(Fitness):
    """Score subsets with a scikit-learn estimator: the error is minus its cross-validated score.

    If the estimator raises an exception or scores NaN on a subset, that subset gets the worst
    error and a warning is issued. If it also fails on all columns together and on single columns,
    the search stops and reports the cause.

    Parameters
    ----------
    estimator : scikit-learn estimator or pipeline
        It is cloned for every fit. Set its `random_state`, because scores are cached.
    X : DataFrame or array-like of shape (n_rows, n_features)
        The data. The estimator gets the selected columns unchanged, with names, types and NaN.
    {y}
    scoring : str or callable, default=None
        A scikit-learn scorer or its name. If None, the estimator's `score` method is used.
    cv : int, cross-validation splitter, iterable of (train, test) or None, default=5
        The splits on which every subset is scored; an int is a number of folds. If None, the rows
        are split once, at random, into halves.
    {groups} {random_state_split} {sample_weight}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from deap_fs import EstimatorFitness
    >>> fitness = EstimatorFitness(GaussianNB(), *load_iris(return_X_y=True))
    >>> round(fitness([0, 0, 1, 1]), 2)
    -0.96
    """

    _row_weights: Floats | None = None

    def __init__(
        self,
        estimator: Any,
        X: Any,
        y: Any,
        *,
        scoring: Any = None,
        cv: Any = 5,
        groups: Any = None,
        random_state: Any = None,
        sample_weight: Any = None,
    ) -> None:
        if isinstance(estimator, type) or not hasattr(estimator, "fit"):
            raise InputError(
                f"estimator must be an object with a fit method, such as SVC(); got {estimator!r}."
            )
        # Check only the rows. The estimator decides which values it accepts.
        X = untouched(X)
        cases = as_cases(np.zeros((X.shape[0], 1)), y, groups, task_of(estimator), sample_weight)
        check_learnable(cases.target)
        self._bind(estimator, X, cases.target, scoring, list_splits(cases, cv, random_state))

    def _bind(
        self, estimator: Any, X: Any, target: Target, scoring: Any, splits: Sequence[Split]
    ) -> None:
        names = getattr(X, "columns", [f"x{column}" for column in range(X.shape[1])])
        self.feature_names = tuple(map(str, names))
        if len(set(self.feature_names)) < len(self.feature_names):
            raise InputError("Several columns of X have one name; give each its own.")
        self._estimator, self._scorer = with_scorer(estimator, scoring)
        self._X, self._y, self._splits, self._target = X, target.labels, splits, target
        self._row_weights = target.weights
        self._can_work = False

    @classmethod
    def _on(
        cls, estimator: Any, X: Any, target: Target, scoring: Any, splits: Sequence[Split]
    ) -> Self:
        fitness = cls.__new__(cls)
        fitness._bind(estimator, X, target, scoring, splits)
        return fitness

    def _measure(self, genes: Floats) -> Floats:
        return np.array([[self._error(np.flatnonzero(mask))] for mask in genes])

    def _error(self, columns: Indices) -> float:
        try:
            return -self._score(columns)
        except Exception as failure:
            cause = f"{type(failure).__name__}: {failure}"
            if not self._can_work and not any(map(self._works, self._probes())):
                raise InputError(f"The estimator fails on every subset tried. {cause}") from failure
            warnings.warn(
                f"A subset could not be scored and counts as worst. {cause}", stacklevel=2
            )
            return np.nan

    def _score(self, columns: Indices) -> float:
        X, y, scores = take(self._X, columns=columns), self._y, []
        for train, test in self._splits:
            weights = self._row_weights
            model = fit_clone(
                self._estimator,
                take(X, train),
                y[train],
                None if weights is None else weights[train],
            )
            given = {} if weights is None else {"sample_weight": weights[test]}
            scores.append(self._scorer(model, take(X, test), y[test], **given))
        if not np.isfinite(scores).all():
            raise ValueError("the score is NaN or infinite")
        self._can_work = True
        return float(np.mean(scores))

    def _outputs(self, columns: Indices) -> list[Floats]:
        """For each split, `[test row, class]` probabilities or `[test row, 1]` predictions."""
        X, outputs = take(self._X, columns=columns), []
        for train, test in self._splits:
            part = self._target.take(train)
            model = fit_clone(self._estimator, take(X, train), part.labels, part.weights)
            outputs.append(outputs_of(model, take(X, test), self._target))
        return outputs

    @cached_property
    def _cases(self) -> Cases | None:  # type: ignore[override]
        """What the cells may hold is up to the estimator, so cheap models may not read them."""
        with contextlib.suppress(ValueError, TypeError, AttributeError):
            return Cases(as_table(self._X), self._target)
        return None

    def _probes(self) -> list[Indices]:
        every = np.arange(self.n_features)
        return [every, *every[:: -(-self.n_features // _MAX_PROBES), None]]

    def _works(self, columns: Indices) -> bool:
        try:
            self._score(columns)
        except Exception:
            return False
        return True


def with_scorer(estimator: Any, scoring: Any) -> tuple[Any, Any]:
    """Return an unfitted copy of the estimator, and the scorer for it."""
    if not (scoring is None or isinstance(scoring, str) or callable(scoring)):
        raise InputError(f"scoring must be one name or one callable; got {scoring!r}.")
    try:
        return clone(estimator), check_scoring(estimator, scoring)
    except (TypeError, ValueError) as error:
        raise InputError(str(error)) from error


def task_of(estimator: Any) -> str | None:
    if is_classifier(estimator):
        return "classification"
    return "regression" if is_regressor(estimator) else None


def fit_clone(estimator: Any, X: Any, y: Any, weights: Floats | None) -> Any:
    given = {} if weights is None else {weight_parameter(estimator): weights}
    return clone(estimator).fit(X, y, **given)


def weight_parameter(estimator: Any) -> str:
    """Name the argument of `fit` that takes sample weights. A pipeline's last step gets them."""
    if get_config()["enable_metadata_routing"]:
        return "sample_weight"
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{weight_parameter(last)}"
    takes_any = inspect.getfullargspec(inspect.unwrap(estimator.fit)).varkw is not None
    if not takes_any and not has_fit_parameter(estimator, "sample_weight"):
        raise InputError(
            f"{type(estimator).__name__} takes no ",
            Option("sample_weight"),
            "; leave the weights out, or choose another estimator.",
        )
    return "sample_weight"


def outputs_of(model: Any, X: Any, target: Target) -> Floats:
    if target.classes is None:
        return np.reshape(model.predict(X), (-1, 1)).astype(float)
    if hasattr(model, "predict_proba"):
        shares = model.predict_proba(X)
    elif hasattr(model, "decision_function") and len(model.classes_) == 2:
        # A score such as ROC AUC needs the order of the margins, which labels would lose.
        shares = expit(np.reshape(model.decision_function(X), (-1, 1)) * [-1, 1])
    else:
        return (np.reshape(model.predict(X), (-1, 1)) == target.classes).astype(float)
    outputs = np.zeros((X.shape[0], target.n_classes))
    outputs[:, np.searchsorted(target.classes, model.classes_)] = shares
    return outputs
