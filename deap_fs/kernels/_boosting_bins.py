"""Cutting numeric columns into bins. Bin 0 is for missing values."""

import numpy as np
from numpy.typing import NDArray

from deap_fs.kernels._arrays import Floats, Indices
from deap_fs.kernels._boosting_vectors import integer, poke
from deap_fs.kernels._compile import in_place_kernel, subkernel
from deap_fs.kernels._lanes import peek

Flags = NDArray[np.uint8]


@in_place_kernel
def find_edges(ordered: Floats, edges: Floats, firsts: Indices, cuts: Flags) -> None:
    """Fill the start of `edges[column, n_bins - 1]` from `ordered[column]`, sorted with NaN last.

    `firsts` and `cuts` are scratch, one longer than a column.
    """
    n_columns, n_rows = ordered.shape
    n_bins = edges.shape[1] + 1
    for column in range(n_columns):
        values = ordered[column]
        n_distinct, n_known = integer(0), 0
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
            reach = n_known // n_bins + 2
            n_gaps = _cut_gaps(values, firsts, n_distinct, reach, n_bins, cuts)
            _cut_quantiles(firsts, n_distinct, n_bins - 2 * per_end, n_gaps, cuts)
            for turn in range(2 * per_end):
                _cut_tail(values, firsts, n_distinct, reach, turn % 2 == 1, cuts)
        n_edges = 0
        for i in range(1, n_distinct):
            if peek(cuts, i) and n_edges < n_bins - 1:
                below, above = peek(values, peek(firsts, i) - 1), peek(values, peek(firsts, i))
                middle = (below + above) / 2
                poke(edges, column * (n_bins - 1) + n_edges, middle if middle < above else below)
                n_edges += 1


@subkernel
def _cut_gaps(
    values: Floats, firsts: Indices, n_distinct: int, reach: int, n_bins: int, cuts: Flags
) -> int:
    """Cut at the widest gaps, leaving out `reach` rows at each end, and give their number.

    Else a bin could straddle two clusters, or swallow a rare value between them. A gap counts if
    it is wider than a bin of equal width would be. A quarter of the bins may go to gaps.
    """
    last = peek(firsts, n_distinct) - reach
    for n_gaps in range(n_bins // 4):
        widest, chosen = (peek(values, last - 1) - peek(values, reach)) / n_bins, 0
        for i in range(1, n_distinct):
            first = peek(firsts, i)
            gap = peek(values, first) - peek(values, first - 1)
            if gap > widest and reach < first < last and not peek(cuts, i):
                widest, chosen = gap, i
        if chosen == 0:
            return n_gaps
        poke(cuts, chosen, 1)
    return n_bins // 4


@subkernel
def _cut_quantiles(firsts: Indices, n_distinct: int, n_bins: int, n_gaps: int, cuts: Flags) -> None:
    """Set `cuts[i]` where a bin starts at distinct value i, whose first row is `firsts[i]`.

    A value with two bins' worth of rows gets a bin to itself, and the others share out the rest.
    `n_gaps` cuts are there already.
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
        n_free = n_left - 2 * n_heavy - n_gaps
        full = n_free > 1 and filled > 0 and filled + count / 2 > n_light / n_free
        n_gaps -= peek(cuts, i)
        if i > 0 and (peek(cuts, i) or full or after_heavy or count >= heavy):
            poke(cuts, i, 1)
            n_left, n_light, filled = n_left - 1, n_light - filled, 0
        after_heavy = count >= heavy
        if after_heavy:
            n_heavy -= 1
        else:
            filled += count


@subkernel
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


@in_place_kernel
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
