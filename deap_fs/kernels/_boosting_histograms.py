"""Summing a leaf's rows by bin, and finding the best split in those sums.

`histograms[level, plane, slot, field]` has the fields of `to_cells`. Column c owns the slots from
`starts[c]` to `starts[c + 1]`, one for each bin, and bin 0 is for missing values. The sums are
cumulative within a column, so a slot is one side of a split and the last is the whole leaf.
After the last column come spare slots, for one nominal column in sorted order.
"""

import numpy as np
from numpy.typing import NDArray

from deap_fs.kernels._boosting_vectors import (
    FIELDS,
    add_to_cell,
    lane_max,
    lane_numbers,
    load_cell,
    load_fields,
    minus,
    plus,
    poke,
    store_cell,
    zero_cell,
)
from deap_fs.kernels._compile import subkernel
from deap_fs.kernels._lanes import LANES, if_equal, if_less, peek, singles

Integers = NDArray[np.int32]

COUNT, HESSIAN, GRADIENT = 0, 1, 2
"""The first fields of a slot; the gradients of further outputs follow."""

BLOCK = 32
"""Columns are summed this many at a time, so that their slots stay in the first-level cache."""


@subkernel
def sum_rows(
    histograms: Integers,
    level: int,
    starts: NDArray[np.intp],
    slots: NDArray[np.uint16],
    cells: Integers,
    rows: Integers,
    n_rows: int,
) -> None:
    """Fill a level from the first `n_rows` of `rows`.

    `slots[row, column]` counts half cells from the first slot of the column's block.
    """
    n_train, n_columns = slots.shape
    _, n_planes, n_slots, _ = histograms.shape
    for plane in range(n_planes):
        base = (level * n_planes + plane) * n_slots
        for first in range(0, n_columns, BLOCK):
            width = min(BLOCK, n_columns - first)
            block = base + peek(starts, first)
            for slot in range(block, base + peek(starts, first + width)):
                store_cell(histograms, slot, zero_cell())
            for i in range(n_rows):
                row = peek(rows, i)
                cell = load_cell(cells, plane * n_train + row)
                at = row * n_columns + first
                for column in range(width):
                    add_to_cell(histograms, block, peek(slots, at + column), cell)
            for column in range(first, first + width):
                total = zero_cell()
                for slot in range(base + peek(starts, column), base + peek(starts, column + 1)):
                    total = plus(total, load_cell(histograms, slot))
                    store_cell(histograms, slot, total)


@subkernel
def subtract_next(histograms: Integers, level: int, n_used: int) -> None:
    """Turn a parent's sums into its larger child's; the smaller child's are on the next level."""
    _, n_planes, n_slots, _ = histograms.shape
    for plane in range(n_planes):
        base = (level * n_planes + plane) * n_slots * FIELDS
        for at in range(base, base + n_used * FIELDS):
            smaller = peek(histograms, at + n_planes * n_slots * FIELDS)
            poke(histograms, at, peek(histograms, at) - smaller)


@subkernel
def best_slot(
    histograms: Integers,
    level: int,
    start: int,
    stop: int,
    skips_first: bool,
    totals: Integers,
    leaf: int,
    n_outputs: int,
    min_leaf: int,
    l2: float,
) -> tuple[float, int]:
    """Give the largest sum of |G|² / (H + l2) over both sides of a split, and its first slot.

    One side is a slot from `start` to `stop`, less slot `start` if `skips_first`. The other is the
    rest of `totals[leaf]`. The sum is 0 if no split leaves `min_leaf` rows on each side.
    """
    _, n_planes, n_slots, _ = histograms.shape
    base = level * n_planes * n_slots
    best, where, lanes = singles(0.0), singles(0.0), lane_numbers()
    skipped = load_cell(histograms, base + start) if skips_first else zero_cell()
    whole = plus(load_cell(totals, leaf * n_planes), skipped)
    for slot in range(start, stop, LANES):
        # The other side's sums come out negated.
        n_left, h_left, g_left, _ = load_fields(histograms, base + slot, skipped)
        n_right, h_right, g_right, _ = load_fields(histograms, base + slot, whole)
        left, right = g_left * g_left, g_right * g_right
        if n_outputs > 1:
            for plane in range(n_planes):
                at = base + plane * n_slots
                less = load_cell(histograms, at + start) if skips_first else zero_cell()
                a, b, c, d = load_fields(histograms, at + slot, less)
                less = plus(load_cell(totals, leaf * n_planes + plane), less)
                e, f, g, h = load_fields(histograms, at + slot, less)
                left, right = left + d * d, right + h * h
                if plane:
                    left, right = left + (a * a + b * b + c * c), right + (e * e + f * f + g * g)
        h_left, h_right = h_left + l2, l2 - h_right
        score = (left * h_right + right * h_left) / (h_left * h_right)
        score = if_less(n_left, min_leaf, 0.0, if_less(-min_leaf, n_right, 0.0, score))
        score = if_less(lanes, stop - start, score, 0.0)
        where = if_less(best, score, lanes, where)
        best = if_less(best, score, score, best)
        lanes = lanes + LANES
    top = lane_max(best)
    return np.float64(top), start - int(lane_max(if_equal(best, top, 0.0 - where, -np.inf)))


@subkernel
def sort_levels(
    histograms: Integers,
    level: int,
    start: int,
    stop: int,
    spare: int,
    n_outputs: int,
    min_rows: int,
    smoothing: float,
    order: Integers,
    keys: NDArray[np.float64],
) -> int:
    """Lay out a nominal column's bins from slot `spare` on, sorted by G / (H + smoothing).

    Bins with under `min_rows` rows in this leaf share place 0, which a split may send either way,
    like a missing number. `order[place]` is the bin in each later place. Of several outputs, the
    one that differs most between the bins sorts them. Gives the number of places.
    """
    _, n_planes, n_slots, _ = histograms.shape
    base = level * n_planes * n_slots
    chosen, widest = GRADIENT, 0.0
    for field in range(GRADIENT, GRADIENT + n_outputs if n_outputs > 1 else 0):
        spread, g_before, h_before = 0.0, 0.0, 0.0
        at = (base + field // FIELDS * n_slots) * FIELDS + field % FIELDS
        for slot in range(start, stop):
            g = np.float64(peek(histograms, at + slot * FIELDS))
            h = np.float64(peek(histograms, (base + slot) * FIELDS + HESSIAN))
            spread += (g - g_before) * (g - g_before) / (h - h_before + smoothing)
            g_before, h_before = g, h
        spread -= g_before * g_before / (h_before + smoothing)
        if spread > widest:
            chosen, widest = field, spread

    at = (base + chosen // FIELDS * n_slots) * FIELDS + chosen % FIELDS
    n_places, n_before, g_before, h_before = 1, 0.0, 0.0, 0.0
    for slot in range(start, stop):
        n = np.float64(peek(histograms, (base + slot) * FIELDS + COUNT))
        h = np.float64(peek(histograms, (base + slot) * FIELDS + HESSIAN))
        g = np.float64(peek(histograms, at + slot * FIELDS))
        if n - n_before >= min_rows:
            key, place = (g - g_before) / (h - h_before + smoothing), n_places
            while place > 1 and peek(keys, place - 1) > key:
                poke(keys, place, peek(keys, place - 1))
                poke(order, place, peek(order, place - 1))
                place -= 1
            poke(keys, place, key)
            poke(order, place, slot - start)
            n_places += 1
        n_before, g_before, h_before = n, g, h

    for plane in range(n_planes):
        at = base + plane * n_slots
        total = load_cell(histograms, at + stop - 1)
        for place in range(n_places - 1, 0, -1):
            store_cell(histograms, at + spare + place, total)
            slot = start + peek(order, place)
            total = minus(total, load_cell(histograms, at + slot))
            if slot > start:
                total = plus(total, load_cell(histograms, at + slot - 1))
        store_cell(histograms, at + spare, total)
    return n_places
