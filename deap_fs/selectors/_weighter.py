"""Feature weighting as a scikit-learn transformer."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError, check_choice, check_settings_dict
from deap_fs.learners import EstimatorLearner
from deap_fs.selectors._base import output_library
from deap_fs.selectors._searching import Searching, resources_of, task_for, warn_of
from deap_fs.study import check_for_study, find_preset, make_problem, make_weigh_recipe, run_weigh
from deap_fs.tables import Encoder, Table, foreign, in_kind


@shared_docs
class FeatureWeighter(OneToOneFeatureMixin, TransformerMixin, Searching):
    """Learn a weight for each column, for use in a model that measures distances.

    This is the Python form of `deap-fs weigh`, and gives the same result for the same seed.

    Parameters
    ----------
    estimator : scikit-learn estimator, default=None
        The model that scores a set of weights. It is fitted on the weighted columns, in the form
        that `transform` returns. If None, the built-in model named by `fitness` is used.
    method : {"ga", "relieff", "wvdm"}, default="ga"
        How the weights are found: by a genetic algorithm (GA), from ReliefF scores, or from the
        windowed value difference metric.
    preset : {"audited", "paper"}, default="audited"
        The procedure to follow. "audited" averages several small GAs, which start from how often
        20 bitwise searches chose each column. "paper" follows the second paper: a single GA on the
        accuracy of nearest neighbours.
    audit : bool, default=None
        Whether to also score the whole procedure on held-out rows, which takes six times as long.
        If None, it is True, except with `preset="paper"`.
    n_runs : int, default=None
        The number of GAs to average. If None, it is 8; with `preset="paper"`, 1.
    search : "ga" or callable, default="ga"
        The search algorithm. A DEAP algorithm of your own is called as
        `search(population, toolbox, halloffame=hall, verbose=False)`; its result is `hall[0]`.
    {search_params}
    fitness : {"pnn", "knn"}, default=None
        The built-in model that scores the weights: a probabilistic neural network or k nearest
        neighbours. If None, it is "pnn"; with `preset="paper"`, "knn". It cannot be combined with
        `estimator`.
    n_neighbors : int, default=1
        The number of neighbours in the model that checks the final weights, and in the fitness
        "knn".
    {scoring}
        If None, the default of the estimator or of the preset is used.
    {max_evaluations} {max_seconds} {task} {n_jobs} {pool} {checkpoint} {random_state}

    Attributes
    ----------
    weights_ : ndarray of shape (n_features_in_,)
        The weights, from 0 to 1. The largest is 1, and a skipped column has 0.
    results_ : DataFrame
        The `weight` of each column, indexed by column name.
    estimate_ : dict or None
        Scores on held-out rows. `metric` names the measure, `weighted` is the score with the
        weights and `interval` its confidence interval. For comparison, `all_features` is the score
        with equal weights, and `baseline` that of a constant prediction. None without an audit.
    {skipped_} {notes_} {features_in_}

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

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        sample_weight: Any = None,
        time: Any = None,
        **fit_params: Any,
    ) -> Self:
        """Learn the weights.

        Parameters
        ----------
        {X} {y} {groups} {sample_weight} {time} {fit_params}

        Returns
        -------
        {returns_self}
        """
        check_choice("audit", self.audit, (None, True, False))
        check_settings_dict("search_params", self.search_params)
        if self.estimator is not None and self.fitness is not None:
            raise InputError("fitness does not go with an estimator; leave one of them out.")
        cases = self._read_cases(
            X, y, groups, task_for(self.estimator, self.task), sample_weight, time
        )
        passed = self._passed_on(cases, fit_params, groups=groups, time=time)
        audits = find_preset(self.preset).audits or bool(self.audit)
        problem = make_problem(cases, {}, doubts=self._doubts)
        problem = check_for_study(problem, cases, audits, self.checkpoint)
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
        if isinstance(recipe.learner, EstimatorLearner):
            learner = replace(recipe.learner, passed=passed.take(problem.rows))
            recipe = replace(recipe, learner=learner, judge=learner)
        self._result = found = run_weigh(
            problem, recipe, resources_of(self, passed), self.random_state
        )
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
        """Scale each column as in `fit`, fill its missing values, and multiply it by its weight.

        Parameters
        ----------
        {X_new}

        Returns
        -------
        X_weighted : DataFrame or ndarray of shape (n_rows, n_features_out)
            A frame of the same library, and with the same index, if `X` is one. A nominal column
            with three or more categories becomes one column for each category.
        """
        table = self._read_table(X)
        points = self._encoder.transform(table)
        points *= np.repeat(self.weights_, np.diff(self._encoder.starts))
        if isinstance(X, pd.DataFrame):
            return pd.DataFrame(points, index=X.index, columns=self.get_feature_names_out())
        if (view := foreign(X)) is not None and output_library(self) == "default":
            return in_kind(pd.DataFrame(points, columns=self.get_feature_names_out()), view)
        return points

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the names of the columns that `transform` produces.

        Parameters
        ----------
        input_features : array-like of str, default=None
            The names of the input columns. If None, the names seen in `fit` are used, or "x0",
            "x1" and so on if there were none.

        Returns
        -------
        feature_names_out : ndarray of str
            The column for one category of a nominal column is called "column_category".
        """
        names = []
        for column, name in enumerate(super().get_feature_names_out(input_features)):
            codes = self._encoder.category[slice(*self._encoder.starts[column : column + 2])]
            known = self._schema.categories[column] or ()
            names += [f"{name}_{known[int(code)]}" for code in codes] if len(codes) > 1 else [name]
        return np.array(names, dtype=object)
