"""Telling copied rows from rows that agree by chance.

Where rows agree by chance, more still agree in all but a few columns. A copy has no such near
matches, or no more than any other row.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deap_fs.tables._cases import Cases
from deap_fs.tables._table import Floats, Indices

Hashes = NDArray[np.uint64]

N_PARTS = 4
"""A near match differs only within one of this many parts of the columns."""

COMMON = 0.5
"""A row that independent columns would produce this many times in the table is never a copy."""

TIMES_CHANCE = 4
"""Repeats must be this many times as frequent as independent columns would make them."""

MAX_CROWDING = 1.5
"""Columns count as independent up to this many times the near matches that they would give."""

_USUAL_SHARE = 0.6
_MIN_REPEATED = 7
_CHUNK_CELLS = 2**16
_MAX_COUNTED_CELLS = 2**18
_MIN_COUNTED_ROWS = 500
_MAX_FINE_COLUMNS = 8


def find_copies(cases: Cases) -> Indices | None:
    """Give each row the position of its first copy, which may be its own; None without copies.

    A copy agrees in every column, in the target and, if there is one, in the time.
    """
    values, rng = cases.table.values, np.random.default_rng(0)
    factors = rng.integers(2**63, size=cases.n_features + 2, dtype=np.uint64) * 2 + 1
    inputs = np.concatenate([cells @ factors[2:] for cells in _hashed(values)])
    if cases.time is not None:
        inputs += _hash(cases.time) * factors[1]
    whole = inputs + _hash(cases.target.values) * factors[0]
    pattern, distinct = pd.factorize(whole)
    if len(distinct) == cases.n_rows:
        return None
    rows = np.arange(cases.n_rows)
    first = np.empty(len(distinct), np.intp)
    first[pattern[::-1]] = rows[::-1]
    repeated = np.bincount(pattern) > 1
    copied = _copied(cases, first, repeated, distinct, inputs[first], factors[2:])
    return np.where(copied[pattern], first[pattern], rows) if copied.any() else None


def _copied(
    cases: Cases,
    first: Indices,
    repeated: NDArray[np.bool_],
    whole: Hashes,
    inputs: Hashes,
    factors: Hashes,
) -> NDArray[np.bool_]:
    """Mark the distinct rows, which stand at `first`, whose repeats are copies."""
    values, none = cases.table.values, np.zeros(len(first), dtype=bool)
    if len(first) ** 2 < 2 * cases.n_rows:
        return none  # A short list of kinds of row, each seen many times.
    label = pd.factorize(cases.target.values[first])[0]
    other_target = _matches(inputs) > 0
    if not cases.target.n_classes and not other_target.any():
        # A quantity that the columns determine agrees whenever they do, which proves nothing.
        label, whole = np.zeros_like(label), inputs
    n_peers = np.bincount(label)[label] - 1
    row_chance, column_chance = _chances(values, first, first[repeated], factors)
    exact = repeated & _has_fine_value(values, first)
    suspect = exact.copy()
    suspect[repeated] |= row_chance * (n_peers[repeated] + 1) < COMMON
    if not suspect.any():
        return none

    parts = _parts(cases.n_features)
    in_parts = np.vstack([cells @ (parts * factors).T for cells in _hashed(values, first)])
    near = np.array([_matches(whole - part) for part in in_parts.T])
    n_alone = (suspect & (exact | ~(near.any(axis=0) | other_target))).sum()
    by_chance = n_peers / 2 * column_chance.prod()  # Each row's part of the agreeing pairs.
    # One or two lone repeats may be luck, unless chance is out of the question.
    luck = 0 if by_chance.sum() < 1e-9 else TIMES_CHANCE * by_chance.sum() + 2
    if n_alone > luck and 2 * n_alone >= suspect.sum():
        return suspect

    # With few columns every row has near matches. If there are only as many as independent
    # columns would give, then independence also says how many rows agree by chance.
    near_chance = np.where(parts, 1, column_chance).prod(axis=1) - column_chance.prod()
    seen = np.array([np.bincount(label, matches) for matches in near]) / 2
    expected = np.outer(near_chance, np.bincount(label, n_peers)) / 2
    if seen.sum() > MAX_CROWDING * expected.sum():
        return exact
    # Where near matches are more frequent than expected in some part, exact ones will be too.
    crowding = ((seen + 2) / (expected + 2)).max(axis=0).clip(1)
    excess = np.bincount(label, suspect - TIMES_CHANCE * crowding[label] * by_chance)
    if excess.sum() > _MIN_REPEATED:
        return suspect
    return exact | (suspect & (excess > _MIN_REPEATED)[label])


def _parts(n_columns: int) -> NDArray[np.bool_]:
    """Give `[part, column]`: runs, which keep dummy columns together, and two random divisions."""
    runs, rng = np.arange(n_columns) * N_PARTS // n_columns, np.random.default_rng(0)
    divisions = runs, rng.permutation(runs), rng.permutation(runs)
    return np.array([division == part for division in divisions for part in range(N_PARTS)])


def _chances(
    values: Floats, first: Indices, asked: Indices, factors: Hashes
) -> tuple[Floats, Floats]:
    """Give the chance of each asked row, and that two distinct rows agree in each column.

    The first is the product of the shares of the row's values, as if columns were independent.
    """
    most = max(_MIN_COUNTED_ROWS, _MAX_COUNTED_CELLS // values.shape[1])
    counted = first[:: -(-len(first) // most)]
    n_bits = min((8 * len(counted) * values.shape[1]).bit_length(), 21)
    shift = np.uint64(64 - n_bits)
    slots = ((_hash(values[counted]) + 1) * factors >> shift).view(np.int64)
    counts = np.bincount(slots.ravel(), minlength=2**n_bits)
    of_rows, nothing = [], _hash(np.array([0, np.nan]))
    for cells in _hashed(values, asked):
        shares = (counts[((cells + 1) * factors >> shift).view(np.int64)] / len(counted)).clip(0, 1)
        # Rows in which nothing happened are far more frequent than independence would have it.
        empty = ((shares > _USUAL_SHARE) | np.isin(cells, nothing)).all(axis=1)
        of_rows.append(np.where(empty, 1, shares.prod(axis=1)))
    of_columns = (counts[slots].mean(axis=0) - 1) / max(len(counted) - 1, 1)
    return np.concatenate(of_rows), of_columns.clip(0, 1)


def _has_fine_value(values: Floats, first: Indices) -> NDArray[np.bool_]:
    """Mark the rows with a value of their own in a column whose digits rule out a tie."""
    marked = np.zeros(len(first), dtype=bool)
    fractional = (values[first[:20]] % 1 > 0).any(axis=0)
    for column in np.flatnonzero(fractional)[:_MAX_FINE_COLUMNS]:
        cells = values[first, column]
        gaps = np.diff(np.unique(cells[~np.isnan(cells)]))
        # Rounded values lie on a grid, and so have many gaps of the smallest size.
        if len(gaps) >= max(0.9 * len(first) - 1, 2) and np.median(gaps) > 20 * gaps.min():
            marked |= (_matches(_hash(cells)) == 0) & (cells % 1 > 0)
    return marked


def _matches(hashes: Hashes) -> Indices:
    """Count, for each entry, the others that equal it."""
    codes = pd.factorize(hashes)[0]
    return np.bincount(codes)[codes] - 1


def _hashed(values: Floats, rows: Indices | None = None) -> Iterator[Hashes]:
    """Hash the cells, a few rows at a time so that they stay in the cache."""
    step = max(_CHUNK_CELLS // values.shape[1], 1)
    for start in range(0, len(values if rows is None else rows), step):
        chunk = slice(start, start + step)
        yield _hash(values[chunk if rows is None else rows[chunk]])


def _hash(cells: NDArray[np.number]) -> Hashes:
    plain = np.add(cells, 0.0, dtype=float)  # This also turns -0.0 into 0.0.
    plain[np.isnan(plain)] = np.nan  # NaN has many bit patterns.
    bits = plain.view(np.uint64)
    bits ^= bits >> np.uint64(32)
    bits *= np.uint64(0x9E3779B97F4A7C15)
    bits ^= bits >> np.uint64(29)
    return bits
