"""C4.5: following a tree to the classes of new rows."""

import numpy as np

from deap_fs.kernels._arrays import Floats, Singles
from deap_fs.kernels._c45_layout import COLUMN, COUNTS, FIRST, LABEL, SIZE, THRESHOLD, WIDTH
from deap_fs.kernels._compile import kernel


@kernel
def class_shares(nodes: Floats, values: Singles) -> Floats:
    """Return `[row, class]` for `values[column, row]`. A missing value follows every branch."""
    shares = np.zeros((values.shape[1], nodes.shape[1] - COUNTS))
    waiting, weights = np.empty(len(nodes), np.intp), np.empty(len(nodes))
    for row in range(len(shares)):
        waiting[0], weights[0], n_waiting = 0, 1.0, 1
        while n_waiting:
            n_waiting -= 1
            index, weight = waiting[n_waiting], weights[n_waiting]
            first, width = int(nodes[index, FIRST]), int(nodes[index, WIDTH])
            size, threshold = nodes[index, SIZE], nodes[index, THRESHOLD]
            value = values[int(nodes[index, COLUMN]), row]
            if not size:
                shares[row, int(nodes[index, LABEL])] += weight
            elif not width:
                for label in range(shares.shape[1]):
                    shares[row, label] += weight * nodes[index, COUNTS + label] / size
            elif np.isnan(value):
                for child in range(first, first + width):
                    waiting[n_waiting] = child
                    weights[n_waiting] = weight * nodes[child, SIZE] / size
                    n_waiting += 1
            else:
                waiting[n_waiting] = first + int(
                    value if np.isnan(threshold) else value > threshold
                )
                n_waiting += 1
    return shares
