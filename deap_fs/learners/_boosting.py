"""The learner of gradient-boosted trees."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deap_fs.fitness import BoostingFitness
from deap_fs.learners._learner import Learner, ModelDefaults, Predictor, Refit, TablePredictor
from deap_fs.models import BinnedCases, Boosting, fit_booster
from deap_fs.scoring import SCORES, Score, find_score
from deap_fs.tables import Cases, Floats, Indices, Split

_OPTIONS = ("max_rounds", "learning_rate", "max_depth", "n_bins", "min_leaf")


@dataclass(frozen=True)
class BoostingLearner(Learner):
    cases: Cases
    model: Boosting
    score: Score | None = None
    stops_early: bool = True

    @property
    def compiled(self) -> bool:
        return self.score is None or self.score.compiled

    def fitness(self, rows: Indices, columns: Indices, splits: Sequence[Split]) -> BoostingFitness:
        return BoostingFitness.from_cases(
            self.cases.take(rows, columns), splits, self.model, self.score
        )

    def predictor(
        self, rows: Indices, columns: Indices, weights: Floats | None = None
    ) -> Predictor:
        cases = self.cases.take(rows, columns)
        if self.stops_early:
            model = fit_booster(cases, cases.target.weights, self.model)
        else:
            binned = BinnedCases(cases, cases.target.weights, self.model)
            model = binned.fit(np.arange(len(columns)), np.arange(len(rows)), self.model.max_rounds)
        return TablePredictor(self.cases.table, columns, model.predict)

    def refitter(self, rows: Indices, columns: Indices, held_out: Indices) -> Refit:
        if self.stops_early:
            return super().refitter(rows, columns, held_out)
        cases, new = self.cases.take(rows, columns), self.cases.table.take(held_out, columns)
        outputs = BinnedCases(cases, cases.target.weights, self.model).refits(new)
        return lambda subset: outputs(np.searchsorted(columns, subset))

    def guess_error(self, rows: Indices) -> float:
        return self._score.guess_error(self.cases.target.take(rows))

    def settings(self) -> dict[str, Any]:
        given = {name: getattr(self.model, name) for name in _OPTIONS}
        return {"fitness": "boosting", "scoring": self._score.name, **given}

    @property
    def _score(self) -> Score:
        return self.score or SCORES[self.cases.target.own_score]


def boosting_learner(
    cases: Cases, defaults: ModelDefaults, scoring: Any, options: dict[str, Any]
) -> Learner:
    given = {name: options.pop(name) for name in _OPTIONS if name in options}
    model = replace(Boosting() if defaults.stops_early else Boosting.usual(cases.n_rows), **given)
    score = None if scoring is None else find_score(scoring, cases.target)
    return BoostingLearner(cases, model, score, defaults.stops_early)
