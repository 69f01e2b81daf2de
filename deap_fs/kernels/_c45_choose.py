"""C4.5: choosing the test at a node by its gain ratio."""

import math

import numpy as np
from numpy.typing import NDArray

from deap_fs.kernels._arrays import Floats, Indices, Singles
from deap_fs.kernels._c45_layout import EPSILON, TIE, Rows, Training
from deap_fs.kernels._compile import kernel, subkernel

LEAST_GAP = 1e-5


@subkernel
def _single(value: float) -> float:
    return np.float64(np.float32(value))


@subkernel
def _nlogn(count: float, table: Floats) -> float:
    if count <= 0:
        return 0.0
    whole = int(count)
    return table[whole] if whole == count else count * math.log2(count)


@subkernel
def _information(counts: Floats, n: int, table: Floats) -> float:
    """The total of the first `n` counts times their entropy, in bits."""
    terms = total = 0.0
    for k in range(n):
        count = _single(counts[k])
        terms = _single(terms + _nlogn(count, table))
        total = _single(total + count)
    return _single(_nlogn(total, table) - terms)


@subkernel
def _gain(before: float, after: float, unknown: float, total: float) -> float:
    total, unknown = _single(total), _single(unknown)
    known = _single(total - unknown)
    drop = _single(_single(before / known) - _single(after / known))
    return _single(_single(1 - _single(unknown / total)) * drop)


@kernel
def _score_nominal(
    rows: Rows,
    x: Singles,
    labels: Rows,
    weight: Floats,
    total: float,
    min_cases: float,
    table: Floats,
    n_classes: int,
) -> tuple[float, float]:
    """Return the gain, or -inf, and the split. `rows` are sorted by category, the missing last."""
    counts, known, sizes = np.zeros(n_classes), np.zeros(n_classes), np.zeros(len(rows) + 1)
    after, exact_size, n_sizes, n_large = 0.0, 0.0, 1, 0
    for i in range(len(rows)):
        row, missing = rows[i], np.isnan(x[rows[i]])
        counts[labels[row]] = _single(counts[labels[row]] + _single(weight[row]))
        exact_size += weight[row]
        if i + 1 < len(rows) and (missing or x[row] == x[rows[i + 1]]):
            continue
        outcome = 0 if missing else n_sizes
        if not missing:
            after = _single(after + _information(counts, n_classes, table))
            n_large += exact_size >= min_cases - TIE
            n_sizes += 1
        for label in range(n_classes):
            sizes[outcome] = _single(sizes[outcome] + counts[label])
            known[label] = known[label] if missing else _single(known[label] + counts[label])
            counts[label] = exact_size = 0.0
    if n_large < 2:
        return -np.inf, 0.0
    terms = 0.0
    for label in range(n_classes):
        terms += _nlogn(known[label], table)
    gain = _gain(_nlogn(_single(total - sizes[0]), table) - terms, after, sizes[0], total)
    return gain, _single(_information(sizes, n_sizes, table) / total)


@subkernel
def _whole_cuts(
    rows: Rows,
    x: Singles,
    labels: Rows,
    known: Floats,
    least: float,
    table: Floats,
    cuts: Floats,
    sides: Rows,
) -> tuple[int, float]:
    """`_fractional_cuts` for cases that all weigh 1, where `table` stands in for the logarithms.

    `sides[0 or 1, class]` is scratch.
    """
    n, side = len(rows), math.ceil(least - TIE)
    terms, tries, lowest = 0.0, 0, np.inf
    for label in range(len(known)):
        sides[0, label], sides[1, label] = 0, known[label]
        terms += table[sides[1, label]]
    ones, all_ones, value = 0, int(known[-1]), np.float64(x[rows[0]])
    for i in range(n - side):
        label, rest = labels[rows[i]], n - i - 1
        if len(known) == 2:  # One count determines all four, and stays in a register.
            ones += label
            others = all_ones - ones
            terms = table[np.uintp(ones)] + table[np.uintp(i + 1 - ones)]
            terms += table[np.uintp(others)] + table[np.uintp(rest - others)]
        else:
            gone, kept = sides[0, label], sides[1, label]
            more, fewer = np.uint32(gone + 1), np.uint32(kept - 1)
            sides[0, label], sides[1, label] = more, fewer
            terms += (table[more] - table[gone]) + (table[fewer] - table[kept])
        following = np.float64(x[rows[i + 1]])
        allowed, value = (i + 1 >= side) & (value < following - LEAST_GAP), following
        after = table[i + 1] + table[np.uintp(rest)] - terms
        cuts[i] = after if allowed else np.inf
        tries += int(allowed)
        lowest = cuts[i] if cuts[i] < lowest else lowest
    for i in range(n - side, n):
        cuts[i] = np.inf
    return tries, lowest


@kernel
def _fractional_cuts(
    rows: Rows,
    x: Singles,
    labels: Rows,
    weight: Floats,
    known: Floats,
    least: float,
    table: Floats,
    cuts: Floats,
) -> tuple[int, float]:
    """Set `cuts[i]` to the information left by a cut after `rows[i]`, or inf where there is none.

    Return the number of cuts and the lowest value. Each side of a cut must weigh `least`.
    """
    left, term = np.zeros(len(known)), np.zeros(len(known))
    terms, total, below, tries, lowest = 0.0, 0.0, 0.0, 0, np.inf
    for label in range(len(known)):
        term[label] = _nlogn(known[label], table)
        terms += term[label]
        total += known[label]
    for i in range(len(rows) - 1):
        label = labels[rows[i]]
        left[label] += weight[rows[i]]
        below += weight[rows[i]]
        fresh = _nlogn(left[label], table) + _nlogn(known[label] - left[label], table)
        terms += fresh - term[label]
        term[label] = fresh
        cuts[i] = np.inf
        if min(below, total - below) >= least - TIE and x[rows[i]] < x[rows[i + 1]] - LEAST_GAP:
            cuts[i] = _nlogn(below, table) + _nlogn(total - below, table) - terms
            tries += 1
            lowest = min(lowest, cuts[i])
    return tries, lowest


@kernel
def best_test(
    data: Training,
    columns: Indices,
    averaged: NDArray[np.bool_],
    lists: Rows,
    start: int,
    stop: int,
    weight: Floats,
    counts: Floats,
    min_cases: float,
) -> tuple[int, int]:
    """Return the winner's position in `columns`, or -1, and the last place below its cut."""
    values, _, n_categories, labels, n_classes, table = data
    total = single_total = 0.0
    for label in range(n_classes):
        total += counts[label]
    whole = total == stop - start
    if whole:
        single_total = total
    else:
        for row in lists[0, start:stop]:
            single_total = _single(single_total + _single(weight[row]))
    known, left, right = np.empty(n_classes), np.empty(n_classes), np.empty(n_classes)
    cuts, sizes, sides = np.empty(stop - start), np.empty(3), np.empty((2, n_classes), np.uint32)
    gains, splits = np.empty(len(columns)), np.empty(len(columns))
    places = np.empty(len(columns), np.intp)
    for k in range(len(columns)):
        x = values[columns[k]]
        gains[k], splits[k], places[k] = -np.inf, 0.0, 0
        if x[lists[k + 1, start]] == x[lists[k + 1, stop - 1]]:
            continue
        if n_categories[columns[k]]:
            rows = lists[k + 1, start:stop]
            gains[k], splits[k] = _score_nominal(
                rows, x, labels, weight, single_total, min_cases, table, n_classes
            )
            continue

        for label in range(n_classes):
            known[label], left[label] = counts[label], 0.0
        unknown, end = 0.0, stop
        while end > start and np.isnan(x[lists[k + 1, end - 1]]):
            end -= 1
            unknown += weight[lists[k + 1, end]]
            known[labels[lists[k + 1, end]]] -= weight[lists[k + 1, end]]
        rows, n_known = lists[k + 1, start:end], total - unknown
        if n_known < 2 * min_cases - TIE:
            continue
        least = 0.1 * n_known / n_classes
        least = min_cases if least <= min_cases + TIE else min(least, 25.0)
        if whole:
            tries, lowest = _whole_cuts(rows, x, labels, known, least, table, cuts, sides)
        else:
            tries, lowest = _fractional_cuts(rows, x, labels, weight, known, least, table, cuts)
        if least < min_cases:  # Cuts with too small a side count as tried, but cannot win.
            lowest = _fractional_cuts(rows, x, labels, weight, known, min_cases, table, cuts)[1]
        # Only a cut that rounding could make the best is scored again, in C4.5's own arithmetic.
        reach = lowest + (n_classes + 8) * 2.0**-22 * _nlogn(n_known, table)
        before = _information(known, n_classes, table)
        penalty = _single(math.log2(max(tries, 1)) / total)
        if 2 * lowest - reach > before - penalty * total or lowest == np.inf:
            continue
        best, counted = 0.0, 0
        for label in range(n_classes):
            sides[0, label] = 0
        for i in range(len(rows) - 1):
            if cuts[i] > reach:
                continue
            if whole:  # Adding integers is several times faster.
                for j in range(counted, i + 1):
                    sides[0, labels[rows[np.uint32(j)]]] += np.uint32(1)
            else:
                for j in range(counted, i + 1):
                    left[labels[rows[j]]] += weight[rows[j]]
            counted, below = i + 1, 0.0
            for label in range(n_classes):
                left[label] = sides[0, label] if whole else left[label]
                right[label] = known[label] - left[label]
                below += left[label]
            after = _information(left, n_classes, table) + _information(right, n_classes, table)
            gain = _single(_gain(before, _single(after), unknown, total) - penalty)
            if gain > best:
                best, gains[k], places[k] = gain, gain, start + i
                sizes[0], sizes[1], sizes[2] = unknown, below, n_known - below
                splits[k] = _single(_information(sizes, 3, table) / _single(total))

    summed, n_summed = 0.0, 0
    for k in range(len(columns)):
        if averaged[k] and gains[k] > -np.inf:
            summed += gains[k]
            n_summed += 1
    winner, best = -1, -EPSILON
    for k in range(len(columns)):
        eligible = n_summed > 0 and gains[k] >= summed / n_summed - EPSILON and splits[k] > EPSILON
        if eligible and _single(gains[k] / splits[k]) > best:
            winner, best = k, _single(gains[k] / splits[k])
    return winner, places[winner]


@subkernel
def cut_threshold(x: Singles, order: Rows, below: float, above: float, highest: float) -> float:
    """The largest training value that is at most the midpoint of `below` and `above`."""
    middle = _single((_single(below) + _single(above)) / 2)
    if middle >= highest:  # Between adjacent floats it can round up, and divide nothing.
        return below
    low, high = 0, len(order)
    while high - low > 1:
        probe = (low + high) // 2
        if x[order[probe]] <= middle:
            low = probe
        else:
            high = probe
    return x[order[low]]
