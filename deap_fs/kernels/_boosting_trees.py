"""Growing one tree of a booster.

Every row starts in leaf 0. A tree is a list of moves (column, old leaf, new leaf, low, high), each
of which takes the rows of the old leaf whose bin is from low to high. A split on a number is one
move, and a split on a category one for each level that goes. A move sweeps over all the rows, 64
at a time, which costs less than following each row down the tree.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deap_fs.kernels._boosting_histograms import (
    COUNT,
    GRADIENT,
    HESSIAN,
    Integers,
    best_slot,
    sort_levels,
    subtract_next,
    sum_rows,
)
from deap_fs.kernels._boosting_vectors import (
    FIELDS,
    STRIDE,
    count_bits,
    equal_bits,
    integer,
    load_cell,
    lowest_bit,
    minus,
    move_rows,
    poke,
    store_cell,
    zero_cell,
)
from deap_fs.kernels._compile import subkernel
from deap_fs.kernels._lanes import peek

Bytes = NDArray[np.uint8]

MOVE = 5
"""The numbers in a move."""

MIN_GAIN = 1e-6
"""A split must gain this share of its leaf's own score; less may be rounding."""


class Rules(NamedTuple):
    n_classes: int
    n_ordered: int  # These columns come first; the others are nominal.
    max_depth: int
    min_leaf: int
    patience: int
    learning_rate: float
    l2: float
    max_step: float


class Scratch(NamedTuple):
    gradients: NDArray[np.float32]  # [output, training row], with the spare ones of `to_cells`
    hessians: NDArray[np.float32]  # [output, training row]
    slots: NDArray[np.uint16]  # [training row, column], as `sum_rows` reads them
    cells: Integers  # [plane, training row, field]
    histograms: Integers  # [level, plane, slot, field]
    totals: Integers  # [leaf, field], the planes side by side
    leaves: Bytes  # [row]
    rows: Integers  # The rows of one leaf.
    waiting: Integers  # [level, (leaf, depth)], the leaves yet to be split
    order: Integers  # [place]
    keys: NDArray[np.float64]  # [place]


@subkernel
def apply_moves(moves: Integers, start: int, stop: int, bins: Bytes, leaves: Bytes) -> None:
    """Make these moves on `leaves[row]`, given `bins[column, row]`."""
    for at in range(start * MOVE, stop * MOVE, MOVE):
        column, old, new = peek(moves, at), peek(moves, at + 1), peek(moves, at + 2)
        low, high = peek(moves, at + 3), peek(moves, at + 4)
        for row in range(0, len(leaves), STRIDE):
            move_rows(leaves, row, bins, column * len(leaves) + row, old, new, low, high)


@subkernel
def _list_rows(leaves: Bytes, n_train: int, leaf: int, rows: Integers) -> int:
    n_rows = 0
    for first in range(0, n_train, STRIDE):
        bits = equal_bits(leaves, first, leaf)
        at = n_rows
        n_rows += count_bits(bits)
        # Writing a few rows too many, soon overwritten, saves most of the mispredicted branches.
        while at < n_rows:
            for ahead in range(8):
                poke(rows, at + ahead, first + lowest_bit(bits))
                bits &= bits - 1
            at += 8
    return n_rows


@subkernel
def _record(
    moves: Integers, index: int, column: int, old: int, new: int, low: int, high: int
) -> None:
    poke(moves, index * MOVE, column)
    poke(moves, index * MOVE + 1, old)
    poke(moves, index * MOVE + 2, new)
    poke(moves, index * MOVE + 3, low)
    poke(moves, index * MOVE + 4, high)


@subkernel
def grow_round(
    bins: Bytes,
    starts: NDArray[np.intp],
    rules: Rules,
    scratch: Scratch,
    n_outputs: int,
    scales: tuple[float, float],
    moves: Integers,
    n_moves: int,
    gains: NDArray[np.float64],
) -> tuple[int, int]:
    """Grow a tree depth first on `scratch.cells`, and add its gains to `gains[column]`.

    Its moves follow the first `n_moves`. Gives the number of leaves and the new number of moves,
    and leaves each row's leaf and each leaf's totals in `scratch`.
    """
    _, _, slots, cells, histograms, totals, leaves, rows, waiting, order, keys = scratch
    n_train, n_columns = slots.shape
    _, n_planes, n_slots, _ = histograms.shape
    gradient_scale, hessian_scale = scales
    min_leaf, spare, width = rules.min_leaf, peek(starts, n_columns), n_planes * FIELDS
    l2 = rules.l2 * hessian_scale + 1.0
    # A category has many more splits to choose from than a number, so it is held back more.
    smoothing = l2 + min_leaf * hessian_scale
    zero, level, n_leaves = integer(0), integer(0), integer(1)

    for row in range(len(leaves)):
        poke(leaves, row, 0)
    for row in range(n_train):
        poke(rows, row, row)
    sum_rows(histograms, level, starts, slots, cells, rows, n_train)
    for plane in range(n_planes):
        store_cell(totals, plane, load_cell(histograms, plane * n_slots + peek(starts, 1) - 1))
    poke(waiting, 0, 0)
    poke(waiting, 1, 0)

    while level >= 0:
        leaf, depth = integer(peek(waiting, 2 * level)), peek(waiting, 2 * level + 1)
        base, n_rows = level * n_planes * n_slots, peek(totals, leaf * width + COUNT)
        if n_rows < 2 * min_leaf:
            level -= 1
            continue
        unsplit = 0.0
        for k in range(n_outputs):
            gradient = np.float64(peek(totals, leaf * width + GRADIENT + k))
            unsplit += gradient * gradient
        unsplit /= peek(totals, leaf * width + HESSIAN) + l2

        # Column -1 stands for one scan over all the ordered columns, with missing values low.
        best, column, slot, skips = unsplit * (1 + MIN_GAIN), -2, zero, False
        for tried in range(-1, n_columns):
            start, stop, penalty = zero, peek(starts, rules.n_ordered), l2
            if tried >= 0:
                start, stop = peek(starts, tried), peek(starts, tried + 1)
            if tried >= rules.n_ordered:
                n_places = sort_levels(
                    histograms, level, start, stop, spare, n_outputs, min_leaf, smoothing, order,
                    keys,
                )  # fmt: skip
                start, stop, penalty = spare, spare + n_places, smoothing
            has_missing = tried >= 0 and peek(histograms, (base + start) * FIELDS + COUNT) > 0
            for way in range(1 if 0 <= tried < rules.n_ordered else 0, 2 if has_missing else 1):
                score, found = best_slot(
                    histograms, level, start, stop, way == 1, totals, leaf, n_outputs, min_leaf,
                    penalty,
                )  # fmt: skip
                if score > best:
                    best, column, slot, skips = score, tried, found, way == 1
        if column == -2:
            level -= 1
            continue
        if column == -1:
            column = 0
            while peek(starts, column + 1) <= slot:
                column += 1
        gain = (best - unsplit) * hessian_scale / (gradient_scale * gradient_scale)
        poke(gains, column, peek(gains, column) + gain)

        start, stop = peek(starts, column), peek(starts, column + 1)
        n_places = stop - start
        if column >= rules.n_ordered:
            n_places = sort_levels(
                histograms, level, start, stop, spare, n_outputs, min_leaf, smoothing, order, keys
            )
            start = spare
        # The rows that move are those on the side without place 0. If that place is empty here,
        # the smaller side moves, so that a missing value met later stays with the larger.
        moves_low = skips
        if peek(histograms, (base + start) * FIELDS + COUNT) == 0:
            moves_low = 2 * peek(histograms, (base + slot) * FIELDS + COUNT) < n_rows
        new = n_leaves
        n_leaves += 1
        for plane in range(n_planes):
            at, whole = base + plane * n_slots, load_cell(totals, leaf * n_planes + plane)
            skipped = load_cell(histograms, at + start) if skips else zero_cell()
            below = minus(load_cell(histograms, at + slot), skipped)
            moved = below if moves_low else minus(whole, below)
            store_cell(totals, new * n_planes + plane, moved)
            store_cell(totals, leaf * n_planes + plane, minus(whole, moved))
        low, high = (1, slot - start) if moves_low else (slot - start + 1, n_places - 1)
        first_move = n_moves
        if column < rules.n_ordered:
            _record(moves, n_moves, column, leaf, new, low, high)
            n_moves += 1
        else:
            for place in range(low, high + 1):
                chosen = integer(peek(order, place))
                _record(moves, n_moves, column, leaf, new, chosen, chosen)
                n_moves += 1
        apply_moves(moves, first_move, n_moves, bins, leaves)

        n_moved = peek(totals, new * width + COUNT)
        if depth + 1 == rules.max_depth or max(n_moved, n_rows - n_moved) < 2 * min_leaf:
            level -= 1
            continue
        smaller, larger = (new, leaf) if 2 * n_moved < n_rows else (leaf, new)
        n_listed = _list_rows(leaves, n_train, smaller, rows)
        sum_rows(histograms, level + 1, starts, slots, cells, rows, n_listed)
        subtract_next(histograms, level, spare)
        poke(waiting, 2 * level, larger)
        poke(waiting, 2 * level + 1, depth + 1)
        level += 1
        poke(waiting, 2 * level, smaller)
        poke(waiting, 2 * level + 1, depth + 1)
    return n_leaves, n_moves
