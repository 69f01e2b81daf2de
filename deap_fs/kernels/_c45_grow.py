"""C4.5: growing a tree."""

import numpy as np

from deap_fs.kernels._arrays import Floats, Indices
from deap_fs.kernels._c45_choose import best_test, cut_threshold
from deap_fs.kernels._c45_divide import Visit, divide, gather, tally
from deap_fs.kernels._c45_layout import (
    COLUMN,
    COUNTS,
    EPSILON,
    FIRST,
    LABEL,
    SIZE,
    THRESHOLD,
    TIE,
    WIDTH,
    Training,
)
from deap_fs.kernels._compile import kernel


@kernel
def grow(data: Training, columns: Indices, min_cases: float) -> Floats:
    """Grow the unpruned tree on these columns, which are in rising order."""
    n_rows = len(data.labels)
    lists, weights = np.empty((len(columns) + 1, n_rows), np.uint32), np.empty(n_rows)
    for row in range(n_rows):
        lists[0, row], weights[row] = row, 1.0
    averaged, any_averaged = np.empty(len(columns), np.bool_), False
    for k in range(len(columns)):
        for rank in range(n_rows):
            lists[k + 1, rank] = data.order[columns[k], rank]
        averaged[k] = data.n_categories[columns[k]] < 0.3 * n_rows
        any_averaged |= averaged[k]
    for k in range(len(columns)):
        averaged[k] |= not any_averaged

    weight, branch = np.empty(n_rows), np.empty(n_rows, np.uint32)
    nodes, n_nodes = np.zeros((64, COUNTS + data.n_classes)), 1
    visits = [Visit(0, 0, n_rows, 0, 0, 1.0, n_rows)]
    while visits:
        visit = visits.pop()
        lists, weights, start, stop = gather(visit, lists, weights, data.values, columns)
        node = nodes[visit.node]
        node[LABEL] = 0
        errors = tally(node, data.labels, lists, weights, start, stop)
        if errors <= TIE or node[SIZE] < 2 * min_cases - TIE or not len(columns):
            continue
        for place in range(start, stop):
            weight[lists[0, place]] = weights[place]
        k, cut = best_test(
            data, columns, averaged, lists, start, stop, weight, node[COUNTS:], min_cases
        )
        if k < 0:
            continue
        column, width, threshold = columns[k], data.n_categories[columns[k]], np.nan
        if not width:
            x, rows, end = data.values[column], lists[k + 1], stop - 1
            while np.isnan(x[rows[end]]):
                end -= 1
            below, above, highest = x[rows[cut]], x[rows[cut + 1]], x[rows[end]]
            width, threshold = 2, cut_threshold(x, data.order[column], below, above, highest)
        node[COLUMN], node[THRESHOLD], node[FIRST], node[WIDTH] = column, threshold, n_nodes, width
        divide(node, data.values, lists, weights, start, stop, visit.free, branch, visits)
        if n_nodes + width > len(nodes):
            old, nodes = nodes, np.zeros((2 * (n_nodes + width), nodes.shape[1]))
            for index in range(n_nodes):
                for field in range(nodes.shape[1]):
                    nodes[index, field] = old[index, field]
        for index in range(n_nodes, n_nodes + width):
            nodes[index, LABEL] = node[LABEL]
        n_nodes += width

    # A test that saves no training error is undone, from the leaves up.
    wrong = np.zeros(n_nodes)
    for index in range(n_nodes - 1, -1, -1):
        node = nodes[index]
        errors = node[SIZE] - node[COUNTS + int(node[LABEL])]
        wrong[index] = 0.0 if node[WIDTH] else errors
        for child in range(int(node[FIRST]), int(node[FIRST] + node[WIDTH])):
            wrong[index] += wrong[child]
        if wrong[index] >= errors - EPSILON:
            node[WIDTH] = 0
    return compact(nodes)


@kernel
def compact(nodes: Floats) -> Floats:
    """Copy the nodes that the root leads to, level by level."""
    kept, n_kept, index = np.zeros(len(nodes), np.intp), 1, 0
    while index < n_kept:
        for b in range(int(nodes[kept[index], WIDTH])):
            kept[n_kept] = nodes[kept[index], FIRST] + b
            n_kept += 1
        index += 1
    tree, first = np.zeros((n_kept, nodes.shape[1])), 1.0
    for index in range(n_kept):
        for field in range(COLUMN if nodes[kept[index], WIDTH] else LABEL, nodes.shape[1]):
            tree[index, field] = first if field == FIRST else nodes[kept[index], field]
        first += tree[index, WIDTH]
    return tree
