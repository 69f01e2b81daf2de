"""The rounds of histogram gradient boosting, and the scores of new rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deap_fs.kernels._arrays import Singles
from deap_fs.kernels._boosting_histograms import BLOCK, GRADIENT, HESSIAN, Integers
from deap_fs.kernels._boosting_losses import differentiate, mean_loss, to_cells
from deap_fs.kernels._boosting_trees import Bytes, Rules, Scratch, apply_moves, grow_round
from deap_fs.kernels._boosting_vectors import FIELDS, STRIDE, integer, look_up, poke
from deap_fs.kernels._compile import in_place_kernel, subkernel
from deap_fs.kernels._lanes import LANES, load, peek, store


class BoostedRows(NamedTuple):
    """The training rows and then the test rows, each filled up to a multiple of 64."""

    bins: Bytes  # [column, row]
    truth: Singles  # [row]
    weights: Singles  # [row]; those of the test rows add up to 1
    scores: Singles  # [output, row]


class Trees(NamedTuple):
    moves: Integers  # [move, 5]
    ends: NDArray[np.intp]  # [tree], the number of moves up to the end of each
    steps: Singles  # [tree, output, leaf]


def new_scratch(
    rows: BoostedRows, n_train: int, n_slots: int, n_places: int, max_depth: int
) -> Scratch:
    """Room for one call of `boost`. `n_places` is one more than any nominal column's bins."""
    (n_columns, n_rows), n_outputs = rows.bins.shape, len(rows.scores)
    n_planes = -(-(GRADIENT + n_outputs) // FIELDS)
    return Scratch(
        np.zeros((n_planes * FIELDS - GRADIENT, n_train), np.float32),
        np.empty((n_outputs, n_train), np.float32),
        np.empty((n_train, n_columns), np.uint16),
        np.empty((n_planes, n_train, FIELDS), np.int32),
        # A scan reads up to a whole vector past its last slot.
        np.empty((max_depth, n_planes, n_slots + n_places + LANES, FIELDS), np.int32),
        np.empty((2**max_depth, n_planes * FIELDS), np.int32),
        np.empty(n_rows, np.uint8),
        np.empty(n_train + STRIDE, np.int32),
        np.empty((max_depth, 2), np.int32),
        np.empty(n_places, np.int32),
        np.empty(n_places),
    )


@in_place_kernel
def gather_bins(
    bins: Bytes, columns: NDArray[np.intp], rows: NDArray[np.intp], part: Bytes
) -> None:
    """part = bins[columns][:, rows], several times as fast as NumPy does it for bytes."""
    for column in range(len(columns)):
        source, target = peek(columns, column) * bins.shape[1], column * len(rows)
        for row in range(len(rows)):
            poke(part, target + row, peek(bins, source + peek(rows, row)))


@in_place_kernel
def boost(
    rows: BoostedRows,
    starts: NDArray[np.intp],
    rules: Rules,
    scratch: Scratch,
    trees: Trees,
    max_rounds: int,
    best_scores: Singles,
    gains: NDArray[np.float64],
    room: NDArray[np.float64] | None,
) -> int:
    """Add trees to `rows.scores`, and give the number of rounds that count.

    With test rows, that is the round with their lowest loss. `best_scores[output, test row]` and
    `gains[0, column]` are from that round, and `trees` needs room for one tree only. Without test
    rows, every round counts and `trees` keeps them all. `gains[1]` is scratch, and so is `room`,
    which the losses describe.
    """
    bins, truth, weights, scores = rows
    gradients, hessians = scratch.gradients, scratch.hessians
    n_outputs, n_rows = scores.shape
    n_train, n_columns = scratch.slots.shape
    n_test = n_rows - n_train
    for column in range(n_columns):
        first = peek(starts, column) - peek(starts, column - column % BLOCK)
        for row in range(n_train):
            slot = first + peek(bins, column * n_rows + row)
            poke(scratch.slots, row * n_columns + column, 2 * slot)

    best_loss, best_round, n_moves = np.inf, 0, integer(0)
    for n_rounds in range(max_rounds + 1):
        loss = mean_loss(scores, truth, weights, rules.n_classes, n_train, room)
        if loss < best_loss or n_test == 0:
            best_loss, best_round = loss, n_rounds
            for k in range(n_outputs):
                for row in range(0, n_test, LANES):
                    store(best_scores, k * n_test + row, load(scores, k * n_rows + n_train + row))
            for column in range(n_columns):
                poke(gains, column, peek(gains, column) + peek(gains, n_columns + column))
                poke(gains, n_columns + column, 0.0)
        if n_rounds == max_rounds or n_rounds - best_round >= rules.patience:
            break
        tree = 0 if n_test else n_rounds
        n_moves = 0 if n_test else n_moves
        differentiate(scores, truth, weights, rules.n_classes, gradients, hessians, room)
        scales = to_cells(gradients, hessians, weights, scratch.cells)
        n_leaves, n_moves = grow_round(
            bins, starts, rules, scratch, n_outputs, scales, trees.moves, n_moves, gains[1]
        )
        if n_leaves == 1:  # No split gains, and the next round would find the same.
            break
        poke(trees.ends, tree, n_moves)
        steps = trees.steps[tree]
        _newton_steps(scratch.totals, scratch.leaves, n_leaves, hessians, scales, rules, steps)
        _add_steps(steps, scratch.leaves, scores)
    return best_round


@subkernel
def _newton_steps(
    totals: Integers,
    leaves: Bytes,
    n_leaves: int,
    hessians: Singles,
    scales: tuple[float, float],
    rules: Rules,
    steps: Singles,
) -> None:
    """steps[output, leaf] = -learning rate * G / (H + l2)."""
    n_outputs, n_train = hessians.shape
    width, room = totals.shape[1], steps.shape[1]
    for k in range(n_outputs):
        # The totals hold only the mean hessian, so each of several outputs sums its own.
        if n_outputs > 1:
            for leaf in range(n_leaves):
                poke(steps, k * room + leaf, 0.0)
            for row in range(n_train):
                at = k * room + peek(leaves, row)
                poke(steps, at, peek(steps, at) + peek(hessians, k * n_train + row))
        for leaf in range(n_leaves):
            hessian = peek(totals, leaf * width + HESSIAN) / scales[1]
            if n_outputs > 1:
                hessian = peek(steps, k * room + leaf)
            gradient = peek(totals, leaf * width + GRADIENT + k) / scales[0]
            step = -gradient / (hessian + rules.l2 + 1e-12)
            step = max(-rules.max_step, min(step, rules.max_step))
            poke(steps, k * room + leaf, rules.learning_rate * step)


@subkernel
def _add_steps(steps: Singles, leaves: Bytes, scores: Singles) -> None:
    n_outputs, n_rows = scores.shape
    for k in range(n_outputs):
        for row in range(0, n_rows, LANES):
            step = look_up(steps, k * steps.shape[1], leaves, row)
            store(scores, k * n_rows + row, load(scores, k * n_rows + row) + step)


@in_place_kernel
def add_trees(trees: Trees, bins: Bytes, leaves: Bytes, scores: Singles) -> None:
    """Add every tree to `scores[output, row]`, for a multiple of 64 rows. `leaves` is scratch."""
    start = integer(0)
    for tree in range(len(trees.ends)):
        for row in range(len(leaves)):
            poke(leaves, row, 0)
        apply_moves(trees.moves, start, peek(trees.ends, tree), bins, leaves)
        _add_steps(trees.steps[tree], leaves, scores)
        start = peek(trees.ends, tree)
