import itertools

import numpy as np
import pandas as pd
import pytest

from deap_fs.screening import _pairs, relatedness, scan_columns
from deap_fs.tables import as_cases
from deap_fs.targets import as_survival

seeded = np.random.default_rng


def related(cases, covariates=(), depth="full"):
    found = relatedness(cases, seeded(0), covariates, depth)
    return np.flatnonzero(found.q_values < 0.005).tolist()


def test_each_best_partner_is_that_of_a_loop_over_the_pairs(monkeypatch):
    rng = seeded(0)
    factors, residuals = rng.normal(size=(23, 40)).astype("f4"), rng.normal(size=40).astype("f4")
    owners, z = np.arange(23) // 3, np.zeros((23, 23))
    for one, other in itertools.permutations(range(23), 2):
        if owners[one] != owners[other]:
            z[one, other] = abs(np.sum(factors[one] * factors[other] * residuals))
    monkeypatch.setattr(_pairs, "_MIN_STEP", 4)
    monkeypatch.setattr(_pairs, "_STEP_CELLS", 1)
    best, partner = np.zeros(23, "f4"), np.full(23, -1)
    _pairs._raise_best(best, partner, factors, residuals, owners, 23)
    assert partner.tolist() == z.argmax(axis=1).tolist()
    assert best == pytest.approx(z.max(axis=1), rel=1e-4)


def test_columns_that_work_only_together_are_related_except_in_the_older_test():
    X = seeded(1).random((200, 300)) - 0.5
    cases = as_cases(X, X[:, 7] * X[:, 250] > 0)
    assert scan_columns(cases).pairs[0].tolist() == [7, 250]
    assert (related(cases), related(cases, depth="shapes")) == ([7, 250], [])


def test_categories_pair_with_each_other_and_with_numbers():
    rng = seeded(2)
    X = pd.DataFrame(rng.integers(3, size=(400, 6))).astype("category")
    X[6] = rng.normal(size=400)
    y = 2.0 * (X[0] == X[1]) + X[6] * (X[2].astype(int) - 1)
    assert sorted(map(sorted, scan_columns(as_cases(X, y)).pairs[:2].tolist())) == [[0, 1], [2, 6]]


def test_a_strong_column_does_not_make_its_partners_related():
    X = seeded(3).normal(size=(300, 200))
    assert related(as_cases(X, X[:, 0] ** 3)) == [0]


def test_a_wave_is_found():
    X = seeded(4).random((300, 50))
    assert related(as_cases(X, np.cos(6 * np.pi * X[:, 3]) + seeded(5).normal(size=300))) == [3]


def test_the_two_columns_of_a_ring_are_a_pair():
    X = seeded(9).random((400, 100)) - 0.5
    y = np.abs(np.hypot(X[:, 5], X[:, 60]) - 0.35) < 0.1
    assert scan_columns(as_cases(X, y)).pairs[0].tolist() == [5, 60]


def test_beyond_the_limit_only_pairs_with_a_strong_column_are_scanned(monkeypatch):
    monkeypatch.setattr(_pairs, "MAX_PAIRED_COLUMNS", 99)
    monkeypatch.setattr(_pairs, "N_PARTNERS", 1)
    X = seeded(6).normal(size=(500, 100))
    y = X[:, 50] * (1 + X[:, 3]) + X[:, 8] * X[:, 9]
    assert related(as_cases(X, y)) == [3, 50]
    assert related(as_cases(X[:, :99], y)) == [3, 8, 9, 50]


def test_a_column_that_repeats_a_step_in_a_covariate_is_not_related():
    rng = seeded(7)
    age, X = rng.uniform(20, 80, 800), rng.normal(size=(800, 2))
    y = 2 * (age > 65) + X[:, 0] + 0.5 * rng.normal(size=800)
    assert related(as_cases(np.c_[X[:, 0], (age > 65) + 0.15 * X[:, 1], age], y), [2]) == [0]


def test_a_column_that_only_decides_the_censoring_is_not_related():
    rng = seeded(8)
    X = rng.normal(size=(3000, 2))
    durations, ends = rng.exponential(np.exp(0.2 * X[:, 1])), np.exp(1.5 * X[:, 0])
    y = as_survival(pd.Series(np.minimum(durations, ends)), pd.Series(durations <= ends))
    assert related(as_cases(X, y)) == [1]
