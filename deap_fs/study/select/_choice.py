"""What a chooser is given, and what it gives: a subset for each fold, and the answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from deap_fs.evaluation import Bits
from deap_fs.evidence import Run
from deap_fs.screening import ColumnScan, Relatedness
from deap_fs.study._results import PathPoint
from deap_fs.study._study import Study
from deap_fs.study.select._cut import Cut
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.tasks import Workers


@dataclass(frozen=True)
class Proposed:
    """One outcome's study after its runs, which took turns at the folds. Each part has a scan.

    `related` is the test of single columns on all the rows. It is None if there will be no audit.
    """

    study: Study[SelectRecipe]
    workers: Workers
    scans: Sequence[ColumnScan]
    runs: list[Run]
    related: Relatedness | None

    @cached_property
    def masks(self) -> list[Bits]:
        """For each part, `[run, column]`: a fold's own runs' answers, and last all of them."""
        masks = np.zeros((len(self.runs), self.study.problem.cases.n_features), bool)
        for mask, run in zip(masks, self.runs, strict=True):
            mask[run.chosen] = True
        n_folds = self.study.folds.n_folds
        return [*(masks[fold::n_folds] for fold in range(n_folds)), masks]


@dataclass(frozen=True)
class Choice:
    """One `Cut` for each part. The last is the answer."""

    cuts: list[Cut]
    path: Sequence[PathPoint] = ()
    notes: Sequence[str] = ()
