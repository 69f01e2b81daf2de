"""Scoring both stages of retrieval: the index's features and the similarity's weights."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError, check_choice
from deap_fs.casebase import Index, Retrieval, as_tiles, case_task, index_columns
from deap_fs.fitness._base import Fitness
from deap_fs.fitness._c45 import check_classes
from deap_fs.kernels import Singles, mean_error, nearest, ranked_squares, ranking_error, vote_error
from deap_fs.models import Grower, RegressionGrower, as_singles, fit_space, rescaled
from deap_fs.tables import (
    N_FOLDS,
    Cases,
    Floats,
    Indices,
    LeaveOut,
    Split,
    as_cases,
    as_seed,
    as_target,
    check_learnable,
    list_splits,
    random_folds,
    splits_of,
    units,
)

SCORINGS = {"accuracy": vote_error, "ranking": ranking_error}
_NUMERIC_SCORINGS = {"accuracy": mean_error, "ranking": ranked_squares}

MAX_GROUPS_LEFT_OUT = 100
"""Each split keeps its own copy of the table and grows its own index."""

_MEMO_BYTES = 2**26

_Candidates = tuple[Indices, Indices, Indices]
"""The cases in the order of an index, and where each query's start and how many they are."""


@shared_docs
class RetrievalFitness(Fitness):
    """Score the index columns and the weights of a `CaseBase` by its held-out error.

    A chromosome is a mask followed by the weights, each with one gene for every column. The index
    may use the columns whose mask gene is at least 0.5; an empty mask means no index. If
    `index_features` is given, a chromosome is the weights alone. The index and the scaling are
    learnt from the training rows of each split. A held-out row is matched on the columns that it
    gives, as a query is.

    Parameters
    ----------
    {X} {y}
    index_features : sequence of str, or mask, default=None
        The columns of a fixed index. An empty list means no index, so every case is compared with
        the query. If None, the chromosome chooses the columns.
    n_neighbors : int, default=1
        The number of cases to retrieve.
    scoring : {"accuracy", "ranking"}, default="accuracy"
        With "accuracy", the error is the share of queries for which the vote is wrong. With
        "ranking", it is the share of retrieved cases that have the wrong class, where the nearest
        case has weight 1, the second 1/2, the third 1/3 and so on. For a numeric target, "accuracy"
        is the squared error of the retrieved cases' mean, and "ranking" that of each case, weighted
        in the same way; both are divided by the target's variance.
    cv : int, cross-validation splitter or iterable of (train, test), default=None
        The splits on which the error is measured. If None, each group is left out in turn; without
        `groups`, or with more than 100 of them, 5 random folds are used.
        {not_shuffled}
    {groups} {min_cases} {min_candidates} {metric} {scale} {random_state_split}
    task : {"classification", "regression"}, default=None
        The kind of target. If None, it is guessed from `y`, as `CaseBase` does.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> both = RetrievalFitness(X, y, random_state=0)
    >>> weights_only = RetrievalFitness(X, y, index_features=["alcohol"], random_state=0)
    >>> both([1] + [0] * 12 + [0.5] * 13) == weights_only([0.5] * 13)
    True
    """

    takes_weights = True

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        index_features: Any = None,
        n_neighbors: int = 1,
        scoring: str = "accuracy",
        cv: Any = None,
        groups: Any = None,
        min_cases: int = 2,
        min_candidates: int = 1,
        metric: str = "euclidean",
        scale: str | None = "standard",
        random_state: Any = None,
        task: str | None = None,
    ) -> None:
        settings = Retrieval(n_neighbors, min_cases, min_candidates, metric, scale)
        cases = as_cases(X, y, groups, case_task(y, task))
        if cases.target.n_classes:
            check_classes(cases)
        check_learnable(cases.target)
        names = cases.table.schema.names
        fixed = None if index_features is None else index_columns(index_features, names)
        splits = (
            retrieval_splits(cases, random_state)
            if cv is None
            else list_splits(cases, splits_of(cv, X, y, groups))
        )
        declared = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
        self._bind(cases, splits, settings, fixed, scoring, declared)

    @classmethod
    def from_cases(
        cls,
        cases: Cases,
        splits: list[Split],
        settings: Retrieval,
        fixed: Indices | None = None,
        scoring: str = "accuracy",
        fill_blanks: bool = False,
    ) -> Self:
        """`fixed` lists the columns of a fixed index, in rising order.

        With `fill_blanks`, a held-out row's blank counts as the average, as in releases 1 and 2.
        """
        fitness = cls.__new__(cls)
        fitness._bind(cases, splits, settings, fixed, scoring, declared=True)
        for fold in fitness._folds:
            fold.given[:] |= fill_blanks
        return fitness

    def _bind(
        self,
        cases: Cases,
        splits: list[Split],
        settings: Retrieval,
        fixed: Indices | None,
        scoring: str,
        declared: bool,
    ) -> None:
        check_choice("scoring", scoring, SCORINGS)
        settings.check_rows(min(len(train) for train, _ in splits))
        self.feature_names, self._n_classes = cases.table.schema.names, cases.target.n_classes
        self._settings, self._fixed, self._scoring = settings, fixed, scoring
        self._variance = float(cases.target.values.var()) or 1.0
        self._folds = [
            _Fold.of(cases.take(train), cases.take(test), settings, declared)
            for train, test in splits
        ]

    @cached_property
    def n_genes(self) -> int:
        return self.n_features * (2 if self._fixed is None else 1)

    def decode(self, genes: Floats) -> tuple[Indices, Floats]:
        """Return the index's columns and the weights that a chromosome stands for."""
        if self._fixed is not None:
            return self._fixed, np.abs(genes)
        return np.flatnonzero(genes[: self.n_features] >= 0.5), np.abs(genes[self.n_features :])

    def _measure(self, genes: Floats) -> Floats:
        """Chromosomes with the same index share their candidates, and are ranked together."""
        errors, by_index = np.full((len(genes), 1), np.nan), defaultdict[Any, dict[Any, Any]](dict)
        for place, (columns, weights) in enumerate(map(self.decode, genes)):
            if weights.any():
                by_index[columns.tobytes()][place] = rescaled(weights) ** 2
        for columns, squares in by_index.items():
            errors[list(squares), 0] = self._errors(columns, np.array(list(squares.values())))
        return errors

    def _errors(self, columns: bytes, squares: Floats) -> Floats:
        errors = np.zeros(len(squares))
        scorings = SCORINGS if self._n_classes else _NUMERIC_SCORINGS
        measure = scorings[self._scoring]
        scale: Any = self._n_classes or self._variance
        for fold, candidates in zip(self._folds, self._memo(columns), strict=True):
            found = fold.nearest(candidates, squares, self._settings.n_neighbors)
            errors += [measure(rows, fold.labels, fold.truth, scale) for rows in found]
        return errors / len(self._folds)

    @cached_property
    def _memo(self) -> Callable[[bytes], list[_Candidates]]:
        """A cache of the candidates that the index returns in each fold, keyed by its columns."""
        folds, settings = self._folds, self._settings
        size = sum(8 * (len(fold.labels) + 3 * len(fold.truth)) + 400 for fold in folds)

        @lru_cache(maxsize=max(1, _MEMO_BYTES // (size + 8 * self.n_features)))
        def candidates(packed: bytes) -> list[_Candidates]:
            columns = np.frombuffer(packed, np.intp).copy()
            return [fold.candidates(columns, settings) for fold in folds]

        return candidates

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).copy().items() if name != "_memo"}


def retrieval_splits(cases: Cases, random_state: Any) -> list[Split]:
    """The default splits: leave one group out, or else a few random folds."""
    unit = units(cases)
    n_units = int(unit.max()) + 1
    if n_units < 2:
        raise InputError("All rows are in one group, so none can be held out; give several groups.")
    if cases.groups is not None and n_units <= MAX_GROUPS_LEFT_OUT:
        return LeaveOut(unit).listed()
    return random_folds(cases, min(N_FOLDS, n_units), np.random.default_rng(as_seed(random_state)))


@dataclass(frozen=True)
class _Fold:
    """The training cases and the held-out queries, as the index and as the distance see them."""

    grower: Grower | RegressionGrower
    query_values: Singles
    points: Floats
    queries: Floats
    given: NDArray[np.bool_]
    starts: Indices
    labels: NDArray[Any]
    truth: NDArray[Any]

    @classmethod
    def of(cls, train: Cases, test: Cases, settings: Retrieval, declared: bool) -> "_Fold":
        space, labels = fit_space(train, settings.metric, settings.scale), train.target.values
        # C4.5 counts the classes, and must not know of one that is held out.
        if train.target.n_classes and not declared:
            train = replace(train, target=as_target(labels, "classification"))
        return cls(
            settings.grower(train),
            as_singles(test.table),
            np.ascontiguousarray(space.transform(train.table)),
            np.ascontiguousarray(space.transform(test.table)),
            np.ascontiguousarray(~np.isnan(test.table.values)),
            space.starts,
            labels,
            test.target.values,
        )

    def candidates(self, columns: Indices, settings: Retrieval) -> _Candidates:
        index = Index.of(self.grower.tree(columns), self.grower.values)
        _, nodes = index.look_up(self.query_values, settings)
        return index.rows, index.starts[nodes], index.sizes[nodes]

    def nearest(self, candidates: _Candidates, squares: Floats, k: int) -> Indices:
        rows, starts, sizes = candidates
        cases = rows, as_tiles(self.points, rows), self.points, self.starts
        return nearest(self.queries, self.given, starts, sizes, *cases, squares, k)
