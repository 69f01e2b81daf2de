"""The learner of C4.5."""

from dataclasses import dataclass
from typing import Any

from deap_fs._errors import InputError, Option
from deap_fs.fitness import C45Fitness, Fitness, check_classes
from deap_fs.learners._learner import Learner, ModelDefaults, Predictor, TablePredictor
from deap_fs.models import check_settings, grow_tree
from deap_fs.scoring import SCORES, Score, find_score
from deap_fs.tables import Cases, Floats, Indices, Split


@dataclass(frozen=True)
class TreeLearner(Learner):
    """With `estimated`, the fitness is the second paper's: C4.5's estimate on the training rows."""

    cases: Cases
    min_cases: int
    estimated: bool
    score: Score | None = None

    def fitness(self, rows: Indices, columns: Indices, splits: list[Split]) -> Fitness:
        cases = self.cases.take(rows, columns)
        return C45Fitness.from_cases(
            cases, None if self.estimated else splits, self.min_cases, score=self.score
        )

    def predictor(
        self, rows: Indices, columns: Indices, weights: Floats | None = None
    ) -> Predictor:
        tree = grow_tree(self.cases.take(rows, columns), self.min_cases)
        return TablePredictor(self.cases.table, columns, tree.probabilities)

    def guess_error(self, rows: Indices) -> float:
        return (self.score or SCORES["accuracy"]).guess_error(self.cases.target.take(rows))

    def settings(self) -> dict[str, Any]:
        scoring = "estimated_error" if self.estimated else "misclassification"
        scoring = self.score.name if self.score else scoring
        return {"fitness": "c45", "min_cases": self.min_cases, "scoring": scoring}


def tree_learner(
    cases: Cases, defaults: ModelDefaults, scoring: Any, options: dict[str, Any]
) -> Learner:
    if not cases.target.n_classes:
        raise InputError(
            "C4.5 predicts classes, but the target is continuous; choose another fitness or, "
            "if its values are labels, set ",
            Option("task"),
            " to classification.",
        )
    check_classes(cases)
    own = scoring in (None, "misclassification", "accuracy")
    score = None if own else find_score(scoring, cases.target)
    min_cases = options.pop("min_cases", 2)
    check_settings(min_cases)
    return TreeLearner(cases, int(min_cases), defaults.c45_estimates and score is None, score)
