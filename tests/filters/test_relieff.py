import json
import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from deap_fs.files._read import read_table
from deap_fs.filters import _relieff
from deap_fs.filters._relieff import relieff_scores
from deap_fs.tables._cases import as_cases
from tests.filters.mixed_tables import mixed_table


def naive_differences(table):
    """Give `[feature, row, row]`."""

    def difference(a, b, n_categories):
        known = [value for value in (a, b) if not math.isnan(value)]
        if n_categories:
            return float(a != b) if len(known) == 2 else 1 - 1 / n_categories
        if len(known) == 2:
            return abs(a - b)
        return max(known[0], 1 - known[0]) if known else 1.0

    layers = []
    for column, n_categories in zip(table.values.T, table.schema.n_categories, strict=True):
        known = column[~np.isnan(column)]
        if len(known) and not n_categories:
            column = (column - known.min()) / np.ptp(known) if np.ptp(known) >= 1e-6 else column * 0
        cells = column.tolist()
        layers.append([[difference(a, b, n_categories) for b in cells] for a in cells])
    return np.array(layers)


def naive_scores(cases, k):
    differences, y, n = naive_differences(cases.table), cases.target.values, cases.n_rows
    distances = sum(differences).tolist()

    def nearest(i, rows):
        rows = [j for j in rows if j != i]
        held = rows[:k]
        for j in rows[k:]:
            farthest = max(held, key=distances[i].__getitem__)
            if distances[i][j] < distances[i][farthest]:
                held[held.index(farthest)] = j
        return held

    if not cases.target.n_classes:
        n_y = n_a = n_ya = 0
        for i in range(n):
            held = nearest(i, range(n))
            dy, da = np.abs(y[i] - y[held]) / np.ptp(y), differences[:, i, held]
            n_y, n_a, n_ya = n_y + dy.mean(), n_a + da.mean(axis=1), n_ya + (dy * da).mean(axis=1)
        return n_ya / n_y - (n_a - n_ya) / (n - n_y)
    scores = np.zeros(cases.n_features)
    for i in range(n):
        for c in set(y):
            if held := nearest(i, np.flatnonzero(y == c).tolist()):
                weight = -1 if c == y[i] else np.mean(y == c) / (1 - np.mean(y == y[i]))
                scores += weight * differences[:, i, held].mean(axis=1)
    return scores / n


def random_cases(seed, n_rows, n_classes, coarse):
    rng = np.random.default_rng(seed)
    X = mixed_table(rng, n_rows)
    if coarse:  # Many equal distances, so that the rule for ties decides.
        X = X[["colour", "flag"]].join(X.filter(like="count") % 2)
    if n_classes:
        return as_cases(X, rng.integers(n_classes, size=n_rows), task="classification")
    return as_cases(X, rng.random(n_rows), task="regression")


@given(
    st.integers(0, 2**32), st.integers(4, 30), st.integers(0, 6), st.booleans(), st.integers(1, 12)
)
def test_scores_equal_a_naive_twin(seed, n_rows, n_classes, coarse, k):
    cases = random_cases(seed, n_rows, n_classes, coarse).take(np.arange(1, n_rows))
    assert_allclose(relieff_scores(cases, k), naive_scores(cases, k), atol=1e-12)


@pytest.mark.parametrize("n_classes", [0, 3])
def test_tiles_and_blocks_of_rows_keep_the_rule_for_ties(n_classes, monkeypatch):
    cases = random_cases(0, 270, n_classes, coarse=True)
    expected = naive_scores(cases, 4)
    assert_allclose(relieff_scores(cases, 4), expected, atol=1e-12)
    monkeypatch.setattr(_relieff, "_NEIGHBORS_IN_A_BLOCK", 1)
    assert_allclose(relieff_scores(cases, 4), expected, atol=1e-12)


def test_a_quantity_that_never_differs_between_neighbours_gives_finite_scores():
    cases = as_cases([[0], [1], [9], [10]], [0, 0, 1, 1], task="regression")
    assert_allclose(relieff_scores(cases, 1), [-0.1])


def test_memory_is_far_below_a_matrix_of_all_pairs():
    rng = np.random.default_rng(0)
    cases = as_cases(rng.random((5000, 4)), rng.integers(2, size=5000))
    relieff_scores(cases.take(np.arange(9)), 10)
    tracemalloc.start()
    relieff_scores(cases, 10)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000**2 * 8 / 20


@pytest.mark.parametrize(
    "name", ["ionosphere", "sonar", "glass", "vote", "colic", "cpu", "autoMpg"]
)
def test_scores_equal_those_of_weka(name, data, reference):
    weka = json.loads((reference / "relieff.json").read_text())["datasets"][name]
    table = read_table(data / "arff" / weka["file"])
    cases = as_cases(table.iloc[:, :-1], table.iloc[:, -1])
    for k in (1, 4, 10):
        assert_allclose(relieff_scores(cases, k), weka["k"][str(k)]["scores"], rtol=0, atol=1e-11)
