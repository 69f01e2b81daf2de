"""Following an index, and scoring the cases that were retrieved."""

import numpy as np

from deap_fs.kernels._arrays import Floats, Indices, Singles
from deap_fs.kernels._c45_layout import COLUMN, FIRST, SIZE, THRESHOLD, WIDTH
from deap_fs.kernels._compile import kernel


@kernel
def descend(nodes: Floats, values: Singles, if_missing: Indices) -> Indices:
    """Return the node where each row of `values[column, row]` stops.

    A row that lacks the value a node tests goes on to `if_missing[node]`, or stops if that is 0.
    """
    stops = np.zeros(values.shape[1], np.intp)
    for row in range(len(stops)):
        node = 0
        while nodes[node, WIDTH]:
            value, threshold = values[int(nodes[node, COLUMN]), row], nodes[node, THRESHOLD]
            if not np.isnan(value):
                branch = int(value if np.isnan(threshold) else value > threshold)
                node = int(nodes[node, FIRST]) + branch
            elif if_missing[node]:
                node = if_missing[node]
            else:
                break
        stops[row] = node
    return stops


@kernel
def file_cases(nodes: Floats, values: Singles) -> tuple[Indices, Indices, Indices, Indices]:
    """Put each case in one leaf; one that lacks a tested value takes the heaviest branch.

    Return `rows, starts, sizes, parents`. The cases under a node are `rows[start : start + size]`.
    """
    parents, heaviest = np.zeros(len(nodes), np.intp), np.zeros(len(nodes), np.intp)
    for node in range(len(nodes)):
        for child in range(int(nodes[node, FIRST]), int(nodes[node, FIRST] + nodes[node, WIDTH])):
            parents[child] = node
            if not heaviest[node] or nodes[child, SIZE] > nodes[heaviest[node], SIZE]:
                heaviest[node] = child
    leaves = descend(nodes, values, heaviest)
    starts, sizes = np.zeros(len(nodes), np.intp), np.zeros(len(nodes), np.intp)
    for leaf in leaves:
        sizes[leaf] += 1
    for node in range(len(nodes) - 1, 0, -1):
        sizes[parents[node]] += sizes[node]
    rows, filled = np.zeros(len(leaves), np.intp), np.zeros(len(nodes), np.intp)
    for node in range(1, len(nodes)):
        starts[node] = starts[parents[node]] + filled[parents[node]]
        filled[parents[node]] += sizes[node]
    for row in range(len(leaves)):
        rows[starts[leaves[row]] + filled[leaves[row]]] = row
        filled[leaves[row]] += 1
    return rows, starts, sizes, parents


@kernel
def widen(stops: Indices, parents: Indices, sizes: Indices, least: int) -> Indices:
    """Move up from each node until it covers at least `least` cases, or is the root."""
    nodes = np.zeros(len(stops), np.intp)
    for query in range(len(stops)):
        node = stops[query]
        while node and sizes[node] < least:
            node = parents[node]
        nodes[query] = node
    return nodes


@kernel
def vote_error(found: Indices, labels: Indices, truth: Indices, n_classes: int) -> float:
    """The share of queries whose cases, `found[query, rank]`, vote wrong. Ties go to the first."""
    votes, wrong = np.zeros(n_classes, np.intp), 0
    for query in range(len(found)):
        winner = 0
        for rank in range(found.shape[1]):
            label = labels[found[query, rank]]
            votes[label] += 1
            if votes[label] > votes[winner] or (votes[label] == votes[winner] and label < winner):
                winner = label
        for rank in range(found.shape[1]):
            votes[labels[found[query, rank]]] = 0
        wrong += winner != truth[query]
    return wrong / len(found)


@kernel
def ranking_error(found: Indices, labels: Indices, truth: Indices, n_classes: int) -> float:
    """The share of the cases found that have the wrong class, where the r-th counts 1/r."""
    wrong = total = 0.0
    for query in range(len(found)):
        for rank in range(found.shape[1]):
            wrong += (labels[found[query, rank]] != truth[query]) / (rank + 1)
            total += 1 / (rank + 1)
    return wrong / total


@kernel
def mean_error(found: Indices, outcomes: Floats, truth: Floats, variance: float) -> float:
    """The squared error of the mean outcome of the cases found, as a share of `variance`."""
    total = 0.0
    for query in range(len(found)):
        gap = 0.0
        for rank in range(found.shape[1]):
            gap += outcomes[found[query, rank]] - truth[query]
        total += (gap / found.shape[1]) ** 2
    return total / len(found) / variance


@kernel
def ranked_squares(found: Indices, outcomes: Floats, truth: Floats, variance: float) -> float:
    """The squared error of each case found, as a share of `variance`. The r-th counts 1/r."""
    wrong = total = 0.0
    for query in range(len(found)):
        for rank in range(found.shape[1]):
            wrong += (outcomes[found[query, rank]] - truth[query]) ** 2 / (rank + 1)
            total += 1 / (rank + 1)
    return wrong / total / variance
