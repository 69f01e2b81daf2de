"""Feature weighting as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from deap_fs._errors import InputError, check_choice, check_settings_dict
from deap_fs.selectors._searching import Searching, resources_of, task_for, warn_of
from deap_fs.study import make_problem, make_weigh_recipe, weigh
from deap_fs.tables import Encoder, Table


class FeatureWeighter(OneToOneFeatureMixin, TransformerMixin, Searching):
    """Learn a weight for each column, for a model that measures distances.

    This is `deap-fs weigh`, and gives the same answer for the same seed. `transform` scales each
    column as the search did, fills missing values and multiplies by the weight. A nominal column
    of three or more categories becomes one column for each.

    Parameters
    ----------
    estimator : estimator, optional
        Scores the weights, on what `transform` would give it. Without one, `fitness` does.
    method : "ga", "relieff" or "wvdm"
    preset : "audited" or "paper"
        "audited" averages small GAs that start from the frequencies of 20 descents. "paper" is
        the second paper's single GA on the accuracy of nearest neighbours.
    audit : bool, optional
        Also score the recipe on held-out rows, which takes six times as long. By default yes,
        but not for the paper's recipe.
    n_runs : int, optional
        The number of GAs: 8, or 1 in the paper's recipe.
    search : "ga" or callable
    fitness : "pnn" or "knn", optional
        By default "pnn", or "knn" in the paper's recipe.
    n_neighbors : int
        Of the neighbours that judge the weights, and of the fitness "knn".
    search_params, scoring, max_evaluations, max_seconds
        As in `WrapperSelector`, for each GA.
    task, n_jobs, pool, checkpoint, random_state
        As in `WrapperSelector`.

    Attributes
    ----------
    weights_ : ndarray
        In [0, 1], the largest being 1. A column that was left out has 0.
    results_ : DataFrame
        The `weight` of each column.
    estimate_ : dict or None
        The held-out `metric` when `weighted`, with its `interval`, beside equal weights
        (`all_features`) and the constant guess (`baseline`); None without an audit.
    skipped_, notes_
        As in `ResampledSelector`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from deap_fs import FeatureWeighter
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> weights = FeatureWeighter(audit=False, random_state=0).fit(X, y).results_["weight"]
    >>> bool(weights["petal width (cm)"] > weights["sepal length (cm)"])
    True
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        method: str = "ga",
        preset: str = "audited",
        audit: bool | None = None,
        n_runs: int | None = None,
        search: Any = "ga",
        search_params: dict[str, Any] | None = None,
        fitness: str | None = None,
        n_neighbors: int = 1,
        scoring: Any = None,
        max_evaluations: int | None = None,
        max_seconds: float | None = None,
        task: str | None = None,
        n_jobs: int | None = None,
        pool: Any = None,
        checkpoint: Any = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.preset = preset
        self.audit = audit
        self.n_runs = n_runs
        self.search = search
        self.search_params = search_params
        self.fitness = fitness
        self.n_neighbors = n_neighbors
        self.scoring = scoring
        self.max_evaluations = max_evaluations
        self.max_seconds = max_seconds
        self.task = task
        self.n_jobs = n_jobs
        self.pool = pool
        self.checkpoint = checkpoint
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn the weights. With `groups`, no group is on both sides of any split."""
        check_choice("audit", self.audit, (None, True, False))
        check_settings_dict("search_params", self.search_params)
        if self.estimator is not None and self.fitness is not None:
            raise InputError("fitness does not go with an estimator; leave one of them out.")
        cases = self._read_cases(X, y, groups, task_for(self.estimator, self.task))
        problem = make_problem(cases, {})
        recipe = make_weigh_recipe(
            problem.cases,
            methods=[self.method],
            preset=self.preset,
            estimator=self.estimator,
            fitness=self.fitness,
            scoring=self.scoring,
            n_neighbors=self.n_neighbors,
            search=self.search,
            search_params=self.search_params,
            budget=(self.max_evaluations, self.max_seconds),
            runs=self.n_runs,
            audit=self.audit,
        )
        self._result = found = weigh(problem, recipe, resources_of(self), self.random_state)
        self.weights_ = problem.over_all_columns(found.weights, 0)
        self.results_ = pd.DataFrame(
            {"weight": self.weights_}, index=pd.Index(problem.names, name="feature")
        )
        self.estimate_ = found.estimate and found.estimate.as_dict("weighted")
        self.skipped_ = found.skipped
        # A column that was left out stays as one column of zeros, however many categories it has.
        usable = problem.over_all_columns(np.ones(len(found.weights), bool), False)
        table = Table(cases.table.schema, np.where(usable, cases.table.values, np.nan))
        self._encoder = Encoder.fit(table, recipe.judge.settings().get("scale", "standard"))
        self.notes_ = warn_of(found)
        return self

    def transform(self, X: Any) -> Any:
        """Give the scaled, weighted columns. A DataFrame stays one, with its index."""
        table = self._read_table(X)
        points = self._encoder.transform(table)
        points *= np.repeat(self.weights_, np.diff(self._encoder.starts))
        if isinstance(X, pd.DataFrame):
            return pd.DataFrame(points, index=X.index, columns=self.get_feature_names_out())
        return points

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Give the names of what `transform` returns; a category is called "column_category"."""
        names = []
        for column, name in enumerate(super().get_feature_names_out(input_features)):
            codes = self._encoder.category[slice(*self._encoder.starts[column : column + 2])]
            known = self._schema.categories[column] or ()
            names += [f"{name}_{known[int(code)]}" for code in codes] if len(codes) > 1 else [name]
        return np.array(names, dtype=object)
