"""The baselines, and searches that users write as generators."""

import random
from functools import partial

import numpy as np
import pytest
from deap import tools

from deap_fs import FunctionFitness, algorithms, selection_toolbox
from deap_fs._errors import InputError
from deap_fs.algorithms import Generation, fromGenerator
from deap_fs.tools import populationStatistics
from tests import naive
from tests.problems import Landscape, genes

BASELINES = {
    "pso": algorithms.eaBinaryPSO,
    "pbil": algorithms.eaPBIL,
    "annealing": algorithms.eaAnnealing,
    "sparse": algorithms.eaSparse,
    "random": algorithms.eaRandomSearch,
}


def lowest(search, error, n, seed, budget):
    toolbox = selection_toolbox(FunctionFitness(error, n), random_state=seed)
    population = toolbox.population(n=1 if search == "annealing" else 20)
    steps = {"n_steps": budget} if search == "annealing" else {"ngen": budget // 20}
    BASELINES[search](population, toolbox, max_evaluations=budget, **steps)
    return min(one.fitness.values[0] for one in population)


@pytest.mark.parametrize("search", BASELINES)
def test_the_optimum_of_a_small_problem_is_found(search):
    amounts = np.triu(np.random.default_rng(0).normal(size=(7, 7)))

    def error(mask):
        return np.dot(mask, amounts @ mask)

    assert lowest(search, error, 7, 0, 1000) == pytest.approx(min(map(error, naive.masks(7))))


@pytest.mark.parametrize("search", sorted(BASELINES.keys() - {"random"}))
def test_random_search_is_beaten_on_a_larger_problem(search):
    error = partial(np.dot, np.random.default_rng(0).normal(size=60))
    own, chance = ([lowest(s, error, 60, k, 600) for k in range(3)] for s in (search, "random"))
    assert max(own) < min(chance)


@pytest.mark.parametrize("budget", [1000, 3000])
def test_the_sparse_search_finds_a_few_columns_among_many(budget):
    amounts = np.where(np.arange(600) % 200 == 7, -1, 0.01)
    assert lowest("sparse", partial(np.dot, amounts), 600, 0, budget) < (
        -2.9 if budget > 1200 else -1
    )


def test_the_sparse_search_finds_the_front_of_two_objectives():
    amounts = np.array([-3, 1, -2, 1, 1, -1, 1, 1])
    fitness = FunctionFitness(partial(np.dot, amounts), 8)
    toolbox = selection_toolbox(fitness, objectives=("error", "size"), random_state=0)
    front = tools.ParetoFront()
    algorithms.eaSparse(toolbox.population(n=12), toolbox, ngen=20, halloffame=front)
    assert [one.fitness.values for one in front] == [(-6, 3), (-5, 2), (-3, 1)]


def test_random_search_draws_the_density_that_it_is_given():
    sizes = []
    toolbox = selection_toolbox(FunctionFitness(lambda m: sizes.append(m.sum()) or 0, 200))
    algorithms.eaRandomSearch(toolbox.population(n=20), toolbox, ngen=5, density=0.1)
    assert np.mean(sizes[20:]) == pytest.approx(20, abs=3)


@pytest.mark.parametrize(
    ("search", "setting"),
    [
        *(("pso", "inertia"), ("pso", "max_velocity"), ("pbil", "learning_rate")),
        *(("annealing", "cooling"), ("annealing", "n_steps"), ("sparse", "tournsize")),
        ("random", "density"),
    ],
)
def test_a_bad_setting_is_named(search, setting):
    toolbox = selection_toolbox(FunctionFitness(sum, 3))
    with pytest.raises(InputError, match=setting):
        BASELINES[search](toolbox.population(n=2), toolbox, **{setting: -1})


@fromGenerator
def wander(population, toolbox, steps=10**9):
    """Changes its one individual in place, and keeps no best."""
    one = population[0]
    for _ in range(steps):
        one[random.randrange(len(one))] ^= 1
        yield [one]
        yield Generation([one])


def test_a_generator_gets_a_budget_a_log_a_hall_of_fame_and_a_seed():
    calls = []
    for state in range(2):
        random.seed(state)
        problem, hall = Landscape(9), tools.HallOfFame(1)
        toolbox = selection_toolbox(problem.fitness(), random_state=0)
        options = {"max_evaluations": 25, "halloffame": hall, "stats": populationStatistics()}
        population, log = wander(toolbox.population(n=1), toolbox, **options)
        assert genes(population) == genes(hall) == [min(problem.calls, key=problem)]
        assert (log.stopped, log[-1]["error"]) == ("max_evaluations", problem(hall[0]))
        calls.append(problem.calls)
    assert calls[0] == calls[1]
    assert len(calls[0]) == 25


def test_a_generator_that_logs_nothing_gives_its_best():
    def sample(population, toolbox):
        yield population

    problem = Landscape(6)
    toolbox = selection_toolbox(problem.fitness(), random_state=0)
    population, log = fromGenerator(sample)(toolbox.population(n=9), toolbox)
    assert (genes(population), log.stopped) == ([min(problem.calls, key=problem)], None)


@pytest.mark.parametrize(
    ("step", "advice"),
    [(lambda members: members[0], r"such as \[child\]"), (Generation, "yielded to be scored")],
)
def test_a_wrong_yield_is_explained(step, advice):
    def search(population, toolbox):
        yield step(population)

    toolbox = selection_toolbox(FunctionFitness(sum, 3))
    with pytest.raises(InputError, match=advice):
        fromGenerator(search)(toolbox.population(n=2), toolbox)


def test_a_function_without_yield_is_refused():
    with pytest.raises(InputError, match="`yield`"):
        fromGenerator(lambda population, toolbox: None)


def test_with_several_statistics_gen_is_printed_once(capsys):
    stats = tools.MultiStatistics(
        error=tools.Statistics(lambda one: one.fitness.values[0]), size=tools.Statistics(sum)
    )
    stats.register("min", min)
    toolbox = selection_toolbox(FunctionFitness(sum, 4), random_state=0)
    _, log = algorithms.eaSugal(toolbox.population(n=4), toolbox, ngen=2, stats=stats, verbose=True)
    for words in (capsys.readouterr().out.split(), str(log).split()):
        assert (words.count("gen"), words.count("nevals"), words.count("min")) == (1, 1, 2)
    assert log.chapters["size"].select("gen") == [0, 1, 2]
