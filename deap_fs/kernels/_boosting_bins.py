"""Cutting numeric columns into bins. Bin 0 is for missing values."""

import numpy as np
from numpy.typing import NDArray

from deap_fs.kernels._boosting_vectors import poke
from deap_fs.kernels._compile import kernel
from deap_fs.kernels._lanes import peek

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.uint8]

MIN_STRETCH = 6
"""Among fewer distinct values than this, one gap is often the widest by far just by chance."""


@kernel
def find_edges(ordered: Floats, edges: Floats, firsts: Indices, cuts: Flags) -> None:
    """Fill the start of `edges[column, n_bins - 1]` from `ordered[column]`, sorted with NaN last.

    `firsts` and `cuts` are scratch, one longer than a column.
    """
    n_columns, n_rows = ordered.shape
    n_bins = edges.shape[1] + 1
    for column in range(n_columns):
        values = ordered[column]
        n_distinct, n_known = np.intp(0), 0
        while n_known < n_rows and peek(values, n_known) == peek(values, n_known):
            if n_known == 0 or peek(values, n_known) != peek(values, n_known - 1):
                poke(firsts, n_distinct, n_known)
                n_distinct += 1
            n_known += 1
        poke(firsts, n_distinct, n_known)
        for i in range(n_distinct):
            poke(cuts, i, n_distinct <= n_bins)
        if n_distinct > n_bins:
            per_end = 2 if n_bins >= 16 else 1 if n_bins >= 6 else 0
            _cut_quantiles(firsts, n_distinct, n_bins - 2 * per_end, cuts)
            _move_to_gaps(values, firsts, n_distinct, n_known // (2 * n_bins) + 1, cuts)
            for turn in range(2 * per_end):
                _cut_tail(values, firsts, n_distinct, n_known // n_bins + 2, turn % 2 == 1, cuts)
        n_edges = 0
        for i in range(1, n_distinct):
            if peek(cuts, i) and n_edges < n_bins - 1:
                below, above = peek(values, peek(firsts, i) - 1), peek(values, peek(firsts, i))
                middle = (below + above) / 2
                poke(edges, column * (n_bins - 1) + n_edges, middle if middle < above else below)
                n_edges += 1


@kernel
def _cut_quantiles(firsts: Indices, n_distinct: int, n_bins: int, cuts: Flags) -> None:
    """Set `cuts[i]` where a bin starts at distinct value i, whose first row is `firsts[i]`.

    A value with two bins' worth of rows gets a bin to itself, and the others share out the rest.
    """
    n_light = peek(firsts, n_distinct)
    heavy, n_heavy = 2 * n_light / n_bins, 0
    for i in range(n_distinct):
        count = peek(firsts, i + 1) - peek(firsts, i)
        if count >= heavy:
            n_heavy, n_light = n_heavy + 1, n_light - count
    n_left, filled, after_heavy = n_bins, 0, False
    for i in range(n_distinct):
        count = peek(firsts, i + 1) - peek(firsts, i)
        # Each heavy value still to come may need a cut on both sides.
        n_free = n_left - 2 * n_heavy
        full = n_free > 1 and filled > 0 and filled + count / 2 > n_light / n_free
        if i > 0 and (full or after_heavy or count >= heavy):
            poke(cuts, i, 1)
            n_left, n_light, filled = n_left - 1, n_light - filled, 0
        after_heavy = count >= heavy
        if after_heavy:
            n_heavy -= 1
        else:
            filled += count


@kernel
def _move_to_gaps(
    values: Floats, firsts: Indices, n_distinct: int, reach: int, cuts: Flags
) -> None:
    """Move a cut by up to `reach` rows, to a gap that takes up most of that stretch of values.

    Else a bin would straddle two clusters, and no tree could tell its rows apart.
    """
    for i in range(1, n_distinct):
        if not peek(cuts, i):
            continue
        low, high, first = i, i, peek(firsts, i)
        while low > 1 and first - peek(firsts, low - 1) <= reach:
            low -= 1
        while high < n_distinct - 1 and peek(firsts, high + 1) - first <= reach:
            high += 1
        if low == i or high == i or high - low < MIN_STRETCH:  # Beside a heavy value, it stays.
            continue
        span = peek(values, peek(firsts, high)) - peek(values, peek(firsts, low) - 1)
        for j in range(low, high + 1):
            if peek(values, peek(firsts, j)) - peek(values, peek(firsts, j) - 1) > span / 2:
                poke(cuts, i, 0)
                poke(cuts, j, 1)


@kernel
def _cut_tail(
    values: Floats, firsts: Indices, n_distinct: int, reach: int, top: bool, cuts: Flags
) -> None:
    """Add a cut among the outermost `reach` rows, where the gap times the rows beyond is largest.

    In a smooth tail that product is about level, so a group of far values stands out.
    """
    best, chosen = 0.0, 0
    for step in range(1, n_distinct):
        i = n_distinct - step if top else step
        first = peek(firsts, i)
        beyond = peek(firsts, n_distinct) - first if top else first
        if beyond > reach:
            break
        score = (peek(values, first) - peek(values, first - 1)) * beyond
        if score > best and not peek(cuts, i):
            best, chosen = score, i
    poke(cuts, chosen, 1)


@kernel
def find_bins(values: Floats, edges: Floats, bins: NDArray[np.uint8]) -> None:
    """bins[column, row] = 1 + the number of `edges[column]` below `values[column, row]`."""
    n_columns, n_rows = values.shape
    n_edges = edges.shape[1]
    for column in range(n_columns):
        for at in range(column * n_rows, (column + 1) * n_rows):
            value, below = peek(values, at), 0
            for edge in range(column * n_edges, (column + 1) * n_edges):
                below += peek(edges, edge) < value
            poke(bins, at, below + 1 if value == value else 0)
