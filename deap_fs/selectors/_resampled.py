"""A whole study as a scikit-learn selector."""

from dataclasses import asdict
from typing import Any, Self

import numpy as np
import pandas as pd

from deap_fs.selectors._searching import SearchingSelector, resources_of, warn_of
from deap_fs.study import SelectRecipe, find_preset, select


class ResampledSelector(SearchingSelector):
    """Repeat a search over resamples, and check the outcome on rows that it never saw.

    This is `deap-fs select`, and gives the same answer for the same seed. It warns if the subset
    does no better than guessing, or if the rows are too few for an audit.

    Parameters
    ----------
    preset : "audited" or "paper"
        "paper" is the first paper's recipe, which has no audit.
    n_runs : int, optional
        By default 40 descents, or 20 of another search; in the paper's recipe, 20 or 5.
    penalty : float, optional
        Added to the error for each column. By default 0.4% of the constant guess's error; in the
        paper's recipe, nothing.
    estimator, search, search_params, fitness, fitness_params, n_neighbors, scoring
        As in `WrapperSelector`.
    min_features, max_features, fixed_features, linked_features, costs, max_cost
        As in `selection_toolbox`.
    max_evaluations, max_seconds, task, n_jobs, pool, checkpoint, random_state
        As in `WrapperSelector`. The budget is that of each run.

    Attributes
    ----------
    support_ : ndarray of bool
    results_ : DataFrame
        For each column its `frequency`, `p_value`, `verdict` and whether it is `selected`. A
        column that was left out has the verdict "skipped".
    frequencies_ : ndarray
        The share of runs that chose each column.
    p_values_ : ndarray or None
        Corrected for the number of columns; None without an audit.
    estimate_ : dict or None
        The held-out `metric` of the `selected` subset with its `interval`, of `all_features`, and
        of the constant guess (`baseline`); None without an audit.
    stability_ : float or None
        Nogueira's index of the runs' subsets; None for a single run.
    stand_ins_ : DataFrame
        Pairs of `features` that say much the same: their `correlation`, and the shares of runs
        that chose them `together` and that chose `either`.
    skipped_ : dict
        The reason for each column that was left out.
    notes_ : list of str
        The warnings, and where rows were subsampled or columns screened.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from deap_fs import ResampledSelector
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> selector = ResampledSelector(random_state=0).fit(X, y)
    >>> selector.results_.loc["proline", "verdict"]
    'useful'
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        preset: str = "audited",
        n_runs: int | None = None,
        search: Any = "bitwise",
        search_params: dict[str, Any] | None = None,
        fitness: str = "pnn",
        fitness_params: dict[str, Any] | None = None,
        n_neighbors: int | None = None,
        scoring: Any = None,
        penalty: float | None = None,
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
        self.preset = preset
        self.n_runs = n_runs
        self.search = search
        self.search_params = search_params
        self.fitness = fitness
        self.fitness_params = fitness_params
        self.n_neighbors = n_neighbors
        self.scoring = scoring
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
        """Run the study. With `groups`, no group is on both sides of any split."""
        preset = find_preset(self.preset)
        problem, learner, searcher = self._prepare(X, y, groups, preset)
        recipe = SelectRecipe(learner, searcher, preset, self.n_runs, self.penalty)
        self._result = found = select(problem, recipe, resources_of(self), self.random_state)
        self.support_ = problem.over_all_columns(found.selected, False)
        self.frequencies_ = problem.over_all_columns(found.frequencies, 0)
        self.p_values_ = (
            None if found.p_values is None else problem.over_all_columns(found.p_values, 1)
        )
        self.results_ = pd.DataFrame(
            {
                "frequency": self.frequencies_,
                "p_value": np.nan if self.p_values_ is None else self.p_values_,
                "verdict": problem.over_all_columns(
                    np.array(found.verdicts, dtype=object), "skipped"
                ),
                "selected": self.support_,
            },
            index=pd.Index(problem.names, name="feature"),
        )
        self.estimate_ = found.estimate and found.estimate.as_dict("selected")
        self.stability_ = found.stability
        self.stand_ins_ = pd.DataFrame(
            map(asdict, found.stand_ins), columns=["features", "correlation", "together", "either"]
        )
        self.skipped_ = found.skipped
        self.notes_ = warn_of(found)
        return self
