"""A scikit-learn scorer as a score of outputs that are already there."""

import copy
import inspect
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import joblib
import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names, roc_auc_score

from deap_fs._errors import InputError, Option, suggestion
from deap_fs.scoring._formulas import multiclass_auc
from deap_fs.scoring._responses import DECISIONS, MARGINS, probabilities, response
from deap_fs.scoring._score import Score, UnusableScorer
from deap_fs.scoring._weights import takes_weights, warn_of_unweighted
from deap_fs.tables import Floats, Target
from deap_fs.targets import Classes

_MAX_REMEMBERED = 2000


def from_scorer(scoring: Any, target: Target, built_in: Sequence[str]) -> Score:
    """Try the scorer once on perfect outputs, to see that it works and what it asks of a model."""
    option = Option("scoring")
    if isinstance(scoring, str) and scoring not in get_scorer_names():
        hint = suggestion(scoring, [*built_in, *get_scorer_names()])
        raise InputError(
            option,
            f" must be the name of a scikit-learn scorer, such as {built_in[-1]!r}; got "
            f"{scoring!r}.{hint}",
        )
    if not isinstance(scoring, str) and not callable(scoring):
        raise InputError(option, f" must be one name or one callable; got {scoring!r}.")
    scorer, name = for_positive(get_scorer(scoring), target), _name(scoring)
    value = _value
    if target.weights is not None and not takes_weights(scorer):
        warn_of_unweighted(scorer)
        value, target = _unweighted_value, replace(target, weights=None)
    model = _model(target, target.as_outputs())
    try:
        perfect = _call(scorer, model, target)
    except Exception as error:
        fault = (
            f" {name!r} cannot be computed from predictions of this target ({target.task}): {error}"
        )
        raise UnusableScorer(option, fault.rstrip("."), ".") from error
    decides = bool(target.n_classes) and not model.gave_probabilities
    remembering = _Remembering(value, scorer)
    remembering.decides = decides
    return Score(
        name,
        remembering,
        (target.task,),
        perfect,
        needs_threshold=decides,
        compiled=False,
        reads=DECISIONS if decides else None,
    )


def for_positive(scorer: Any, target: Target) -> Any:
    """Tell a scorer of one class which that is, unless it has been told. Its own default is 1."""
    function, given = getattr(scorer, "_score_func", None), getattr(scorer, "_kwargs", {})
    if target.positive is None or not inspect.isfunction(function) or "pos_label" in given:
        return scorer
    takes_one = "pos_label" in inspect.signature(function).parameters
    if takes_one and given.get("average", "binary") == "binary":
        scorer = copy.copy(scorer)
        vars(scorer)["_kwargs"] = {**given, "pos_label": target.positive_label}
    return scorer


class _Remembering(partial[float]):
    """A score that calls the user's scorer only once for the same rows and predictions.

    Near thresholds often make the same decisions, and every size is compared with all columns.
    """

    decides = False

    def __call__(self, target: Target, outputs: Floats) -> float:
        known = vars(self).setdefault("known", {})
        seen = response(outputs, DECISIONS).argmax(axis=1) if self.decides else outputs
        key = joblib.hash((target, seen))
        if (value := known.get(key)) is None:
            if len(known) >= _MAX_REMEMBERED:
                known.clear()
            value = known[key] = super().__call__(target, outputs)
        return value


def _name(scoring: Any) -> str:
    if isinstance(scoring, str):
        return scoring
    function = getattr(scoring, "_score_func", scoring)
    name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    settings = ", ".join(f"{k}={v!r}" for k, v in getattr(scoring, "_kwargs", {}).items())
    settings = re.sub(r" at 0x\w+", "", settings)  # An address differs from process to process.
    negated = "neg_" if getattr(scoring, "_sign", 1) < 0 else ""
    return f"{negated}{name}({settings})" if 0 < len(settings) <= 60 else f"{negated}{name}"


def _value(scorer: Any, target: Target, outputs: Floats) -> float:
    """NaN stands for outputs that the scorer refuses, as when a class is absent."""
    if target.weights is not None and not takes_weights(scorer):
        # The user gave no weights, so these count the copies of each row.
        rows = np.repeat(np.arange(len(outputs)), np.rint(target.weights).astype(np.intp))
        return _unweighted_value(scorer, target.take(rows), outputs[rows])
    try:
        with config_context(skip_parameter_validation=True):  # The first call has checked them.
            return _call(scorer, _model(target, outputs), target)
    except ValueError:
        return np.nan


def _unweighted_value(scorer: Any, target: Target, outputs: Floats) -> float:
    return _value(scorer, replace(target, weights=None), outputs)


def _call(scorer: Any, model: Any, target: Target) -> float:
    if getattr(scorer, "_score_func", None) is roc_auc_score and isinstance(target, Classes):
        form, average = scorer._kwargs.get("multi_class"), scorer._kwargs.get("average", "macro")
        # scikit-learn would count the classes of one row, which no model can have learnt.
        has_lone = 1 < len(target.scored) < target.n_classes
        if has_lone and form in ("ovr", "ovo") and average in ("macro", "weighted"):
            chances = model.predict_proba(_Rows(len(target.values)))
            area = multiclass_auc(target, chances, form == "ovo", average == "weighted")
            return float(scorer._sign * area)
    weights = {} if target.weights is None else {"sample_weight": target.weights}
    # Trying thresholds leaves a class unpredicted now and then, of which scorers warn.
    with warnings.catch_warnings(action="ignore"):
        return float(scorer(model, _Rows(len(target.values)), target.labels, **weights))


@dataclass(frozen=True)
class _Rows:
    """Stands for `X`. A scorer that reads its cells fails, and does not read something else."""

    n_rows: int

    def __len__(self) -> int:
        return self.n_rows


def _model(target: Target, outputs: Floats) -> Any:
    return _Classified(outputs, target.classes) if target.n_classes else _Regressed(outputs)


class _Classified(ClassifierMixin, BaseEstimator):
    gave_probabilities = False

    def __init__(self, outputs: Floats, classes: Any) -> None:
        self.outputs = outputs
        self.classes = self.classes_ = classes

    def predict(self, X: _Rows) -> Any:
        return self.classes[response(self.outputs, DECISIONS).argmax(axis=1)]

    def predict_proba(self, X: _Rows) -> Floats:
        self.gave_probabilities = True
        return probabilities(self.outputs)

    def decision_function(self, X: _Rows) -> Floats:
        margins = np.log(np.maximum(self.predict_proba(X), 1e-300))
        if self.outputs.ndim == 3:
            margins = response(self.outputs, MARGINS)
        return margins[:, 1] - margins[:, 0] if len(self.classes) == 2 else margins


class _Regressed(RegressorMixin, BaseEstimator):
    def __init__(self, outputs: Floats) -> None:
        self.outputs = outputs

    def predict(self, X: _Rows) -> Floats:
        return self.outputs[:, 0]
