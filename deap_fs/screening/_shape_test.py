"""The test of single columns that sees any shape, in any rows.

Each view of a column is correlated with each view of the target, in each layout of the rows. The
column's p-value is the best of these, corrected for their number.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from deap_fs.screening._comparison import Comparison, Null
from deap_fs.screening._layouts import layouts
from deap_fs.screening._pairs import PairSearch, Singles
from deap_fs.screening._shuffles import shuffles
from deap_fs.screening._terms import covariate_terms
from deap_fs.screening._views import Views, column_views, target_views
from deap_fs.stats import Span, correlation_strength, with_share
from deap_fs.tables import Cases, Floats, Indices, units

N_SHUFFLES = 1999

_MAX_SHUFFLED_CELLS = 2000
"""Units times target views. Beyond this, shuffles cost too much and Holm's correction is used."""

_STEP_VIEWS = 512
_GRID = np.linspace(0, 8, 161)


class ShapeTest:
    """What all columns share: the rows that count, the covariates and the target's side."""

    tie = 1e-5
    """Strengths this close differ by rounding alone: shuffles are summed in single precision."""

    def __init__(self, cases: Cases, covariates: Sequence[int], full: bool) -> None:
        self.cases = cases = counting_rows(cases)
        self._columns: Indices = np.setdiff1d(np.arange(cases.n_features), covariates)
        terms = covariate_terms(cases, covariates, int(units(cases).max()) + 1, steps=full)
        self._covariates = Span.of(terms, cases.target.weights)
        self._target = target_views(cases.target, self._covariates)
        found = [Comparison(layout, self._target, terms) for layout in layouts(cases)]
        self._comparisons = [comparison for comparison in found if comparison.is_informative]
        self._shuffled: Singles | None = None
        self.search = PairSearch(self._target, self._covariates) if full else None

    def draw_shuffles(self, rng: np.random.Generator) -> int:
        """Shuffle the target, if the units are exchangeable and few. Give the shuffles' number."""
        if len(self._comparisons) != 1 or len(self._covariates.basis) > 1:
            return 0
        (only,) = self._comparisons
        if self.cases.time is not None or only.layout.weights is not None or only.layout.clusters:
            return 0
        if only.target.size > _MAX_SHUFFLED_CELLS or not self.cases.target.exchangeable:
            return 0
        if only.layout.sizes is None:
            orders = rng.permuted(np.tile(np.arange(only.n_rows), (N_SHUFFLES, 1)), axis=1)
        else:
            orders = next(shuffles(only.layout.sizes, N_SHUFFLES, N_SHUFFLES, rng))
        self._shuffled = only.target.astype(np.float32).take(orders, axis=1)
        return N_SHUFFLES

    def blocks(self, source: Iterable[Views] | None = None) -> Iterator["_Block"]:
        """Yield the views of the columns, or else those of `source`, in each comparison."""
        if not self._comparisons:
            return
        for views in self._column_views() if source is None else source:
            uneven = views.uneven or not self.cases.target.exchangeable
            for comparison in self._comparisons:
                residuals = comparison.residuals(views.values)
                nulls = comparison.nulls(residuals, uneven)
                shares = views.shares / (len(self._comparisons) * len(comparison.target))
                yield _Block(views, comparison, residuals, nulls, shares, self._shuffled)

    def _column_views(self) -> Iterator[Views]:
        for views in column_views(self.cases, self._columns, self._covariates, self._target):
            if self.search is not None and views.n_factors:
                self.search.add(views)
            yield views


@dataclass(frozen=True)
class _Block:
    """Some views in one comparison.

    `shares` are those of one view with one target view. `shuffled` is `[target view, shuffle,
    row]`.
    """

    views: Views
    comparison: Comparison
    residuals: Floats
    nulls: list[Null]
    shares: Floats
    shuffled: Singles | None

    @property
    def columns(self) -> Indices:
        return self.views.columns

    def strength(self) -> Floats:
        sums = self.residuals @ self.comparison.weighted.T
        strength = self.comparison.strength(
            np.maximum(sums, 0) if self.views.learned else sums, self.nulls
        )
        for clusters in self.comparison.layout.clusters:
            by_cluster = self.comparison.cluster_strength(self.residuals, clusters)
            strength = np.minimum(strength, by_cluster)
        return with_share(strength.max(axis=1), self.shares)

    def raise_maxima(self, strongest: Floats) -> None:
        """Update the best strength of each shuffle."""
        assert self.shuffled is not None
        deviation = np.max([null.deviation for null in self.nulls], axis=0)
        for share in np.unique(self.shares)[::-1]:
            alike = np.flatnonzero(self.shares == share)
            # Tails cost more than products, and heavy tails only weaken a z score. So a view gets
            # its tail only where it would win if it were normal.
            at_most = with_share(correlation_strength(1.02 * _GRID, self.comparison.freedom), share)
            for views in np.array_split(alike, -(-len(alike) // _STEP_VIEWS)):
                for index, targets in enumerate(self.shuffled):
                    scaled = self.residuals[views] / deviation[views, index, None]
                    z = targets @ scaled.astype(np.float32).T
                    z = np.maximum(z, 0, out=z) if self.views.learned else np.abs(z, out=z)
                    largest = z.max(axis=1)
                    # Each shuffle's largest z goes first, since it rules out nearly all the others.
                    for floor in (largest, 0):
                        needed = _GRID[np.maximum(np.searchsorted(at_most, strongest) - 1, 0)]
                        live = np.flatnonzero(largest > needed)
                        cut = np.maximum(needed, floor).astype(np.float32)[live, None]
                        row, view = np.divmod(np.flatnonzero(z[live] >= cut), len(views))
                        at = (views[view], index)
                        sums = z[live[row], view] * deviation[at]
                        strength = self.comparison.strength(sums, [n.take(at) for n in self.nulls])
                        np.maximum.at(strongest, live[row], with_share(strength, share))


def counting_rows(cases: Cases) -> Cases:
    """Drop the rows of weight 0, scale the weights to mean 1, and sort by group and time."""
    if (weights := cases.target.weights) is not None:
        cases, weights = cases.take(np.flatnonzero(weights)), weights[weights > 0]
        scaled = weights / weights.mean() if np.ptp(weights) else None
        cases = replace(cases, target=replace(cases.target, weights=scaled))
    if cases.groups is not None and cases.time is not None:
        return cases.take(np.lexsort((cases.time, cases.groups)))
    return cases
