"""The choosers of `audited` and `paper`, which go by how often the runs chose each column."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from deap_fs.evaluation import Bits, Constraints
from deap_fs.evidence import majority, prefixes
from deap_fs.study._study import Study
from deap_fs.study.select._choice import Choice, Proposed
from deap_fs.study.select._cut import Cut
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.study.select._tasks import PredictHeldOut
from deap_fs.tables import N_FOLDS, Floats
from deap_fs.tasks import Task

_MAX_CUTS = 60
# One run's subset replaces the ranking only if its error is lower by this many standard errors;
# a smaller gain is usually overfitting.
_CLEAR_LEAD = 2.0


def cut_the_frequencies(outcomes: Sequence[Proposed]) -> list[Choice]:
    (one,) = outcomes
    strengths = (scan.strength for scan in one.scans)
    return [Choice(one.workers.run(map(CutRanking, itertools.count(), one.masks, strengths)))]


def choose_by_majority(outcomes: Sequence[Proposed]) -> list[Choice]:
    """Keep what half of the runs chose. The cut gives only the errors at each size."""
    (one,), (choice,) = outcomes, cut_the_frequencies(outcomes)
    frequencies, rules = one.masks[-1].mean(axis=0), one.study.problem.constraints
    chosen = np.flatnonzero(majority(frequencies, one.scans[-1].strength, rules))
    return [Choice([*choice.cuts[:-1], replace(choice.cuts[-1], chosen=chosen)])]


@dataclass(frozen=True)
class CutRanking(Task[Cut]):
    """Cut a part's ranking where the error plus the penalty is lowest.

    `masks` are the answers of the part's runs. Few runs find columns that work only together, so
    frequency hides them: if one answer is far better than every cut, its columns are ranked first.
    """

    name, returns = "cut", Cut
    masks: Bits
    strength: Floats

    def run(self, study: Study[SelectRecipe]) -> Cut:
        recipe, rules, rng = (
            study.recipe,
            study.problem.constraints,
            study.folds.rng("cut", self.number),
        )
        rows, splits = study.folds.resample(self.number, recipe.preset.max_rows, N_FOLDS, rng)

        def measure(masks: Bits) -> tuple[Floats, Floats]:
            columns = np.flatnonzero(masks.any(axis=0))
            errors = recipe.learner.fitness(rows, columns, splits).measure_masks(masks[:, columns])
            penalties = recipe.penalty_on(rows) * masks.sum(axis=1)
            return errors[:, 0], np.nan_to_num(errors[:, 0], nan=np.inf) + penalties

        frequencies = self.masks.mean(axis=0)
        cuts = _cuts(frequencies, self.strength, rules)
        errors, penalised = measure(np.vstack([cuts, self.masks[:_MAX_CUTS]]))
        penalised, of_runs = np.split(penalised, [len(cuts)])
        lead = _CLEAR_LEAD * recipe.learner.guess_error(rows) / np.sqrt(len(rows))
        if of_runs.min() < penalised.min() - lead:
            cuts = _cuts(frequencies + self.masks[of_runs.argmin()], self.strength, rules)
            errors, penalised = measure(cuts)
        chosen = np.flatnonzero(cuts[penalised.argmin()])
        audited = self.number < study.folds.n_folds
        outputs = PredictHeldOut(self.number, chosen).run(study) if audited else None
        return Cut(chosen, cuts.sum(axis=1), errors[: len(cuts)], outputs)


def _cuts(frequencies: Floats, strength: Floats, rules: Constraints) -> Bits:
    ranked = prefixes(frequencies, strength, rules)
    first, _ = next(ranked)
    masks = [first, *(mask for mask, _ in itertools.takewhile(lambda p: p[1] > 0, ranked))]
    if len(masks) <= _MAX_CUTS:
        return np.array(masks)
    # Small subsets differ most, so they are all tried, and the larger ones are thinned out.
    half = _MAX_CUTS // 2
    later = np.unique(np.geomspace(half + 1, len(masks), half).round().astype(int)) - 1
    return np.array(masks[:half] + [masks[index] for index in later])
