"""The workflow of `select`. Its steps are those of "The study" in docs/methods.md."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from deap_fs.evidence import find_spectrum, find_stand_ins, stability, verdicts_of
from deap_fs.study._problem import Problem
from deap_fs.study._results import Selection
from deap_fs.study._searches import check_searchable
from deap_fs.study._study import open_study
from deap_fs.study._vocabulary import without_contradiction
from deap_fs.study.select._audit import audit
from deap_fs.study.select._choice import Choice, Proposed
from deap_fs.study.select._effects import describe_columns, effect_notes
from deap_fs.study.select._frequency import choose_by_majority, cut_the_frequencies
from deap_fs.study.select._notes import class_factors, select_notes, select_warnings
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.study.select._release_2 import choice_of_release_2, finished_by_release_2
from deap_fs.study.select._roles import find_roles
from deap_fs.study.select._runs import draw_front, propose
from deap_fs.study.select.curve._chooser import choose_on_curve
from deap_fs.tasks import Resources

CHOOSERS: dict[str, Callable[[Sequence[Proposed]], list[Choice]]] = {
    "curve": choose_on_curve,
    "frequency": cut_the_frequencies,
    "majority": choose_by_majority,
}


def run_select(
    problem: Problem, recipe: SelectRecipe, resources: Resources, random_state: Any
) -> Selection:
    check_searchable(problem, recipe.searcher, recipe.preset.screens)
    # 1. Split the rows into folds.
    with open_study(problem, recipe, resources, random_state) as (study, workers):
        # 2. Search many times, each run in one fold.
        proposed = propose(study, workers)
        # 3. Choose a subset in each fold, and the answer on all the rows.
        choice = choice_of_release_2(proposed) or CHOOSERS[recipe.preset.chooser]([proposed])[0]
        return explain(proposed, choice)


def explain(proposed: Proposed, choice: Choice) -> Selection:
    study, workers, cuts, masks = proposed.study, proposed.workers, choice.cuts, proposed.masks[-1]
    problem, strengths = study.problem, [scan.strength for scan in proposed.scans]
    selected = np.isin(np.arange(problem.cases.n_features), cuts[-1].chosen)
    front, checked, roles, effects = draw_front(proposed), None, None, None
    if proposed.related is not None:
        # 4. Audit: score the folds' subsets on their held-out rows, and test each column.
        checked = audit(proposed, proposed.related, cuts)
        # 5. Say what each column is for.
        roles = find_roles(study, workers, cuts, checked)
        effects = describe_columns(study, workers, selected, checked.related)

    found, p_values = (checked.estimate, checked.p_values) if checked else (None, None)
    verdicts: tuple[str, ...] = ("ambiguous",) * len(selected)
    if study.recipe.audits and not study.obstacle:
        verdicts = verdicts_of(masks.mean(axis=0), p_values)
    verdicts = tuple("covariate" if k in problem.covariates else v for k, v in enumerate(verdicts))
    if study.recipe.judging:
        verdicts = without_contradiction(verdicts, selected, roles)
    fields = study.common_fields(
        select_warnings(study, found, verdicts, roles),
        [
            *select_notes(study, found, verdicts, cuts[-1]),
            *choice.notes,
            *effect_notes(study, selected, effects),
        ],
    )
    if cuts[-1].judge is not None:
        fields["method"]["judge"] = cuts[-1].judge
    return Selection(
        **fields,
        path=choice.path,
        class_factors=class_factors(study, cuts[-1]),
        estimate=found,
        loss=checked.loss if checked and not finished_by_release_2(study, workers) else None,
        masks=masks,
        p_values=p_values,
        q_values=checked.related.q_values if checked else None,
        roles=roles,
        effects=effects,
        held_out=checked.held_out if checked else None,
        verdicts=verdicts,
        selected=selected,
        sizes=cuts[-1].sizes,
        errors=cuts[-1].errors,
        stability=stability(masks),
        stand_ins=find_stand_ins(problem.cases.table, masks, strengths[-1]) if len(masks) else [],
        front=front,
        constraints=problem.constraints,
        panels=problem.panels,
        spectrum=find_spectrum(problem.cases.table),
    )
