"""The losses of boosting and their gradients, sixteen rows at a time.

`scores[output, row]` has one output for regression (`n_classes` 0) and for two classes, and else
one for each class. `truth[row]` is a standardised target or a class. Rows come in multiples of
sixteen; those that only fill up have a weight of 0.

An `n_classes` of `POISSON` or `COX` means one output, the log of a rate or a hazard. `truth[row]`
is then a count or an event, and under `COX` the rows' steps follow, as in `_cox.py`. Only these two
have `room[rows + 2, 3]`, which is scratch. For the others it is None, which spares compiling them.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from deap_fs.kernels._arrays import Singles
from deap_fs.kernels._boosting_vectors import integer, lane_sum, split_exponent, store_fields
from deap_fs.kernels._compile import subkernel
from deap_fs.kernels._lanes import (
    LANES,
    add_to_exponent,
    doubles,
    if_equal,
    if_less,
    load,
    singles,
    store,
)

LN2 = 0.6931471805599453

POISSON, COX = -1, -2

GRID = 2.0**30
"""The gradients of a round are scaled so that their sizes add up to this, and so are the hessians.

They are then rounded to integers. Every sum is exact, so a histogram found by subtraction has no
error, however many rows there are.
"""


@subkernel
def _exp(x: Any) -> Any:
    """e**x for x <= 0. It stops at e**-30, so that no later product is a slow subnormal."""
    x = if_less(x, -30.0, -30.0, x)
    carrier = x * (1 / LN2) + 12582912.0  # Adding 1.5 * 2**23 rounds to a whole number.
    r = x - (carrier - 12582912.0) * LN2
    square = r * r
    tail = (r * (1 / 6) + 0.5) + square * ((r * (1 / 120) + 1 / 24) + square * (1 / 720))
    return add_to_exponent((r + 1.0) + square * tail, carrier)


@subkernel
def _log(x: Any) -> Any:
    """ln m = 2 atanh z, where z = (m - 1) / (m + 1) is at most 1/3."""
    m, n = split_exponent(x)
    z = (m - 1.0) / (m + 1.0)
    s = z * z
    series = (s * (2 / 3) + 2.0) + s * s * ((s * (2 / 7) + 2 / 5) + s * s * (s * (2 / 11) + 2 / 9))
    return z * series + n * LN2


@subkernel
def _expect(
    scores: Singles, truth: Singles, weights: Singles, kind: int, start: int, stop: int, room: Any
) -> float:
    """Give the loss of these rows, and leave their expected weighted events in `room[:, 2]`.

    `room[step, :2]` is for the rows at risk and the events.
    """
    size, steps = stop - start, scores.shape[1] + start
    expected, sums = room[:, 2], room
    loss = 0.0
    for row in range(size):
        score, weight = min(max(scores[0, start + row], -30.0), 30.0), weights[start + row]
        expected[row] = weight * np.exp(score)
        loss -= weight * truth[start + row] * score
        if kind == POISSON:
            loss += expected[row]
    if kind == POISSON:
        return loss
    for step in range(size + 2):
        sums[step, 0] = sums[step, 1] = 0.0
    for row in range(size):
        own = np.intp(truth[steps + row])
        sums[own, 0] += expected[row]
        sums[own, 1] += weights[start + row] * truth[start + row]
    for step in range(size, 0, -1):
        sums[step, 0] += sums[step + 1, 0]
        if sums[step, 1] > 0:
            loss += sums[step, 1] * np.log(sums[step, 0])
            sums[step, 1] /= sums[step, 0]
    for step in range(size):
        sums[step + 1, 1] += sums[step, 1]
    for row in range(size):
        expected[row] *= sums[np.intp(truth[steps + row]), 1]
    return loss


@subkernel
def mean_loss(
    scores: Singles, truth: Singles, weights: Singles, n_classes: int, start: int, room: Any
) -> float:
    """The loss of the rows from `start` on, whose weights add up to 1."""
    n_outputs, n_rows = scores.shape
    if room is not None:
        return _expect(scores, truth, weights, n_classes, start, n_rows, room)
    total = doubles(0.0)
    for row in range(start, n_rows, LANES):
        y, top = load(truth, row), load(scores, row)
        if n_classes == 0:
            loss = (top - y) * (top - y)
        else:
            # Of two classes, the first has a score of 0 that is not stored.
            implied = 1 if n_classes == 2 else 0
            own = singles(0.0)
            top = own if implied else top
            for k in range(n_outputs):
                score = load(scores, k * n_rows + row)
                top = if_less(top, score, score, top)
                own = if_equal(y, k + implied, score, own)
            if implied:
                norm = _exp(load(scores, row) - top - top) + 1.0
            else:
                norm = singles(0.0)
                for k in range(n_outputs):
                    norm = norm + _exp(load(scores, k * n_rows + row) - top)
            loss = _log(norm) + (top - own)
        total = total + doubles(loss * load(weights, row))
    return lane_sum(total)


@subkernel
def differentiate(
    scores: Singles,
    truth: Singles,
    weights: Singles,
    n_classes: int,
    gradients: Singles,
    hessians: Singles,
    room: Any,
) -> None:
    """Fill `gradients[output, training row]` and `hessians` likewise, both weighted."""
    n_outputs, n_rows = scores.shape
    n_train = gradients.shape[1]
    if room is not None:
        _expect(scores, truth, weights, n_classes, integer(0), n_train, room)
        for row in range(n_train):
            hessians[0, row] = room[row, 2]
    for row in range(0, n_train, LANES):
        y, weight, score = load(truth, row), load(weights, row), load(scores, row)
        if n_classes < 0:
            store(gradients, row, load(hessians, row) - y * weight)
        elif n_classes == 0:
            store(gradients, row, (score - y) * weight)
            store(hessians, row, weight)
        elif n_classes == 2:
            odds = _exp(if_less(score, 0.0, score, 0.0 - score))
            high = 1.0 / (odds + 1.0)
            low = odds * high
            p, q = if_less(score, 0.0, low, high), if_less(score, 0.0, high, low)
            store(gradients, row, if_equal(y, 0.0, p, 0.0 - q) * weight)
            store(hessians, row, low * high * weight)
        else:
            top, norm = score, singles(0.0)
            for k in range(n_outputs):
                score = load(scores, k * n_rows + row)
                top = if_less(top, score, score, top)
            for k in range(n_outputs):
                odds = _exp(load(scores, k * n_rows + row) - top)
                store(gradients, k * n_train + row, odds)
                norm = norm + odds
            for k in range(n_outputs):
                p = load(gradients, k * n_train + row) / norm
                store(gradients, k * n_train + row, if_equal(y, k, p - 1.0, p) * weight)
                store(hessians, k * n_train + row, p * (1.0 - p) * weight)


@subkernel
def to_cells(
    gradients: Singles, hessians: Singles, weights: Singles, cells: NDArray[np.int32]
) -> tuple[float, float]:
    """Round the derivatives into `cells[plane, row, field]`; give their steps to the unit.

    A row's fields, four to a plane, are 1 (0 if it has no weight), its mean hessian, and its
    gradient for each output. `gradients` has further outputs, all 0, that fill the last plane.
    """
    n_outputs, n_train = hessians.shape
    gradient_sum, hessian_sum = 1e-6, 1e-3
    for k in range(n_outputs):
        sizes, curvature = singles(0.0), singles(0.0)
        for at in range(k * n_train, (k + 1) * n_train, LANES):
            gradient = load(gradients, at)
            sizes = sizes + if_less(gradient, 0.0, 0.0 - gradient, gradient)
            curvature = curvature + load(hessians, at)
        gradient_sum = max(gradient_sum, np.float64(lane_sum(sizes)))
        hessian_sum += lane_sum(curvature) / n_outputs
    gradient_scale, hessian_scale = GRID / gradient_sum, GRID / hessian_sum
    for plane in range(len(cells)):
        for row in range(0, n_train, LANES):
            at = 4 * plane * n_train + row
            if plane == 0:
                first, second = if_less(0.0, load(weights, row), 1.0, 0.0), load(hessians, row)
                for k in range(1, n_outputs):
                    second = second + load(hessians, k * n_train + row)
                second = second * (hessian_scale / n_outputs)
            else:
                first = load(gradients, at - 2 * n_train) * gradient_scale
                second = load(gradients, at - n_train) * gradient_scale
            third = load(gradients, at) * gradient_scale
            fourth = load(gradients, at + n_train) * gradient_scale
            store_fields(cells, plane * n_train + row, first, second, third, fourth)
    return gradient_scale, hessian_scale
