"""The held-out squared error of ridge regression, for a batch of masks.

Each subset is factorised afresh, so its value cannot depend on what was scored before. In every
matrix the targets follow the coordinates, and column c has the coordinates `starts[c]:starts[c+1]`.
"""

import numpy as np
from numpy.typing import NDArray

from deap_fs.kernels._arrays import Floats, Indices
from deap_fs.kernels._compile import kernel, subkernel


@subkernel
def _list_coordinates(mask: NDArray[np.bool_], starts: Indices, used: Indices) -> int:
    """Write the mask's coordinates and then the targets to `used`, and count the former."""
    size = 0
    for column in range(len(mask)):
        if mask[column]:
            for coordinate in range(starts[column], starts[column + 1]):
                used[size] = coordinate
                size += 1
    for target in range(len(used) - starts[-1]):
        used[size + target] = starts[-1] + target
    return size


@subkernel
def _subtract(row: Floats, factor: float, other: Floats) -> None:
    for j in range(len(row)):
        row[j] -= factor * other[j]


@subkernel
def _solve(system: Floats, alpha: float) -> None:
    """Solve `[gram | right sides]` with `alpha` on the diagonal, leaving the answers on the right.

    This is Cholesky's method without square roots. It reads only the upper triangle.
    """
    size, width = system.shape
    for i in range(size):
        # The exact pivot is at least alpha, even for a copy of an earlier column.
        system[i, i] = pivot = max(system[i, i], 0.0) + alpha
        for k in range(i + 1, size):
            _subtract(system[k, k:], system[i, k] / pivot, system[i, k:])
    for target in range(size, width):
        for i in range(size - 1, -1, -1):
            rest = system[i, target]
            for k in range(i + 1, size):
                rest -= system[i, k] * system[k, target]
            system[i, target] = rest / system[i, i]


@kernel
def errors_from_grams(
    masks: NDArray[np.bool_],
    starts: Indices,
    train: Floats,
    test: Floats,
    alphas: Floats,
    bars: Floats,
) -> Floats:
    """Give each mask's mean error over the splits, up to the first that is not above its bar.

    `train[split]` and `test[split]` are Gram matrices around the training mean; the weights of the
    latter sum to 1.
    """
    errors, used = np.empty(len(masks)), np.empty(train.shape[1], np.intp)
    for number in range(len(masks)):
        size = _list_coordinates(masks[number], starts, used)
        width = size + len(used) - starts[-1]
        system, total = np.empty((size, width)), 0.0
        for split in range(len(train)):
            for i in range(size):
                for j in range(i, width):
                    system[i, j] = train[split, used[i], used[j]]
            _solve(system, alphas[split])
            for target in range(size, width):
                # |y - Xb|² = y'y + Σ b_i (b_i G_ii + 2 (Σ_{j>i} G_ij b_j - x_i'y))
                error = test[split, used[target], used[target]]
                for i in range(size):
                    row, b = test[split, used[i]], system[i, target]
                    rest = -row[used[target]]
                    for j in range(i + 1, size):
                        rest += row[used[j]] * system[j, target]
                    error += b * (b * row[used[i]] + 2 * rest)
                total += max(error, 0.0)
        errors[number] = total / len(train)
        if errors[number] <= bars[number]:
            return errors[: number + 1]
    return errors


@kernel
def errors_from_rows(
    masks: NDArray[np.bool_], starts: Indices, data: Floats, weights: Floats, alphas: Floats
) -> Floats:
    """Like `errors_from_grams`, from `data[coordinate, row]` and `weights[split, side, row]`.

    Side 0 is for training. The weights of side 1 sum to 1.
    """
    errors, used = np.empty(len(masks)), np.empty(len(data), np.intp)
    n_rows = data.shape[1]
    for number in range(len(masks)):
        size = _list_coordinates(masks[number], starts, used)
        width = size + len(used) - starts[-1]
        system, centred, total = np.empty((size, width)), np.empty((width, n_rows)), 0.0
        weighted = np.empty(n_rows)
        for split in range(len(weights)):
            train, test = weights[split, 0], weights[split, 1]
            for row in range(n_rows):
                weighted[row] = 1.0
            train_weight = dot(train, weighted)
            for i in range(width):
                cells = data[used[i]]
                mean = dot(train, cells) / train_weight
                for row in range(n_rows):
                    centred[i, row] = cells[row] - mean
            for i in range(size):
                for row in range(n_rows):
                    weighted[row] = train[row] * centred[i, row]
                for j in range(i, width):
                    system[i, j] = dot(weighted, centred[j])
            _solve(system, alphas[split])
            for target in range(size, width):
                for i in range(size):
                    _subtract(centred[target], system[i, target], centred[i])
                for row in range(n_rows):
                    total += test[row] * centred[target, row] * centred[target, row]
        errors[number] = total / len(weights)
    return errors


@subkernel
def dot(x: Floats, y: Floats) -> float:
    """Four sums run side by side, since one alone would wait for each addition."""
    a = b = c = d = 0.0
    for i in range(len(x) // 4):
        a += x[4 * i] * y[4 * i]
        b += x[4 * i + 1] * y[4 * i + 1]
        c += x[4 * i + 2] * y[4 * i + 2]
        d += x[4 * i + 3] * y[4 * i + 3]
    for i in range(len(x) // 4 * 4, len(x)):
        a += x[i] * y[i]
    return (a + b) + (c + d)
