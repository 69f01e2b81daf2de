"""Which model judges the subsets of a guided study."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deap_fs.learners import Judge, Learner
from deap_fs.scoring import Score
from deap_fs.tables import Cases, Indices, inner_folds

MAX_PAIR_JUDGE_ROWS = 3000
"""The PNN and the neighbours compare every pair of rows, so they judge on no more than this."""

ENOUGH_JUDGED_ROWS = 2500
"""Further inner folds are used until they hold out this many effective rows."""

DEFAULT_TOLERANCE = 0.01
JUDGES = ("pnn", "linear", "boosting")


@dataclass(frozen=True)
class Judging:
    """The settings of a guided study.

    Attributes
    ----------
    models : dict
        The built-in models by name. The best of them on inner folds is the judge.
    estimator : Learner, optional
        The user's own. It is the judge, and the model that is most like it does the searching.
    score : Score
        What the judge improves.
    tolerance : float
        The share of the best subset's gain over guessing that a smaller subset may lose.
    """

    models: dict[str, Learner]
    estimator: Learner | None
    score: Score
    tolerance: float

    def learner(self, name: str) -> Learner:
        return self.estimator if name == "estimator" and self.estimator else self.models[name]


def open_judges(
    judging: Judging, cases: Cases, rows: Indices, reported: Score, rng: np.random.Generator
) -> dict[str, Judge]:
    """Set every candidate to work on the same inner folds of these rows."""
    learners = {**judging.models, **({"estimator": judging.estimator} if judging.estimator else {})}
    splits = inner_folds(cases.take(rows, np.arange(0)), rng, ENOUGH_JUDGED_ROWS)
    return {
        name: Judge(learner, cases, rows, splits, judging.score, reported)
        for name, learner in learners.items()
    }


def best_judge(judges: dict[str, Judge], subsets: Sequence[Indices]) -> str:
    """Name the model with the lowest error on any of these subsets."""
    if len(judges) == 1:
        return next(iter(judges))
    return min(judges, key=lambda name: min(map(judges[name].error, subsets)))


def most_like(estimator: Judge, judges: dict[str, Judge], columns: Indices) -> str:
    """Name the model whose held-out outputs are closest to the estimator's."""
    wanted = estimator.outputs(columns)
    return min(judges, key=lambda name: ((judges[name].outputs(columns) - wanted) ** 2).sum())
