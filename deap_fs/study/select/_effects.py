"""The effects of `select`'s columns, on the rows on which they were tested."""

from typing import Any

import numpy as np

from deap_fs._text import and_more
from deap_fs.effects import Effects, find_effects, fits_every_column, rests_on_few_rows
from deap_fs.evaluation import Bits
from deap_fs.evidence import ALPHA, MAX_RELATED_ROWS
from deap_fs.screening import Relatedness
from deap_fs.study._study import Study
from deap_fs.study.select._release_2 import finished_by_release_2
from deap_fs.tables import subsample
from deap_fs.tasks import Workers

_MAX_NAMED = 3


def describe_columns(
    study: Study[Any], workers: Workers, selected: Bits, related: Relatedness
) -> Effects:
    """This is cheap, so a checkpoint does not keep it."""
    cases, rng = study.problem.cases, study.folds.rng("relate", 0)
    cases = cases.take(subsample(cases, np.arange(cases.n_rows), MAX_RELATED_ROWS, rng))
    found = find_effects(cases, study.problem.covariates, np.flatnonzero(selected), related)
    return found.only_directions() if finished_by_release_2(study, workers) else found


def effect_notes(study: Study[Any], selected: Bits, effects: Effects | None) -> list[str]:
    """Say where effects are missing, or would mislead."""
    if effects is None:
        return []
    cases, notes = study.problem.cases, []
    shown = np.flatnonzero(selected & ~np.isnan(effects.effect)).tolist()
    if shown and not fits_every_column(cases, study.problem.covariates):
        notes.append("The covariates have so many levels that only the kept columns have effects.")

    def named(columns: list[int]) -> str:
        names = [cases.table.schema.names[k] for k in columns[:_MAX_NAMED]]
        return ", ".join(names) + and_more(len(columns), _MAX_NAMED)

    if few := [k for k in shown if rests_on_few_rows(cases.table, k)]:
        notes.append(
            f"A few extreme values hold most of the variance of {named(few)}, so an effect for "
            "one standard deviation says little. The direction goes by ranks, and still holds."
        )
    if shown and cases.time is not None:
        notes.append(
            "Effects are given a smooth trend in time. Their intervals are somewhat too narrow "
            "where a column and the target both change slowly."
        )
        none = float(cases.target.effect_is_ratio)
        is_clear = (effects.low > none) | (effects.high < none)
        if drifting := [k for k in shown if is_clear[k] and effects.p_alone[k] > ALPHA]:
            notes.append(
                f"Do not rely on the effect of {named(drifting)}: the test that also takes out "
                "seasons and the past finds none."
            )
    return notes
