"""Do the target and the columns drift with the order of the rows, or with a date?

Sorting also makes neighbours alike. So the rows are cut into blocks within which the sort keys
hardly change, and only the autocorrelation within blocks counts.
"""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from deap_fs.doubts._scores import MAX_MARKED_CLASSES, evenly, target_scores
from deap_fs.models import BinnedCases, fit_ridge
from deap_fs.stats import by_frequency, standard_ranks
from deap_fs.tables import Cases, Floats, Indices, time_columns
from deap_fs.targets import Classes, Quantity, Target

MAX_LAG = 24
"""Seasons up to this length show at their own lag, and longer ones at lag 1."""

MIN_AUTOCORRELATION = 0.05
NEXT_ROW_Z, OTHER_LAG_Z = 2.3, 3.3
"""What the target must reach at lag 1, or at one of the many other lags."""

COLUMN_ALPHA = 0.01
"""The chance that any column seems to drift as well."""

WALK_AUTOCORRELATION = 0.75
"""A target in order may be sorted, or a walk that crossed once. Then the columns must walk too."""

MAX_MISSED_STEPS, MAX_DRIFT_LEFT = 0.5, 0.25
"""What a model may leave unexplained in a file that is only sorted. On unrelated series it misses
all of the steps; on Ames, Ionosphere and Tecator under 0.3 of them, and under 0.2 of the drift."""

_N_STRETCHES, _STRETCH_ROWS, _N_HELD_OUT = 10, 200, 5
_MAX_COLUMNS, _MAX_DATES, _MAX_KEYS = 100, 3, 10
_BLOCK_ROWS, _LONG_BLOCK = 10, 80
_NAMES_A_PERIOD = re.compile(r"(?i)(^|[\W_])(year|quarter|month|week|day|hour|period|t)$")
_ADVICE = (
    "If the rows are a series, unrelated columns will look useful and the score will be too high; "
)


def drift_doubts(cases: Cases) -> list[str]:
    if cases.time is not None:
        return []
    schema, values = cases.table.schema, cases.table.values
    timed = time_columns(schema)
    for column in np.flatnonzero(timed)[:_MAX_DATES]:
        # Rows of one date are shuffled, so that the order of the file does not show through.
        rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(values[:, column])))
        rows = rows[np.argsort(values[rows, column], kind="stable")]
        if 2 * len(rows) > cases.n_rows and (name := _drifting(cases, rows, timed)):
            return [
                f"The target and columns such as {name!r} drift with {schema.names[column]!r}. "
                f"{_ADVICE}name that column as the time with --time (time= in Python)."
            ]
    rows = np.arange(cases.n_rows)
    if (name := _drifting(cases, rows, timed)) and not _is_only_sorted(cases, timed):
        return [
            f"The target and columns such as {name!r} drift with the order of the rows. "
            f"{_ADVICE}name the time column with --time (time= in Python). If neighbouring rows "
            "share a subject or batch instead, name that with --group (groups= in Python)."
        ]
    return []


def _is_only_sorted(cases: Cases, timed: NDArray[np.bool_]) -> bool:
    """Do the columns account for the drift, so that the order cannot change the answer?

    A model that never saw a stretch of rows must predict how its neighbours differ, which a shared
    trend cannot do. And it must leave little of the target's drift in its residuals.
    """
    if not len(columns := evenly(np.flatnonzero(~timed), _MAX_COLUMNS)):
        return False
    rows = _stretches(cases, np.arange(cases.n_rows))
    cases = Cases(cases.table.take(rows, columns), _small_target(cases.target.take(rows)))
    truth, every = cases.target.residuals(), np.arange(cases.n_rows)
    splits = [(np.delete(every, test), test) for test in np.array_split(every, _N_HELD_OUT)]
    binned, columns = BinnedCases(cases), np.arange(cases.n_features)

    def linear(train: Indices, test: Indices) -> Floats:
        return fit_ridge(cases.take(train)).predict(cases.table.take(test))

    def boosted(train: Indices, test: Indices) -> Floats:
        return binned.validate(columns, train, test).outputs

    def drift(series: Floats) -> float:
        return max(float(np.vdot(series[lag:], series[:-lag])) for lag in range(1, MAX_LAG + 1))

    for model in (linear, boosted):
        left = cases.target.residuals(np.vstack([model(*split) for split in splits]))
        missed, steps = ((np.diff(one, axis=0) ** 2).sum() for one in (left, truth))
        if missed < MAX_MISSED_STEPS * steps and drift(left) < MAX_DRIFT_LEFT * drift(truth):
            return True
    return False


def _small_target(target: Target) -> Target:
    """Give the target as a number, or as its commonest classes and the rest."""
    if not target.n_classes:
        return Quantity(target.values)
    codes = np.minimum(by_frequency(target.values.astype(float)), MAX_MARKED_CLASSES)
    return Classes(codes, np.arange(max(codes.max() + 1, 2)))


def _stretches(cases: Cases, rows: Indices) -> Indices:
    """Put each group's rows together and, of a long table, keep a few evenly spaced stretches."""
    if cases.groups is not None:
        rows = rows[np.argsort(cases.groups[rows], kind="stable")]
    if len(rows) <= _N_STRETCHES * _STRETCH_ROWS:
        return rows
    starts = np.linspace(0, len(rows) - _STRETCH_ROWS, _N_STRETCHES).astype(np.intp)
    return rows[(starts[:, None] + np.arange(_STRETCH_ROWS)).ravel()]


def _drifting(cases: Cases, rows: Indices, timed: NDArray[np.bool_]) -> str | None:
    """Name the column that drifts most in this order of the rows, if the target drifts too."""
    rows = _stretches(cases, rows)
    block = np.zeros(len(rows), np.intp) if cases.groups is None else _runs(cases.groups[rows])
    target = target_scores(cases.target, rows)
    # A target that is constant within groups cannot drift within them.
    if not _target_lags(target, block):
        return None

    values, labels = cases.table.values[rows], cases.target.values[rows]
    nominal = cases.target.n_classes > 0
    in_order = _in_order(labels, block, nominal)
    block, keys = _sorted_blocks(cases, values, timed, _cut(block, labels) if in_order else block)
    if not in_order and (in_order := _in_order(labels, block, nominal)):
        block = _cut(block, labels)
    names_rows = 2 * cases.table.schema.n_categories > cases.n_rows
    columns = evenly(np.flatnonzero(~(timed | keys | names_rows)), _MAX_COLUMNS)
    if not len(columns):
        return None
    ranks = standard_ranks(values[:, columns].T).T
    if cases.target.n_classes and not in_order:
        # Where the classes take turns or come in batches, whatever predicts them does so too.
        ranks -= pd.DataFrame(ranks).groupby(labels).transform("mean").to_numpy()
    enough = -ndtri(COLUMN_ALPHA / len(columns))
    for lags in [range(1, 2)] if in_order else _target_lags(target, block):
        strength, z = _autocorrelation(ranks[:, :, None], block, lags)
        if in_order and np.median(strength) < WALK_AUTOCORRELATION:
            return None
        z[strength < MIN_AUTOCORRELATION] = 0
        # In a short table no column is sure alone, but most of them agree.
        if z.max() > enough or (len(z) > 2 and np.median(z) > NEXT_ROW_Z):
            return cases.table.schema.names[columns[z.argmax()]]
    return None


def _target_lags(target: Floats, block: Indices) -> list[range]:
    """List the lags at which the target drifts: the next row, all at once, or the best season."""
    longest = min(MAX_LAG, len(block) // 4)
    tried = [range(1, longest + 1), *(range(lag, lag + 1) for lag in range(1, longest + 1))]
    if not longest:
        return []
    sums = _lag_sums(target[:, None, :], block, tried[0])[:, :, 0]
    strength, z = _standardised(np.vstack([sums.sum(axis=0), sums]).T)
    z[strength < MIN_AUTOCORRELATION] = 0
    needed = {1: NEXT_ROW_Z, 0: OTHER_LAG_Z} | {
        int(best) + 2: OTHER_LAG_Z for best in np.argsort(-z[2:])[:1]
    }
    return [tried[place] for place, least in needed.items() if z[place] > least]


def _autocorrelation(series: Floats, block: Indices, lags: range) -> tuple[Floats, Floats]:
    return _standardised(_lag_sums(series, block, lags).sum(axis=0))


def _standardised(sums: Floats) -> tuple[Floats, Floats]:
    """Give the autocorrelation and its z score.

    The products' own squares estimate the variance, so two rare values that happen to be
    neighbours prove nothing.
    """
    products, squares, scale = sums
    return products / np.maximum(scale, 1e-9), products / np.sqrt(np.maximum(squares, 1e-9))


def _lag_sums(series: Floats, block: Indices, lags: range) -> Floats:
    """From `series[row, column, score]`, give `[lag, (products, squares, scale), column]`."""
    sizes = np.bincount(block)
    starts = np.cumsum(sizes) - sizes
    centred = series - (np.add.reduceat(series, starts) / sizes[:, None, None])[block]
    spread = np.add.reduceat((centred**2).sum(axis=2), starts)
    # What is left of a smooth function of the sort key is a tiny slope, not a series.
    varies = spread.sum(axis=0) > 0.02 * len(block)
    variance = (spread / np.maximum(sizes - 1, 1)[:, None])[block]
    # Centring m exchangeable rows gives any two of them a covariance of -variance / m.
    bias = variance / sizes[block, None]
    sums = np.empty((len(lags), 3, series.shape[1]))
    for place, lag in enumerate(lags):
        together = (block[lag:] == block[:-lag]).astype(float)
        products = np.einsum("rcs,rcs->rc", centred[lag:], centred[:-lag]) + bias[lag:]
        sums[place] = together @ products, together @ products**2, together @ variance[lag:]
    return sums * varies


def _sorted_blocks(
    cases: Cases, values: Floats, timed: NDArray[np.bool_], block: Indices
) -> tuple[Indices, NDArray[np.bool_]]:
    """Cut the blocks by each column that the rows are sorted by, and mark those columns."""
    schema, keys = cases.table.schema, np.zeros(cases.n_features, dtype=bool)
    nominal = schema.n_categories > 0
    for _ in range(_MAX_KEYS):
        steps = np.diff(values, axis=0)[block[1:] == block[:-1]]
        rises, falls = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
        n_changes = rises + falls
        likely = (rises == 0) | (falls == 0) | (n_changes < schema.n_categories * (block[-1] + 1))
        found = [
            column
            for column in np.flatnonzero(likely & (n_changes > 0) & ~keys & ~timed)[:_MAX_COLUMNS]
            if _in_order(values[:, column], block, nominal[column])
            and not _is_clock(steps[:, column], schema.names[column])
        ]
        if not found:
            break
        key = min(found, key=lambda column: n_changes[column])
        block, keys[key] = _cut(block, values[:, key]), True
    return block, keys


def _is_clock(steps: Floats, name: str) -> bool:
    counts_rows = steps[0] != 0 and np.isclose(steps, steps[0]).mean() > 0.9
    return bool(counts_rows or _NAMES_A_PERIOD.search(name))


def _in_order(cells: Floats, block: Indices, nominal: bool) -> bool:
    """Within blocks, numbers only rise or only fall, and each category comes in one run."""
    if nominal:
        pairs = block * len(cells) + pd.factorize(cells, use_na_sentinel=False)[0]
        return bool(_runs(pairs)[-1] + 1 == len(np.unique(pairs)))
    steps = np.diff(cells)[block[1:] == block[:-1]]
    return 2 * np.isnan(steps).sum() < len(steps) and not ((steps > 0).any() and (steps < 0).any())


def _cut(block: Indices, key: Floats) -> Indices:
    """Start a block at each new value of a key, or every few rows if it changes slowly."""
    run = _runs(block * len(key) + pd.factorize(key, use_na_sentinel=False)[0])
    if np.median(np.bincount(run)[run]) > 2 or np.median(np.bincount(block)[block]) < _LONG_BLOCK:
        return run
    return _runs(block * len(key) + np.arange(len(key)) // _BLOCK_ROWS)


def _runs(labels: Indices) -> Indices:
    return np.append(0, np.cumsum(labels[1:] != labels[:-1]))
