"""Judging subsets by one score, whatever the model."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from deap_fs.fitness import WORST, Fitness
from deap_fs.learners._learner import Learner
from deap_fs.models import Knots
from deap_fs.scoring import Score, best_value, neg_squared_error
from deap_fs.tables import Cases, Floats, Indices, Split

_MAX_KEPT_OUTPUTS = 32

_TIE_BREAK = 1e-6
"""Subsets often tie on a score that counts hits. This much of the squared error decides then."""


class Judge(Fitness):
    """The negated `score` of a learner's outputs, pooled over some splits of some rows.

    It remembers each subset's error, and its value in the `reported` score.
    """

    def __init__(
        self,
        learner: Learner,
        cases: Cases,
        rows: Indices,
        splits: Sequence[Split],
        score: Score,
        reported: Score,
    ) -> None:
        self.feature_names, self.learner, self.score = cases.table.schema.names, learner, score
        self._fitness: Any = learner.fitness(rows, np.arange(cases.n_features), splits)
        self.target = cases.target.take(rows[np.concatenate([test for _, test in splits])])
        self._reported, self._known = reported, dict[bytes, tuple[float, float]]()
        self._outputs: dict[bytes, Floats] = {}
        self.failure: Exception | None = None

    @property
    def knots(self) -> Knots:
        """Those of the cheap model that is most like this one."""
        return self._fitness.guide_knots

    @cached_property
    def guess(self) -> float:
        """The error of the best constant guess."""
        return -self.score.baseline(self.target)

    @property
    def cause(self) -> str:
        if self.failure is None:
            return f"The score {self.score.name!r} has no value on the held-out rows."
        return f"The estimator fails with {type(self.failure).__name__}: {self.failure}"

    def outputs(self, columns: Indices) -> Floats:
        if (key := np.sort(columns).tobytes()) in self._outputs:
            return self._outputs[key]
        outputs = np.vstack(self._fitness.test_outputs(np.sort(columns)))
        # The user's estimator may be slow to fit again, and so is any model of a whole wide table.
        is_whole = len(columns) == self.n_features
        if is_whole or (not self.learner.built_in and len(self._outputs) < _MAX_KEPT_OUTPUTS):
            self._outputs[key] = outputs
        return outputs

    def error(self, columns: Indices) -> float:
        return self._judged(columns)[0]

    def reported(self, columns: Indices) -> float:
        return self._judged(columns)[1]

    def _measure(self, genes: Floats) -> Floats:
        return np.array([[self.error(np.flatnonzero(row))] for row in genes])

    def _judged(self, columns: Indices) -> tuple[float, float]:
        if (key := np.sort(columns).tobytes()) not in self._known:
            self._known[key] = self._values(columns)
        return self._known[key]

    def _values(self, columns: Indices) -> tuple[float, float]:
        try:
            outputs = self.outputs(columns)
        except Exception as failure:
            if self.learner.built_in:
                raise
            self.failure = failure
            return WORST, np.nan
        value = best_value(self.score, self.target, outputs)
        shown = (
            value
            if self._reported is self.score
            else best_value(self._reported, self.target, outputs)
        )
        if self.target.n_classes:
            value += _TIE_BREAK * neg_squared_error(self.target, outputs)
        return (WORST if np.isnan(value) else -value), shown


class SecondOpinion(Fitness):
    """A judge's error, blended with that of another model on the same rows."""

    def __init__(self, judge: Judge, other: Judge, share: float) -> None:
        self.feature_names, self._judges, self._share = judge.feature_names, (judge, other), share

    def _measure(self, genes: Floats) -> Floats:
        own, other = (judge.measure_genes(genes) for judge in self._judges)
        return own + self._share * (other - own)
