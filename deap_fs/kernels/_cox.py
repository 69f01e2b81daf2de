"""Cox's partial likelihood, with Breslow's rule for tied times.

No row needs sorting. The distinct times of events are numbered from 1, and a row's `step` is the
last of them at which it was at risk, or 0. With one step for all rows, and counts for events,
this is Poisson regression with its intercept fitted.
"""

from typing import NamedTuple

import numpy as np

from deap_fs.kernels._arrays import Floats, Indices
from deap_fs.kernels._compile import kernel, subkernel
from deap_fs.kernels._ridge import dot

_MAX_STEPS = 200

_TOLERANCE = 1e-13
"""A fit stops when Newton's step would gain less than this for each event."""


class RiskSets(NamedTuple):
    """The rows of one fit. A row of weight 0 plays no part."""

    steps: Indices  # [row]
    weights: Floats  # [row]
    events: Floats  # [row], times the weight
    totals: Floats  # [step], the sum of `events`


@kernel
def cox_loss(logs: Floats, rows: RiskSets, risks: Floats, at_risk: Floats, hazard: Floats) -> float:
    """Give minus the log partial likelihood of the log hazards `logs[row]`, less a constant.

    It fills `risks[row]` (weight times hazard), their sums `at_risk[step]`, and the cumulative
    `hazard[step]`. A row is expected to have `risks[row] * hazard[step]` events.
    """
    steps, weights, events, totals = rows
    top, loss = -np.inf, 0.0
    for row in range(len(logs)):
        if weights[row] > 0 and logs[row] > top:
            top = logs[row]
    for step in range(len(totals)):
        at_risk[step] = 0.0
    for row in range(len(logs)):
        risks[row] = 0.0
        if weights[row] > 0:
            log = max(logs[row] - top, -300.0)  # No sum at risk may round to zero.
            risks[row] = weights[row] * np.exp(log)
            at_risk[steps[row]] += risks[row]
            loss -= events[row] * log
    for step in range(len(totals) - 1, 0, -1):
        at_risk[step - 1] += at_risk[step]
    total = 0.0
    for step in range(len(totals)):
        if totals[step] > 0:
            jump = totals[step] / at_risk[step]
            total += jump
            loss -= totals[step] * np.log(jump)
        hazard[step] = total
    return loss


@subkernel
def _step_means(
    cells: Floats, rows: RiskSets, risks: Floats, at_risk: Floats, means: Floats
) -> None:
    """Fill `means[step]`: the mean of `cells[row]` over the rows at risk, by their risks."""
    for step in range(len(means)):
        means[step] = 0.0
    for row in range(len(cells)):
        means[rows.steps[row]] += risks[row] * cells[row]
    total = 0.0
    for step in range(len(means) - 1, -1, -1):
        total += means[step]
        means[step] = total / at_risk[step] if at_risk[step] > 0 else 0.0


@kernel
def cox_factors(data: Floats, logs: Floats, rows: RiskSets) -> tuple[Floats, Floats, Floats]:
    """Give the gradient of the log likelihood, and A and B, where AA' - BB' is the information.

    `data[coordinate, row]` are the columns. The caller multiplies, with BLAS if they are many.
    """
    size, n_rows, n_steps = len(data), len(logs), len(rows.totals)
    risks, at_risk, hazard = np.empty(n_rows), np.empty(n_steps), np.empty(n_steps)
    cox_loss(logs, rows, risks, at_risk, hazard)
    roots, residuals, step_roots = np.empty(n_rows), np.empty(n_rows), np.empty(n_steps)
    for row in range(n_rows):
        expected = risks[row] * hazard[rows.steps[row]]
        roots[row], residuals[row] = np.sqrt(expected), rows.events[row] - expected
    for step in range(n_steps):
        step_roots[step] = np.sqrt(rows.totals[step])
    gradient, by_row, by_step = np.empty(size), np.empty((size, n_rows)), np.empty((size, n_steps))
    for i in range(size):
        gradient[i] = dot(data[i], residuals)
        for row in range(n_rows):
            by_row[i, row] = data[i, row] * roots[row]
        _step_means(data[i], rows, risks, at_risk, by_step[i])
        for step in range(n_steps):
            by_step[i, step] *= step_roots[step]
    return gradient, by_row, by_step


@subkernel
def _combine(data: Floats, coefficients: Floats, logs: Floats) -> None:
    for row in range(len(logs)):
        logs[row] = 0.0
    for i in range(len(data)):
        cells, coefficient = data[i], coefficients[i]
        for row in range(len(logs)):
            logs[row] += coefficient * cells[row]


@kernel
def fit_cox(
    data: Floats, rows: RiskSets, alpha: float, inverse: Floats, coefficients: Floats
) -> Floats:
    """Minimise the loss plus `alpha / 2` times the squared coefficients, and give `logs[row]`.

    This is BFGS. It starts from `coefficients` and from the `inverse` of the Hessian there, and
    changes both. A step costs rows times coordinates, where Newton's would cost their square.
    """
    size, n_rows, n_steps = len(data), len(rows.steps), len(rows.totals)
    risks, at_risk, hazard = np.empty(n_rows), np.empty(n_steps), np.empty(n_steps)
    logs, tried = np.empty(n_rows), np.empty(size)
    gradient, move, change, bent = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    enough = 0.0
    for step in range(n_steps):
        enough += _TOLERANCE * rows.totals[step]
    for i in range(size):
        move[i] = gradient[i] = 0.0
    best, slope = np.inf, 0.0
    for _ in range(_MAX_STEPS):
        for i in range(size):
            tried[i] = coefficients[i] + move[i]
        _combine(data, tried, logs)
        loss = cox_loss(logs, rows, risks, at_risk, hazard) + alpha / 2 * dot(tried, tried)
        if not loss <= best + 1e-4 * slope + enough:  # The step overshot.
            slope /= 2
            for i in range(size):
                move[i] /= 2
            continue
        for row in range(n_rows):
            risks[row] = risks[row] * hazard[rows.steps[row]] - rows.events[row]
        best = loss
        for i in range(size):
            new = dot(data[i], risks) + alpha * tried[i]
            change[i], gradient[i], coefficients[i] = new - gradient[i], new, tried[i]
        curvature = dot(change, move)
        if curvature > 0:
            for i in range(size):
                bent[i] = dot(inverse[i], change) / curvature
            scale = (1 + dot(bent, change)) / curvature
            for i in range(size):
                own = scale * move[i] - bent[i]
                for j in range(size):
                    inverse[i, j] += own * move[j] - move[i] * bent[j]
        for i in range(size):
            move[i] = -dot(inverse[i], gradient)
        slope = dot(move, gradient)
        if -slope <= enough:
            break
    _combine(data, coefficients, logs)
    return logs


@kernel
def count_pairs(order: Indices, places: Indices, ranks: Indices, weights: Floats) -> Floats:
    """For each row, sum the weights of the rows that lasted longer and those that failed sooner.

    `places[row]` is odd for an event, and a row outlasts an event if its place is higher. `order`
    sorts the places, and `ranks` number the distinct risks from 1. The answer is `[(concordant,
    comparable), row]`, where a tie in risk counts half. Sums by rank are kept in a Fenwick tree.
    """
    n_rows = len(order)
    sums, tree = np.zeros((2, n_rows)), np.empty(n_rows + 1)
    for backwards in range(2):
        for at in range(n_rows + 1):
            tree[at] = 0.0
        total, n_added = 0.0, 0
        for n_seen in range(n_rows):
            row = order[n_rows - 1 - n_seen if backwards else n_seen]
            while True:
                other = order[n_rows - 1 - n_added if backwards else n_added]
                if places[other] == places[row]:
                    break
                n_added += 1
                if backwards or places[other] % 2:
                    total += weights[other]
                    at = ranks[other]
                    while at <= n_rows:
                        tree[at] += weights[other]
                        at += at & -at
            if backwards and not places[row] % 2:
                continue
            lower = 0.0
            for at in range(ranks[row] - 1, ranks[row] + 1):
                while at > 0:
                    lower += tree[at] / 2
                    at -= at & -at
            sums[0, row] += lower if backwards else total - lower
            sums[1, row] += total
    return sums
