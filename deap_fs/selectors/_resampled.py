"""A whole study as a scikit-learn selector."""

import os
from copy import copy
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError
from deap_fs.doubts import survival_doubts
from deap_fs.effects import EFFECT_FIELDS
from deap_fs.selectors._searching import SearchingSelector, resources_of, task_for, warn_of
from deap_fs.study import (
    Outcomes,
    PathPoint,
    Problem,
    Selection,
    SelectRecipe,
    check_for_study,
    find_preset,
    make_select_recipe,
    run_select,
    select_for_several,
    with_panels,
)
from deap_fs.tables import Cases, Indices, as_pandas, several_outcomes, splits_of, unread_target
from deap_fs.targets import Quantity

_OF_SKIPPED = {"role": "skipped", "covered_by": [], "advice": "drop", "status": "skipped"}


@shared_docs
class ResampledSelector(SearchingSelector):
    """Select columns by repeating a search on resamples, and check the result on held-out rows.

    This is the Python form of `deap-fs select`, and gives the same result for the same seed. The
    check is called the audit. `fit` warns if the subset is no better than a constant prediction,
    or if there are too few rows for an audit.

    Parameters
    ----------
    {estimator}
    preset : {"guided", "audited", "paper"}, default=None
        The procedure. In "guided", cheap models rank the columns, and a model like yours scores
        each size on held-out rows. "audited" judges by the runs' own fitness on samples of 800
        rows. "paper" follows the first paper, and has no audit. If None, it is "guided", unless
        `checkpoint` holds a run with another preset.
    n_runs : int, default=None
        The number of searches behind `frequencies_`. If None, it is 40 for "bitwise" and 20 for
        other searches; with `preset="paper"`, 20 and 5.
    search : str or callable, default=None
        The search of each run: any that `WrapperSelector` takes. If None, it is "bitwise", and with
        `preset="guided"` the runs use fast built-in models even if there is an `estimator`.
    {search_params}
    fitness : {"pnn", "knn", "c45", "linear", "additive", "boosting"}, default=None
        The built-in model of the runs, and the judge unless `judge` names another. If None, it is
        "pnn", or "linear" for survival. From 1,000 rows, "pnn" shares the runs with "additive" if
        the preset is "guided".
    {fitness_params} {n_neighbors_knn} {scoring}
        It drives the search, the estimate and the baseline. If None, the search lowers the squared
        error, and the estimate is accuracy or R².
    penalty : float, default=None
        The amount added to the error for each selected column. If None, it is 0.4% of the error of
        a constant prediction; with `preset="paper"`, 0.
    {min_features} {max_features} {fixed_features} {linked_features} {costs} {max_cost}
    {max_evaluations} {max_seconds} {task_any} {n_jobs} {pool} {checkpoint} {random_state}
    judge : {"pnn", "linear", "boosting"}, default=None
        The kind of model that you will fit, which then judges the subsets. Any other name of a
        `fitness` works too. If None, the judge is `estimator`, or else `fitness`, or else the best
        of these three on held-out rows.
    tolerance : float, default=None
        The result is the smallest subset that loses at most this share of the best subset's gain
        over a constant prediction. If None, it is 0.01.
    cv : int, cross-validation splitter or iterable of (train, test), default=None
        The splits of the audit. If None, there are 5 random folds, or 3 from 1,000 rows with
        `preset="guided"`. `notes_` says what cannot be tested on your own splits.
        {not_shuffled}
    adjust : sequence of str or int, default=None
        Covariates, such as age or batch. They are in every model, and are taken out of every test.
    {pos_label}
        "paper", "audited" and a checkpoint of release 2 take 1, or else the label that sorts last.
    n_features_to_select : int, default=None
        Keep the best this many columns, and estimate their score. Covariates do not count. If
        None, `tolerance` decides the size.
    audit : bool, default=True
        If False, only the subset and the `score` of `path_` are found, without the runs, the
        estimate and the roles. That is for a grid search. The subset may differ from the full
        study's, and can miss columns that work only in threes.
    panels : dict, default=None
        Columns that are paid for together, as `{name: columns}`. Two panels may share a column,
        and a column in no panel is free. The answer is then the cheapest subset within `tolerance`.
    panel_costs : dict, default=None
        The price of each panel, as `{name: price}`.

    Attributes
    ----------
    {support_}
    results_ : DataFrame
        One row for each column of `X`: the `advice` ("keep" or "drop", as `selected` says), and
        its `frequency`, `p_value` and `verdict` ("useful", "ambiguous", "useless", "covariate"
        or "skipped"). After an audit, also:

        - `status`: a kept column is "confirmed", "confirmed as one of a set", "not confirmed" or a
          "covariate". A dropped one is "covered", "adds too little", has "no evidence" or was
          "skipped".
        - `role`: "needed", "replaceable" (it is in one of `sets_`), "unproven" (kept, but not shown
          to be needed), "redundant" (related, but not kept), "no evidence", "covariate" or
          "skipped".
        - `loss`: what the held-out score loses without the column or its set, in the metric of
          `estimate_`. `loss_interval` holds its 95% limits.
        - `direction`: "up", "down" or "mixed", as the target moves when a number rises. Of two
          classes, "up" is towards `pos_label`, or the top of a declared order, or else the one that
          sorts last. `turns_round` is True if it is the opposite beside the other kept columns.
        - `p_alone`: the uncorrected p-value of the column alone, given the covariates.
        - `effect`: the change in the target, the odds ratio of the positive class or the hazard
          ratio, for the step that `effect_per` names. `effect_low` and `effect_high` are its 95%
          limits.
        - `through_gaps`: True if the column tells about the target by being missing. Then
          `gap_rows` counts its gaps, and `mean_in_gaps` and `mean_elsewhere` give the target's
          mean, or the share of the positive class, in those rows and in the rest.
        - `q_value`: the false discovery rate at which the column is related, alone or in a pair.
        - `covered_by`: for a dropped column, the kept columns that predict it best.
        - `p_needed`: the evidence that the column tells something that no other column does,
          corrected for the number of columns. At 0.05 or less, a kept column is confirmed.

        With several outcomes, a column's role and p-values are its strongest, and its loss and
        effect are for the first outcome. Fields such as `role:<outcome>` give each outcome's own.
    sets_ : DataFrame
        Sets of `features` of which at least one is needed, though no single one is shown to be:
        the set's corrected `p_value`, and the `loss` and `loss_interval` without all of them.
    swaps_ : DataFrame
        Dropped columns that could replace a kept one: the kept `column`, its `stand_in`, and what
        the held-out score loses by that one swap, as `loss` with its 95% `loss_interval`.
    frequencies_ : ndarray of shape (n_features_in_,)
        The share of runs that chose each column.
    p_values_ : ndarray of shape (n_features_in_,) or None
        The p-value of each column, corrected for the number of columns. None without an audit.
    estimate_ : dict or None
        Scores on held-out rows. `metric` names the measure, `selected` is the score of the
        selection and `interval` its confidence interval. For comparison, `all_features` is the
        score with every column, and `baseline` that of a constant prediction. With `adjust`,
        `covariates` is their score alone. `scores` has the same numbers for each of the usual
        metrics. None without an audit. With several outcomes these are for the first, and `targets`
        has the same for each by its name, with its `confirmed` columns, `sets` and `path`.
    judge_ : str or None
        The model that judged the subsets, or "estimator". None unless the preset is "guided".
    path_ : DataFrame
        The best `features` of each `size`. `held_out` is their score on held-out rows, in the
        metric of `estimate_`. `loss` is that of all columns less this, with 95% limits in
        `loss_low` and `loss_high`. `score` is the search's own, which flatters them a little. Empty
        unless the preset is "guided". With `panels`, there is a row for each `cost`, with the
        `panels` to buy.
    panels_ : list of str or None
        With `panels`, those to buy for the kept columns.
    cost_ : float or None
        Their price.
    class_factors_ : dict or None
        For a score that needs a threshold: multiply each class's probability by its factor, and
        predict the class with the largest product.
    stability_ : float or None
        How well the runs agree (Nogueira's index): 1 if all chose the same subset, and near 0 for
        random subsets. None for a single run.
    stand_ins_ : DataFrame
        Pairs of `features` that carry nearly the same information: their `correlation`, the share
        of runs that chose both (`together`) and the share that chose at least one (`either`).
    pos_label_ : object or None
        Of two classes, the positive one.
    {skipped_} {notes_} {features_in_}

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from deap_fs import ResampledSelector
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> selector = ResampledSelector(random_state=0).fit(X, y)
    >>> selector.results_.loc["proline", "advice"]
    'keep'
    """

    # A selector that an earlier release pickled lacks these.
    judge: str | None = None
    tolerance: float | None = None
    cv: Any = None
    adjust: Any = None
    n_features_to_select: int | None = None
    audit: bool = True
    panels: Any = None
    panel_costs: Any = None
    _target_name: Any = None

    def __init__(
        self,
        estimator: Any = None,
        *,
        preset: str | None = None,
        n_runs: int | None = None,
        search: Any = None,
        search_params: dict[str, Any] | None = None,
        fitness: str | None = None,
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
        judge: str | None = None,
        tolerance: float | None = None,
        cv: Any = None,
        adjust: Any = None,
        pos_label: Any = None,
        n_features_to_select: int | None = None,
        audit: bool = True,
        panels: Any = None,
        panel_costs: Any = None,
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
        self.judge = judge
        self.tolerance = tolerance
        self.cv = cv
        self.adjust = adjust
        self.pos_label = pos_label
        self.n_features_to_select = n_features_to_select
        self.audit = audit
        self.panels = panels
        self.panel_costs = panel_costs

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        sample_weight: Any = None,
        time: Any = None,
        **fit_params: Any,
    ) -> Self:
        """Run the searches, select the columns and check the result.

        Parameters
        ----------
        {X} {y_any}
            Any other frame holds several outcomes, of any kinds. NaN marks one that a row lacks.
        {groups} {sample_weight} {time} {fit_params}

        Returns
        -------
        {returns_self}
        """
        preset, task = (
            find_preset(self.preset, self.checkpoint),
            task_for(self.estimator, self.task),
        )
        several = several_outcomes(y, task)
        target = Quantity(unread_target(len(as_pandas(y)))) if several else self._target(y, task)
        every = self._read_cases(X, y, groups, task, sample_weight, time, target=target)
        self._doubts += survival_doubts(every, getattr(y, "name", None), time)
        passed = self._passed_on(every, fit_params, groups=groups, time=time)

        def prepare(cases: Cases, rows: Indices | None, cv: Any) -> tuple[Problem, SelectRecipe]:
            problem = self._problem(cases, self.adjust, preset.older_class, every.table)
            problem = check_for_study(problem, cases, preset.audits, self.checkpoint, cv)
            problem = with_panels(problem, self.panels, self.panel_costs)
            settings = self._settings(X, problem, passed, rows)
            return problem, make_select_recipe(problem, preset, settings)

        cv, resources = splits_of(self.cv, X, y, groups), resources_of(self, passed)
        if several:
            outcomes = Outcomes(several, task, self.scoring, self.pos_label)
            problem, found = select_for_several(
                every, outcomes, prepare, resources, self.random_state, cv
            )
        else:
            problem, recipe = prepare(every, None, cv)
            found = run_select(problem, recipe, resources, self.random_state)
        self._set_answer(problem, found)
        self._target_name = ", ".join(several) if several else getattr(y, "name", None)
        self.notes_ = warn_of(found)
        return self

    def _set_answer(self, problem: Problem, found: Selection) -> None:
        self._result = found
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
        self.results_ = self.results_.assign(**_role_columns(found, problem))
        self.sets_ = pd.DataFrame(
            found.set_fields(), columns=["features", "p_value", "loss", "loss_interval"]
        )
        self.swaps_ = pd.DataFrame(
            found.swap_fields(), columns=["column", "stand_in", "loss", "loss_interval"]
        )
        self.estimate_ = found.estimate_fields()
        self.judge_ = found.method.get("judge")
        self.path_ = pd.DataFrame(
            found.path_fields(), columns=["size", *(one.name for one in fields(PathPoint))]
        ).astype(dict.fromkeys(["held_out", "loss", "loss_low", "loss_high", "cost"], float))
        self.class_factors_ = found.class_factors
        self.stability_ = found.stability
        self.stand_ins_ = pd.DataFrame(
            map(asdict, found.stand_ins), columns=["features", "correlation", "together", "either"]
        )
        self.skipped_ = found.skipped
        self.pos_label_ = problem.cases.target.positive_label
        self.panels_, self.cost_ = None if found.bought is None else list(found.bought), found.cost

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the answer as one HTML page, like the one that `deap-fs select --out` writes.

        Parameters
        ----------
        path : str or path-like
            The file to write, such as "report.html". Its folder is created if need be.
        """
        from deap_fs.files import write_together
        from deap_fs.report import render_page

        check_is_fitted(self, "support_")
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"path must name a file, such as 'report.html'; got {path!r}.")
        target = "the target" if self._target_name is None else str(self._target_name)
        page = render_page(self._result, None, target, None)
        write_together(Path(path).parent, {Path(path).name: page.encode()})


def _role_columns(found: Selection, problem: Problem) -> dict[str, Any]:
    """Lay out the fields of the roles over all the columns, the skipped ones too."""
    columns: dict[str, Any] = {}
    for name, values in (
        found.role_fields() | found.advice_fields() | found.outcome_fields()
    ).items():
        by_column = dict(zip(problem.columns.tolist(), values, strict=True))
        filler = _OF_SKIPPED.get(name.partition(":")[0])
        cells = (
            by_column[k] if k in by_column else copy(filler) for k in range(len(problem.names))
        )
        columns[name] = np.fromiter(cells, object)
    types = {**dict.fromkeys(("loss", "q_value", "p_needed"), float), **EFFECT_FIELDS}
    return {
        name: one.astype(types.get(name.partition(":")[0], object)) for name, one in columns.items()
    }
