"""Whether each column, taken alone, is related to the target.

Each view of a column is correlated with each view of the target, in each layout of the rows. The
column's p-value is the best of these, corrected for their number.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from deap_fs.screening._comparison import Comparison, Null
from deap_fs.screening._layouts import layouts
from deap_fs.screening._single_column import _shuffles
from deap_fs.screening._terms import covariate_terms
from deap_fs.screening._views import Views, column_views, target_views
from deap_fs.stats import Span, benjamini_hochberg, holm, with_share
from deap_fs.tables import Cases, Floats, Indices, units

N_SHUFFLES = 1999

_MAX_SHUFFLED_CELLS = 2000
"""Units times target views. Beyond this, shuffles cost too much and Holm's correction is used."""

_STEP_CELLS = 2**19


@dataclass(frozen=True)
class Relatedness:
    """The evidence on each column. A covariate has p-values of 1 and strength 0.

    Attributes
    ----------
    p_values : array
        Corrected for the number of columns.
    raw_p_values : array
        Uncorrected.
    q_values : array
        Benjamini and Hochberg's false discovery rate; NaN for a covariate.
    strength : array
        -log of the raw p-value, finite also where that underflows.
    """

    p_values: Floats
    raw_p_values: Floats
    q_values: Floats
    strength: Floats


def relatedness(
    cases: Cases, rng: np.random.Generator, covariates: Sequence[int] = ()
) -> Relatedness:
    """Test each column against the target, given the columns at the positions `covariates`."""
    test = _Test(cases, covariates)
    shuffled = test.shuffled_targets(rng)
    strength, strongest = np.zeros(cases.n_features), np.zeros(N_SHUFFLES)
    for block in test.blocks():
        np.maximum.at(strength, block.views.columns, block.strength())
        if shuffled is not None:
            block.raise_maxima(strongest, shuffled)
    strength = strength.round(9)
    raw, tested = np.exp(-strength), test.columns
    p_values, q_values = np.ones(len(raw)), np.full(len(raw), np.nan)
    p_values[tested], q_values[tested] = holm(raw[tested]), benjamini_hochberg(raw[tested])
    if shuffled is not None:
        stronger = N_SHUFFLES - np.searchsorted(np.sort(strongest), strength - 1e-7)
        max_t = (1 + stronger) / (1 + N_SHUFFLES)
        # Beyond the strongest shuffle, only the tail can say how far.
        p_values = np.maximum(np.where(stronger, max_t, np.minimum(max_t, p_values)), raw)
    return Relatedness(p_values, raw, q_values, strength)


def quick_strength(cases: Cases, covariates: Sequence[int] = ()) -> Floats:
    """Give the `strength` of `relatedness`, without any shuffles."""
    strength = np.zeros(cases.n_features)
    for block in _Test(cases, covariates).blocks():
        np.maximum.at(strength, block.views.columns, block.strength())
    return strength.round(9)


@dataclass(frozen=True)
class _Block:
    """Some views in one comparison. `shares` are those of one view with one target view."""

    views: Views
    comparison: Comparison
    residuals: Floats
    nulls: list[Null]
    shares: Floats

    def strength(self) -> Floats:
        sums = self._counted(self.residuals @ self.comparison.weighted.T)
        strength = self.comparison.strength(sums, self.nulls)
        for clusters in self.comparison.layout.clusters:
            by_cluster = self.comparison.cluster_strength(self.residuals, clusters)
            strength = np.minimum(strength, by_cluster)
        return with_share(strength.max(axis=1), self.shares)

    def raise_maxima(self, strongest: Floats, shuffled: Floats) -> None:
        """Update the best strength of each shuffle in `shuffled[target view, shuffle, row]`."""
        step = max(1, _STEP_CELLS // N_SHUFFLES)
        deviation = np.max([null.deviation for null in self.nulls], axis=0)
        for start in range(0, len(self.residuals), step):
            part = slice(start, start + step)
            for index, targets in enumerate(shuffled):
                scaled = self.residuals[part] / deviation[part, index, None]
                z = self._counted(targets @ scaled.T)
                # Tails cost more than products, so only the likely winners get theirs.
                promise = z * z + 2 * np.log(self.shares[part])
                near = promise >= promise.max(axis=1, keepdims=True) - self._slack(part, index)
                shuffle, view = np.nonzero(near)
                at = (view + start, index)
                nulls = [Null(n.deviation[at], n.skewness[at], n.kurtosis[at]) for n in self.nulls]
                strength = self.comparison.strength(z[near] * deviation[at], nulls)
                np.maximum.at(strongest, shuffle, with_share(strength, self.shares[at[0]]))

    def _slack(self, part: slice, index: int) -> float:
        """Bound how far heavy tails can move a view down the order of z²."""
        jump = max(
            np.abs(null.skewness[part, index]).max()
            + np.sqrt(np.maximum(null.kurtosis[part, index], 0)).max()
            for null in self.nulls
        )
        return 1 + 12 * jump if jump < 1 else np.inf

    def _counted(self, sums: Floats) -> Floats:
        return np.maximum(sums, 0) if self.views.learned else sums


class _Test:
    """What all columns share: the rows that count, the covariates and the target's side."""

    def __init__(self, cases: Cases, covariates: Sequence[int]) -> None:
        self.cases = cases = _counting_rows(cases)
        self.columns: Indices = np.setdiff1d(np.arange(cases.n_features), covariates)
        terms = covariate_terms(cases, covariates, int(units(cases).max()) + 1)
        self._covariates = Span.of(terms, cases.target.weights)
        self._target = target_views(cases.target, self._covariates)
        found = [Comparison(layout, self._target, terms) for layout in layouts(cases)]
        self._comparisons = [comparison for comparison in found if comparison.is_informative]

    def blocks(self) -> Iterator[_Block]:
        if not self._comparisons:
            return
        for views in column_views(self.cases, self.columns, self._covariates, self._target):
            for comparison in self._comparisons:
                residuals = comparison.residuals(views.values)
                shares = views.shares / (len(self._comparisons) * len(comparison.target))
                yield _Block(views, comparison, residuals, comparison.nulls(residuals), shares)

    def shuffled_targets(self, rng: np.random.Generator) -> Floats | None:
        """Give `[target view, shuffle, unit]`, if the units are exchangeable and few."""
        if len(self._comparisons) != 1 or len(self._covariates.basis) > 1:
            return None
        (only,) = self._comparisons
        if self.cases.time is not None or only.layout.weights is not None or only.layout.clusters:
            return None
        if only.target.size > _MAX_SHUFFLED_CELLS:
            return None
        if only.layout.sizes is None:
            orders = rng.permuted(np.tile(np.arange(only.n_rows), (N_SHUFFLES, 1)), axis=1)
        else:
            orders = next(_shuffles(only.layout.sizes, N_SHUFFLES, N_SHUFFLES, rng))
        return only.target.take(orders, axis=1)


def _counting_rows(cases: Cases) -> Cases:
    """Drop the rows of weight 0, scale the weights to mean 1, and sort by group and time."""
    if (weights := cases.target.weights) is not None:
        cases, weights = cases.take(np.flatnonzero(weights)), weights[weights > 0]
        scaled = weights / weights.mean() if np.ptp(weights) else None
        cases = replace(cases, target=replace(cases.target, weights=scaled))
    if cases.groups is not None and cases.time is not None:
        return cases.take(np.lexsort((cases.time, cases.groups)))
    return cases
