"""Least squares on a changing subset, with what every other column would add to it.

Column c has the coordinates `starts[c]:starts[c + 1]`, and the targets follow the last of them.
The subset's coordinates, `used`, span an orthonormal basis. `factor[i]` holds the products of its
i-th vector with every coordinate and target, so `factor[:, used]` is the subset's Cholesky factor.
Once the subset is regressed out, `blocks` holds each column's own Gram matrix, one after another,
and `cross[target]` that target's products with every coordinate and target.
"""

import numpy as np
from numpy.typing import NDArray

from deap_fs.kernels._arrays import Floats, Indices
from deap_fs.kernels._compile import in_place_kernel, kernel, subkernel

SCAN_RIDGE = 1e-11
"""Added to the Gram's diagonal, which is about 1, so that copies and constants need no care."""

MIN_PIVOT = 1e-9
"""A coordinate with less variance of its own is not counted as a degree of freedom."""


@subkernel
def _add_multiple(row: Floats, weight: float, other: Floats) -> None:
    for j in range(len(row)):
        row[j] += weight * other[j]


@subkernel
def _shift(blocks: Floats, cross: Floats, starts: Indices, vector: Floats, sign: float) -> None:
    """Take one basis vector out of the residuals (-1), or give it back (+1)."""
    for target in range(len(cross)):
        _add_multiple(cross[target], sign * vector[starts[-1] + target], vector)
    if len(blocks) == starts[-1]:
        for j in range(len(blocks)):
            blocks[j] += sign * vector[j] * vector[j]
        return
    at = 0
    for column in range(len(starts) - 1):
        own = vector[starts[column] : starts[column + 1]]
        for i in range(len(own)):
            row, weight = blocks[at : at + i + 1], sign * own[i]
            for j in range(len(row)):
                row[j] += weight * own[j]
            at += i + 1


@in_place_kernel
def add_to_factor(
    factor: Floats, size: int, first: int, blocks: Floats, cross: Floats, starts: Indices
) -> None:
    """Add the coordinates from `first` on, whose rows of the Gram matrix are `factor[size:]`."""
    for i in range(size, len(factor)):
        row, coordinate = factor[i], first + i - size
        row[coordinate] += SCAN_RIDGE
        for k in range(i):
            _add_multiple(row, -factor[k, coordinate], factor[k])
        scale = 1 / np.sqrt(max(row[coordinate], SCAN_RIDGE))
        for j in range(len(row)):
            row[j] *= scale
        row[coordinate] = 1 / scale
        _shift(blocks, cross, starts, row, -1.0)


@kernel
def drop_from_factor(
    factor: Floats, used: Indices, place: int, blocks: Floats, cross: Floats, starts: Indices
) -> None:
    """Rotate the coordinate `used[place]` into the last row of `factor`, and give that row back."""
    for i in range(place, len(used) - 1):
        upper, lower = factor[i], factor[i + 1]
        a, b = upper[used[i + 1]], lower[used[i + 1]]
        length = np.sqrt(a * a + b * b)
        cosine, sine = a / length, b / length
        for j in range(len(upper)):
            a, b = upper[j], lower[j]
            upper[j], lower[j] = cosine * a + sine * b, cosine * b - sine * a
    _shift(blocks, cross, starts, factor[len(used) - 1], 1.0)


@kernel
def find_gains(blocks: Floats, cross: Floats, starts: Indices, noise: float, out: Floats) -> None:
    """Write each column's drop in error, less `noise` for each degree of freedom, to `out`."""
    if len(blocks) == starts[-1]:
        for j in range(len(out)):
            out[j] = 0.0
        for target in range(len(cross)):
            products = cross[target]
            for j in range(len(out)):
                out[j] += products[j] * products[j]
        for j in range(len(out)):
            out[j] = out[j] / max(blocks[j], SCAN_RIDGE) - (noise if blocks[j] > MIN_PIVOT else 0.0)
        return
    widest, at = 0, 0
    for column in range(len(out)):
        widest = max(widest, starts[column + 1] - starts[column])
    # Cholesky's method, by rows. The diagonal holds reciprocals, and the last row a target.
    lower = np.empty((widest + 1, widest))
    for column in range(len(out)):
        first, width, gain = starts[column], starts[column + 1] - starts[column], 0.0
        for i in range(width):
            pivot = blocks[at + i]
            for j in range(i):
                rest = blocks[at + j]
                for k in range(j):
                    rest -= lower[i, k] * lower[j, k]
                lower[i, j] = rest = rest * lower[j, j]
                pivot -= rest * rest
            lower[i, i] = 1 / np.sqrt(max(pivot, SCAN_RIDGE))
            gain -= noise if pivot > MIN_PIVOT else 0.0
            at += i + 1
        for target in range(len(cross)):
            for j in range(width):
                rest = cross[target, first + j]
                for k in range(j):
                    rest -= lower[widest, k] * lower[j, k]
                lower[widest, j] = rest = rest * lower[j, j]
                gain += rest * rest
        out[column] = gain


@kernel
def own_directions(factor: Floats, used: Indices, bounds: Indices, ranks: Floats) -> Floats:
    """Give the directions that each member alone adds to the span, in the subset's basis.

    Member m has `used[bounds[m]:bounds[m + 1]]` and gets those rows, which are orthonormal.
    `ranks[m]` gets its degrees of freedom.
    """
    size = len(used)
    rows = np.empty((size, size))
    for i in range(size - 1, -1, -1):  # The inverse of the Cholesky factor.
        row, scale = rows[i], 1 / factor[i, used[i]]
        for j in range(size):
            row[j] = scale if j == i else 0.0
        for k in range(i + 1, size):
            _add_multiple(row[k:], -scale * factor[i, used[k]], rows[k, k:])
    for member in range(len(ranks)):
        ranks[member] = 0.0
        for i in range(bounds[member], bounds[member + 1]):  # Gram-Schmidt.
            for k in range(bounds[member], i + 1):
                product = 0.0
                for j in range(bounds[member], size):
                    product += rows[i, j] * rows[k, j]
                if k == i:
                    ranks[member] += product * MIN_PIVOT < 1
                    scale = 1 / np.sqrt(product)
                    for j in range(size):
                        rows[i, j] *= scale
                else:
                    _add_multiple(rows[i], -product, rows[k])
    return rows


@kernel
def best_replacement(
    vectors: Floats,
    blocks: Floats,
    cross: Floats,
    starts: Indices,
    noise: float,
    is_open: NDArray[np.bool_],
    bounds: Indices,
    rises: Floats,
) -> tuple[int, int, float]:
    """Find the best swap: the member to drop, the open column to add, and the gain.

    Member m alone adds `vectors[bounds[m]:bounds[m + 1]]`, and dropping it costs `rises[m]`.
    """
    their_blocks, their_cross = np.empty(len(blocks)), np.empty(cross.shape)
    gains, best_member, best_column, best_gain = np.empty(len(is_open)), -1, -1, 0.0
    for member in range(len(rises)):
        if rises[member] == np.inf:
            continue
        for j in range(len(blocks)):
            their_blocks[j] = blocks[j]
        for target in range(len(cross)):
            for j in range(cross.shape[1]):
                their_cross[target, j] = cross[target, j]
        for i in range(bounds[member], bounds[member + 1]):
            _shift(their_blocks, their_cross, starts, vectors[i], 1.0)
        find_gains(their_blocks, their_cross, starts, noise, gains)
        for column in range(len(gains)):
            if gains[column] - rises[member] > best_gain and is_open[column]:
                best_member, best_column, best_gain = member, column, gains[column] - rises[member]
    return best_member, best_column, best_gain
