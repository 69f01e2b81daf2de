"""What the fitnesses of a model share: any score can judge their held-out outputs."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from deap_fs._errors import InputError, Option
from deap_fs.fitness._base import Fitness, is_scored
from deap_fs.scoring import Score, best_value
from deap_fs.tables import Cases, Floats, Indices, LeaveOut, Splits, Target


def is_too_large_to_square(target: Target) -> bool:
    """Could a squared error in this target's unit be taken for that of a subset that failed?"""
    return not is_scored(np.ptp(target.values) ** 2)


def check_unit(target: Target, score: Score | None) -> None:
    if is_too_large_to_square(target) and not (score and score.balance):
        fault = "The target is too large to square; rescale it or set "
        raise InputError(fault, Option("scoring"), " to 'r2'.")


class ModelFitness(Fitness):
    """Scores a chromosome by the model's own loss or, if `chosen_score` is set, by that."""

    chosen_score: Score | None = None

    def _hold(self, cases: Cases, splits: Splits, score: Score | None = None) -> None:
        self.feature_names, self.scored_cases, self.chosen_score = (
            cases.table.schema.names,
            cases,
            score,
        )
        self._tests = (
            [np.arange(cases.n_rows)]
            if isinstance(splits, LeaveOut)
            else [test for _, test in splits]
        )

    @abstractmethod
    def _own_measures(self, genes: Floats) -> Floats:
        """`_measure`, by the model's own loss."""

    @abstractmethod
    def test_outputs(self, columns: Indices, weights: Floats | None = None) -> list[Floats]:
        """For each split, `[test row, class]` probabilities or `[test row, 1]` predictions."""

    @cached_property
    def test_target(self) -> Target:
        """The target of the test rows, split after split."""
        assert self.scored_cases is not None
        return self.scored_cases.target.take(np.concatenate(self._tests))

    def _measure(self, genes: Floats) -> Floats:
        if (score := self.chosen_score) is None:
            return self._own_measures(genes)
        used = ((np.flatnonzero(row), row[row != 0]) for row in genes)
        return np.array([[-self._value(score, self.test_outputs(*one))] for one in used])

    def _value(self, score: Score, outputs: list[Floats]) -> float:
        """Give the mean over the splits, as scikit-learn does.

        The test rows are pooled if the score needs a threshold, or has no value on some split.
        """
        if not score.needs_threshold:
            ends = np.cumsum([len(part) for part in outputs])
            targets = (
                self.test_target.take(np.arange(e - len(o), e))
                for e, o in zip(ends, outputs, strict=True)
            )
            value = float(np.mean(list(map(score.value, targets, outputs))))
            if not np.isnan(value):
                return value
        return best_value(score, self.test_target, np.vstack(outputs))
