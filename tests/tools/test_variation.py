import copy
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from deap_fs import FunctionFitness, selection_toolbox, weighting_toolbox
from deap_fs.evaluation._constraints import make_constraints
from deap_fs.tools._individuals import Mask, Weights
from deap_fs.tools._variation import repair
from tests import naive
from tests.problems import limits

TOOLBOXES = [selection_toolbox, weighting_toolbox]


def test_a_first_population_sets_half_its_genes():
    toolbox = selection_toolbox(FunctionFitness(sum, 50), random_state=0)
    assert np.mean(toolbox.population(n=200)) == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("make", TOOLBOXES)
def test_a_first_population_for_a_front_spreads_its_sizes(make):
    toolbox = make(FunctionFitness(sum, 50), objectives=("error", "size"), random_state=0)
    sizes = np.count_nonzero(toolbox.population(n=50), axis=1)
    assert sizes.min() < 10 < 40 < sizes.max()


@pytest.mark.parametrize("make", TOOLBOXES)
def test_mutation_changes_one_gene_on_average_and_stays_in_range(make):
    toolbox = make(FunctionFitness(sum, 20), random_state=0)
    parent = toolbox.individual()
    children = np.array([toolbox.mutate(toolbox.clone(parent))[0] for _ in range(2000)])
    assert (children != np.array(parent)).sum(axis=1).mean() == pytest.approx(1, abs=0.08)
    assert (children.min(), children.max()) == (0, 1)


@pytest.mark.parametrize("rules", [{}, {"min_features": 2}])
def test_gaussian_mutation_takes_a_deviation_and_a_rate(rules):
    toolbox = weighting_toolbox(FunctionFitness(sum, 2000), random_state=0, **rules)
    toolbox.register("mutate", toolbox.mutate, sigma=0.01, indpb=1)
    assert np.std(toolbox.mutate([0.5] * 2000)[0]) == pytest.approx(0.01, rel=0.1)


@pytest.mark.parametrize("kind", [list, np.array, Mask, Weights])
def test_crossover_swaps_the_tails_at_any_inner_point(kind):
    toolbox, cuts = selection_toolbox(FunctionFitness(sum, 4), random_state=0), Counter()
    for _ in range(300):
        first, second = map(list, toolbox.mate(kind([1] * 4), kind([0] * 4)))
        assert first == sorted(first, reverse=True) == [1 - gene for gene in second]
        cuts[sum(first)] += 1
    assert cuts == pytest.approx({1: 100, 2: 100, 3: 100}, abs=30)


@given(limits(), st.sampled_from(TOOLBOXES), st.integers(0, 99))
def test_every_operator_obeys_the_rules_and_repair_spares_what_is_allowed(rules, make, seed):
    assume(any(naive.allowed(mask, **rules) for mask in naive.masks(6)))
    toolbox = make(FunctionFitness(sum, 6), random_state=seed, **rules)
    for mask in [(0,) * 6, *naive.masks(6)[seed % 3 :: 3]]:
        repaired = toolbox.repair(list(mask))
        assert naive.allowed(repaired, **rules)
        assert (tuple(repaired) == mask) == naive.allowed(mask, **rules)
    first, second = toolbox.population(n=2)
    for _ in range(10):
        # With no rule but "not empty", the operators leave that to `repair` and `evaluate`.
        assert all(naive.allowed(one, **rules) or not any(one) for one in (first, second))
        first, second = toolbox.mate(*toolbox.mutate(first), second)


@pytest.mark.parametrize("dtype", [bool, int, float])
def test_our_individuals_can_be_made_from_arrays(dtype):
    for make in TOOLBOXES:
        kind = type(make(FunctionFitness(sum, 2)).individual())
        assert list(kind(np.array([1, 0], dtype))) == [1, 0]


def test_repair_reads_a_blended_mask_as_the_evaluator_does():
    repaired = repair([0.4, 0.2, 0.9, 0.9], make_constraints("ab"))
    assert sorted(repaired[:2])[1] == 1
    assert repaired[2:] == [0.9, 0.9]


@pytest.mark.parametrize("kind", [Mask, Weights])
@pytest.mark.parametrize("protocol", [None, 0, 2, 5])
def test_a_copy_has_its_own_genes_fitness_and_attributes(kind, protocol):
    member = kind([1, 0], 2)
    member.fitness.values, member.notes = (0.5, 1), []
    twin = (
        copy.deepcopy(member) if protocol is None else pickle.loads(pickle.dumps(member, protocol))
    )
    member[0] = 0
    member.notes.append("changed")
    del member.fitness.values
    assert (type(twin), list(twin), twin.fitness.values, twin.notes) == (kind, [1, 0], (0.5, 1), [])
