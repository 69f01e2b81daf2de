from unittest import mock

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from deap_fs import FunctionFitness, selection_toolbox
from deap_fs._errors import InputError
from deap_fs.algorithms import _exhaustive, eaExhaustive
from deap_fs.evaluation._constraints import make_constraints
from tests import naive
from tests.problems import Landscape, limits


def test_subsets_come_in_the_order_of_the_gray_code():
    problem = Landscape(11)
    toolbox = selection_toolbox(problem.fitness())
    (best,), _ = eaExhaustive(toolbox.population(n=1), toolbox)
    numbers = [sum(bit << gene for gene, bit in enumerate(mask)) for mask in problem.calls]
    assert numbers == [count ^ (count >> 1) for count in range(1, 2**11)]
    assert tuple(best) == min(naive.masks(11), key=problem)


@settings(max_examples=100)
@given(limits(), st.integers(0, 99))
def test_exactly_the_allowed_subsets_are_counted_and_tried_and_the_smallest_best_wins(rules, seed):
    allowed = [mask for mask in naive.masks(6) if naive.allowed(mask, **rules)]
    assume(allowed)
    problem = Landscape(6, seed, levels=3)
    toolbox = selection_toolbox(problem.fitness(), **rules)
    with mock.patch.object(_exhaustive, "MAX_SUBSETS", len(allowed)):
        (best,), _ = eaExhaustive(toolbox.population(n=1), toolbox)
    assert sorted(problem.calls) == allowed
    assert (problem(best), sum(best)) == min((problem(mask), sum(mask)) for mask in allowed)
    with (
        mock.patch.object(_exhaustive, "MAX_SUBSETS", len(allowed) - 1),
        pytest.raises(InputError),
    ):
        eaExhaustive(toolbox.population(n=1), toolbox)


def test_a_size_that_cannot_finish_is_refused_unless_there_is_a_budget():
    _exhaustive.check_subset_count(make_constraints(list(map(str, range(20)))))
    toolbox = selection_toolbox(FunctionFitness(sum, 21))
    with pytest.raises(ValueError, match="lower max_features"):
        eaExhaustive(toolbox.population(n=1), toolbox)
    assert toolbox.cache_info().misses == 0
    eaExhaustive(toolbox.population(n=1), toolbox, max_evaluations=50)
    assert toolbox.cache_info().misses == 50


def test_a_tight_budget_of_cost_on_a_wide_table_meets_no_dead_end():
    costs = [1.01, 1] * 30 + [1.01] * 140
    toolbox = selection_toolbox(
        FunctionFitness(sum, 200), min_features=30, costs=costs, max_cost=30
    )
    (best,), _ = eaExhaustive(toolbox.population(n=1), toolbox)
    assert list(best) == [cost == 1 for cost in costs]
