import random

import numpy as np
import pandas as pd
import pytest
from deap import algorithms as stock
from sklearn.model_selection import GroupKFold, KFold, LeaveOneGroupOut, cross_val_score
from sklearn.naive_bayes import GaussianNB

from deap_fs import ResampledSelector, WrapperSelector
from deap_fs._errors import InputError
from deap_fs.algorithms import eaForwardStepwise
from deap_fs.fitness._pairs import PairFitness
from deap_fs.study import _single_search
from tests.study.tables import SMALL_GA, planted

SIMPLE = {"cxpb": 0.5, "mutpb": 0.9, "ngen": 4, "population_size": 8}


def test_the_kept_columns_keep_their_types():
    X, y = planted()
    kept = WrapperSelector(fixed_features=["colour"], random_state=0).fit_transform(X, y)
    assert {"signal", "colour"} <= set(kept)
    pd.testing.assert_frame_equal(kept, X[kept.columns])


@pytest.mark.parametrize("search", ["forward", "nsga2"])
def test_the_error_is_the_cross_validated_one_plus_the_penalty(search):
    X, y = planted(mixed=False)
    params = SMALL_GA if search == "nsga2" else None
    selector = WrapperSelector(
        GaussianNB(), search=search, search_params=params, cv=2, penalty=0.01, random_state=0
    )
    kept = selector.fit_transform(X, y)
    score = cross_val_score(GaussianNB(), kept, y, cv=2).mean()
    assert selector.error_ == pytest.approx(-score + 0.01 * kept.shape[1])


@pytest.mark.parametrize("cv", [GroupKFold(3), LeaveOneGroupOut()])
@pytest.mark.parametrize("rows_a_group", [1, 4])
def test_a_group_splitter_gets_the_groups(cv, rows_a_group):
    X, y = planted()
    selector = WrapperSelector(search="forward", cv=cv).fit(X, y, np.arange(80) // rows_a_group)
    assert selector.results_.loc["signal", "selected"]


def test_a_splitter_that_parts_a_group_is_refused():
    with pytest.raises(InputError, match="both sides"):
        WrapperSelector(cv=KFold(2)).fit(*planted(), np.arange(80) % 10)


def test_a_subsample_of_a_tall_table_is_announced(monkeypatch):
    monkeypatch.setattr(_single_search, "MAX_SINGLE_SEARCH_ROWS", 40)
    with pytest.warns(UserWarning, match="subsample of 40 rows"):
        WrapperSelector().fit(*planted())


def test_a_users_algorithm_is_seeded_and_leaves_the_global_state_alone():
    X, y = planted(n_noise=12)
    logs = []
    for seed in (0, 0, 1):
        random.seed(len(logs))
        before = random.getstate()
        selector = WrapperSelector(search=stock.eaSimple, search_params=SIMPLE, random_state=seed)
        logs.append(repr(list(selector.fit(X, y).logbook_)))
        assert random.getstate() == before
    assert logs[0] == logs[1] != logs[2]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_users_algorithm_gives_one_study_on_any_number_of_workers():
    def search(population, toolbox, halloffame, verbose):
        return stock.eaSimple(population[:6], toolbox, 0.5, 0.9, 2, None, halloffame, verbose)

    one, two = (
        ResampledSelector(search=search, n_runs=4, n_jobs=n, random_state=0).fit(*planted())
        for n in (1, 2)
    )
    pd.testing.assert_frame_equal(one.results_, two.results_)


def by_map(population, toolbox, halloffame, verbose):
    stock.eaSimple(population, toolbox, 0.5, 1.0, 200, halloffame=halloffame, verbose=verbose)


def by_calls(population, toolbox, halloffame, verbose):
    drawn = toolbox.population(n=200)
    for individual in drawn:
        individual.fitness.values = toolbox.evaluate(individual)
    halloffame.update(drawn)


@pytest.mark.parametrize("search", [by_map, by_calls])
@pytest.mark.parametrize(
    ("budget", "most"), [({"max_evaluations": 55}, 55), ({"max_seconds": 0}, 1)]
)
def test_a_users_algorithm_ends_on_its_best_within_the_budget(search, budget, most, monkeypatch):
    errors, measure = [], PairFitness.measure_masks

    def spy(self, masks):
        measures = measure(self, masks)
        errors.extend(measures[:, 0])
        return measures

    monkeypatch.setattr(PairFitness, "measure_masks", spy)
    selector = WrapperSelector(search=search, random_state=0, **budget).fit(*planted(n_noise=12))
    assert most - 1 <= len(errors) <= most
    assert selector.error_ == min(errors)


def test_a_users_algorithm_that_ignores_the_hall_is_told_so():
    with pytest.raises(InputError, match="update the halloffame"):
        WrapperSelector(search=lambda population, toolbox, **_: None).fit(*planted())


def test_a_budget_that_ends_your_search_before_its_first_answer_still_keeps_the_rules():
    selector = WrapperSelector(search=eaForwardStepwise, min_features=2, max_evaluations=2)
    assert selector.fit(*planted()).support_.sum() == 2
