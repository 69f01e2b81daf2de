"""The fitnesses on the compiled incremental path: the PNN and nearest neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut

from deap_fs.fitness._base import Fitness, is_scored
from deap_fs.kernels._pairs import CROSS_ENTROPY, MISCLASSIFICATION, RUNGS, SQUARED_ERROR
from deap_fs.models._folds import LeaveOut, PairModel, Priors, search_sigma
from deap_fs.models._pnn import check_sigma
from deap_fs.tables._cases import Cases, as_cases, check_learnable
from deap_fs.tables._errors import InputError, check_choice, check_count
from deap_fs.tables._splits import Split, list_splits, units
from deap_fs.tables._table import Floats

Splits = Sequence[Split] | LeaveOut


@dataclass(frozen=True)
class Scoring:
    """A kernel's loss, how rows are weighted, and what to add to get a negated score."""

    loss: int
    balance: str | None = None
    offset: float = 0.0


_SCORINGS = {
    "classification": {
        "squared_error": Scoring(SQUARED_ERROR),
        "misclassification": Scoring(MISCLASSIFICATION),
        "cross_entropy": Scoring(CROSS_ENTROPY),
        "accuracy": Scoring(MISCLASSIFICATION, offset=-1),
        "balanced_accuracy": Scoring(MISCLASSIFICATION, "classes", offset=-1),
        "neg_log_loss": Scoring(CROSS_ENTROPY),
    },
    "regression": {
        "squared_error": Scoring(SQUARED_ERROR),
        "neg_mean_squared_error": Scoring(SQUARED_ERROR),
        "r2": Scoring(SQUARED_ERROR, "variance", offset=-1),
    },
}


def find_scoring(name: str, task: str) -> Scoring:
    check_choice(f"For {task}, scoring", name, _SCORINGS[task])
    return _SCORINGS[task][name]


class PairFitness(Fitness):
    _takes_weights = True

    def _bind(
        self, cases: Cases, splits: Splits, model: PairModel, scoring: str, sigma: float | str
    ) -> None:
        self.feature_names = cases.table.schema.names
        found = find_scoring(scoring, cases.target.task)
        if not found.balance and not is_scored(np.ptp(cases.target.values) ** 2):
            raise InputError("The target is too large to square; rescale it or use scoring='r2'.")
        self._offset = found.offset
        self._scorer = model.scorer(cases, splits, found.balance)
        if sigma == "once":
            sigma = search_sigma(self._scorer, cases.n_features, found.loss)
        self._sigma = None if isinstance(sigma, str) else float(sigma)
        ladder = self._sigma is None and not model.n_neighbors
        self._rule = self._scorer.rule(found.loss, self._sigma, RUNGS if ladder else 1)

    @classmethod
    def _on(
        cls, cases: Cases, splits: Splits, model: PairModel, scoring: str, sigma: float | str
    ) -> Self:
        fitness = cls.__new__(cls)
        fitness._bind(cases, splits, model, scoring, sigma)
        return fitness

    def _measure(self, genes: Floats) -> Floats:
        errors = self._scorer.errors(genes, self._rule)[:, :1]
        return errors + self._offset if self._offset else errors

    def _measure_until(self, masks: Floats, error: float, charges: list[float]) -> list[float]:
        """Give the errors of the first masks, until one with its charge may be below `error`."""
        offset = self._offset
        # The margin covers rounding: stopping early costs only another call.
        bar = error - offset + 1e-12 * (abs(error) + abs(offset) + max(charges))
        bars = np.array([bar - charge for charge in charges])
        found = self._scorer.errors(masks[: len(bars)], self._rule, bars).tolist()
        return [value + offset for value, _ in found]

    def _rung(self, genes: Floats) -> int:
        """The rung of the ladder on which this chromosome's error is lowest."""
        return int(self._scorer.errors(genes[None], self._rule)[0, 1])


class PNNFitness(PairFitness):
    """The error of a probabilistic neural network, or of a GRNN if `y` is continuous.

    Parameters
    ----------
    X : DataFrame or array of shape (n_rows, n_features)
        Categories and text are nominal; NaN is missing.
    y : array of shape (n_rows,)
        Classes or numbers.
    sigma : float, "once" or "per-subset"
        The kernel's width. "once" is the paper's line search on all columns. "per-subset" takes
        the best of six widths for each chromosome.
    priors : "empirical", "equal" or mapping
        The prior probability of each class.
    scale : "standard", "minmax" or None
        Fitted on each training part; when leaving one out, on all rows.
    scoring : str
        "squared_error" (summed over classes, averaged over rows), "misclassification" or
        "cross_entropy"; or, negated, scikit-learn's "accuracy", "balanced_accuracy",
        "neg_log_loss", "neg_mean_squared_error" or "r2".
    cv : int, splitter or index pairs, optional
        By default one random split into halves. `LeaveOneOut` and `LeaveOneGroupOut` are served by
        one matrix of distances.
    groups : array of shape (n_rows,), optional
        No group is ever on both sides of a split.
    task : "classification" or "regression", optional
        Overrules the guess from `y`.
    random_state : int, optional
        Seeds the split into halves.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from deap_fs import PNNFitness
    >>> fitness = PNNFitness(*load_iris(return_X_y=True), random_state=0)
    >>> fitness([0, 0, 1, 1]) < fitness([1, 1, 0, 0])
    True
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        sigma: float | str = "per-subset",
        priors: Priors = "empirical",
        scale: str | None = "standard",
        scoring: str = "squared_error",
        cv: Any = None,
        groups: Any = None,
        task: str | None = None,
        random_state: Any = None,
    ) -> None:
        check_sigma(sigma, ("once", "per-subset"))
        cases = as_cases(X, y, groups, task)
        check_learnable(cases.target)
        model = PairModel(scale=scale, priors=priors)
        self._bind(cases, pair_splits(cases, cv, random_state), model, scoring, sigma)

    @property
    def sigma_(self) -> float | None:
        """The width in use, or None if it is chosen for each subset."""
        return self._sigma


class NeighborsFitness(PairFitness):
    """The error of k nearest neighbours, for classes or for a continuous target.

    Of rows that are equally near the earliest wins, and of classes with equal votes the lowest.
    Under real weights, rounding decides between different rows that are equally near.

    Parameters
    ----------
    X, y, scale, cv, groups, task, random_state
        As in `PNNFitness`.
    n_neighbors : int
        How many neighbours vote.
    metric : "euclidean", "vdm", "hvdm", "ivdm" or "wvdm"
        The value difference metrics need classes. They learn from them, so they are fitted on
        every training part even when leaving one out.
    scoring : str, optional
        As in `PNNFitness`. By default misclassification, or the squared error of a number.

    Examples
    --------
    >>> from sklearn.model_selection import LeaveOneOut
    >>> from deap_fs import NeighborsFitness
    >>> X = [[0, 0], [1, 9], [5, 1], [6, 8]]
    >>> fitness = NeighborsFitness(X, list("aabb"), cv=LeaveOneOut())
    >>> fitness([1, 0]), fitness([0, 1])
    (0.0, 1.0)
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        n_neighbors: int = 1,
        metric: str = "euclidean",
        scale: str | None = "standard",
        scoring: str | None = None,
        cv: Any = None,
        groups: Any = None,
        task: str | None = None,
        random_state: Any = None,
    ) -> None:
        check_count("n_neighbors", n_neighbors)
        cases = as_cases(X, y, groups, task)
        check_learnable(cases.target)
        scoring = scoring or ("misclassification" if cases.target.n_classes else "squared_error")
        model = PairModel(int(n_neighbors), scale, metric)
        self._bind(cases, pair_splits(cases, cv, random_state), model, scoring, "per-subset")


def pair_splits(cases: Cases, cv: Any, random_state: Any) -> Splits:
    """List the splits, unless one matrix of distances can serve them all."""
    if isinstance(cv, LeaveOneOut) and cases.groups is None:
        return LeaveOut(np.arange(cases.n_rows))
    if isinstance(cv, LeaveOneGroupOut):
        if cases.groups is None or np.ptp(cases.groups) == 0:
            raise InputError("LeaveOneGroupOut needs groups=, with at least two groups.")
        return LeaveOut(units(cases))
    return list_splits(cases, cv, random_state)
