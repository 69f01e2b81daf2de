"""Which model judges the subsets of a guided study."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from deap_fs.fitness import Fitness
from deap_fs.learners import Judge, Learner, SecondOpinion, describe
from deap_fs.scoring import Score
from deap_fs.tables import TALL_ROWS, Cases, Indices, inner_folds

MAX_PAIR_JUDGE_ROWS = 3000
"""The PNN and the neighbours compare every pair of rows, so they judge on no more than this."""

ENOUGH_JUDGED_ROWS = 2500
"""Further inner folds are used until they hold out this many effective rows."""

DEFAULT_TOLERANCE = 0.01
JUDGES = ("pnn", "linear", "boosting")
ESTIMATOR = "estimator"
BOOSTER_SHARE = 0.4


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
    estimator_searches : bool
        The estimator judges every proposal, and not only the best of each size.
    """

    models: dict[str, Learner]
    estimator: Learner | None
    score: Score
    tolerance: float
    estimator_searches: bool = False

    @property
    def compiled(self) -> bool:
        return self.estimator is None and self.score.compiled

    def settings(self) -> dict[str, Any]:
        judges = (
            list(self.models) if self.estimator is None else [self.estimator.settings()["fitness"]]
        )
        scoring = self.score.name if self.score.compiled else describe(self.score.value)
        return {"judges": judges, "judged_by": scoring, "tolerance": self.tolerance}

    def learner(self, name: str) -> Learner:
        return self.estimator if name == ESTIMATOR and self.estimator else self.models[name]


class Panel:
    """The candidates for judge, all at work on the same inner folds of some rows."""

    def __init__(
        self,
        judging: Judging,
        cases: Cases,
        rows: Indices,
        reported: Score,
        rng: np.random.Generator,
    ) -> None:
        splits = inner_folds(cases.take(rows, np.arange(0)), rng, ENOUGH_JUDGED_ROWS)
        self._searches, self.estimator = judging.estimator_searches, None
        self.models = {
            name: Judge(learner, cases, rows, splits, judging.score, reported)
            for name, learner in judging.models.items()
        }
        if judging.estimator is not None:
            # The user's model may be slow, so on a tall table it is fitted once for each subset.
            own = splits[:1] if cases.target.take(rows).effective_rows >= TALL_ROWS / 2 else splits
            self.estimator = Judge(judging.estimator, cases, rows, own, judging.score, reported)

    def best(self, subsets: Sequence[Indices]) -> tuple[str, Judge]:
        """Give the user's estimator, or else the model with the lowest error on these subsets."""
        if self.estimator is not None:
            return ESTIMATOR, self.estimator
        if len(self.models) == 1:
            return next(iter(self.models.items()))
        return min(self.models.items(), key=lambda model: min(map(model[1].error, subsets)))

    def searcher(self, judge: Judge, columns: Indices) -> Judge:
        """Give the judge itself or, for the user's estimator, the model most like it."""
        if judge is not self.estimator or self._searches:
            return judge
        try:
            wanted = judge.outputs(columns)
        except Exception:  # It cannot take some of the columns, and only it can say which.
            return judge
        return min(
            self.models.values(),
            key=lambda model: ((model.outputs(columns)[: len(wanted)] - wanted) ** 2).sum(),
        )

    def fitness(self, searcher: Judge) -> Fitness:
        second = self._second(searcher)
        return searcher if second is None else SecondOpinion(searcher, second, BOOSTER_SHARE)

    def opinions(self, searcher: Judge) -> list[tuple[Learner, float]]:
        """Give the models of `fitness`, each with its share of the error."""
        if (second := self._second(searcher)) is None:
            return [(searcher.learner, 1.0)]
        return [(searcher.learner, 1 - BOOSTER_SHARE), (second.learner, BOOSTER_SHARE)]

    def _second(self, searcher: Judge) -> Judge | None:
        """If the user's model is unknown, the subsets should suit boosted trees as well."""
        booster = self.models.get("boosting")
        return None if self.estimator is not None or booster is searcher else booster
