"""The effects of `select`'s columns, on the rows on which they were tested."""

from typing import Any

import numpy as np

from deap_fs.effects import Effects, find_effects
from deap_fs.evaluation import Bits
from deap_fs.evidence import MAX_RELATED_ROWS
from deap_fs.screening import Relatedness
from deap_fs.study._study import Study
from deap_fs.study.select._release_2 import finished_by_release_2
from deap_fs.tables import subsample
from deap_fs.tasks import Workers


def describe_columns(
    study: Study[Any], workers: Workers, selected: Bits, related: Relatedness
) -> Effects:
    """This is cheap, so a checkpoint does not keep it."""
    cases, rng = study.problem.cases, study.folds.rng("relate", 0)
    cases = cases.take(subsample(cases, np.arange(cases.n_rows), MAX_RELATED_ROWS, rng))
    found = find_effects(cases, study.problem.covariates, np.flatnonzero(selected), related)
    return found.only_directions() if finished_by_release_2(study, workers) else found
