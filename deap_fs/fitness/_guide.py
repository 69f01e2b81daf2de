"""Cheap models that propose subsets, for a dear fitness to judge."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from deap_fs.fitness._boosting import BoostingFitness
from deap_fs.models import BinnedCases, Boosting, Knots, Scan
from deap_fs.tables import TALL_ROWS, Cases, Floats, Indices, inner_folds

MAX_GUIDED_COLUMNS = 1000
"""Of a wider table, the cheap models see the columns that score best alone."""

_MAX_RANKING_ROWS = 3000
"""The booster that ranks the columns stops early on about this many held-out rows."""

_RANKING_ROUNDS, _RANKING_RATE = 16, 0.3
"""A few long steps. On tall tables, twice as many ranked no better."""

_RANK_OFFSET = 5


class Guide:
    """Orders the columns of some cases in several ways. Columns are positions in those cases.

    `strength` scores each column alone. Where a method takes `knots`, None is a linear model.
    The `fixed` columns are in every model of a ranking, so that their copies gain nothing.
    """

    def __init__(
        self, cases: Cases, strength: Floats, n_columns: int | None = None, fixed: Any = False
    ) -> None:
        self.alone = np.argsort(-strength, kind="stable")
        self._seen = np.sort(self.alone[: n_columns or MAX_GUIDED_COLUMNS])
        self._cases = cases.take(columns=self._seen)
        self._fixed = np.broadcast_to(fixed, strength.shape)[self._seen]
        self._scans: dict[Knots, Scan] = {}

    @cached_property
    def by_boosting(self) -> Indices:
        """Rank by recursive elimination on the gains of boosted trees."""
        folds = inner_folds(self._cases, np.random.default_rng(0), _MAX_RANKING_ROWS)
        booster = BoostingFitness.from_cases(self._cases, folds[:3], Boosting())
        return self._eliminated(booster.gains, lambda n: n // (2 if n > 100 else 4))

    def by_quick_boosting(self) -> Indices:
        """As `by_boosting`, but from a few rounds and without held-out rows, which is quicker."""
        samples = [np.arange(self._cases.n_rows)]
        if self._cases.n_rows < TALL_ROWS:  # On few rows, the sum of three fits is steadier.
            folds = inner_folds(self._cases, np.random.default_rng(0), TALL_ROWS)
            samples = [train for train, _ in folds[:3]]
        usual = Boosting.usual(self._cases.n_rows)
        settings = replace(usual, max_rounds=_RANKING_ROUNDS, learning_rate=_RANKING_RATE)
        binned = BinnedCases(self._cases, self._cases.target.weights, settings)
        return self._eliminated(binned.gains(samples), lambda n: n // (2 if n > 48 else 4))

    def _eliminated(
        self, gains_of: Callable[[Indices], Floats], n_dropped: Callable[[int], int]
    ) -> Indices:
        ranking = np.searchsorted(self._seen, self.alone[: len(self._seen)])
        n_left = len(ranking)
        while n_left > 1:
            left = ranking[:n_left]
            gains = np.where(self._fixed[left], np.inf, gains_of(left))
            ranking[:n_left] = left[np.argsort(-gains, kind="stable")]
            n_left -= max(1, n_dropped(n_left))
        return self._completed(ranking)

    def by_ridge(self, knots: Knots) -> Indices:
        """Rank by recursive elimination on a ridge model."""
        return self._completed(self._scan(knots).ridge_ranking(self._fixed))

    def by_forward(self, knots: Knots, n_steps: int) -> Indices:
        """Give the first columns that forward selection takes."""
        return self._seen[self._scan(knots).order(n_steps, start=np.flatnonzero(self._fixed))]

    def best_subsets(self, knots: Knots, max_size: int) -> list[Indices]:
        """Give the subset of each size that fits the training rows best."""
        return [self._seen[subset] for subset in self._scan(knots).forward(max_size)]

    def additions(self, knots: Knots, columns: Indices) -> Indices:
        """Order the other columns by how much they would add to these."""
        gains = self._scan(knots).additions(np.flatnonzero(np.isin(self._seen, columns)))
        return self._seen[np.argsort(-gains, kind="stable")]

    def removals(self, knots: Knots, columns: Indices) -> Indices:
        """Order these columns by how little they would be missed."""
        inside = np.flatnonzero(np.isin(self._seen, columns))
        if not len(inside):
            return inside
        return self._seen[inside[np.argsort(self._scan(knots).removals(inside), kind="stable")]]

    def _scan(self, knots: Knots) -> Scan:
        if knots not in self._scans:
            self._scans[knots] = Scan(self._cases, knots, True, self._cases.target.weights)
        return self._scans[knots]

    def _completed(self, ranking: Indices) -> Indices:
        return np.concatenate([self._seen[ranking], self.alone[len(self._seen) :]])


def fused(rankings: Sequence[Indices]) -> Indices:
    """Rank by the sum of reciprocal ranks, which is steadier than any one ranking."""
    places = np.concatenate([np.arange(len(one)) for one in rankings])
    sums = np.bincount(np.concatenate(rankings), 1 / (_RANK_OFFSET + places))
    return np.argsort(-sums, kind="stable")[: np.count_nonzero(sums)]


@dataclass(frozen=True)
class Proposals:
    """What a guided search tries. Earlier rankings are trusted more.

    `additions` and `removals` order the columns to add to a subset, or to drop from it.
    """

    rankings: Sequence[Indices]
    subsets: Sequence[Indices] = ()
    additions: Callable[[Indices], Indices] | None = None
    removals: Callable[[Indices], Indices] | None = None

    @classmethod
    def of(cls, guide: Guide, knots: Knots, rankings: Sequence[Indices], max_size: int) -> Self:
        additions, removals = partial(guide.additions, knots), partial(guide.removals, knots)
        return cls(rankings, guide.best_subsets(knots, max_size), additions, removals)
