"""Ranking a query's candidates under several sets of weights at once.

A pair's squared difference in each column is computed once, in single precision, and every set then
only weighs those terms. Where two such sums are too close to trust, the two cases are compared in
double precision, coordinate by coordinate. So the ranking, with its ties, is that of a plain loop.
"""

import numpy as np
from numpy.typing import NDArray

from deap_fs.kernels._arrays import Floats, Indices, Singles
from deap_fs.kernels._compile import kernel, subkernel
from deap_fs.kernels._lanes import (
    LANES,
    first_lane,
    if_equal,
    lanes_at_most,
    load,
    multiply_add,
    peek,
    singles,
    store,
)

LARGEST_IN_A_TILE = 1e12
"""Up to this size of a coordinate, no sum overflows in single precision."""

_Pairing = tuple[Floats, Floats, Indices, Indices, Floats]
"""A query's point, the cases' points, the compared columns, `column_starts` and the weights."""

_Margin = tuple[float, float]
"""Multiply a sum by the first and add the second: any sum above that is truly the larger."""


@kernel
def nearest(
    queries: Floats,
    given: NDArray[np.bool_],
    starts: Indices,
    sizes: Indices,
    rows: Indices,
    tiles: Singles,
    points: Floats,
    column_starts: Indices,
    squares: Floats,
    k: int,
) -> Indices:
    """Return `rows[set, query, rank]`: the `k` nearest candidates, the earliest of equals first.

    A query's candidates are `rows[start : start + size]`, at least `k` of them. The point of the
    case `rows[place]` is also `tiles[place // LANES, :, place % LANES]`; if any point is too large
    for that, all the tiles are 0. `squares[set, column]`, at most 1, weighs the squared differences
    in the columns that are `given[query, column]`. A column with NaN coordinates differs by 1.
    """
    found, places = np.zeros((len(squares), len(queries), k), np.intp), np.zeros(k, np.intp)
    columns, weights = np.zeros(squares.shape[1], np.intp), np.zeros(squares.shape)
    point, terms = (
        np.empty(queries.shape[1], np.float32),
        np.empty(len(columns) * LANES, np.float32),
    )
    factors = np.empty(squares.shape, np.float32)
    sums = np.empty((len(squares), len(tiles) * LANES), np.float32)
    for query in range(len(queries)):
        start, stop = starts[query], starts[query] + sizes[query]
        used = columns[: _compared(given[query], squares, columns, weights)]
        pairing = queries[query], points, used, column_starts, weights
        margin = _narrow(pairing, point, factors)
        for tile in range(start // LANES, (stop + LANES - 1) // LANES):
            _fill_terms(point, tiles, tile, used, column_starts, terms)
            _weigh_terms(terms, len(used), factors, sums, tile)
        for rank in range(k):
            places[rank] = start + rank
        for one in range(len(squares)):
            _select(sums, one, start, stop, rows, pairing, margin, places)
            for rank in range(k):
                found[one, query, rank] = rows[places[rank]]
    return found


@subkernel
def _compared(given: NDArray[np.bool_], squares: Floats, columns: Indices, weights: Floats) -> int:
    """List the `columns` to compare and their `weights[set, place]`, and return their number.

    A set that weighs none of the given columns would see only ties, so it compares them all.
    """
    for one in range(len(squares)):
        n_given = 0
        for column in range(len(given)):
            weights[one, column] = squares[one, column] * given[column]
            n_given += weights[one, column] > 0
        for column in range(0 if n_given else len(given)):
            weights[one, column] = squares[one, column]
    count = 0
    for column in range(len(given)):
        is_used = False
        for one in range(len(squares)):
            weights[one, count] = weights[one, column]
            is_used |= weights[one, column] > 0
        columns[count] = column
        count += is_used
    return count


@subkernel
def _narrow(pairing: _Pairing, point: Singles, factors: Singles) -> _Margin:
    """Copy a query's point and the weights to single precision, and bound what that may cost.

    Rounding the coordinates moves a distance d by at most u (2 |query| + d), with u = 2**-24. For
    two squared distances that is within 1e-5 d² + 1e-8 |query|². Each operation adds its own u.
    """
    query, _, columns, starts, weights = pairing
    norm, count = 0.0, len(columns)
    for place in range(len(columns)):
        for one in range(len(weights)):
            factors[one, place] = weights[one, place]
        for coordinate in range(starts[columns[place]], starts[columns[place] + 1]):
            value = query[coordinate]
            is_wild = abs(value) > LARGEST_IN_A_TILE
            point[coordinate], count = 0.0 if is_wild else value, count + 1
            norm += np.inf if is_wild else 0.0 if np.isnan(value) else value * value
    return 1 + 1.1e-5 + count * 2.0**-22, 1e-8 * norm + 1e-15


@subkernel
def _fill_terms(
    point: Singles, tiles: Singles, tile: int, columns: Indices, starts: Indices, terms: Singles
) -> None:
    """Set `terms[place, lane]` to the squared differences in `columns[place]`."""
    for place in range(len(columns)):
        term = singles(0.0)
        for coordinate in range(starts[columns[place]], starts[columns[place] + 1]):
            gap = load(tiles, (tile * len(point) + coordinate) * LANES) - peek(point, coordinate)
            term = multiply_add(gap, gap, term)
        store(terms, place * LANES, if_equal(term, term, term, 1.0))


@subkernel
def _weigh_terms(terms: Singles, n_terms: int, factors: Singles, sums: Singles, tile: int) -> None:
    """Fill in one tile of `sums[set, place]`. Four sets at a time keep the processor busy."""
    last, width = len(factors) - 1, factors.shape[1]
    for a in range(0, len(factors), 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        sum_a = sum_b = sum_c = sum_d = singles(0.0)
        for place in range(n_terms):
            term = load(terms, place * LANES)
            sum_a = multiply_add(term, peek(factors, a * width + place), sum_a)
            sum_b = multiply_add(term, peek(factors, b * width + place), sum_b)
            sum_c = multiply_add(term, peek(factors, c * width + place), sum_c)
            sum_d = multiply_add(term, peek(factors, d * width + place), sum_d)
        store(sums, a * sums.shape[1] + tile * LANES, sum_a)
        store(sums, b * sums.shape[1] + tile * LANES, sum_b)
        store(sums, c * sums.shape[1] + tile * LANES, sum_c)
        store(sums, d * sums.shape[1] + tile * LANES, sum_d)


@subkernel
def _select(
    sums: Singles,
    one: int,
    start: int,
    stop: int,
    rows: Indices,
    pairing: _Pairing,
    margin: _Margin,
    places: Indices,
) -> None:
    """Put the nearest places from `start` to `stop`, under the set `one`, in `places`.

    It comes with some candidates, such as the last set's nearest, which rule out most others.
    """
    (ratio, slack), offset = margin, one * sums.shape[1]
    k, n_held, limit = len(places), 0, 0.0
    for rank in range(k):
        limit = max(limit, sums[one, places[rank]] * ratio + slack)
    for first in range(start - start % LANES, stop, LANES):
        hits = lanes_at_most(load(sums, offset + first), singles(limit))
        while hits:
            place, hits = first + first_lane(hits), hits & (hits - 1)
            ours, rank = peek(sums, offset + place), n_held
            if ours > limit or not start <= place < stop:
                continue
            while rank:
                held = peek(places, rank - 1)
                theirs = peek(sums, offset + held)
                if ours > theirs * ratio + slack:
                    break
                if theirs <= ours * ratio + slack and _is_nearer(
                    pairing, one, rows[held], rows[place]
                ):
                    break
                if rank < k:
                    places[rank] = held
                rank -= 1
            if rank < k:
                places[rank], n_held = place, min(n_held + 1, k)
                if n_held == k:
                    limit = min(limit, sums[one, places[k - 1]] * ratio + slack)


@subkernel
def _is_nearer(pairing: _Pairing, one: int, row: int, other: int) -> bool:
    """Compare two cases in double precision. Of equals, the earlier is the nearer."""
    query, points, columns, starts, weights = pairing
    ours = theirs = 0.0
    for place in range(len(columns)):
        first, weight = starts[columns[place]], weights[one, place]
        for coordinate in range(first, starts[columns[place] + 1] if weight else first):
            if_missing = weight * (coordinate == first)
            gap = query[coordinate] - points[row, coordinate]
            ours += if_missing if np.isnan(gap) else weight * (gap * gap)
            gap = query[coordinate] - points[other, coordinate]
            theirs += if_missing if np.isnan(gap) else weight * (gap * gap)
    return ours < theirs or (ours == theirs and row < other)
