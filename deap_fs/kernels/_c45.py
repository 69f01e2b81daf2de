"""C4.5 release 8: growing, pruning and following a tree.

The stages share one file because numba's disk cache misses edits to a callee in another.

A tree is one matrix, `nodes[node, field]`, with the root first. A node's branches are the WIDTH
rows from FIRST, which all come after it; a leaf has WIDTH 0. A nominal test has a NaN THRESHOLD.
The class counts fill the fields from COUNTS on.

C4.5 computes in 32-bit floats, so rounding decides between tests that tie. Gains and ratios are
rounded where it rounds them. Counts that are compared keep 64 bits, and are equal within `TIE`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deap_fs.kernels._compile import kernel

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Indices = NDArray[np.intp]
Rows = NDArray[np.uint32]  # Indexing by an unsigned number spares numba's test for a negative one.

COLUMN, THRESHOLD, FIRST, WIDTH, LABEL, SIZE, COUNTS = range(7)

TIE = 1e-9
EPSILON = 1e-3
LEAST_GAP = 1e-5
PRUNING_SLACK = 0.1


class Training(NamedTuple):
    """The training rows, sorted once."""

    values: Singles  # [column, row]; a category is its position, and NaN is missing.
    order: Rows  # [column, rank]: the rows by rising value, the missing ones last.
    n_categories: Indices  # 0 for a numeric column.
    labels: Rows
    n_classes: int
    nlogn: Floats  # k lg k for k from 0 to the number of rows.


class Visit(NamedTuple):
    """A node that waits for its cases, which are two stretches of the work lists.

    It takes `start:stop` whole and `share` of each case in `missing:end`. From `free` on, the
    lists hold nothing that a waiting node needs.
    """

    node: int
    start: int
    stop: int
    missing: int
    end: int
    share: float
    free: int


@kernel
def _single(value: float) -> float:
    return np.float64(np.float32(value))


@kernel
def _nlogn(count: float, table: Floats) -> float:
    if count <= 0:
        return 0.0
    whole = int(count)
    return table[whole] if whole == count else count * math.log2(count)


@kernel
def _information(counts: Floats, n: int, table: Floats) -> float:
    """The total of the first `n` counts times their entropy, in bits."""
    terms = total = 0.0
    for k in range(n):
        count = _single(counts[k])
        terms = _single(terms + _nlogn(count, table))
        total = _single(total + count)
    return _single(_nlogn(total, table) - terms)


@kernel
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
    """Give the gain, or -inf, and the split. `rows` are sorted by category, the missing last."""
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


@kernel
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
        if len(known) == 2:  # One count tells all four, and stays in a register.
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

    Give the number of cuts and the lowest value. Each side of a cut must weigh `least`.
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
def _best_test(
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
    """Give the winner's position in `columns`, or -1, and the last place below its cut."""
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
        if least < min_cases:  # Cuts with too small a side are tries, but cannot win.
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


@kernel
def _threshold(x: Singles, order: Rows, below: float, above: float, highest: float) -> float:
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


@kernel
def _gather(
    visit: Visit, lists: Rows, weights: Floats, values: Singles, columns: Indices
) -> tuple[Rows, Floats, int, int]:
    """Bring a node's cases into one stretch; give the lists, perhaps enlarged, and its bounds.

    `lists[0]` goes with `weights`, and `lists[k + 1]` is kept sorted by `columns[k]`, then by row.
    """
    _, start, stop, missing, end, share, free = visit
    if missing == end:
        return lists, weights, start, stop
    last = free + (stop - start) + (end - missing)
    if last > len(weights):
        old_lists, old_weights = lists, weights
        lists, weights = np.empty((len(lists), 2 * last), np.uint32), np.empty(2 * last)
        for place in range(free):
            weights[place] = old_weights[place]
            for k in range(len(lists)):
                lists[k, place] = old_lists[k, place]
    for k in range(len(lists)):
        a, b = start, missing
        for place in range(free, last):
            takes_known = a < stop
            if a < stop and b < end:
                takes_known = lists[k, a] < lists[k, b]
                if k > 0:
                    one = values[columns[k - 1], lists[k, a]]
                    other = values[columns[k - 1], lists[k, b]]
                    if one != other and not (np.isnan(one) and np.isnan(other)):
                        takes_known = one < other or np.isnan(other)
            lists[k, place] = lists[k, a if takes_known else b]
            if k == 0:
                weights[place] = weights[a] if takes_known else weights[b] * share
            a, b = a + takes_known, b + 1 - takes_known
    return lists, weights, free, last


@kernel
def _divide(
    test: Floats,
    values: Singles,
    lists: Rows,
    weights: Floats,
    start: int,
    stop: int,
    free: int,
    branch: Rows,
    visits: list[Visit],
) -> int:
    """Order a stretch by branch, stably, and add a visit for each branch with a known case.

    Give the node of the heaviest branch, the last one on ties. `branch[row]` is scratch.
    """
    x, threshold, width = values[int(test[COLUMN])], test[THRESHOLD], int(test[WIDTH])
    bounds, sizes = np.zeros(width + 2, np.intp), np.zeros(width + 1)
    for place in range(start, stop):
        row = lists[0, place]
        value = x[row]
        taken = (
            width if np.isnan(value) else int(value if np.isnan(threshold) else value > threshold)
        )
        branch[row] = taken
        bounds[taken + 1] += 1
        sizes[taken] += weights[place]
    known = 0.0
    for b in range(width):
        bounds[b + 2] += bounds[b + 1]
        known += sizes[b]

    cursor, spare = np.empty(width + 1, np.uint32), np.empty(stop - start, np.uint32)
    moved = np.empty(stop - start)
    for k in range(len(lists)):
        rows = lists[k, start:stop]
        if k > 0 and width == 2 and bounds[2] == len(rows):
            # The usual case, two branches and nothing missing, needs no jump and half the copying.
            n_second = 0
            for i in range(len(rows)):
                row = rows[i]
                rows[np.uintp(i - n_second)] = spare[np.uintp(n_second)] = row
                n_second += branch[row]
            for i in range(n_second):
                rows[np.uintp(len(rows) - n_second + i)] = spare[i]
            continue
        for b in range(width + 1):
            cursor[b] = bounds[b]
        for i in range(len(rows)):
            target = cursor[branch[rows[i]]]
            cursor[branch[rows[i]]] = target + 1
            spare[target] = rows[i]
            if k == 0:
                moved[target] = weights[start + i]
        for i in range(len(rows)):
            rows[i] = spare[i]
    for i in range(stop - start):
        weights[start + i] = moved[i]

    heaviest, most = 0, 0.0
    for b in range(width):
        if bounds[b + 1] > bounds[b]:
            node, low, high = int(test[FIRST]) + b, start + bounds[b], start + bounds[b + 1]
            share = sizes[b] / known
            visits.append(
                Visit(node, low, high, start + bounds[width], stop, share, max(free, stop))
            )
            if sizes[b] >= most - TIE:
                heaviest, most = node, max(most, sizes[b])
    return heaviest


@kernel
def _tally(
    node: Floats, labels: Rows, lists: Rows, weights: Floats, start: int, stop: int
) -> float:
    """Add cases to a node's counts and relabel it; its label wins ties. Give its errors."""
    node[SIZE] = 0.0
    for place in range(start, stop):
        node[COUNTS + labels[lists[0, place]]] += weights[place]
    best = int(node[LABEL])
    for label in range(len(node) - COUNTS):
        node[SIZE] += node[COUNTS + label]
        if node[COUNTS + label] > node[COUNTS + best] + TIE:
            best = label
    node[LABEL] = best
    return node[SIZE] - node[COUNTS + best]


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
        lists, weights, start, stop = _gather(visit, lists, weights, data.values, columns)
        node = nodes[visit.node]
        node[LABEL] = 0
        errors = _tally(node, data.labels, lists, weights, start, stop)
        if errors <= TIE or node[SIZE] < 2 * min_cases - TIE or not len(columns):
            continue
        for place in range(start, stop):
            weight[lists[0, place]] = weights[place]
        k, cut = _best_test(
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
            width, threshold = 2, _threshold(x, data.order[column], below, above, highest)
        node[COLUMN], node[THRESHOLD], node[FIRST], node[WIDTH] = column, threshold, n_nodes, width
        _divide(node, data.values, lists, weights, start, stop, visit.free, branch, visits)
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
    return _compact(nodes)


@kernel
def _compact(nodes: Floats) -> Floats:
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
    """Give the pruned tree and its estimated number of errors."""
    nodes, n_rows, values, labels = _compact(grown), len(data.labels), data.values, data.labels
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
        lists, weights, start, stop = _gather(visit, lists, weights, values, unsorted)
        index, node, free = visit.node, nodes[visit.node], max(visit.free, stop)
        again = Visit(index, start, stop, 0, 0, 1.0, free)
        if not heaviest[index]:
            for field in range(COUNTS, len(node)):
                node[field] = 0.0
            errors = _tally(node, labels, lists, weights, start, stop)
            estimate[index] = pessimistic_errors(node[SIZE], errors, confidence, z)
            if node[WIDTH]:
                visits.append(again)
                heaviest[index] = _divide(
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
            lists, weights, low, high = _gather(trial, lists, weights, values, unsorted)
            test = nodes[trial.node]
            if test[WIDTH]:
                _divide(test, values, lists, weights, low, high, trial.free, branch, trials)
                continue
            for field in range(SIZE, len(probe)):
                probe[field] = test[field] if complete else 0.0
            errors = _tally(probe, labels, lists, weights, low, high)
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
    return _compact(nodes), estimate[0]


@kernel
def class_shares(nodes: Floats, values: Singles) -> Floats:
    """Give `[row, class]` for `values[column, row]`. A missing value follows every branch."""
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
