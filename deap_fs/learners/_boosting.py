"""The learner of gradient-boosted trees."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from deap_fs.fitness import BoostingFitness
from deap_fs.learners._learner import Learner, ModelDefaults, Predictor, TablePredictor
from deap_fs.models import Boosting, fit_booster
from deap_fs.scoring import SCORES, Score, find_score
from deap_fs.tables import Cases, Floats, Indices, Split

_OPTIONS = ("max_rounds", "learning_rate", "max_depth", "n_bins", "min_leaf")


@dataclass(frozen=True)
class BoostingLearner(Learner):
    cases: Cases
    model: Boosting
    score: Score | None = None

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
        model = fit_booster(cases, cases.target.weights, self.model)
        return TablePredictor(self.cases.table, columns, model.predict)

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
    model = Boosting(**{name: options.pop(name) for name in _OPTIONS if name in options})
    return BoostingLearner(
        cases, model, None if scoring is None else find_score(scoring, cases.target)
    )
