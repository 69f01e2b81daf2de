"""A target of classes."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deap_fs._errors import InputError, Option
from deap_fs.targets._labels import as_flag, find_label
from deap_fs.targets._target import Floats, Indices, Target


@dataclass(frozen=True)
class Classes(Target):
    """The outputs are the classes' probabilities, and the loss is their squared error.

    Attributes
    ----------
    ordered : bool
        The `declared` order runs from low to high.
    chosen : int or None
        The position of the positive class. If None, it is that of release 2: the class labelled 1,
        or else the later one.
    named : bool
        The user named the positive class.
    guessed : bool
        Nobody said that the labels are classes.
    lone : tuple of int
        The classes with a single row or group, which cannot be both learned and tested.
    """

    classes: NDArray[Any] = None  # type: ignore[assignment]
    ordered: bool = False
    chosen: int | None = None
    named: bool = False
    guessed: bool = False
    lone: tuple[int, ...] = ()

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
    def rises(self) -> str:
        if self.n_classes == 2:
            return f"the chance of {self.positive_label!r}"
        return f"the class, from {self.declared[0]!r} to {self.declared[-1]!r},"

    @property
    def positive(self) -> int | None:
        if self.n_classes != 2:
            return None
        return int(self.classes.tolist()[0] != 1) if self.chosen is None else self.chosen

    @property
    def levels(self) -> NDArray[Any] | None:
        if self.n_classes == 2:
            return (self.values == self.positive).astype(float)
        return self.direction_levels

    @property
    def direction_levels(self) -> NDArray[Any] | None:
        """Up is towards a named class, or along a declared order, or to the later of two."""
        if self.named:
            return self.levels
        if not self.ordered:
            return self.values.astype(float) if self.n_classes == 2 else None
        places = [self.declared.index(label) for label in self.classes.tolist()]
        return np.array(places, dtype=float)[self.values]

    @property
    def scored(self) -> list[int]:
        """The classes that a score of ranks, such as the AUC, takes each against the rest."""
        if self.positive is not None:
            return [self.positive]
        every = list(range(self.n_classes))
        return [label for label in every if label not in self.lone] or every

    @property
    def strata(self) -> Indices:
        # By first appearance, so that respelling a label does not change a split.
        return pd.factorize(self.values)[0]

    def with_positive(self, label: Any = None) -> Self:
        """Choose the class with this label. By default it is 1 or true, or else the rarer one."""
        if self.n_classes != 2:
            if label is None:
                return self
            fault = f" is for two classes, but the target has {self.n_classes}."
            raise InputError(Option("pos_label"), fault)
        if label is not None:
            return replace(self, chosen=find_label(label, self.classes.tolist()), named=True)
        flags, counts = list(map(as_flag, self.classes.tolist())), np.bincount(self.values)
        return replace(self, chosen=flags.index(1) if 1 in flags else int(counts[1] <= counts[0]))

    def with_units(self, units: Indices) -> Self:
        """Note the classes that lie within one of these independent units."""
        pairs = pd.unique(units * self.n_classes + self.values)
        spread = np.bincount(pairs % self.n_classes, minlength=self.n_classes)
        return replace(self, lone=tuple(np.flatnonzero(spread == 1).tolist()))

    def as_outputs(self) -> Floats:
        return np.eye(self.n_classes)[self.values]

    def guess(self) -> Floats:
        return np.bincount(self.values, self.weights, self.n_classes) / self.row_weights.sum()

    def _information(self) -> float:
        shares = self.guess()
        return min(1.0, 2 * float(1 - shares @ shares))
