"""Growing a regression tree, a level at a time, in the layout of a C4.5 tree.

A node has its mean in place of a class, and its sum of squared deviations in place of the counts.
"""

import numpy as np

from deap_fs.kernels._arrays import Floats, Indices, Singles
from deap_fs.kernels._c45_layout import COLUMN, COUNTS, FIRST, LABEL, SIZE, THRESHOLD, TIE, WIDTH
from deap_fs.kernels._compile import kernel

MEAN, SQUARES = LABEL, COUNTS

_MAX_DEPTH = 64
_VARIANCES_A_BRANCH = 2.0
"""What each further branch must save, as in Mallows' Cp. It offsets the luck of many categories."""


@kernel
def grow_regression(
    values: Singles,
    order: Indices,
    n_categories: Indices,
    target: Floats,
    columns: Indices,
    min_cases: int,
    min_split: int,
) -> Floats:
    """Return `nodes[node, field]` for `values[column, row]`, sorted by `order[column, rank]`.

    A node of at least `min_split` rows takes the test that saves the most squared error among the
    rows that have the value; of equals, the first. The other rows follow the largest branch.
    """
    nodes, first, n_nodes = np.zeros((64, SQUARES + 1)), 0, 1
    slots = np.zeros(len(target), np.intp)  # Each row's node within the level, or -1 in a leaf.
    for depth in range(_MAX_DEPTH + 1):
        level = nodes[first:n_nodes]
        residuals = _summarise(level, slots, target)
        for row in range(len(slots)):
            if slots[row] >= 0 and (level[slots[row], SIZE] < min_split or depth == _MAX_DEPTH):
                slots[row] = -1
        best = np.zeros(len(level))
        for column in columns:
            width = n_categories[column]
            gains, cuts = _scan(
                values[column], order[column], width > 0, slots, residuals, level, min_cases
            )
            for slot in range(len(level)):
                if gains[slot] > best[slot] + TIE * level[slot, SQUARES]:
                    best[slot], level[slot, COLUMN] = gains[slot], column
                    level[slot, THRESHOLD], level[slot, WIDTH] = cuts[slot], width if width else 2
        first = n_nodes
        for slot in range(len(level)):
            if level[slot, WIDTH]:
                level[slot, FIRST] = n_nodes
                n_nodes += int(level[slot, WIDTH])
        if n_nodes == first:
            break
        _send_down(level, slots, values, first, n_nodes)
        if n_nodes > len(nodes):
            old, nodes = nodes, np.zeros((2 * n_nodes, SQUARES + 1))
            for node in range(first):
                for field in range(SQUARES + 1):
                    nodes[node, field] = old[node, field]
        for node in range(first - len(level), first):
            for child in range(int(nodes[node, WIDTH])):  # An empty branch keeps this mean.
                nodes[int(nodes[node, FIRST]) + child, MEAN] = nodes[node, MEAN]
    return nodes[:n_nodes].copy()


@kernel
def _summarise(level: Floats, slots: Indices, target: Floats) -> Floats:
    """Fill in each node's size, mean and squares, and return each row's deviation from its mean."""
    sums, origins, residuals = np.zeros(len(level)), np.zeros(len(level)), np.zeros(len(target))
    for row, slot in enumerate(slots):
        if slot >= 0:
            if not level[slot, SIZE]:  # Counted from one of its values, a constant's mean is exact.
                origins[slot] = target[row]
            level[slot, SIZE] += 1
            sums[slot] += target[row] - origins[slot]
    for row, slot in enumerate(slots):
        if slot >= 0:
            level[slot, MEAN] = origins[slot] + sums[slot] / level[slot, SIZE]
            residuals[row] = target[row] - level[slot, MEAN]
            level[slot, SQUARES] += residuals[row] ** 2
    return residuals


@kernel
def _scan(
    x: Singles,
    order: Indices,
    nominal: bool,
    slots: Indices,
    residuals: Floats,
    level: Floats,
    min_cases: int,
) -> tuple[Floats, Floats]:
    """Return each node's best gain on one column, less the branches' price, and its threshold."""
    n = len(level)
    known, total, count, running = np.zeros(n), np.zeros(n), np.zeros(n), np.zeros(n)
    last, gains, cuts = np.zeros(n), np.zeros(n), np.full(n, np.nan)
    branches, large = np.zeros(n), np.zeros(n)
    for row, slot in enumerate(slots):
        if slot >= 0 and not np.isnan(x[row]):
            known[slot] += 1
            total[slot] += residuals[row]
    for row in order:
        slot = slots[row]
        if slot < 0 or np.isnan(x[row]):
            continue
        if count[slot] and x[row] != last[slot]:
            gain, rest = running[slot] ** 2 / count[slot], known[slot] - count[slot]
            if nominal:
                gains[slot] += gain
                branches[slot] += 1
                large[slot] += count[slot] >= min_cases
                count[slot] = running[slot] = 0.0
            elif count[slot] >= min_cases and rest >= min_cases:
                gain += (total[slot] - running[slot]) ** 2 / rest
                if gain > gains[slot] + TIE * level[slot, SQUARES]:
                    gains[slot], cuts[slot] = gain, (last[slot] + x[row]) / 2
                    branches[slot], large[slot] = 1, 2
        last[slot] = x[row]
        count[slot] += 1
        running[slot] += residuals[row]
    for slot in range(n):
        if nominal and count[slot]:
            gains[slot] += running[slot] ** 2 / count[slot]
            large[slot] += count[slot] >= min_cases
        if large[slot] < 2:
            gains[slot] = 0.0
            continue
        price = _VARIANCES_A_BRANCH * branches[slot] * level[slot, SQUARES] / level[slot, SIZE]
        gains[slot] -= total[slot] ** 2 / known[slot] + price
    return gains, cuts


@kernel
def _send_down(level: Floats, slots: Indices, values: Singles, first: int, stop: int) -> None:
    """Move each row to its slot in the next level, whose nodes are `first` to `stop`."""
    sizes, waiting = np.zeros(stop - first, np.intp), np.zeros(len(slots), np.bool_)
    for row, slot in enumerate(slots):
        if slot < 0 or not level[slot, WIDTH]:
            slots[row] = -1
            continue
        value, threshold = values[int(level[slot, COLUMN]), row], level[slot, THRESHOLD]
        waiting[row] = np.isnan(value)
        if not waiting[row]:
            branch = int(value if np.isnan(threshold) else value > threshold)
            slots[row] = int(level[slot, FIRST]) - first + branch
            sizes[slots[row]] += 1
    largest = np.zeros(len(level), np.intp)
    for slot in range(len(level)):
        largest[slot] = start = int(level[slot, FIRST]) - first
        for child in range(start, start + int(level[slot, WIDTH])):
            if sizes[child] > sizes[largest[slot]]:
                largest[slot] = child
    for row in range(len(slots)):
        if waiting[row]:
            slots[row] = largest[slots[row]]
