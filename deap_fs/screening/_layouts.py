"""The ways to compare rows that groups and times leave open."""

import numpy as np

from deap_fs.screening._comparison import Layout, Partition
from deap_fs.tables import Cases, Floats, Indices

_MIN_PANEL_CLUSTERS = 20
"""With fewer units or times a t test on them is too weak, and the lags must do."""


def layouts(cases: Cases) -> list[Layout]:
    """Give the layouts of cases that are sorted by group and then by time."""
    weights = cases.target.weights
    if cases.groups is not None and cases.time is not None:
        return _panel(Partition(cases.groups, weights), Partition(cases.time, weights), weights)
    if cases.groups is not None:
        groups = Partition(cases.groups, weights)
        return [Layout(groups.means, groups.mean_weights, groups.sizes), *_within(groups, weights)]
    if cases.time is not None:
        times = Partition(cases.time, weights)
        steps = np.arange(len(times))
        series = Layout(
            times.means, times.mean_weights, times.sizes, age=steps, clock=steps.astype(float)
        )
        return [series, *_within(times, weights)]
    return [Layout(np.asarray, weights)]


def _within(parts: Partition, weights: Floats | None) -> list[Layout]:
    if (parts.sizes > 1).sum() < 3:
        return []
    return [Layout(parts.deviations, weights, n_absorbed=len(parts) - 1, clusters=[parts])]


def _panel(groups: Partition, times: Partition, weights: Floats | None) -> list[Layout]:
    """Compare units with units, times with times, and rows with their unit's past."""
    n_rows, clock = len(groups.labels), times.labels.astype(float)
    shares_times = n_rows >= 2 * len(times) and len(groups) < n_rows

    def without_means(values: Floats) -> Floats:
        # Alternating projections; a balanced panel needs only the first round.
        for _ in range(0 if not shares_times else 1 if is_balanced else 6):
            values = times.deviations(groups.deviations(values))
        return groups.deviations(values)

    is_balanced = weights is None and n_rows == len(groups) * len(times)
    within = Layout(
        np.asarray,
        weights,
        n_absorbed=len(groups) - 1 + (len(times) - 1 if shares_times else 0),
        clusters=[parts for parts in (groups, times) if len(parts) >= _MIN_PANEL_CLUSTERS],
        age=_ages(groups),
        clock=clock,
        prepare=without_means,
    )
    found = [within, *_across_units(groups, clock)]
    if shares_times:
        steps = np.arange(len(times))
        found.append(
            Layout(
                lambda values: times.means(groups.deviations(values)),
                times.mean_weights,
                times.sizes,
                age=steps,
                clock=steps.astype(float),
            )
        )
    return found


def _across_units(groups: Partition, clock: Floats) -> list[Layout]:
    """Units that are seen at different times are a series themselves."""
    middles = np.bincount(groups.labels, clock) / groups.sizes
    if middles.std() <= 0.15 * clock.std():
        return [Layout(groups.means, groups.mean_weights, groups.sizes)]
    cohorts = Partition(np.round(middles).astype(np.intp), groups.mean_weights)
    steps = np.arange(len(cohorts))
    series = Layout(
        lambda values: cohorts.means(groups.means(values)),
        cohorts.mean_weights,
        np.bincount(cohorts.labels[groups.labels]),
        age=steps,
        clock=steps.astype(float),
    )
    if (cohorts.sizes > 1).sum() < 3:
        return [series]
    peers = Layout(
        lambda values: cohorts.deviations(groups.means(values)),
        groups.mean_weights,
        groups.sizes,
        n_absorbed=len(cohorts) - 1,
        clusters=[cohorts] if len(cohorts) >= _MIN_PANEL_CLUSTERS else [],
    )
    return [series, peers]


def _ages(groups: Partition) -> Indices:
    return np.arange(len(groups.labels)) - (groups.sizes.cumsum() - groups.sizes)[groups.labels]
