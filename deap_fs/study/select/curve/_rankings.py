"""Step 1: rank the columns in a few ways, from one part's training rows."""

from dataclasses import dataclass

import numpy as np

from deap_fs.algorithms import EVERY_SIZE_UP_TO
from deap_fs.evaluation import Bits
from deap_fs.fitness import Guide, fused
from deap_fs.screening import ColumnScan
from deap_fs.study._study import Study
from deap_fs.study.select._choice import Proposed
from deap_fs.study.select._judges import MAX_BOOSTED_CLASSES
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.study.select.curve._paths import n_ranked
from deap_fs.study.select.curve._rows import curve_folds
from deap_fs.tables import Folds, Indices
from deap_fs.tasks import Task

Rankings = dict[str, Indices]

_MAX_TRIED_RUNS = 40


@dataclass(frozen=True)
class Rank(Task[Rankings]):
    """Give each ranking by its name, the best column first. A wide table's are cut short.

    `masks` are the answers of the part's runs, and `scan` scores its columns alone and in pairs.
    """

    name = "rankings"
    masks: Bits
    scan: ColumnScan | None

    def run(self, study: Study[SelectRecipe]) -> Rankings:
        problem, folds = study.problem, curve_folds(study)
        rows = folds.training_rows(self.number)
        scan = self.scan or problem.scan(rows, folds.rng("rankings", self.number))
        seen = problem.screen(scan.strength, n_ranked(problem))
        cases, fixed = problem.cases.take(rows, seen), problem.constraints.fixed[seen]
        guide = Guide(cases, scan.strength[seen], len(seen), fixed)

        found = {"ridge": guide.by_ridge(None)}
        if cases.target.n_classes <= MAX_BOOSTED_CLASSES:
            found["boosting"] = guide.by_quick_boosting()
        # The fusion is the steadiest, so it wins ties, and completes the rankings that end early.
        rest = fused([*found.values(), guide.alone])
        found = {"fused": rest, **found, "additive": guide.by_forward("auto", EVERY_SIZE_UP_TO)}
        # On its own this ranking is full of near copies, but no model above sees a pair.
        found["pairs"] = guide.alone if len(scan.pairs) else rest
        rankings = {name: seen[one] for name, one in found.items()}
        rankings["runs"] = self._by_runs(study, folds)
        return {name: followed_by(one, seen[rest]) for name, one in rankings.items()}

    def _by_runs(self, study: Study[SelectRecipe], folds: Folds) -> Indices:
        """Rank by frequency. Few runs find parity, so the best run's columns come first."""
        columns = np.flatnonzero(self.masks.any(axis=0))
        if not len(columns):
            return columns
        recipe, masks = study.recipe, self.masks[:, columns]
        rng = folds.rng("best run", self.number)
        rows, halves = folds.resample(self.number, recipe.preset.max_rows, 2, rng)
        fitness = recipe.learner.fitness(rows, columns, halves)
        errors = np.nan_to_num(fitness.measure_masks(masks[:_MAX_TRIED_RUNS])[:, 0], nan=np.inf)
        return columns[np.argsort(-(masks.mean(axis=0) + masks[errors.argmin()]), kind="stable")]


def rank(outcome: Proposed) -> list[Rankings]:
    """An inner fold has no runs of its own, and makes its own scan."""
    parts = curve_folds(outcome.study).numbers
    n_inner = len(parts) - len(outcome.masks)
    masks = [*[outcome.masks[0][:0]] * n_inner, *outcome.masks]
    return outcome.workers.run(map(Rank, parts, masks, [*[None] * n_inner, *outcome.scans]))


def followed_by(first: Indices, rest: Indices) -> Indices:
    return np.concatenate([first, rest[~np.isin(rest, first)]])
