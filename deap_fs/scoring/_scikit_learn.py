"""A scikit-learn scorer as a score of outputs that are already there."""

from functools import partial
from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from deap_fs.scoring._score import Score
from deap_fs.tables import Floats, Target


def from_scorer(name: str) -> Score | None:
    return Score(name, partial(_value, get_scorer(name))) if name in get_scorer_names() else None


def _value(scorer: Any, target: Target, outputs: Floats) -> float:
    model = _Classified(target.classes) if target.n_classes else _Regressed()
    return float(scorer(model, outputs, target.labels))


class _Classified(ClassifierMixin, BaseEstimator):
    """Lets a scikit-learn scorer read probabilities that are already there."""

    def __init__(self, classes: Any) -> None:
        self.classes = self.classes_ = classes

    def predict(self, outputs: Floats) -> Any:
        return self.classes[outputs.argmax(axis=1)]

    def predict_proba(self, outputs: Floats) -> Floats:
        return outputs


class _Regressed(RegressorMixin, BaseEstimator):
    def predict(self, outputs: Floats) -> Floats:
        return outputs[:, 0]
