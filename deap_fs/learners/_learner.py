"""What every learner offers.

Rows and columns are positions in the learner's own cases; splits are positions in those rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

from deap_fs.fitness import Fitness
from deap_fs.tables import Floats, Indices, Table

Refit = Callable[[Indices], Floats]
"""From a sorted subset of columns to the outputs of a model on those, for fixed held-out rows.

For the user's classifier they are its `responses`.
"""


class Predictor(Protocol):
    def predict(self, rows: Indices) -> Floats:
        """Give `[row, class]` probabilities, or `[row, 1]` predictions."""

    def scrambled(self, rows: Indices, donors: Indices) -> Floats:
        """Stack the predictions, then those with each column in turn from `rows[donors]`."""


def responses(predictor: Predictor, rows: Indices) -> Floats:
    """Give the predictions or, of the user's classifier, `[row, response, class]`."""
    return getattr(predictor, "respond", predictor.predict)(rows)


class Learner(Protocol):
    """Makes a fitness for given rows, and a fitted predictor for given rows and columns."""

    built_in: ClassVar[bool] = True
    """False for the user's estimator, which may fail on some subsets."""

    leaves_out: ClassVar[bool] = False
    """Whether its fitness takes a `LeaveOut` in place of listed splits."""

    @property
    def compiled(self) -> bool:
        """Does it run free of the GIL, so that threads help?"""
        return True

    def fitness(self, rows: Indices, columns: Indices, splits: Any) -> Fitness: ...

    def predictor(
        self, rows: Indices, columns: Indices, weights: Floats | None = None
    ) -> Predictor:
        """`weights` scale the columns, for a model that measures distances."""

    def run_predictor(
        self, rows: Indices, columns: Indices, searched: tuple[Fitness, Indices] | None = None
    ) -> Predictor:
        """Give the model of a run's answer. A learner `for_proposals` may tune it more cheaply.

        `searched` is the run's fitness, and the positions of `columns` among its own.
        """
        return self.predictor(rows, columns)

    def refitter(self, rows: Indices, columns: Indices, held_out: Indices) -> Refit:
        """Prepare to fit many subsets of these sorted columns. All tuning is on `rows` alone."""
        return lambda subset: responses(self.predictor(rows, subset), held_out)

    def guess_error(self, rows: Indices) -> float:
        """How far the best constant guess is from perfect, in the units of the fitness."""

    def settings(self) -> dict[str, Any]:
        """Describe the learner in plain values."""

    def for_proposals(self) -> "Learner":
        """Give the learner of runs that only propose subsets, whose fitness may be a rough one."""
        return self

    def prepared(self, rng: np.random.Generator, max_rows: int) -> "Learner":
        """Settle whatever all the runs of a study share."""
        return self


@dataclass(frozen=True)
class ModelDefaults:
    """The settings of the built-in models where the user gives none."""

    scale: str = "standard"
    sigma: str = "per-subset"
    shares_sigma: bool = False  # A sigma of "once" is found once for the study, not for each run.
    priors: str = "empirical"
    n_neighbors: int | None = None  # None is 5, or a tenth of the rows if that is less.
    vote_scoring: str = "squared_error"  # It changes in finer steps than the majority does.
    c45_estimates: bool = False  # C4.5 is scored by its own estimate, on the training rows.
    robust: bool = False  # The PNN and the neighbours clip wild values, and pool rare categories.
    alpha: float | str = 1e-3  # The linear model's penalty.
    stops_early: bool = True  # Otherwise the booster is set up as most users' are.


@dataclass(frozen=True)
class TablePredictor:
    table: Table
    columns: Indices
    outputs: Callable[[Table], Floats]

    def predict(self, rows: Indices) -> Floats:
        return self.outputs(self.table.take(rows, self.columns))

    def scrambled(self, rows: Indices, donors: Indices) -> Floats:
        table = self.table.take(rows, self.columns)
        stack = [self.outputs(table)]
        for column in range(len(self.columns)):
            values = table.values.copy()
            values[:, column] = values[donors, column]
            stack.append(self.outputs(Table(table.schema, values)))
        return np.array(stack)


@dataclass(frozen=True)
class FittedPredictor(TablePredictor):
    """For a model that has its own quick way to scramble."""

    scrambles: Callable[[Table, Indices], Floats]

    def scrambled(self, rows: Indices, donors: Indices) -> Floats:
        return self.scrambles(self.table.take(rows, self.columns), donors)
