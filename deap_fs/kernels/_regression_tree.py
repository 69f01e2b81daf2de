"""Growing a regression tree, node by node, in the layout of a C4.5 tree.

A node has its mean in place of a class, and its sum of squared deviations in place of the counts.
"""

import numpy as np
from numpy.typing import NDArray

from deap_fs.kernels._arrays import Floats, Indices, Singles
from deap_fs.kernels._c45_layout import COLUMN, COUNTS, FIRST, LABEL, SIZE, THRESHOLD, TIE, WIDTH
from deap_fs.kernels._compile import kernel, subkernel

MEAN, SQUARES = LABEL, COUNTS

_Rows = NDArray[np.uint32]  # Numba tests a signed index for being negative.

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
    # A node's rows are `lists[:, start : start + size]`: by each column, and last by number.
    lists = np.empty((len(columns) + 1, len(target)), np.uint32)
    for rank in range(len(target)):
        lists[-1, rank] = rank
    for place, column in enumerate(columns):
        for rank in range(len(target)):
            lists[place, rank] = order[column, rank]
    nodes, spans = np.zeros((64, SQUARES + 1)), [(0, len(target), 0)]
    residuals, branches = np.zeros(len(target)), np.zeros(len(target), np.uint32)
    number = -1
    while (number := number + 1) < len(spans):
        (start, stop, depth), node = spans[number], nodes[number]
        rows = lists[-1, start:stop]
        total = _summarise(node, rows, target, residuals)
        if len(rows) < min_split or depth == _MAX_DEPTH:
            continue
        best = 0.0
        for place, column in enumerate(columns):
            x, width = values[column], n_categories[column]
            known, part = _known(x, lists[place, start:stop], rows, residuals, total)
            gain, cut = _scan(x, known, width > 0, residuals, part, node, min_cases)
            if gain > best + TIE * node[SQUARES]:
                best, node[COLUMN], node[THRESHOLD], node[WIDTH] = gain, column, cut, width or 2
        if not node[WIDTH]:
            continue
        node[FIRST] = len(spans)
        sizes = _send_down(node, values[int(node[COLUMN])], rows, branches)
        # Leaves are not scanned, so they need only the last list.
        _regroup(lists[0 if max(sizes) >= min_split else -1 :], start, stop, branches, sizes)
        if len(spans) + len(sizes) > len(nodes):
            old, nodes = nodes, np.zeros((2 * (len(spans) + len(sizes)), SQUARES + 1))
            for earlier in range(len(spans)):
                for field in range(SQUARES + 1):
                    nodes[earlier, field] = old[earlier, field]
        for size in sizes:
            nodes[len(spans), MEAN] = node[MEAN]  # An empty branch keeps this mean.
            spans.append((start, start + size, depth + 1))
            start += size
    return nodes[: len(spans)].copy()


@subkernel
def _summarise(node: Floats, rows: _Rows, target: Floats, residuals: Floats) -> float:
    """Fill in a node's size, mean and squares, and its rows' deviations. Return their sum."""
    if not len(rows):
        return 0.0
    # Counted from one of its values, a constant's mean is exact.
    origin, above, total = target[rows[0]], 0.0, 0.0
    for row in rows:
        above += target[row] - origin
    node[SIZE], node[MEAN] = len(rows), origin + above / len(rows)
    for row in rows:
        residuals[row] = target[row] - node[MEAN]
        node[SQUARES] += residuals[row] ** 2
        total += residuals[row]
    return total


@kernel
def _known(
    x: Singles, ranked: _Rows, rows: _Rows, residuals: Floats, total: float
) -> tuple[_Rows, float]:
    """Return the `ranked` rows that have a value, which come first, and their residuals' sum."""
    if not np.isnan(x[ranked[-1]]):
        return ranked, total
    count, total = 0, 0.0
    for row in rows:
        if not np.isnan(x[row]):
            count, total = count + 1, total + residuals[row]
    return ranked[:count], total


@kernel
def _scan(
    x: Singles,
    ranked: _Rows,
    nominal: bool,
    residuals: Floats,
    total: float,
    node: Floats,
    min_cases: int,
) -> tuple[float, float]:
    """Return a node's best gain on one column, less the branches' price, and its threshold."""
    best, cut, running, last, tie = 0.0, np.nan, 0.0, 0.0, TIE * node[SQUARES]
    count = n_further = n_large = 0
    for rank in range(len(ranked)):
        row = ranked[rank]
        if x[row] != last and count:
            gain, rest = running**2 / count, len(ranked) - count
            if nominal:
                best, n_further, n_large = (
                    best + gain,
                    n_further + 1,
                    n_large + (count >= min_cases),
                )
                count, running = 0, 0.0
            elif count >= min_cases and rest >= min_cases:
                gain += (total - running) ** 2 / rest
                if gain > best + tie:
                    best, cut, n_further, n_large = gain, (last + x[row]) / 2, 1, 2
        last, count, running = x[row], count + 1, running + residuals[row]
    if nominal and count:
        best, n_large = best + running**2 / count, n_large + (count >= min_cases)
    if n_large < 2:
        return 0.0, cut
    price = _VARIANCES_A_BRANCH * n_further * node[SQUARES] / node[SIZE]
    return best - (total**2 / len(ranked) + price), cut


@kernel
def _send_down(node: Floats, x: Singles, rows: _Rows, branches: _Rows) -> Indices:
    """Fill in `branches[row]` by the node's test, and return the size of each branch."""
    sizes, threshold, largest = np.zeros(int(node[WIDTH]), np.intp), node[THRESHOLD], 0
    for row in rows:
        if not np.isnan(x[row]):
            branches[row] = int(x[row] if np.isnan(threshold) else x[row] > threshold)
            sizes[branches[row]] += 1
    for branch in range(len(sizes)):
        if sizes[branch] > sizes[largest]:
            largest = branch
    for row in rows:
        if np.isnan(x[row]):
            branches[row] = largest
            sizes[largest] += 1
    return sizes


@kernel
def _regroup(lists: _Rows, start: int, stop: int, branches: _Rows, sizes: Indices) -> None:
    """Sort each of `lists[:, start:stop]` by branch, keeping the order within a branch."""
    spare, ends = np.empty(stop - start, np.uint32), np.empty(len(sizes), np.uint32)
    for place in range(len(lists)):
        rows, filled = lists[place, start:stop], 0
        for branch, size in enumerate(sizes):
            ends[branch], filled = filled, filled + size
        for rank in range(len(rows)):
            branch = branches[rows[rank]]
            spare[ends[branch]] = rows[rank]
            ends[branch] += 1
        for rank in range(len(rows)):
            rows[rank] = spare[rank]
