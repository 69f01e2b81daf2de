from hypothesis import given
from hypothesis import strategies as st

from deap_fs import FunctionFitness, selection_toolbox
from deap_fs.algorithms import eaBitwiseDescent
from deap_fs.tools._individuals import Mask
from tests import naive
from tests.problems import Landscape, genes


@given(st.integers(0, 999))
def test_each_member_makes_the_papers_one_pass_and_a_tie_keeps_the_gene(seed):
    problem = Landscape(7, seed, levels=5)
    toolbox = selection_toolbox(problem.fitness(), random_state=seed)
    population = toolbox.population(n=3)
    expected = [naive.descent(problem, start) for start in genes(population)]
    result, log = eaBitwiseDescent(population, toolbox)
    assert result is population
    assert genes(population) == expected
    assert sum(log.select("nevals")) <= 3 * (1 + 7)


@given(st.integers(0, 999), st.booleans())
def test_going_on_ends_where_no_flip_helps(seed, shuffle):
    problem = Landscape(7, seed)
    toolbox = selection_toolbox(problem.fitness(), random_state=seed)
    (best,), _ = eaBitwiseDescent(
        toolbox.population(n=1), toolbox, max_passes=None, shuffle=shuffle
    )
    assert naive.descent(problem, tuple(best)) == tuple(best)


def test_at_a_fixed_size_genes_are_swapped_and_the_start_is_kept():
    fitness = FunctionFitness(lambda mask: mask @ [5, 4, 1, 3, 2], 5)
    toolbox, start = (
        selection_toolbox(fitness, min_features=2, max_features=2),
        Mask([1, 1, 0, 0, 0]),
    )
    assert genes(eaBitwiseDescent([start], toolbox)[0]) == [(0, 0, 1, 0, 1)]
    assert list(start) == [1, 1, 0, 0, 0]
