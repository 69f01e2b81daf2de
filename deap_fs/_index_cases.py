"""`index_cases`: the Python form of `deap-fs index`."""

import warnings
from typing import Any

from deap_fs._docs import shared_docs
from deap_fs._errors import InputError
from deap_fs.casebase import CaseBase, case_base_of, duration_units, labels_of
from deap_fs.study import (
    build_case_base,
    check_for_study,
    guess_index_task,
    make_index_recipe,
    make_problem,
)
from deap_fs.tables import as_cases, as_pandas, index_doubt
from deap_fs.tasks import Resources


@shared_docs
def index_cases(
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    time: Any = None,
    task: str | None = None,
    tune: str = "indexed",
    scoring: str = "ranking",
    n_neighbors: int | None = None,
    voters: int = 1,
    metric: str = "euclidean",
    min_cases: int = 2,
    min_candidates: int | None = None,
    search_params: dict[str, Any] | None = None,
    audit: bool = True,
    max_seconds: float | None = None,
    n_jobs: int | None = None,
    pool: Any = None,
    checkpoint: Any = None,
    random_state: Any = 0,
) -> CaseBase:
    """Build a case base: tune its index and its weights, and score it on held-out rows.

    This is the Python form of `deap-fs index`, and gives the same case base for the same seed.

    Parameters
    ----------
    {X}
        If the index of a DataFrame is unique, and has a name or holds text, its labels are the
        cases' identifiers.
    {y} {groups} {time}
    task : {"classification", "regression"}, default=None
        The kind of target. If None, it is guessed from `y`: whole numbers are classes if they are
        few, or if each recurs.
    tune : {"indexed", "separate", "joint", "none"}, default="indexed"
        "indexed" tunes the index, and then the weights for the cases that it returns. "separate"
        tunes the two independently, and "joint" both at once. "none" uses all columns, with equal
        weights.
    scoring : {"ranking", "accuracy"}, default="ranking"
        What the tuning improves: the error of each retrieved case, where the r-th nearest counts
        1/r, or that of the prediction.
    n_neighbors : int, default=None
        The number of cases to retrieve. If None, 3 for classes and 5 for a numeric target.
    voters : int, default=1
        The number of sets of weights. Each retrieves its own cases, and all of those vote.
    {metric} {min_cases}
    min_candidates : int, default=None
        The fewest cases that the index returns for ranking. If None, a quarter of the rows.
    search_params : dict, default=None
        Settings of each genetic algorithm, such as `population_size` (20) and `ngen` (12).
    audit : bool, default=True
        Whether to repeat the tuning in five folds, to score it on held-out rows. That takes up to
        six times as long.
    max_seconds : float, default=None
        The most seconds for all the searches together. With a limit, the result depends on the
        machine's speed.
    {n_jobs} {pool} {checkpoint}
    random_state : int or None, default=0
        The seed, which is 0 in the shell too. If None, every call draws another.

    Returns
    -------
    case_base : CaseBase
        It is fitted, and its `weights` and `index_features` are the tuned ones. It also has
        `notes_`, the warnings and notes of the tuning; `skipped_`, the reason for each column that
        got no weight because it cannot be used; and `estimate_`, which is None without an audit.
        Otherwise that is a dict with the `metric`, the held-out score of the case base (`selected`)
        and its `interval`, that of plain nearest neighbours (`all_features`), and that of a
        constant prediction (`baseline`). `save` does not store these three.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> base = index_cases(X, y, audit=False)
    >>> base.predict({"petal length (cm)": 1.4, "petal width (cm)": 0.2})
    array([0])
    """
    if isinstance(time, str):
        raise InputError(f"time takes the times themselves: write time=X[{time!r}].")
    X, y = as_pandas(X), as_pandas(y)
    task, note = guess_index_task(y) if task is None else (task, None)
    cases = as_cases(X, y, groups, task, None, time)
    doubts = list(filter(None, [note, index_doubt(X, y, groups, time)]))
    problem = check_for_study(make_problem(cases, {}, doubts=doubts), cases, True, checkpoint)
    recipe = make_index_recipe(
        problem.cases,
        tune=tune,
        n_neighbors=n_neighbors,
        min_cases=min_cases,
        min_candidates=min_candidates,
        metric=metric,
        scoring=scoring,
        voters=voters,
        search_params=search_params,
        audit=audit,
        max_seconds=max_seconds,
        checkpoint=checkpoint,
    )
    resources, (naming, labels, identifiers, dates) = (
        Resources(n_jobs, pool, checkpoint),
        labels_of(X),
    )
    result = build_case_base(
        cases, problem, recipe, resources, random_state, labels, identifiers, dates
    )
    for warning in result.warnings:
        warnings.warn(warning, stacklevel=2)
    result.store.durations = duration_units(X)
    case_base = case_base_of(result.store, naming)
    case_base.estimate_ = result.estimate and result.estimate.as_dict("selected")
    case_base.skipped_, case_base.notes_ = (
        result.skipped,
        [*result.warnings, *result.notes, *recipe.caveats],
    )
    return case_base
