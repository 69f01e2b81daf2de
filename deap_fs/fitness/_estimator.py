"""Any scikit-learn estimator as a fitness."""

import contextlib
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.metrics import check_scoring

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError, check_settings_dict
from deap_fs.fitness._base import Fitness
from deap_fs.fitness._passed_on import PassedOn, check_weights
from deap_fs.scoring import for_positive
from deap_fs.tables import (
    Cases,
    Floats,
    Indices,
    Split,
    Target,
    as_cases,
    as_table,
    as_target,
    check_learnable,
    column_labels,
    is_plain_target,
    is_sparse,
    list_splits,
    splits_of,
    take,
    unread_target,
    untouched,
)

_MAX_PROBES = 10
_NEVER = -1e30  # The margin of a class that the model never saw.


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
    X : DataFrame, sparse matrix or array-like of shape (n_rows, n_features)
        The data. The estimator gets the selected columns unchanged, with names, types and NaN.
    y : array-like of shape (n_rows,) or (n_rows, n_targets), or None
        Whatever the estimator takes: labels, numbers, several columns, survival records or None.
    scoring : str or callable, default=None
        A scikit-learn scorer or its name. If None, the estimator's `score` method is used.
    cv : int, cross-validation splitter, iterable of (train, test) or None, default=5
        The splits on which every subset is scored; an int is a number of folds. If None, the rows
        are split once, at random, into halves.
        {not_shuffled}
    {groups} {random_state_split} {sample_weight}
    fit_params : dict, default=None
        Passed on to the estimator's `fit`. A value with an entry for each row is cut to the
        training rows.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from deap_fs import EstimatorFitness
    >>> fitness = EstimatorFitness(GaussianNB(), *load_iris(return_X_y=True))
    >>> round(fitness([0, 0, 1, 1]), 2)
    -0.96
    """

    _passed = PassedOn()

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
        fit_params: dict[str, Any] | None = None,
    ) -> None:
        if isinstance(estimator, type) or not hasattr(estimator, "fit"):
            raise InputError(
                f"estimator must be an object with a fit method, such as SVC(); got {estimator!r}."
            )
        check_settings_dict("fit_params", fit_params)
        # Check only the rows. The estimator decides which values it accepts.
        X = untouched(X)
        n_rows, scorer = X.shape[0], with_scorer(estimator, scoring)[1]
        passed = PassedOn.of(estimator, scorer, n_rows, fit_params or {}, groups=groups)
        task, cv = task_of(estimator), splits_of(cv, X, y, groups)
        if takes_own_target(estimator, y):
            passed = passed.with_target(y, n_rows)
            y, task = unread_target(n_rows), "regression"
        cases = as_cases(np.zeros((n_rows, 1)), y, groups, task, sample_weight)
        check_learnable(cases.target)
        if cases.target.weights is not None:
            check_weights(estimator, scorer)
        splits = list_splits(cases, cv, random_state)
        self._bind(estimator, X, cases.target, scoring, splits, passed)

    def _bind(
        self,
        estimator: Any,
        X: Any,
        target: Target,
        scoring: Any,
        splits: Sequence[Split],
        passed: PassedOn,
    ) -> None:
        names = column_labels(X) or [f"x{column}" for column in range(X.shape[1])]
        self.feature_names = tuple(map(str, names))
        if len(set(self.feature_names)) < len(self.feature_names):
            raise InputError("Several columns of X have one name; give each its own.")
        self._estimator, self._scorer = with_scorer(estimator, scoring, target)
        self._X, self._target, self._splits, self._passed = X, target, splits, passed
        self._can_work = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Release 1 pickled the labels alone."""
        vars(self).update(state)
        if "_target" not in state:
            self._target = as_target(state["_y"], task_of(self._estimator))

    @classmethod
    def from_cases(cls, *bound: Any) -> Self:
        """Skip the checks of the input. The arguments are those of `_bind`."""
        fitness = cls.__new__(cls)
        fitness._bind(*bound)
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
        X, target, scores = take(self._X, columns=columns), self._target, []
        for train, test in self._splits:
            model = self._passed.fit(self._estimator, take(X, train), target, train)
            scores.append(self._passed.score(self._scorer, model, take(X, test), target, test))
        if not np.isfinite(scores).all():
            raise ValueError("the score is NaN or infinite")
        self._can_work = True
        return float(np.mean(scores))

    def test_outputs(self, columns: Indices) -> list[Floats]:
        """For each split, `[test row, class]` probabilities or `[test row, 1]` predictions."""
        X, outputs = take(self._X, columns=columns), []
        for train, test in self._splits:
            model = self._passed.predictor(self._estimator, take(X, train), self._target, train)
            outputs.append(outputs_of(model, take(X, test), self._target))
        return outputs

    @cached_property
    def scored_cases(self) -> Cases | None:  # type: ignore[override]
        """What the cells may hold is up to the estimator, so cheap models may not read them."""
        if is_sparse(self._X) or self._passed.own_target is not None:
            return None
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


def with_scorer(estimator: Any, scoring: Any, target: Target | None = None) -> tuple[Any, Any]:
    """Return an unfitted copy of the estimator, and the scorer for it and the positive class."""
    if not (scoring is None or isinstance(scoring, str) or callable(scoring)):
        raise InputError(f"scoring must be one name or one callable; got {scoring!r}.")
    try:
        # That is what the `score` of a survival estimator gives.
        scorer = check_scoring(estimator, None if scoring == "concordance" else scoring)
        return clone(estimator), scorer if target is None else for_positive(scorer, target)
    except (TypeError, ValueError) as error:
        raise InputError(str(error)) from error


def task_of(estimator: Any) -> str | None:
    if is_classifier(estimator):
        return "classification"
    return "regression" if is_regressor(estimator) else None


def needs_target(estimator: Any) -> bool:
    return task_of(estimator) is not None


def takes_own_target(estimator: Any, y: Any) -> bool:
    """Is `y` of a kind that only the estimator can read: none, several columns or records?"""
    return not needs_target(estimator) if y is None else not is_plain_target(y)


def outputs_of(model: Any, X: Any, target: Target) -> Floats:
    """Give `[row, 1]` predictions or `[row, class]` probabilities, from margins if need be."""
    if not target.n_classes:
        return np.reshape(model.predict(X), (-1, 1)).astype(float)
    if hasattr(model, "predict_proba"):
        return _by_class(model.predict_proba(X), model, target, absent=0.0)
    margins = _margins(model, X, target)
    return _decisions(model, X, target) if margins is None else softmax(margins, axis=1)


def responses_of(model: Any, X: Any, target: Target) -> Floats:
    """Give `[row, 1]` predictions, or a classifier's probabilities, decisions and margins.

    As in scikit-learn's AUC, three or more classes are ranked by probabilities if there are any.
    """
    outputs = outputs_of(model, X, target)
    if not target.n_classes:
        return outputs
    by_chance = target.n_classes > 2 and hasattr(model, "predict_proba")
    margins = None if by_chance else _margins(model, X, target)
    ranking = outputs if margins is None else margins
    return np.stack([outputs, _decisions(model, X, target), ranking], axis=1)


def _decisions(model: Any, X: Any, target: Target) -> Floats:
    return (np.reshape(model.predict(X), (-1, 1)) == target.classes).astype(float)


def _margins(model: Any, X: Any, target: Target) -> Floats | None:
    """Give `[row, class]` margins. Of two classes, the difference is the model's own margin."""
    if not hasattr(model, "decision_function"):
        return None
    if len(model.classes_) == 2:
        margins = np.reshape(model.decision_function(X), (-1, 1)) * [-0.5, 0.5]
    elif _compares_pairs(model):
        return None
    else:
        margins = model.decision_function(X)
    return _by_class(margins, model, target, absent=_NEVER)


def _compares_pairs(model: Any) -> bool:
    """Is this an SVM whose margins are for pairs of classes?"""
    settings = model.get_params().items()
    return any(key.endswith("decision_function_shape") and it == "ovo" for key, it in settings)


def _by_class(values: Floats, model: Any, target: Target, absent: float) -> Floats:
    """Put the model's columns in the target's order. It may not have seen every class."""
    placed = np.full((len(values), target.n_classes), absent)
    placed[:, pd.Index(target.classes).get_indexer(model.classes_)] = values
    return placed
