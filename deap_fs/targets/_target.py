"""What every kind of target can be asked."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from deap_fs._errors import InputError

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Target:
    """The outcome of each row, and how to judge a model's `outputs[row, output]` for it.

    Attributes
    ----------
    values : ndarray of shape (n_rows,)
        One number for each row: a float or, if there are `classes`, a position among them.
    classes : ndarray or None
        The labels that are present, sorted.
    declared : tuple
        A categorical target's labels in their own order, unused ones included.
    weights : ndarray or None
        How much each row counts. Without them, all count alike.
    task : str
        The name of the kind, as `task=` and the JSON spell it.
    usual_scores : tuple of str
        Every estimate has these. The first is its metric unless the user names another.
    own_score : str
        The error that a model of this target minimises.
    effect : str
        What a column's effect is called.
    effect_is_ratio : bool
        True if an effect is the exponential of a coefficient, so that 1 means none.
    exchangeable : bool
        The rows' residuals may be ranked and shuffled. Under censoring they may not: their
        distribution can depend on a column that has no effect.
    """

    values: NDArray[Any]
    classes: NDArray[Any] | None = None
    declared: tuple[Any, ...] = ()
    weights: Floats | None = None

    task: ClassVar[str]
    usual_scores: ClassVar[tuple[str, ...]]
    own_score: ClassVar[str]
    effect: ClassVar[str]
    effect_is_ratio: ClassVar[bool]
    exchangeable: ClassVar[bool] = True

    def __new__(cls, values: Any = None, classes: Any = None, *_: Any, **__: Any) -> "Target":
        from deap_fs.targets import Classes, Quantity

        if cls is Target and values is not None:
            cls = Quantity if classes is None else Classes
        return object.__new__(cls)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Releases 1 and 2 pickled classes and quantities alike, as this class."""
        from deap_fs.targets import Classes, Quantity

        vars(self).update(state)
        if type(self) is Target:
            object.__setattr__(self, "__class__", Quantity if self.classes is None else Classes)

    @property
    def n_classes(self) -> int:
        """0 unless the target is classes."""
        return 0

    @property
    def n_outputs(self) -> int:
        return 1

    @property
    def labels(self) -> NDArray[Any]:
        """The target as the user gave it."""
        return self.values

    @property
    def description(self) -> str:
        return self.task

    @property
    def positive(self) -> int | None:
        """Of two classes, the position of the one that scores and odds ratios speak of."""
        return None

    @property
    def levels(self) -> NDArray[Any] | None:
        """A number for each row that is higher where there is more of the outcome.

        None if "more" has no meaning, as for three classes in no order.
        """
        return self.values

    @property
    def strata(self) -> Indices | None:
        """Number the kinds of row that every fold should have its share of, if there are any."""
        return None

    @property
    def row_weights(self) -> Floats:
        return np.ones(len(self.values)) if self.weights is None else self.weights

    @property
    def effective_rows(self) -> float:
        """The number of equally weighted rows of a quantity that would tell as much."""
        weights = self.row_weights
        return max(float(weights.sum() ** 2 / (weights @ weights) * self._information()), 1.0)

    def as_outputs(self) -> Floats:
        """Give the outputs of a perfect model."""
        return self.values[:, None]

    def guess(self) -> Floats:
        """Give the best constant guess, as one row of outputs."""
        return self.mean(self.as_outputs())

    def losses(self, outputs: Floats) -> Floats:
        """Give each row's loss, unweighted. `outputs` may be one row, such as the guess."""
        return ((outputs - self.as_outputs()) ** 2).sum(axis=1)

    def residuals(self, outputs: Floats | None = None) -> Floats:
        """Give `[row, output]`: how far each row lies above the outputs, or else the guess."""
        return self.as_outputs() - (self.guess() if outputs is None else outputs)

    def take(self, rows: Indices) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, values=self.values[rows], weights=weights)

    def weighted(self, weights: Floats | None) -> Self:
        return replace(self, weights=weights)

    def mean(self, per_row: NDArray[Any]) -> Any:
        """Average over the rows, by their weights."""
        return np.average(per_row, axis=0, weights=self.weights)

    def check_varies(self) -> None:
        """Refuse a target that no column could say anything about."""
        if np.ptp(self.values) == 0:
            kind, label = "class" if self.n_classes else "value", self.labels[:1].tolist()[0]
            raise InputError(
                f"The target has only one {kind}, {label!r}, so there is nothing to predict."
            )

    def _information(self) -> float:
        """Give what a row tells, as a share of what a row of a quantity does."""
        return 1.0
