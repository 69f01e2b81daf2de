"""A target of classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deap_fs.targets._target import Floats, Indices, Target


@dataclass(frozen=True)
class Classes(Target):
    """The outputs are the classes' probabilities, and the loss is their squared error.

    Attributes
    ----------
    ordered : bool
        The `declared` order runs from low to high.
    chosen : int or None
        The position of the positive class. If None, it is the class labelled 1, as in
        scikit-learn, or else the later one.
    named : bool
        The user named the positive class.
    """

    classes: NDArray[Any] = None  # type: ignore[assignment]
    ordered: bool = False
    chosen: int | None = None
    named: bool = False

    task = "classification"
    usual_scores = ("accuracy", "balanced_accuracy", "roc_auc", "average_precision", "neg_log_loss")
    own_score = "cross_entropy"
    effect = "odds ratio"
    effect_is_ratio = True

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def n_outputs(self) -> int:
        return len(self.classes)

    @property
    def labels(self) -> NDArray[Any]:
        return self.classes[self.values]

    @property
    def description(self) -> str:
        return f"{self.task}, {self.n_classes} classes"

    @property
    def positive(self) -> int | None:
        if self.n_classes != 2:
            return None
        return int(self.classes.tolist()[0] != 1) if self.chosen is None else self.chosen

    @property
    def levels(self) -> NDArray[Any] | None:
        if self.n_classes == 2:
            return (self.values == self.positive).astype(float)
        if not self.ordered:
            return None
        places = [self.declared.index(label) for label in self.classes.tolist()]
        return np.array(places, dtype=float)[self.values]

    @property
    def strata(self) -> Indices:
        # By first appearance, so that respelling a label does not change a split.
        return pd.factorize(self.values)[0]

    def as_outputs(self) -> Floats:
        return np.eye(self.n_classes)[self.values]

    def guess(self) -> Floats:
        return np.bincount(self.values, self.weights, self.n_classes) / self.row_weights.sum()

    def _information(self) -> float:
        shares = self.guess()
        return min(1.0, 2 * float(1 - shares @ shares))
