"""C4.5: pruning a tree by its pessimistic errors."""

import math

import numpy as np

from deap_fs.kernels._arrays import Floats
from deap_fs.kernels._c45_divide import Visit, divide, gather, tally
from deap_fs.kernels._c45_grow import compact
from deap_fs.kernels._c45_layout import COLUMN, COUNTS, FIRST, SIZE, WIDTH, Training
from deap_fs.kernels._compile import kernel

PRUNING_SLACK = 0.1


@kernel
def pessimistic_errors(size: float, errors: float, confidence: float, z: float) -> float:
    """The upper confidence limit of a leaf's errors. `z` is the deviate for `confidence`."""
    if errors < 1e-6:
        return errors + size * (1 - confidence ** (1 / size))
    counted = 1.0 if errors < 0.9999 else errors
    f = counted + 0.5
    if f >= size:
        extra = 0.67 * (size - counted)
    else:
        spread = math.sqrt(z * z * (f * (1 - f / size) + z * z / 4))
        extra = size * (f + z * z / 2 + spread) / (size + z * z) - counted
    if errors < 0.9999:
        none = size * (1 - confidence ** (1 / size))
        extra = none + errors * (extra - none)
    return errors + extra


@kernel
def prune(data: Training, grown: Floats, confidence: float, z: float) -> tuple[Floats, float]:
    """Return the pruned tree and its estimated number of errors."""
    nodes, n_rows, values, labels = compact(grown), len(data.labels), data.values, data.labels
    lists, weights = np.empty((1, n_rows), np.uint32), np.empty(n_rows)
    for row in range(n_rows):
        lists[0, row], weights[row] = row, 1.0
    branch, unsorted = np.empty(n_rows, np.uint32), np.empty(0, np.intp)
    estimate, probe = np.zeros(len(nodes)), np.zeros(nodes.shape[1])
    heaviest = np.zeros(len(nodes), np.intp)  # Set while a node's branches are being pruned.
    complete = True
    for index in range(len(nodes)):
        column = int(nodes[index, COLUMN])
        if nodes[index, WIDTH] and np.isnan(values[column, data.order[column, -1]]):
            complete = False
    visits = [Visit(0, 0, n_rows, 0, 0, 1.0, n_rows)]
    while visits:
        visit = visits.pop()
        lists, weights, start, stop = gather(visit, lists, weights, values, unsorted)
        index, node, free = visit.node, nodes[visit.node], max(visit.free, stop)
        again = Visit(index, start, stop, 0, 0, 1.0, free)
        if not heaviest[index]:
            for field in range(COUNTS, len(node)):
                node[field] = 0.0
            errors = tally(node, labels, lists, weights, start, stop)
            estimate[index] = pessimistic_errors(node[SIZE], errors, confidence, z)
            if node[WIDTH]:
                visits.append(again)
                heaviest[index] = divide(
                    node, values, lists, weights, start, stop, free, branch, visits
                )
            continue

        big, heaviest[index] = heaviest[index], 0
        as_leaf, as_tree, as_branch = estimate[index], 0.0, 0.0
        for child in range(int(node[FIRST]), int(node[FIRST] + node[WIDTH])):
            as_tree += estimate[child]
        trials = [Visit(big, start, stop, 0, 0, 1.0, free)]
        if complete:
            # With nothing missing, the branch's own cases stay where they are: send the others.
            low, as_branch = start, estimate[big]
            for child in range(int(node[FIRST]), big):
                low += int(nodes[child, SIZE])
            trials[0] = Visit(big, start, low, low + int(nodes[big, SIZE]), stop, 1.0, free)
        while trials:
            trial = trials.pop()
            lists, weights, low, high = gather(trial, lists, weights, values, unsorted)
            test = nodes[trial.node]
            if test[WIDTH]:
                divide(test, values, lists, weights, low, high, trial.free, branch, trials)
                continue
            for field in range(SIZE, len(probe)):
                probe[field] = test[field] if complete else 0.0
            errors = tally(probe, labels, lists, weights, low, high)
            as_branch += pessimistic_errors(probe[SIZE], errors, confidence, z)
            as_branch -= estimate[trial.node] if complete else 0.0

        if as_leaf <= min(as_branch, as_tree) + PRUNING_SLACK:
            node[WIDTH] = 0
        elif as_branch <= as_tree + PRUNING_SLACK:
            for field in range(SIZE):
                node[field] = nodes[big, field]
            visits.append(again)
        else:
            estimate[index] = as_tree
    return compact(nodes), estimate[0]
