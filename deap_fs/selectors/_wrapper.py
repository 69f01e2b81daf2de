"""One search as a scikit-learn selector."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd

from deap_fs.selectors._searching import SearchingSelector, resources_of
from deap_fs.study import AUDITED, SelectRecipe, search_all_rows
from deap_fs.tools import in_use


class WrapperSelector(SearchingSelector):
    """Select the columns that one search finds. For an answer that is checked, use a study.

    Parameters
    ----------
    estimator : estimator, optional
        Scores the subsets. Without one, `fitness` does, far faster.
    search : str or callable
        "bitwise", "forward", "backward", "floating-forward", "floating-backward", "exhaustive",
        "ga" or "nsga2". A DEAP algorithm of your own is called as
        `search(population, toolbox, halloffame=hall, verbose=False)`, and `hall[0]` is its answer.
    search_params : dict, optional
        Keyword arguments of the algorithm, and `population_size`.
    fitness : "pnn", "knn" or "c45"
    fitness_params : dict, optional
        `sigma`, `priors` and `scale` for "pnn"; `metric` and `scale` for "knn"; `min_cases` for
        "c45".
    n_neighbors : int, optional
        For "knn": 5, or a tenth of the rows if that is less.
    scoring : str or callable, optional
        As in the fitness, or in scikit-learn for an estimator. "pnn" and "knn" use the squared
        error by default.
    cv : int, splitter or index pairs, optional
        By default five random folds; for a built-in fitness, of at most 2,000 rows.
    penalty : float
        Added to the error for each column.
    min_features, max_features, fixed_features, linked_features, costs, max_cost
        As in `selection_toolbox`.
    max_evaluations, max_seconds : optional
        The budget of a search.
    task : "classification" or "regression", optional
        Overrules the guess from `y`.
    n_jobs : int, optional
        As in scikit-learn.
    pool : pool, optional
        In place of `n_jobs`: `process_pool(n)`, a Dask client or anything with `map`.
    checkpoint : path, optional
        A folder in which work is saved as it is done. The same fit goes on from there; one with
        other data or settings is refused.
    random_state : int, optional

    Attributes
    ----------
    support_ : ndarray of bool
    error_ : float
        The error that the search minimised, penalty included. It flatters the subset.
    results_ : DataFrame
        For each column: whether it is `selected`, and its `frequency` in the last population.
    logbook_ : Logbook
        With the fields of `populationStatistics`; None if a search of your own returns none.
    front_ : DataFrame
        The `size`, `error` and `features` of the answer or, for "nsga2", of each subset on the
        front.
    skipped_ : dict
        The reason for each column that was left out: constant, empty or an identifier.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from deap_fs import WrapperSelector
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> selector = WrapperSelector(search="forward", max_features=2, random_state=0).fit(X, y)
    >>> selector.get_feature_names_out().tolist()
    ['petal length (cm)', 'petal width (cm)']
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        search: Any = "bitwise",
        search_params: dict[str, Any] | None = None,
        fitness: str = "pnn",
        fitness_params: dict[str, Any] | None = None,
        n_neighbors: int | None = None,
        scoring: Any = None,
        cv: Any = None,
        penalty: float = 0.0,
        min_features: int = 1,
        max_features: int | None = None,
        fixed_features: Any = None,
        linked_features: Any = None,
        costs: Any = None,
        max_cost: float | None = None,
        max_evaluations: int | None = None,
        max_seconds: float | None = None,
        task: str | None = None,
        n_jobs: int | None = None,
        pool: Any = None,
        checkpoint: Any = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.search = search
        self.search_params = search_params
        self.fitness = fitness
        self.fitness_params = fitness_params
        self.n_neighbors = n_neighbors
        self.scoring = scoring
        self.cv = cv
        self.penalty = penalty
        self.min_features = min_features
        self.max_features = max_features
        self.fixed_features = fixed_features
        self.linked_features = linked_features
        self.costs = costs
        self.max_cost = max_cost
        self.max_evaluations = max_evaluations
        self.max_seconds = max_seconds
        self.task = task
        self.n_jobs = n_jobs
        self.pool = pool
        self.checkpoint = checkpoint
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Search. With `groups`, no group is on both sides of a split."""
        problem, learner, searcher = self._prepare(X, y, groups, AUDITED)
        recipe = SelectRecipe(learner, searcher, AUDITED, runs=1, penalty=self.penalty)
        single = search_all_rows(problem, recipe, self.cv, resources_of(self), self.random_state)
        if len(single.rows) < problem.cases.n_rows:
            warnings.warn(
                f"The search saw a subsample of {len(single.rows):,} rows; give cv to use all.",
                stacklevel=2,
            )
        names = np.array(problem.cases.table.schema.names, dtype=object)
        self.support_ = problem.over_all_columns(in_use(single.best), False)
        # With two objectives, the second is the size and the first is free of the penalty.
        error, *size = single.best.fitness.values
        self.error_ = error + (self.penalty or 0.0) * sum(size)
        self.logbook_ = single.found.logbook
        self.skipped_ = problem.skipped
        frequencies = np.mean([in_use(member) for member in single.found.population], axis=0)
        self.results_ = pd.DataFrame(
            {"selected": self.support_, "frequency": problem.over_all_columns(frequencies, 0)},
            index=pd.Index(problem.names, name="feature"),
        )
        front = [(one.fitness.values[0], names[in_use(one)].tolist()) for one in single.found.hall]
        self.front_ = pd.DataFrame(
            sorted((len(features), error, features) for error, features in front),
            columns=["size", "error", "features"],
        )
        return self
