import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from deap_fs._errors import InputError
from deap_fs.models._distance import column_terms, fit_space, row_blocks, squared_distances
from deap_fs.tables._cases import as_cases

STARTS = np.array([0, 1, 4, 5, 7])


def random_points(rng, n_rows):
    gaps = np.repeat(rng.random((n_rows, 4)) < 0.1, np.diff(STARTS), axis=1)
    return np.where(gaps, np.nan, rng.normal(size=gaps.shape))


def naive_terms(a, b, weights):
    for column, weight in enumerate(weights):
        square = sum((a[k] - b[k]) ** 2 for k in range(STARTS[column], STARTS[column + 1]))
        yield weight**2 * (1 if np.isnan(square) else square)


@given(st.integers(0, 2**32), st.sampled_from([1, 7, 300]), st.booleans())
def test_distances_and_their_terms_equal_a_naive_twin(seed, n_points, weighted):
    rng = np.random.default_rng(seed)
    queries, points = random_points(rng, 2), random_points(rng, n_points)
    factors = rng.choice([0, 0.3, 2], size=4) if weighted else np.ones(4)
    weights = factors if weighted else None
    terms = np.array([[list(naive_terms(a, b, factors)) for b in points] for a in queries])
    assert_allclose(squared_distances(queries, points, STARTS, weights), terms.sum(axis=2))
    assert_allclose(column_terms(queries[[0] * n_points], points, STARTS, weights), terms[0])


@given(st.integers(0, 2**32))
def test_a_distance_depends_on_its_own_pair_alone_to_the_last_bit(seed):
    rng = np.random.default_rng(seed)
    queries, points, weights = random_points(rng, 9), random_points(rng, 5), rng.random(4)
    copies = rng.integers(5, size=531)
    together = squared_distances(queries, points[copies], STARTS, weights)
    for query, distances in zip(queries, together, strict=True):
        alone = squared_distances(query[None], points, STARTS, weights)
        assert_array_equal(distances, alone[0, copies])


@pytest.mark.parametrize(("n_queries", "n_points"), [(0, 5), (5, 0), (9000, 1000), (3, 10**8)])
def test_blocks_cover_the_queries_once_and_stay_small(n_queries, n_points):
    blocks = [range(n_queries)[block] for block in row_blocks(n_queries, n_points)]
    assert [row for block in blocks for row in block] == list(range(n_queries))
    assert all(len(block) == 1 or len(block) * n_points < 5e6 for block in blocks)


@pytest.mark.parametrize(
    ("metric", "scale", "parameter"), [("cosine", None, "metric"), ("wvdm", "unit", "scale")]
)
def test_an_unknown_metric_or_scale_is_refused(metric, scale, parameter):
    with pytest.raises(InputError, match=f"{parameter} must be one of"):
        fit_space(as_cases(np.eye(2), [0, 1]), metric, scale)
