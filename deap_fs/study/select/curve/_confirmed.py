"""A cut must not lose a confirmed column whose own gain is over the tolerance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deap_fs.roles import worth_keeping
from deap_fs.study._study import Study
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.study.select.curve._rows import HeldOutRows
from deap_fs.tables import Indices
from deap_fs.tasks import Task

_MAX_CANDIDATES = 32


@dataclass(frozen=True)
class KeepConfirmed(Task[Indices]):
    """Add such columns of a part's `path` to its `subset`, as far as the constraints allow.

    The judge is `straight` if the user's model is linear, or most like a linear one.
    """

    name = "confirmed"
    subset: Indices
    path: Sequence[Indices]
    straight: bool

    def run(self, study: Study[SelectRecipe]) -> Indices:
        problem, rules, rows = study.problem, study.problem.constraints, HeldOutRows(study)
        mask = np.isin(np.arange(problem.cases.n_features), self.subset)
        candidates = pd.unique(np.concatenate(self.path))[:_MAX_CANDIDATES]
        if mask[candidates].all():
            return self.subset
        training, tolerance = rows.folds.training_rows(self.number), rows.judging.tolerance
        for column in worth_keeping(
            problem.cases,
            training,
            candidates,
            tolerance,
            problem.covariates,
            rules.block,
            self.subset,
            self.straight,
        ):
            if rules.allows(longer := mask | (rules.block == rules.block[column])):
                mask = longer
        return np.flatnonzero(mask)
