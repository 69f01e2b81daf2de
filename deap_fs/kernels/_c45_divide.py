"""C4.5: dividing a node's cases among its branches."""

from typing import NamedTuple

import numpy as np

from deap_fs.kernels._arrays import Floats, Indices, Singles
from deap_fs.kernels._c45_layout import (
    COLUMN,
    COUNTS,
    FIRST,
    LABEL,
    SIZE,
    THRESHOLD,
    TIE,
    WIDTH,
    Rows,
)
from deap_fs.kernels._compile import kernel, subkernel


class Visit(NamedTuple):
    """A node that is still to be processed. Its cases are two ranges of the work lists.

    The cases in `start:stop` have their full weight, and those in `missing:end` have `share` of it.
    From `free` on, the lists hold nothing that a pending node needs.
    """

    node: int
    start: int
    stop: int
    missing: int
    end: int
    share: float
    free: int


@kernel
def gather(
    visit: Visit, lists: Rows, weights: Floats, values: Singles, columns: Indices
) -> tuple[Rows, Floats, int, int]:
    """Move a node's cases into one range. Return the lists, perhaps enlarged, and the range.

    `lists[0]` goes with `weights`. `lists[k + 1]` is kept sorted by `columns[k]`, then by row.
    """
    _, start, stop, missing, end, share, free = visit
    if missing == end:
        return lists, weights, start, stop
    last = free + (stop - start) + (end - missing)
    if last > len(weights):
        old_lists, old_weights = lists, weights
        lists, weights = np.empty((len(lists), 2 * last), np.uint32), np.empty(2 * last)
        for place in range(free):
            weights[place] = old_weights[place]
            for k in range(len(lists)):
                lists[k, place] = old_lists[k, place]
    for k in range(len(lists)):
        a, b = start, missing
        for place in range(free, last):
            takes_known = a < stop
            if a < stop and b < end:
                takes_known = lists[k, a] < lists[k, b]
                if k > 0:
                    one = values[columns[k - 1], lists[k, a]]
                    other = values[columns[k - 1], lists[k, b]]
                    if one != other and not (np.isnan(one) and np.isnan(other)):
                        takes_known = one < other or np.isnan(other)
            lists[k, place] = lists[k, a if takes_known else b]
            if k == 0:
                weights[place] = weights[a] if takes_known else weights[b] * share
            a, b = a + takes_known, b + 1 - takes_known
    return lists, weights, free, last


@kernel
def divide(
    test: Floats,
    values: Singles,
    lists: Rows,
    weights: Floats,
    start: int,
    stop: int,
    free: int,
    branch: Rows,
    visits: list[Visit],
) -> int:
    """Order a stretch by branch, stably, and add a visit for each branch with a known case.

    Return the node of the heaviest branch, the last one on ties. `branch[row]` is scratch.
    """
    x, threshold, width = values[int(test[COLUMN])], test[THRESHOLD], int(test[WIDTH])
    bounds, sizes = np.zeros(width + 2, np.intp), np.zeros(width + 1)
    for place in range(start, stop):
        row = lists[0, place]
        value = x[row]
        taken = (
            width if np.isnan(value) else int(value if np.isnan(threshold) else value > threshold)
        )
        branch[row] = taken
        bounds[taken + 1] += 1
        sizes[taken] += weights[place]
    known = 0.0
    for b in range(width):
        bounds[b + 2] += bounds[b + 1]
        known += sizes[b]

    cursor, spare = np.empty(width + 1, np.uint32), np.empty(stop - start, np.uint32)
    moved = np.empty(stop - start)
    for k in range(len(lists)):
        rows = lists[k, start:stop]
        if k > 0 and width == 2 and bounds[2] == len(rows):
            # The usual case, two branches and nothing missing, needs no jump and half the copying.
            n_second = 0
            for i in range(len(rows)):
                row = rows[i]
                rows[np.uintp(i - n_second)] = spare[np.uintp(n_second)] = row
                n_second += branch[row]
            for i in range(n_second):
                rows[np.uintp(len(rows) - n_second + i)] = spare[i]
            continue
        for b in range(width + 1):
            cursor[b] = bounds[b]
        for i in range(len(rows)):
            target = cursor[branch[rows[i]]]
            cursor[branch[rows[i]]] = target + 1
            spare[target] = rows[i]
            if k == 0:
                moved[target] = weights[start + i]
        for i in range(len(rows)):
            rows[i] = spare[i]
    for i in range(stop - start):
        weights[start + i] = moved[i]

    heaviest, most = 0, 0.0
    for b in range(width):
        if bounds[b + 1] > bounds[b]:
            node, low, high = int(test[FIRST]) + b, start + bounds[b], start + bounds[b + 1]
            share = sizes[b] / known
            visits.append(
                Visit(node, low, high, start + bounds[width], stop, share, max(free, stop))
            )
            if sizes[b] >= most - TIE:
                heaviest, most = node, max(most, sizes[b])
    return heaviest


@subkernel
def tally(node: Floats, labels: Rows, lists: Rows, weights: Floats, start: int, stop: int) -> float:
    """Add cases to a node's counts and relabel it; its label wins ties. Give its errors."""
    node[SIZE] = 0.0
    for place in range(start, stop):
        node[COUNTS + labels[lists[0, place]]] += weights[place]
    best = int(node[LABEL])
    for label in range(len(node) - COUNTS):
        node[SIZE] += node[COUNTS + label]
        if node[COUNTS + label] > node[COUNTS + best] + TIE:
            best = label
    node[LABEL] = best
    return node[SIZE] - node[COUNTS + best]
