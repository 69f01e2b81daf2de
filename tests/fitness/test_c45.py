import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from sklearn.model_selection import StratifiedGroupKFold, cross_validate

from deap_fs._errors import InputError
from deap_fs.fitness._c45 import C45Fitness
from deap_fs.models._c45 import C45Classifier
from tests.models.invented import mixed_cases, tablets

MASKS = np.array(list(product([0.0, 1.0], repeat=4))[1:])


@pytest.mark.parametrize("seed", range(3))
def test_a_mask_scores_as_a_tree_on_those_columns_alone(seed):
    X, y = mixed_cases(seed, missing=0.1 * seed)
    fitness = C45Fitness(X, y, min_cases=3, confidence=0.1)
    for mask, measures in zip(MASKS, fitness._measure(MASKS), strict=True):
        model = C45Classifier(3, 0.1).fit(X.loc[:, mask > 0], y)
        assert measures.tolist() == [model.estimated_error_, model.n_nodes_]
        assert fitness.tested_features(mask) == model.tested_features_


def test_with_cv_the_measures_are_means_over_the_splits():
    (X, y), groups = mixed_cases(0, 100, missing=0.1), np.arange(100) // 4
    runs = cross_validate(
        C45Classifier(), X, y, groups=groups, cv=StratifiedGroupKFold(3), return_estimator=True
    )
    expected = 1 - runs["test_score"].mean(), np.mean([tree.n_nodes_ for tree in runs["estimator"]])
    assert C45Fitness(X, y, cv=3, groups=groups)._measure(MASKS[-1:])[0] == pytest.approx(expected)


def test_threads_and_pickled_copies_agree():
    fitness = C45Fitness(*mixed_cases(1, 300, missing=0.1))
    with ThreadPoolExecutor(4) as pool:
        errors = list(pool.map(fitness, MASKS))
    assert errors == list(map(pickle.loads(pickle.dumps(fitness)), MASKS))


def test_refuses_groups_without_cv_and_targets_without_classes():
    X, y = tablets()
    with pytest.raises(InputError, match="give cv"):
        C45Fitness(X, y, groups=np.arange(12) // 2)
    with pytest.raises(InputError, match="continuous"):
        C45Fitness(X, X["dose"] / 7)
    with pytest.raises(InputError, match="one class"):
        C45Fitness(X, ["talc"] * 12)
