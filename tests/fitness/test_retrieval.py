import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold, LeaveOneGroupOut, cross_val_score

from deap_fs._errors import InputError
from deap_fs.casebase._estimator import CaseBase
from deap_fs.fitness._base import WORST
from deap_fs.fitness._retrieval import RetrievalFitness, retrieval_splits
from deap_fs.models._c45_tree import Grower
from deap_fs.models._distance import METRICS
from deap_fs.tables._cases import as_cases
from tests.models.invented import mixed_cases, tablets


@given(
    seed=st.integers(0, 10**6),
    k=st.integers(1, 4),
    least=st.sampled_from([1, 12]),
    metric=st.sampled_from(METRICS),
)
def test_error_is_that_of_a_case_base_fitted_without_each_group(seed, k, least, metric):
    (X, y), groups = mixed_cases(seed, 150, n_classes=2, missing=0.1), np.arange(150) % 3
    y[groups == 0] += 2 * (np.arange(50) < 5)  # A class that one training part lacks.
    genes = np.random.default_rng(seed).random(8)
    mask, weights = genes[:4] >= 0.5, genes[4:]
    shared = {"n_neighbors": k, "min_candidates": least, "metric": metric}
    model = CaseBase(index_features=mask, weights=weights, **shared)
    error = 1 - cross_val_score(model, X, y, groups=groups, cv=LeaveOneGroupOut()).mean()
    assert RetrievalFitness(X, y, groups=groups, **shared)(genes) == pytest.approx(error)
    fixed = RetrievalFitness(X, y, groups=groups, index_features=mask, **shared)
    assert fixed(weights) == pytest.approx(error)


def test_ranking_counts_a_wrong_case_by_its_rank():
    X, y = [[1], [2], [3], [4], [0]], ["a", "b", "a", "b", "a"]
    fitness = RetrievalFitness(
        X, y, index_features=[], n_neighbors=3, scoring="ranking", cv=[([0, 1, 2, 3], [4])]
    )
    assert fitness([1]) == pytest.approx((1 / 2) / (1 + 1 / 2 + 1 / 3))


def test_an_index_is_grown_once_for_each_mask(monkeypatch):
    grown, grow = [], Grower.tree
    monkeypatch.setattr(Grower, "tree", lambda *args: grown.append(args[1].tolist()) or grow(*args))
    fitness = RetrievalFitness(*tablets(), cv=KFold(2))
    for genes in ([0.5, 0, 0, 1, 1, 1], [0, 1, 0, 1, 1, 1], [0.9, 0.4, 0, 1, 0.2, 0]):
        fitness(genes)
    assert grown == [[0], [0], [1], [1]]


def test_one_seed_gives_the_same_errors_in_threads_and_pickled_copies():
    X, y = mixed_cases(2, 200)
    genes = np.random.default_rng(0).random((20, 8))
    fitness = RetrievalFitness(X, y, random_state=1)
    with ThreadPoolExecutor(4) as pool:
        errors = list(pool.map(fitness, genes))
    assert errors == list(map(pickle.loads(pickle.dumps(fitness)), genes))
    assert errors == list(map(RetrievalFitness(X, y, random_state=1), genes))


def test_very_many_groups_are_dealt_to_a_few_folds():
    cases = as_cases(*mixed_cases(0, 400), groups=np.arange(400) // 2)
    splits = retrieval_splits(cases, 0)
    assert len(splits) == 5
    assert not any(set(train // 2) & set(test // 2) for train, test in splits)


def test_a_chromosome_without_weights_is_the_worst():
    assert RetrievalFitness(*tablets())([1, 1, 1, 0, 0, 0]) == WORST


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"scoring": "f1"}, "scoring"),
        ({"n_neighbors": 11}, "only 9"),
        ({"groups": [0] * 12}, "one group"),
        ({"index_features": ["size"]}, "'size' is not a column"),
    ],
)
def test_refuses_bad_settings(setting, message):
    with pytest.raises(InputError, match=message):
        RetrievalFitness(*tablets(), **setting)
