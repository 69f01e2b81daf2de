"""The models that judge subsets on the held-out curve."""

from dataclasses import dataclass, field
from typing import Any

from deap_fs.learners import Learner, PairLearner, describe
from deap_fs.scoring import Score

MAX_PAIR_JUDGE_ROWS = 3000
"""The PNN and the neighbours compare every pair of rows, so they judge on no more than this."""

MAX_BOOSTED_CLASSES = 30
"""The booster's time grows with the classes and the PNN's does not, so with more the PNN judges."""

PAIR_ROWS_A_CLASS = 15
"""With hundreds of classes, the PNN's limit rises so that it sees this many rows of each."""

DEFAULT_TOLERANCE = 0.01
ESTIMATOR = "estimator"


@dataclass(frozen=True)
class Judging:
    """The settings of the curve.

    Attributes
    ----------
    models : dict
        The built-in models by name. The best of them on the other folds is the judge.
    estimator : Learner, optional
        The user's own. It is the judge, and the model that is most like it tries the rankings.
    score : Score
        The curve is drawn in this score.
    tolerance : float
        The share of the best subset's gain over guessing that a smaller subset may lose.
    estimator_searches : bool
        The estimator does the runs, and tries the rankings itself.
    many_classes : dict
        The models that take the place of `models`, if there are too many classes for those.
    """

    models: dict[str, Learner]
    estimator: Learner | None
    score: Score
    tolerance: float
    estimator_searches: bool = False
    many_classes: dict[str, Learner] = field(default_factory=dict)

    @property
    def contenders(self) -> dict[str, Learner]:
        return self.many_classes or self.models

    @property
    def max_rows(self) -> int | None:
        """The most rows to fit or score a model on, if every model compares all pairs of them."""
        first, *others = self.contenders.values()
        if others or not isinstance(first, PairLearner):
            return None
        return max(MAX_PAIR_JUDGE_ROWS, PAIR_ROWS_A_CLASS * first.cases.target.n_classes)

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
        if name == ESTIMATOR and self.estimator:
            return self.estimator
        return (self.models | self.many_classes)[name]
