"""From a table's columns to the coordinates of a linear or additive model."""

import numpy as np

from deap_fs.kernels._arrays import Floats, Indices
from deap_fs.kernels._compile import in_place_kernel, kernel

NUMBER, RAMP, MISSING, LEVEL = range(4)

GRID_POINTS = 34
"""Scores lie between -1 and 1, and a point is kept when the score has risen by 1/16."""


@kernel
def place_knots(ordered: Floats, n_ramps: int, grids: Floats, knots: Floats) -> None:
    """Map each column's values to scores of their ranks, and place knots on those scores.

    `ordered[column]` is sorted, with NaN last. `grids[column, 0]` gets some of its values and
    `grids[column, 1]` their scores; `knots[column]` gets up to `n_ramps + 1` scores. A column with
    fewer than three distinct values gets nothing.
    """
    n_rows = ordered.shape[1]
    values, counts = np.empty(n_rows), np.empty(n_rows)
    for column in range(len(ordered)):
        n_distinct, n_known = 0, 0
        for value in ordered[column]:
            if np.isnan(value):
                break
            if n_distinct == 0 or value != values[n_distinct - 1]:
                values[n_distinct], counts[n_distinct] = value, 0.0
                n_distinct += 1
            counts[n_distinct - 1] += 1
            n_known += 1
        if n_distinct < 3:
            continue
        # A common value counts for one ramp at most, so a column of mostly zeros keeps its shape.
        total = 0.0
        for i in range(n_distinct):
            counts[i] = min(counts[i], n_known / max(n_ramps, 2))
            total += counts[i]
        below, n_points, n_knots, last_ramp = 0.0, 0, 0, -1
        stride = 1 + n_distinct // 4096
        for i in range(n_distinct):
            rank = (below + counts[i] / 2) / total
            below += counts[i]
            is_end = i == 0 or i == n_distinct - 1
            ramp = int(rank * n_ramps)
            is_knot = is_end or ramp > last_ramp or n_distinct <= n_ramps + 1
            if not is_knot and i % stride and counts[i] == 1:
                continue
            # Tukey's lambda quantile: the shape of the normal's, but bounded.
            score = rank**0.14 - (1 - rank) ** 0.14
            if is_end or score >= grids[column, 1, n_points - 1] + 1 / 16:
                grids[column, 0, n_points], grids[column, 1, n_points] = values[i], score
                n_points += 1
            if is_knot:
                knots[column, n_knots], last_ramp = score, ramp
                n_knots += 1


@kernel
def find_fences(ordered: Floats, fences: Floats) -> None:
    """Write the limits at which to clip each sorted column to `fences[column]`.

    The bulk covers the middle 90% of the rows and of the distinct values; the latter protects a
    sparse column. A value is wild if it lies three times the bulk's width outside it.
    """
    values = np.empty(ordered.shape[1])
    for column in range(len(ordered)):
        cells, n_distinct, n_known = ordered[column], 0, 0
        for value in cells:
            if np.isnan(value):
                break
            if n_distinct == 0 or value != values[n_distinct - 1]:
                values[n_distinct] = value
                n_distinct += 1
            n_known += 1
        if n_distinct < 3:
            continue
        rows_cut, values_cut = max(1, n_known // 20), max(1, n_distinct // 20)
        low = min(cells[rows_cut], values[values_cut])
        high = max(cells[n_known - 1 - rows_cut], values[n_distinct - 1 - values_cut])
        if low == high:
            continue
        low, high = low - 3 * (high - low), high + 3 * (high - low)
        # Even at the fence a wild value would outweigh many rows, so it joins the last tame one.
        first, last = 0, n_distinct - 1
        while values[first] < low:
            first += 1
        while values[last] > high:
            last -= 1
        fences[column, 0] = values[first] if first > 0 else low
        fences[column, 1] = values[last] if last < n_distinct - 1 else high


@in_place_kernel
def expand(
    values: Floats,
    rows: Indices,
    sources: Indices,
    numbers: Floats,
    grids: Floats,
    levels: Indices,
    out: Floats,
) -> None:
    """Write the coordinates of `values[rows]` to the first columns of `out[row]`.

    `sources[:, coordinate]` is its column, its kind and, for a level, where its column starts in
    `levels`, which maps missing, unseen and each category to a level, or to -1 for unknown.
    `numbers[:, coordinate]` is its low and high limit (or its level), its mean and its scale.
    An unknown cell gives 0, which is the mean.
    """
    columns, kinds, offsets = sources[0], sources[1], sources[2]
    lows, highs, means, scales = numbers[0], numbers[1], numbers[2], numbers[3]
    plain = len(columns) == values.shape[1]
    for j in range(len(columns)):
        plain = plain and kinds[j] == NUMBER and columns[j] == j
    for i in range(len(rows)):
        cells, found = values[rows[i]], out[i]
        if plain:  # This loop is vectorised.
            for j in range(len(columns)):
                x = (min(max(cells[j], lows[j]), highs[j]) - means[j]) * scales[j]
                found[j] = 0.0 if np.isnan(cells[j]) else x
            continue
        scored, score = -1, 0.0
        for j in range(len(columns)):
            column, kind = columns[j], kinds[j]
            x = cells[column]
            known = not np.isnan(x)
            if kind == LEVEL:
                level = levels[offsets[j] + (int(x) + 2 if known else 0)]
                x, known = (1.0 if level == lows[j] else 0.0), level >= 0
            elif kind == MISSING:
                x, known = (0.0 if known else 1.0), True
            elif known:
                if kind == RAMP and column != scored:
                    scored, at = column, 0
                    for point in range(GRID_POINTS):
                        at += grids[column, 0, point] <= x
                    score = grids[column, 1, max(at - 1, 0)]
                    if 0 < at < GRID_POINTS and grids[column, 0, at] < np.inf:
                        left, right = grids[column, 0, at - 1], grids[column, 0, at]
                        score += (x - left) / (right - left) * (grids[column, 1, at] - score)
                x = min(max(score if kind == RAMP else x, lows[j]), highs[j])
            found[j] = (x - means[j]) * scales[j] if known else 0.0
