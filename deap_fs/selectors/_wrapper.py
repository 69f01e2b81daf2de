"""One search as a scikit-learn selector."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags, get_tags

from deap_fs._docs import shared_docs
from deap_fs.doubts import survival_doubts
from deap_fs.fitness import needs_target, takes_own_target
from deap_fs.selectors._searching import SearchingSelector, resources_of, task_for
from deap_fs.study import AUDITED, make_select_recipe, search_all_rows
from deap_fs.tables import index_doubt, is_sparse, splits_of, unread_table, unread_target, untouched
from deap_fs.tools import in_use


@shared_docs
class WrapperSelector(SearchingSelector):
    """Select columns with a single search.

    The result is not checked on held-out rows. For that, use `ResampledSelector`.

    Parameters
    ----------
    {estimator} {search} {search_params} {fitness_name} {fitness_params} {n_neighbors_knn}
    {scoring}
        If None, it is the estimator's own `score`, or "squared_error" for "pnn" and "knn".
    cv : int, cross-validation splitter or iterable of (train, test), default=None
        The splits on which subsets are scored; an int is a number of folds. If None, five random
        folds are used, and a built-in fitness uses a sample of at most 2,000 rows. With `time`,
        None and an int give folds that train on the past.
        {not_shuffled}
    {penalty} {min_features} {max_features} {fixed_features} {linked_features} {costs} {max_cost}
    {max_evaluations} {max_seconds} {task_any} {n_jobs} {pool} {checkpoint} {random_state}
    {pos_label}

    Attributes
    ----------
    {support_}
    error_ : float
        The error that the search minimised, including the penalty. It is optimistic, because the
        same rows were used to choose the subset.
    results_ : DataFrame
        One row for each column of `X`: whether it is `selected`, and its `frequency` (the share of
        the last population that uses it).
    logbook_ : deap.tools.Logbook or None
        The progress of the search, with the fields of `tools.populationStatistics`. None if a
        search of your own returns no logbook.
    front_ : DataFrame
        The `size`, `error` and `features` of the selected subset. For "nsga2", one row for each
        subset on the Pareto front.
    {skipped_} {features_in_}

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
        pos_label: Any = None,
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
        self.pos_label = pos_label

    def fit(
        self,
        X: Any,
        y: Any = None,
        groups: Any = None,
        sample_weight: Any = None,
        time: Any = None,
        **fit_params: Any,
    ) -> Self:
        """Search for the best subset of columns.

        Parameters
        ----------
        {X}
        y : array-like of shape (n_rows,) or (n_rows, n_targets), default=None
            The target: class labels, numbers or survival records, for which the default fitness is
            "linear". With an `estimator`, it is whatever that takes, such as several columns or
            None.
        {groups} {sample_weight} {time} {fit_params}

        Returns
        -------
        {returns_self}
        """
        task, labels, table = task_for(self.estimator, self.task), y, None
        own_target = (
            task != "survival"
            and self.estimator is not None
            and takes_own_target(self.estimator, y)
        )
        if self.estimator is not None and is_sparse(X):
            table = unread_table(untouched(X).shape)
        if own_target:
            task, labels = "regression", unread_target(untouched(X).shape[0])
        target = None if own_target else self._target(y, task)
        cases = self._read_cases(X, labels, groups, task, sample_weight, time, table, target)
        self._doubts += survival_doubts(cases, getattr(y, "name", None), time)
        passed = self._passed_on(cases, fit_params, groups=groups, time=time)
        if own_target:
            passed = passed.with_target(y, cases.n_rows)
            self._doubts = list(filter(None, [index_doubt(X, y, groups, sample_weight, time)]))
        cv = splits_of(self.cv, X, y, groups)
        problem = self._problem(cases)
        asked = replace(self._settings(X, problem, passed), n_runs=1)
        if cases.target.fitnesses and asked.fitness == "pnn":  # That is only the default.
            asked = replace(asked, fitness=None)
        # The estimator's learner has the scorer, which need not suit the built-in models.
        asked = replace(asked, scoring=None) if asked.estimator else asked
        for doubt in problem.doubts:
            warnings.warn(doubt, stacklevel=2)
        resources = resources_of(self, passed, X=X if table else None)
        recipe = make_select_recipe(problem, AUDITED, asked)
        single = search_all_rows(problem, recipe, cv, resources, self.random_state)
        for doubt in single.doubts:
            warnings.warn(doubt, stacklevel=2)
        names = np.array(problem.cases.table.schema.names, dtype=object)
        self.support_ = problem.over_all_columns(in_use(single.best), False)
        # With two objectives, the second is the size, and the first has no penalty.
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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__"):
            own = get_tags(self.estimator)
            tags.input_tags.sparse = own.input_tags.sparse
            tags.target_tags.required = needs_target(self.estimator)
            tags.target_tags.multi_output = own.target_tags.multi_output
        return tags
