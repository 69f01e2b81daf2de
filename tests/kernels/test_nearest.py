import numpy as np
import pytest

from deap_fs.casebase import as_tiles
from deap_fs.kernels import nearest

STARTS = np.array([0, 1, 4, 5, 7])


def naive_nearest(query, given, points, rows, squares, k):
    weights = squares * given if (squares * given).any() else squares

    def distance(row):
        total = 0.0
        for column in np.flatnonzero(weights):
            gaps = (query - points[row])[STARTS[column] : STARTS[column + 1]].tolist()
            for term in [1.0] if np.isnan(gaps[0]) else [gap * gap for gap in gaps]:
                total += weights[column] * term
        return total, row

    return sorted(rows, key=distance)[:k]


@pytest.mark.parametrize(
    ("unit", "origin"), [(0.1, 0), (1e-3, 2000), (1e-30, 0), (1e11, 0), (1e100, 0), (1, 1e9)]
)
def test_ranks_as_a_plain_loop_does_with_its_ties_at_any_scale(unit, origin):
    rng = np.random.default_rng(0)
    points = origin + unit * (rng.integers(3, size=(62, 7)) + 1e-9 * (rng.random((62, 7)) < 0.2))
    points[rng.random(62) < 0.1, 1:4] = np.nan
    (queries, points), rows = np.split(points, [12]), rng.permutation(50)
    queries[0, 0] = 1e140
    given, starts = rng.random((12, 4)) < 0.6, rng.integers(25, size=12)
    squares = rng.choice([0, 1e-50, 0.3, 1], size=(5, 4))
    sizes, tiles = rng.integers(4, 51 - starts), as_tiles(points, rows)
    found = nearest(queries, given, starts, sizes, rows, tiles, points, STARTS, squares, 4)
    for query, (start, size) in enumerate(zip(starts, sizes, strict=True)):
        asked = queries[query], given[query], points, rows[start : start + size]
        assert found[:, query].tolist() == [naive_nearest(*asked, one, 4) for one in squares]
