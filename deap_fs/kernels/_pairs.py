"""The error of a PNN, a GRNN or k neighbours, from every pair of a test row and a training row.

Test rows go in tiles of 16, one to a lane, so a row's minimum and class sums stay in registers.
A tile's *distances* are |t|² - 2 t·x for training row t and test row x: the squared distance less
|x|², which neither a ranking nor a normalised kernel sum can see. They are a sum over coordinates,
so moving from one mask to another adds and subtracts only those that differ. When coordinates are
whole numbers every sum is exact, and the order of moves cannot change a bit.
"""

from typing import Any, NamedTuple

import numpy as np

from deap_fs.kernels._arrays import Floats, Indices, Singles
from deap_fs.kernels._compile import kernel, subkernel
from deap_fs.kernels._lanes import (
    LANES,
    add_to_exponent,
    doubles,
    first_lane,
    if_equal,
    if_less,
    lanes_at_most,
    load,
    multiply_add,
    peek,
    prefetch,
    singles,
    store,
)

ROW_STEP = 2
"""Training rows are updated this many at a time, and padded to a multiple of it.

More would not fit in the sixteen registers of AVX2.
"""

N_WIDTHS = 6
"""The number of kernel widths tried for each subset when sigma is "per-subset".

The series of widths is called the *ladder*, and an index into it a *rung*. Each sigma is the
previous one divided by √2, which squares the kernel value, so one exp gives all six.
"""

SQUARED_ERROR, MISCLASSIFICATION, CROSS_ENTROPY = range(3)
LEAST_PROBABILITY = 1e-15

# Rows of `Pairs.train_rows` and `Pairs.test_rows`.
VALUE, GROUP, WEIGHT = range(3)

# A floor on kernel values, since subnormal numbers are very slow.
_LOWEST_EXPONENT = -120.0
_FLOOR = 2.0**_LOWEST_EXPONENT
_ROUNDER = 1.5 * 2.0**23

# 2**f ≈ 1 + f * P(f) on [-0.5, 0.5], to 2e-7: P interpolates at the Chebyshev nodes.
_NODES = np.cos(np.pi * (np.arange(5) + 0.5) / 5) / 2
_POWERS = np.log(2) * _NODES
_P4, _P3, _P2, _P1, _P0 = np.polyfit(_NODES, np.log(2) * np.expm1(_POWERS) / _POWERS, 4).round(10)


class Pairs(NamedTuple):
    """S splits, V columns in C coordinates, K classes; T training and X test rows, padded."""

    train: Floats  # [S, C, T]
    test: Floats  # [S, C, X]
    train_rows: Floats  # [S, 2, T]: VALUE (class or target) and GROUP.
    test_rows: Floats  # [S, 3, X]: the same, and the row's WEIGHT in the error.
    sizes: Indices  # [S, 2]: training and test rows before padding.
    starts: Indices  # [V + 1]: where each column's coordinates begin.
    in_norm: Floats  # [C]: 1 if the coordinate counts in |t|², else 0.
    variance: Floats  # [S, V]
    class_starts: Indices  # [S, K + 1]: for kernel sums, training rows are sorted by class.
    class_weights: Floats  # [S, K, X]: a row that is left out does not count in its class.


class Rule(NamedTuple):
    n_classes: int  # 0 for a continuous target.
    sharpness: float  # The kernel is 2 ** (-sharpness * squared distance).
    relative: bool  # Divide the sharpness by the total variance of the subset.
    rungs: int  # 1 or N_WIDTHS.
    loss: int
    exact: bool  # Coordinates are whole numbers, so distances may be updated in place.
    leave_out: bool  # Rows of one group are infinitely far apart.


@kernel
def score(
    genes: Floats,
    pairs: Any,
    rule: Any,
    n_neighbors: int | None,
    held: Floats,
    distances: Floats,
    outputs: Floats,
    bars: Floats,
) -> Floats:
    """Return `[chromosome, 2]`: the lowest error on the ladder, summed over splits, and its rung.

    `genes` is `[chromosome, V]`; a gene scales its column. `distances` is `[S, X / 16, T, 16]` and
    belongs to the masks `held[S, V]`, or else it is one tile of scratch and `held` is `[0, V]`.
    `n_neighbors` is None for kernel sums. Only the branch that it names is compiled.
    Unless empty, `outputs[chromosome * S, max(K, 1), X]` receives each split's outputs.
    Unless `bars[chromosome]` is empty, it stops after the first error that is not above its bar.
    """
    n_splits, n_coordinates, height = pairs.train.shape
    width = pairs.test.shape[2]
    keeps = held.shape[0] > 0
    totals = np.zeros((genes.shape[0], rule.rungs * LANES))
    best = np.empty((genes.shape[0], 2))
    moved = np.empty(n_coordinates, np.intp)
    factors = np.empty(n_coordinates)
    packed = np.empty(n_coordinates * LANES)
    norms = np.empty(height)
    values = np.empty(height * LANES, np.float32)
    sums = np.zeros((N_WIDTHS, max(rule.n_classes, 2), LANES))
    if n_neighbors is not None:
        nearest = np.empty((2, n_neighbors, LANES))
        shortlist = np.empty((height + 2) * 2 * LANES)
        marks = np.empty(LANES + height + 1, np.intp)
    for job in range(n_splits * len(genes)):
        # A split at a time keeps its distances in the cache, but gives no error until the end.
        if len(bars):
            chromosome, split = divmod(job, n_splits)
        else:
            split, chromosome = divmod(job, len(genes))
        train, test = pairs.train[split], pairs.test[split]
        train_rows, test_rows = pairs.train_rows[split], pairs.test_rows[split]
        bounds, class_weights = pairs.class_starts[split], pairs.class_weights[split]
        n_train, n_test = pairs.sizes[split, 0], pairs.sizes[split, 1]
        wanted, total = genes[chromosome], totals[chromosome]
        afresh = not (keeps and rule.exact and _worth_updating(held[split], wanted, pairs.starts))
        n_moved, variance = 0, 0.0
        for gene in range(len(wanted)):
            factor = wanted[gene] * wanted[gene]
            variance += factor * pairs.variance[split, gene]
            if not afresh:
                factor -= held[split, gene]
            if keeps:
                held[split, gene] = wanted[gene]
            if factor != 0:
                for coordinate in range(pairs.starts[gene], pairs.starts[gene + 1]):
                    moved[n_moved], factors[n_moved] = coordinate, factor
                    n_moved += 1
        sharpness = rule.sharpness / (variance if rule.relative and variance > 0 else 1.0)
        sharpness = min(max(sharpness, 1e-37), 1e37)
        _sum_norms(train, n_train, pairs.in_norm, moved, factors, n_moved, norms)
        for first in range(0, n_test, LANES):
            tile = (split * width + first) * height if keeps else 0
            for k in range(n_moved):
                x = load(test, moved[k] * width + first)
                store(packed, k * LANES, x * (-2 * factors[k]))
            if afresh:
                groups = load(test_rows, GROUP * width + first)
                _clear(distances, tile, train_rows, groups, rule.leave_out)
            least = _update(distances, tile, train, norms, moved, n_moved, packed)
            if n_neighbors is None:
                _exponentials(distances, tile, least, sharpness, n_train, values)
                _kernel_sums(values, train_rows, bounds, rule, sums)
            elif n_neighbors == 1:
                _find_first_nearest(distances, tile, train_rows, n_train, least, nearest)
                _count_votes(nearest, rule.n_classes, sums)
            else:
                _bound_nearest(distances, tile, n_train, nearest)
                length = _list_near(distances, tile, train_rows, n_train, nearest, marks, shortlist)
                _find_nearest(shortlist, length, nearest)
                _count_votes(nearest, rule.n_classes, sums)
            place = (chromosome * n_splits + split) * outputs.shape[1] * width + first
            _add_losses(sums, class_weights, test_rows, first, rule, total, outputs, place)
        if split == n_splits - 1:
            best[chromosome, 0], best[chromosome, 1] = _best_rung(total)
            if len(bars) and best[chromosome, 0] <= bars[chromosome]:
                return best[: chromosome + 1]
    return best


@subkernel
def _worth_updating(held: Floats, wanted: Floats, starts: Indices) -> bool:
    """Return True if both are masks, and updating the distances is cheaper than recomputing."""
    saving = 0
    for gene in range(len(wanted)):
        old, new = held[gene], wanted[gene]
        if (old != 0 and old != 1) or (new != 0 and new != 1):
            return False
        saving += (starts[gene + 1] - starts[gene]) * (int(new != 0) - int(old != new))
    return saving > 0


@subkernel
def _sum_norms(
    train: Floats,
    n_train: int,
    in_norm: Floats,
    moved: Indices,
    factors: Floats,
    n_moved: int,
    norms: Floats,
) -> None:
    for row in range(len(norms)):
        norms[row] = 0.0 if row < n_train else np.inf
    for k in range(n_moved):
        factor, offset = factors[k] * in_norm[moved[k]], moved[k] * len(norms)
        for row in range(len(norms)):
            value = peek(train, offset + row)
            norms[row] += factor * value * value


@subkernel
def _clear(distances: Floats, tile: int, train_rows: Floats, groups: Any, leave_out: bool) -> None:
    height = train_rows.shape[1]
    apart = np.inf if leave_out else 0.0
    for row in range(height):
        group = peek(train_rows, GROUP * height + row)
        store(distances, tile + row * LANES, if_equal(groups, group, apart, 0.0))


@subkernel
def _update(
    distances: Floats,
    tile: int,
    train: Floats,
    norms: Floats,
    moved: Indices,
    n_moved: int,
    packed: Floats,
) -> Any:
    """Add the moved coordinates to a tile, and give each test row's smallest distance."""
    height = len(norms)
    least = doubles(np.inf)
    for row in range(0, height, ROW_STEP):
        at = tile + row * LANES
        a = load(distances, at) + peek(norms, row)
        b = load(distances, at + LANES) + peek(norms, row + 1)
        for k in range(n_moved):
            x, offset = load(packed, k * LANES), peek(moved, k) * height + row
            a = multiply_add(x, peek(train, offset), a)
            b = multiply_add(x, peek(train, offset + 1), b)
        store(distances, at, a)
        store(distances, at + LANES, b)
        a = if_less(a, b, a, b)
        least = if_less(a, least, a, least)
    return least


@subkernel
def _exponentials(
    distances: Floats, tile: int, least: Any, sharpness: float, n_train: int, values: Singles
) -> None:
    """Fill `values[training row, lane]` with the kernel's.

    Subtracting the smallest distance gives the nearest row a kernel value of 1 at any sigma.
    The next tile is fetched meanwhile, since this leaves the memory idle. Short loops keep their
    values in registers and overlap better: one loop for these and the sums is far slower.
    """
    for at in range(0, n_train * LANES, LANES):
        prefetch(distances, tile + len(values) + at)
        x = singles(least - load(distances, tile + at)) * sharpness
        store(values, at, if_less(_LOWEST_EXPONENT, x, x, _LOWEST_EXPONENT))
    for at in range(0, n_train * LANES, LANES):
        x = load(values, at)
        carrier = x + _ROUNDER
        f = x - (carrier - _ROUNDER)
        p = multiply_add(multiply_add(multiply_add(f, _P4, _P3), f, _P2), f, _P1)
        store(values, at, add_to_exponent(multiply_add(multiply_add(p, f, _P0), f, 1.0), carrier))


@subkernel
def _kernel_sums(
    values: Singles, train_rows: Floats, bounds: Indices, rule: Any, sums: Floats
) -> None:
    """Fill `sums[rung, class]`; for a GRNN, the sums of the kernel and of kernel × target."""
    for label in range(rule.n_classes or 2):
        weighted = rule.n_classes == 0 and label == 1
        part = label if rule.n_classes else 0
        s0 = s1 = s2 = s3 = s4 = s5 = singles(0.0)
        if rule.rungs == 1:
            for row in range(bounds[part], bounds[part + 1]):
                y = peek(train_rows, row) if weighted else 1.0
                s0 = multiply_add(load(values, row * LANES), y, s0)
        elif weighted:
            for row in range(bounds[part], bounds[part + 1]):
                k0, k1, k2, k3, k4, k5 = _ladder(load(values, row * LANES))
                y = peek(train_rows, row)
                s0, s1 = multiply_add(k0, y, s0), multiply_add(k1, y, s1)
                s2, s3 = multiply_add(k2, y, s2), multiply_add(k3, y, s3)
                s4, s5 = multiply_add(k4, y, s4), multiply_add(k5, y, s5)
        else:
            for row in range(bounds[part], bounds[part + 1]):
                k0, k1, k2, k3, k4, k5 = _ladder(load(values, row * LANES))
                s0, s1, s2, s3, s4, s5 = s0 + k0, s1 + k1, s2 + k2, s3 + k3, s4 + k4, s5 + k5
        totals = (s0, s1, s2, s3, s4, s5)
        for rung in range(rule.rungs):
            store(sums, (rung * sums.shape[1] + label) * LANES, doubles(totals[rung]))


@subkernel
def _ladder(k0: Any) -> Any:
    k1 = multiply_add(k0, k0, _FLOOR)
    k2 = multiply_add(k1, k1, _FLOOR)
    k3 = multiply_add(k2, k2, _FLOOR)
    k4 = multiply_add(k3, k3, _FLOOR)
    return k0, k1, k2, k3, k4, multiply_add(k4, k4, _FLOOR)


@subkernel
def _find_first_nearest(
    distances: Floats, tile: int, train_rows: Floats, n_train: int, least: Any, nearest: Floats
) -> None:
    """Fill `nearest[1]` with the value of the earliest row that is at the least distance."""
    value = doubles(0.0)
    for row in range(n_train - 1, -1, -1):
        distance = load(distances, tile + row * LANES)
        value = if_equal(distance, least, peek(train_rows, row), value)
    store(nearest, LANES, value)


@subkernel
def _bound_nearest(distances: Floats, tile: int, n_train: int, nearest: Floats) -> None:
    """Leave in `nearest[0, k - 1]` a distance within which there are k rows, and seldom many more.

    Deal the rows into 3k + 1 sets, and take the kth smallest of the sets' smallest distances.
    """
    k = nearest.shape[1]
    n_sets = min(3 * k + 1, n_train)
    for place in range(k):
        store(nearest, place * LANES, doubles(np.inf))
    for first in range(n_sets):
        low, row = doubles(np.inf), first
        while row < n_train:
            distance = load(distances, tile + row * LANES)
            low = if_less(distance, low, distance, low)
            row += n_sets
        for place in range(k):
            old = load(nearest, place * LANES)
            store(nearest, place * LANES, if_less(low, old, low, old))
            low = if_less(old, low, low, old)


@subkernel
def _list_near(
    distances: Floats,
    tile: int,
    train_rows: Floats,
    n_train: int,
    nearest: Floats,
    marks: Indices,
    shortlist: Floats,
) -> int:
    """List each lane's rows within its bound, in order. Give the length of the longest list.

    `shortlist` is `[1 + place, 2, 16]`: a distance and a value. Its first 16 hold the lengths.
    `marks` is scratch: each lane's next place, then each row that is in a list, with its lanes.
    Counters move by a comparison's result, since a branch here would be mispredicted.
    """
    k = nearest.shape[1]
    bound, end = load(nearest, (k - 1) * LANES), LANES
    for row in range(n_train):
        lanes = lanes_at_most(load(distances, tile + row * LANES), bound)
        marks[np.uintp(end)] = row << LANES | lanes
        end += lanes != 0
    for lane in range(LANES):
        marks[lane] = 0
    for mark in range(LANES, end):
        row, lanes = peek(marks, mark) >> LANES, peek(marks, mark) & (2**LANES - 1)
        value = peek(train_rows, row)
        while lanes:
            lane, lanes = first_lane(lanes), lanes & (lanes - 1)
            distance, place = peek(distances, tile + row * LANES + lane), peek(marks, lane)
            at = np.uintp((place + 1) * 2 * LANES + lane)
            shortlist[at], shortlist[at + np.uintp(LANES)] = distance, value
            # A row right at the bound loses to any k earlier ones.
            needed = (place < k) | (distance < peek(nearest, (k - 1) * LANES + lane))
            marks[np.uintp(lane)] = place + needed
    longest = 0
    for lane in range(LANES):
        shortlist[lane], longest = marks[lane], max(longest, marks[lane])
    return longest


@subkernel
def _find_nearest(shortlist: Floats, length: int, nearest: Floats) -> None:
    """Fill `nearest[0]` with k distances and `nearest[1]` with their rows' values.

    Of rows that are equally near, the earliest wins.
    """
    k = nearest.shape[1]
    for place in range(k):
        store(nearest, place * LANES, doubles(np.inf))
    for entry in range(length):
        at = (entry + 1) * 2 * LANES
        new = if_less(entry, load(shortlist, 0), load(shortlist, at), np.inf)
        distance, value = new, load(shortlist, at + LANES)
        for place in range(min(k, entry + 1)):
            old, old_value = load(nearest, place * LANES), load(nearest, (k + place) * LANES)
            store(nearest, place * LANES, if_less(new, old, distance, old))
            store(nearest, (k + place) * LANES, if_less(new, old, value, old_value))
            distance = if_less(new, old, old, distance)
            value = if_less(new, old, old_value, value)


@subkernel
def _count_votes(nearest: Floats, n_classes: int, sums: Floats) -> None:
    k = nearest.shape[1]
    for label in range(max(n_classes, 2)):
        votes = doubles(0.0)
        for place in range(k):
            value = load(nearest, (k + place) * LANES)
            if n_classes:
                votes = votes + if_equal(value, label, 1.0, 0.0)
            else:
                votes = votes + (value if label else doubles(1.0))
        store(sums, label * LANES, votes)


@subkernel
def _add_losses(
    sums: Floats,
    class_weights: Floats,
    test_rows: Floats,
    first: int,
    rule: Any,
    total: Floats,
    outputs: Floats,
    place: int,
) -> None:
    """Add each row's weighted loss to `total[rung * 16 + lane]`."""
    width = test_rows.shape[1]
    truth, weight = load(test_rows, first), load(test_rows, WEIGHT * width + first)
    for rung in range(rule.rungs):
        at = rung * sums.shape[1] * LANES
        if rule.n_classes == 0:
            prediction = load(sums, at + LANES) / load(sums, at)
            loss = (prediction - truth) * (prediction - truth)
            if outputs.size:
                store(outputs, place, prediction)
        else:
            mass = loss = top = winner = right = doubles(0.0)
            for label in range(rule.n_classes):
                prior = load(class_weights, label * width + first)
                mass = mass + load(sums, at + label * LANES) * prior
            share = 1.0 / mass
            for label in range(rule.n_classes):
                prior = load(class_weights, label * width + first)
                p = load(sums, at + label * LANES) * prior * share
                miss = p - if_equal(truth, label, 1.0, 0.0)
                loss = multiply_add(miss, miss, loss)
                winner, top = if_less(top, p, label, winner), if_less(top, p, p, top)
                right = if_equal(truth, label, p, right)
                if outputs.size:
                    store(outputs, place + label * width, p)
            if rule.loss == MISCLASSIFICATION:
                loss = if_equal(winner, truth, 0.0, 1.0)
            elif rule.loss == CROSS_ENTROPY:
                store(sums, at, right)
                for lane in range(LANES):
                    sums[rung, 0, lane] = -np.log(max(sums[rung, 0, lane], LEAST_PROBABILITY))
                loss = load(sums, at)
        store(total, rung * LANES, multiply_add(loss, weight, load(total, rung * LANES)))


@subkernel
def _best_rung(total: Floats) -> tuple[float, int]:
    """Return the lowest error over the kernel widths, and that width's index.

    Errors are rounded to 40 bits, so that sums of the same terms in another order are equal.
    """
    lowest, best = 0.0, 0
    for rung in range(len(total) // LANES):
        error = 0.0
        for lane in range(LANES):
            error += total[rung * LANES + lane]
        raised = error * (2.0**13 + 1)
        error = raised - (raised - error)
        if rung == 0 or error < lowest:
            lowest, best = error, rung
    return lowest, best
