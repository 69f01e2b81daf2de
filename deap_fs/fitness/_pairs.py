"""Fitnesses that update pairwise distances in compiled code: the PNN and nearest neighbours."""

from typing import Any, Self

import numpy as np

from deap_fs._docs import shared_docs
from deap_fs._errors import check_count
from deap_fs.fitness._model import ModelFitness, check_unit
from deap_fs.kernels import N_WIDTHS, SQUARED_ERROR
from deap_fs.models import PairModel, Priors, check_sigma, search_sigma, standardised_target
from deap_fs.scoring import Score, find_score
from deap_fs.tables import (
    Cases,
    Floats,
    Indices,
    LeaveOut,
    Splits,
    as_cases,
    check_learnable,
    list_or_leave_out,
    splits_of,
)


class PairFitness(ModelFitness):
    takes_weights = True

    def _bind(
        self, cases: Cases, splits: Splits, model: PairModel, score: Score, sigma: float | str
    ) -> None:
        self._hold(cases, splits, score if score.pair_loss is None else None)
        loss = score.pair_loss or SQUARED_ERROR
        check_unit(cases.target, score)
        self._offset = -score.perfect
        self._scorer = model.scorer(cases, splits, score.balance)
        if isinstance(splits, LeaveOut) and model.metric != "euclidean":
            self._tests = [test for _, test in splits.listed()]
        if sigma == "once":
            sigma = search_sigma(self._scorer, cases.n_features, loss)
        self.fixed_sigma = None if isinstance(sigma, str) else float(sigma)
        each_width = self.fixed_sigma is None and not model.n_neighbors
        self._rule = self._scorer.rule(loss, self.fixed_sigma, N_WIDTHS if each_width else 1)

    @classmethod
    def from_cases(
        cls, cases: Cases, splits: Splits, model: PairModel, score: Score, sigma: float | str
    ) -> Self:
        fitness = cls.__new__(cls)
        fitness._bind(cases, splits, model, score, sigma)
        return fitness

    def _own_measures(self, genes: Floats) -> Floats:
        errors = self._scorer.errors(genes, self._rule)[:, :1]
        return errors + self._offset if self._offset else errors

    def test_outputs(self, columns: Indices, weights: Floats | None = None) -> list[Floats]:
        assert self.scored_cases is not None
        genes = np.zeros(self.n_features)
        genes[columns] = 1 if weights is None else weights
        rung = self.best_rung(genes) if self._rule.rungs > 1 else 0
        outputs = self._scorer.outputs_by_split(
            genes, self._scorer.rule(sigma=self.fixed_sigma, rung=rung)
        )
        _, centre, spread = standardised_target(self.scored_cases.target)
        return [part * spread + centre for part in outputs]

    def measure_until(self, masks: Floats, error: float, penalties: list[float]) -> list[float]:
        """Score masks in order. Stop after one whose error plus penalty may be below `error`."""
        offset = self._offset
        # The margin covers rounding: stopping early costs only another call.
        bar = error - offset + 1e-12 * (abs(error) + abs(offset) + max(penalties))
        bars = np.array([bar - penalty for penalty in penalties])
        found = self._scorer.errors(masks[: len(bars)], self._rule, bars).tolist()
        return [value + offset for value, _ in found]

    def best_rung(self, genes: Floats) -> int:
        """Return the index of the kernel width (see `N_WIDTHS`) that gives the lowest error."""
        return int(self._scorer.errors(genes[None], self._rule)[0, 1])


@shared_docs
class PNNFitness(PairFitness):
    """Score masks or weights by the error of a probabilistic neural network (PNN).

    If `y` is continuous, a generalised regression neural network (GRNN) is used instead.

    Parameters
    ----------
    {X} {y}
    sigma : float, "once" or "per-subset", default="per-subset"
        The width of the Gaussian kernel. "once" chooses one width by a line search on all columns,
        as in the paper. "per-subset" takes the best of six widths for each candidate.
    {priors} {scale}
    scoring : str or callable, default="squared_error"
        The error measure: "squared_error" (summed over classes and averaged over rows),
        "misclassification" or "cross_entropy". With any scikit-learn scorer, by name or as an
        object, the error is minus that score. "accuracy", "balanced_accuracy", "neg_log_loss",
        "neg_mean_squared_error" and "r2" are as fast as the three errors; others are slower.
    {cv_halves}
        {not_shuffled}
    {groups} {task} {random_state_split} {sample_weight_error}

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
        scoring: Any = "squared_error",
        cv: Any = None,
        groups: Any = None,
        task: str | None = None,
        random_state: Any = None,
        sample_weight: Any = None,
    ) -> None:
        check_sigma(sigma, ("once", "per-subset"))
        cases = as_cases(X, y, groups, task, sample_weight)
        check_learnable(cases.target)
        model = PairModel(scale=scale, priors=priors)
        self._bind(
            cases,
            list_or_leave_out(cases, splits_of(cv, X, y, groups), random_state),
            model,
            find_score(scoring, cases.target),
            sigma,
        )

    @property
    def sigma_(self) -> float | None:
        """The kernel width in use, or None if it is chosen for each subset."""
        return self.fixed_sigma


@shared_docs
class NeighborsFitness(PairFitness):
    """Score masks or weights by the error of k nearest neighbours.

    If rows are equally near, the earliest is taken; with real-valued weights, rounding may decide
    instead. If classes have equal votes, the first in sorted order wins.

    Parameters
    ----------
    {X} {y}
    n_neighbors : int, default=1
        The number of neighbours that vote, or whose targets are averaged.
    {metric} {scale}
    scoring : str or callable, default=None
        The error measure: "squared_error", "misclassification" or "cross_entropy". With any
        scikit-learn scorer, by name or as an object, the error is minus that score. If None, it is
        "misclassification" for classes and "squared_error" for a continuous target.
    {cv_halves}
        {not_shuffled}
    {groups} {task} {random_state_split} {sample_weight_error}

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
        scoring: Any = None,
        cv: Any = None,
        groups: Any = None,
        task: str | None = None,
        random_state: Any = None,
        sample_weight: Any = None,
    ) -> None:
        check_count("n_neighbors", n_neighbors)
        cases = as_cases(X, y, groups, task, sample_weight)
        check_learnable(cases.target)
        scoring = scoring or ("misclassification" if cases.target.n_classes else "squared_error")
        model = PairModel(int(n_neighbors), scale, metric)
        self._bind(
            cases,
            list_or_leave_out(cases, splits_of(cv, X, y, groups), random_state),
            model,
            find_score(scoring, cases.target),
            "per-subset",
        )
