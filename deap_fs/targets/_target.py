"""What every kind of target can be asked."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from deap_fs._errors import InputError
from deap_fs.kernels import RiskSets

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
    own_score, loss : str
        The names of two scores: the error that a booster minimises, and the mean of `losses`.
    fitnesses : tuple of str or None
        The built-in models that can learn it, the usual one first. None is all of them.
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
    loss: ClassVar[str] = "squared_error"
    fitnesses: ClassVar[tuple[str, ...] | None] = None
    effect: ClassVar[str]
    effect_is_ratio: ClassVar[bool]
    exchangeable: ClassVar[bool] = True

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Releases 1 and 2 pickled classes and quantities alike, as this class."""
        vars(self).update(state)
        if type(self) is Target:
            object.__setattr__(self, "__class__", _plain_kind(self.classes))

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
    def rises(self) -> str:
        """What goes up with `levels`, in words."""
        return "the target"

    @property
    def positive_label(self) -> Any:
        return None if self.positive is None else np.asarray(self.classes).tolist()[self.positive]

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
    def direction_levels(self) -> NDArray[Any] | None:
        """The `levels` that the field `direction` speaks of."""
        return self.levels

    @property
    def numbers(self) -> Floats:
        """All that is known of each row's outcome, for a fingerprint."""
        return self.values.astype(float)

    @property
    def risk_sets(self) -> RiskSets | None:
        """What a model of the log of a hazard or a rate is fitted to. None for other targets."""
        return None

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

    def as_recorded(self) -> list["Target"]:
        """Give a target for each column in which this one was recorded."""
        return [self]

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

    def link(self, logs: Floats, fitted: Floats, counts: Any = 1.0) -> Floats:
        """Give the outputs of such a model, whose `logs` are known only up to a constant.

        `fitted` are its logs for these rows, each of which it saw `counts` times.
        """
        return (logs - np.average(fitted, weights=self.row_weights * counts))[:, None]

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

    def doubts(self) -> list[str]:
        """Say what about the target alone puts a study in doubt."""
        return []

    def _information(self) -> float:
        """Give what a row tells, as a share of what a row of a quantity does."""
        return 1.0


def _plain_kind(classes: Any) -> Any:
    """Give `Quantity` or `Classes`, whose modules import this one."""
    name = "Quantity" if classes is None else "Classes"
    return next(kind for kind in Target.__subclasses__() if kind.__name__ == name)
