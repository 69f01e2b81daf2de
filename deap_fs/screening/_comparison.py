"""Testing the views of columns against the target's, over one set of rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from deap_fs.screening._series import serial_inflation, time_terms
from deap_fs.stats import Span, correlation_strength, normal_equivalent
from deap_fs.tables import Floats, Indices

_NEGLIGIBLE = 1e-14
"""A mean square below this is what rounding leaves of a constant."""


class Partition:
    """Rows that belong together, as a group or a time. Arrays are `[view, row]`."""

    def __init__(self, labels: Indices, weights: Floats | None) -> None:
        from scipy.sparse import csr_array

        self.labels = np.unique(labels, return_inverse=True)[1]
        self.sizes = np.bincount(self.labels)
        self._weights = np.ones(len(labels)) if weights is None else weights
        self._totals = np.bincount(self.labels, self._weights)
        self._members = csr_array((self._weights, (self.labels, np.arange(len(labels)))))
        self.mean_weights = None if weights is None else self._totals / self.sizes

    def __len__(self) -> int:
        return len(self.sizes)

    def sums(self, values: Floats) -> Floats:
        return np.ascontiguousarray((self._members @ values.T).T)

    def means(self, values: Floats) -> Floats:
        return self.sums(values) / self._totals

    def deviations(self, values: Floats) -> Floats:
        return values - self.means(values).take(self.labels, axis=1)


@dataclass(frozen=True)
class Layout:
    """Which rows are compared, and how they depend on each other.

    Attributes
    ----------
    arrange : callable
        Maps `[view, row of the table]` to `[view, row]`, by averaging or taking out means.
    weights : array or None
    sizes : array or None
        How many rows of the table each row is the mean of.
    n_absorbed : int
        The number of means that are taken out.
    clusters : sequence of Partition
        Each gives units whose sums of products are independent.
    age : array or None
        For rows in time order, how many rows of the same series come before each.
    clock : array or None
        For rows in time order, their times.
    prepare : callable
        Takes a panel's means out of arranged rows, after their lags have been taken.
    """

    arrange: Callable[[Floats], Floats]
    weights: Floats | None
    sizes: Indices | None = None
    n_absorbed: int = 0
    clusters: Sequence[Partition] = ()
    age: Indices | None = None
    clock: Floats | None = None
    prepare: Callable[[Floats], Floats] = np.asarray

    def lagged(self, arranged: Floats, lag: int) -> Floats:
        """Give the values `lag` rows earlier. A series begins by repeating its first."""
        assert self.age is not None
        return arranged.take(np.arange(len(self.age)) - np.minimum(self.age, lag), axis=1)


@dataclass(frozen=True)
class Null:
    """The deviation, skewness and excess kurtosis of `[view, target view]` sums of products."""

    deviation: Floats
    skewness: Floats
    kurtosis: Floats

    def take(self, at: tuple[Indices, int]) -> "Null":
        return Null(self.deviation[at], self.skewness[at], self.kurtosis[at])


class Comparison:
    """The target's residuals in one layout, and what their products with a view are by chance."""

    def __init__(self, layout: Layout, target: Floats, covariates: Floats) -> None:
        self.layout = layout
        target, covariates = layout.arrange(target), layout.arrange(covariates)
        terms = covariates
        if layout.clock is not None:
            is_one_series = layout.prepare is np.asarray
            drift = time_terms(layout.clock, target, is_one_series)
            terms = np.vstack([covariates, layout.lagged(covariates, 1), drift])
        self._span = span = Span.of(layout.prepare(terms), layout.weights)
        if layout.clock is not None:
            # Taken out of a column too, the target's noisy past would tie their residuals together.
            span = Span.of(layout.prepare(np.vstack([terms, _past(layout, target)])), span.weights)
        self.n_rows = target.shape[1]
        self.freedom = self.n_rows - len(span.basis) - layout.n_absorbed
        target = span.residuals(layout.prepare(target))
        self.target = target[(target**2).mean(axis=1) > _NEGLIGIBLE]
        self.weighted = self.target if layout.weights is None else self.target * layout.weights
        self._moments = self._target_moments(covariates) if self.is_informative else []

    @property
    def is_informative(self) -> bool:
        return len(self.target) > 0 and self.freedom >= 3

    def residuals(self, views: Floats) -> Floats:
        arranged = self.layout.arrange(views)
        left = self._span.residuals(self.layout.prepare(arranged))
        if self.layout.age is not None:
            last = self._span.residuals(self.layout.prepare(self.layout.lagged(arranged, 1)))
            slopes = np.vecdot(left, last) / (np.vecdot(last, last) + _NEGLIGIBLE * self.n_rows)
            left -= slopes[:, None] * last
        left[np.vecdot(left, left) < _NEGLIGIBLE * self.n_rows] = 0
        return left

    def nulls(self, residuals: Floats, uneven: bool) -> list[Null]:
        """Give the sums' distribution under each account of how the target's spread varies.

        If it is `uneven`, it may vary with the views themselves.
        """
        squares = residuals * residuals
        cubes, fourths = squares * residuals, squares * squares
        mean_square = squares.mean(axis=1, keepdims=True)
        scale = self.n_rows / self.freedom
        if self.layout.age is not None:
            scale = scale * serial_inflation(residuals, self.weighted)
        nulls = []
        if uneven:  # White's sandwich.
            deviation = np.sqrt(np.maximum(squares @ (self.weighted**2).T, 1e-100) * scale)
            nulls.append(Null(deviation, 0 * deviation, 0 * deviation))
        for second, third, excess in self._moments:
            variance = np.maximum(squares @ second.T, 1e-100)
            skewness = cubes @ third.T / variance**1.5
            kurtosis = (fourths @ excess.T - 3 * mean_square * (squares @ excess.T)) / variance**2
            nulls.append(Null(np.sqrt(variance * scale), skewness, kurtosis))
        return nulls

    def strength(self, sums: Floats, nulls: Sequence[Null]) -> Floats:
        """Give -log p under the least favourable null."""
        deviates = [normal_equivalent(sums / n.deviation, n.skewness, n.kurtosis) for n in nulls]
        return correlation_strength(np.min(deviates, axis=0), self.freedom)

    def cluster_strength(self, residuals: Floats, clusters: Partition) -> Floats:
        """Give -log p of a t test on the clusters' sums of products."""
        z = np.empty((len(residuals), len(self.target)))
        for index, view in enumerate(self.target):
            sums = clusters.sums(residuals * view)
            z[:, index] = sums.sum(axis=1) / np.sqrt(np.vecdot(sums, sums) + 1e-100)
        return correlation_strength(z, len(clusters))

    def _target_moments(self, covariates: Floats) -> list[tuple[Floats, Floats, Floats]]:
        """Give each row's second and third moment and fourth cumulant, under each account."""
        layout, nothing = self.layout, covariates[:0]
        spans = [Span.of(nothing)]
        if layout.sizes is not None and np.ptp(octave := np.frexp(layout.sizes)[1]):
            # Means of few rows vary more, in column and target alike.
            covariates = np.vstack([covariates, octave == np.unique(octave)[:, None]])
        if len(covariates):
            spans.append(Span.of(covariates))
        # Weights that depend on the target travel with it; those that depend on columns stay put.
        moments = [_smoothed_moments(self.weighted, span) for span in spans]
        weights = layout.weights
        if weights is not None and Span.of(self.target).residuals(weights[None]).std() < 1e-9:
            weights = None  # They belong to the classes.
        if weights is not None:
            second, third, excess = _smoothed_moments(self.target, Span.of(covariates, weights**2))
            moments.append((second * weights**2, third * weights**3, excess * weights**4))
        zeros = np.zeros(self.target.shape)
        if weights is not None:
            # White's sandwich, for weights that depend on both.
            moments.append((self.weighted**2, zeros, zeros))
        if layout.age is not None:
            # Calm and wild periods may be the same for a column and the target.
            nearby = [np.roll(self.weighted**2, shift, axis=1) for shift in range(-2, 3)]
            moments.append((np.mean(nearby, axis=0), zeros, zeros))
        return moments


def _smoothed_moments(target: Floats, span: Span) -> tuple[Floats, Floats, Floats]:
    squares = target * target
    second = np.maximum(span.fitted(squares), 0.02 * np.average(squares, 1, span.weights)[:, None])
    return second, span.fitted(squares * target), span.fitted(squares * squares) - 3 * second**2


def _past(layout: Layout, target: Floats) -> Floats:
    """Give the target's last 2 n^(1/3) values."""
    assert layout.age is not None
    length = layout.age.max() + 1
    n_lags = int(min(2 * length ** (1 / 3), length // 5, 40)) // max(len(target), 1)
    return np.vstack([layout.lagged(target, lag) for lag in range(1, max(n_lags, 1) + 1)])
