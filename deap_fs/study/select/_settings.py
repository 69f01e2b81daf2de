"""From the user's settings, in Python or in the shell, to the recipe of `select`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from deap_fs._errors import InputError, Option, check_choice, check_count, check_range
from deap_fs.fitness import is_too_large_to_square
from deap_fs.learners import FITNESSES, Learner, make_learner, usual_fitness
from deap_fs.scoring import UnusableScorer, estimate_score, find_score
from deap_fs.study._preset import Preset
from deap_fs.study._preset_audited import AUDITED
from deap_fs.study._problem import Problem
from deap_fs.study._searches import make_searcher
from deap_fs.study.select._judges import (
    DEFAULT_TOLERANCE,
    MAX_BOOSTED_CLASSES,
    MAX_PAIR_JUDGE_ROWS,
    Judging,
)
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.tables import TALL_ROWS, Cases, useless_columns


@dataclass(frozen=True, kw_only=True)
class SelectSettings:
    """What the user asked for. None leaves a choice to the preset.

    `estimator` is the learner around the user's own, and `fitness_params` are those of `fitness`.
    """

    estimator: Learner | None = None
    search: Any = None
    search_params: Mapping[str, Any] | None = None
    max_evaluations: int | None = None
    max_seconds: float | None = None
    fitness: str | None = None
    fitness_params: Mapping[str, Any] = field(default_factory=dict)
    scoring: Any = None
    judge: str | None = None
    tolerance: float | None = None
    n_runs: int | None = None
    penalty: float | None = None
    n_features_to_select: int | None = None
    audit: bool | None = None


def make_select_recipe(problem: Problem, preset: Preset, asked: SelectSettings) -> SelectRecipe:
    cases, warnings = problem.cases, []
    check_choice("audit", asked.audit, (None, True, False))
    for option in () if preset.judges else ("judge", "tolerance", "n_features_to_select", "audit"):
        if getattr(asked, option) is not None and (option != "audit" or not asked.audit):
            raise InputError(Option(option), f" has no effect with the preset {preset.name!r}.")
    try:
        score = estimate_score(asked.scoring, cases.target)
    except UnusableScorer as error:
        if asked.estimator is None or asked.n_features_to_select or asked.audit is False:
            raise
        # Such a scorer works on a fitted estimator, which only a plain wrapper search can offer.
        score, preset = estimate_score(None, cases.target), AUDITED if preset.judges else preset
        warnings.append(
            f"The estimate is in {score.name}, and the preset is {preset.name!r}, because {error}"
        )
    search = "bitwise" if asked.search is None else asked.search
    searcher = make_searcher(
        search, preset, asked.search_params, asked.max_evaluations, asked.max_seconds
    )
    runs = asked.n_runs
    recipe = partial(
        SelectRecipe,
        searcher=searcher,
        preset=preset,
        score=score,
        runs=runs,
        penalty=asked.penalty,
        warnings=warnings,
    )

    def built_in(scoring: Any) -> Learner:
        return make_learner(
            cases,
            asked.fitness or usual_fitness(cases),
            preset.models,
            scoring,
            asked.fitness_params,
        )

    _check_panels(problem, preset, asked)
    if not preset.judges:
        return recipe(asked.estimator or built_in(asked.scoring))
    # Unless a search is named, the runs only propose: they keep to compiled models and losses.
    own = _own_scoring(cases)
    proposes = asked.search is None and not (asked.estimator and _has_free_text(cases))
    learner = (
        built_in(own).for_proposals() if proposes else asked.estimator or built_in(asked.scoring)
    )
    # On a tall table the PNN sees only a sample, so it shares the runs with the additive model.
    shares = proposes and asked.fitness is None and cases.n_rows >= TALL_ROWS
    shares = shares and usual_fitness(cases) == "pnn"
    return recipe(
        learner,
        judging=_judging(cases, preset, asked, estimator_searches=not proposes),
        additive=make_learner(cases, "additive", preset.models, own, {}).for_proposals()
        if shares
        else None,
        size=_size(problem, asked.n_features_to_select),
        audits=asked.audit is None or bool(asked.audit),
    )


def _check_panels(problem: Problem, preset: Preset, asked: SelectSettings) -> None:
    if problem.panels and not preset.judges:
        raise InputError(Option("panels"), f" has no effect with the preset {preset.name!r}.")
    if problem.panels and asked.n_features_to_select is not None:
        fault = ", since the answer is then chosen by its price."
        raise InputError(
            Option("n_features_to_select"), " does not go with ", Option("panels"), fault
        )


def _size(problem: Problem, asked: int | None) -> int | None:
    """Give the size of the subset with its covariates, which do not count towards `asked`."""
    if asked is None:
        return None
    check_count("n_features_to_select", asked)
    rules, option = problem.constraints, Option("n_features_to_select")
    n_covariates = len(problem.covariates)
    size, least = int(asked) + n_covariates, max(rules.min_features, rules.fixed.sum())
    limits = f"{max(least - n_covariates, 1)} to {rules.max_features - n_covariates}"
    if not least <= size <= rules.max_features:
        raise InputError(
            option, f" is {asked}, but the usable columns and your limits allow {limits}."
        )
    if not replace(rules, min_features=size, max_features=size).reachable(
        rules.fixed, rules.block >= 0
    ):
        raise InputError(
            option,
            f" is {asked}, but no subset of that size keeps to the linked columns and the costs.",
        )
    return size


def _judging(
    cases: Cases, preset: Preset, asked: SelectSettings, estimator_searches: bool
) -> Judging:
    tolerance = DEFAULT_TOLERANCE if asked.tolerance is None else asked.tolerance
    check_range("tolerance", tolerance, 0, 1)
    if asked.judge is not None:
        check_choice("judge", asked.judge, FITNESSES)
        if asked.estimator is not None:
            raise InputError("judge does not go with an estimator, which is the judge itself.")
    names = [name for name in preset.judges if name != "pnn" or cases.n_rows <= MAX_PAIR_JUDGE_ROWS]
    names = [name for name in names if name in (cases.target.fitnesses or names)]
    if asked.estimator is None and (named := asked.judge or asked.fitness):
        names = [named]
    defaults = replace(preset.models, alpha="auto", stops_early=False)

    def learners(names: list[str]) -> dict[str, Learner]:
        params = {asked.fitness or usual_fitness(cases): asked.fitness_params}
        own = _own_scoring(cases)
        return {one: make_learner(cases, one, defaults, own, params.get(one, {})) for one in names}

    many = (
        learners(["pnn"]) if len(names) > 1 and cases.target.n_classes > MAX_BOOSTED_CLASSES else {}
    )
    score = find_score(cases.target.loss if asked.scoring is None else asked.scoring, cases.target)
    return Judging(
        learners(names), asked.estimator, score, float(tolerance), estimator_searches, many
    )


def _own_scoring(cases: Cases) -> str | None:
    """R² orders subsets as the squared error does, and stays small in any unit of the target."""
    return "r2" if is_too_large_to_square(cases.target) else None


def _has_free_text(cases: Cases) -> bool:
    """Is there a column that the built-in models take for an identifier? A pipeline may read it."""
    n_categories = cases.table.schema.n_categories
    return any(n_categories[column] > 2 for column in useless_columns(cases.table))
