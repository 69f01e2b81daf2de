"""A toolbox's own budget binds any loop."""

import contextlib
import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from deap import algorithms as stock
from hypothesis import given
from hypothesis import strategies as st

from deap_fs import BudgetSpent, FunctionFitness, selection_toolbox, weighting_toolbox
from deap_fs._errors import InputError
from deap_fs.evaluation import _budget
from tests import naive
from tests.problems import SEARCHES, Landscape, objectives, run


def one_by_one(toolbox):
    while True:
        toolbox.evaluate(toolbox.individual())


def in_batches(toolbox):
    while True:
        toolbox.map(toolbox.evaluate, toolbox.population(n=7))


def hiding_errors(toolbox):
    while True:
        with contextlib.suppress(Exception):
            toolbox.evaluate(list(toolbox.individual()))


def decorated(toolbox):
    toolbox.decorate("evaluate", lambda evaluate: lambda one: evaluate(one))
    in_batches(toolbox)


def on_threads(toolbox):
    with ThreadPoolExecutor(2) as pool:
        while True:
            list(pool.map(toolbox.evaluate, toolbox.population(n=7)))


def simple(toolbox):
    stock.eaSimple(toolbox.population(n=9), toolbox, 0.5, 1, 10**9, verbose=False)


def restarting(toolbox):
    while True:
        run("descent", toolbox)


@pytest.mark.parametrize(
    "loop", [one_by_one, in_batches, hiding_errors, decorated, on_threads, simple, restarting]
)
def test_an_endless_loop_is_stopped_and_its_best_is_kept(loop):
    problem = Landscape(10)
    toolbox = selection_toolbox(problem.fitness(), max_evaluations=60, random_state=0)
    with pytest.raises(BudgetSpent, match="max_evaluations"):
        loop(toolbox)
    result = toolbox.result()
    assert (len(problem.calls), result.evaluations, result.stopped) == (60, 60, "max_evaluations")
    assert result.best.fitness.values == (problem(result.best),)
    assert problem(result.best) == min(map(problem, problem.calls))


@given(st.integers(0, 999))
def test_the_history_the_best_and_the_front_are_those_of_the_calls(seed):
    problem = Landscape(6, seed, levels=6)
    toolbox = selection_toolbox(problem.fitness(), max_evaluations=30, random_state=seed)
    with contextlib.suppress(BudgetSpent):
        in_batches(toolbox)
    result, errors = toolbox.result(), list(map(problem, problem.calls))
    falls = [(k + 1, e) for k, e in enumerate(errors) if e < min(errors[:k], default=2)]
    points = [(problem(mask), sum(mask)) for mask in problem.calls]
    assert result.history == falls
    assert (problem(result.best), sum(result.best)) == min(points)
    assert {(problem(one), sum(one)) for one in result.front} == set(naive.pareto_front(points))


def test_seconds_count_from_the_first_evaluation(monkeypatch):
    problem, waited = Landscape(12), [0]
    clock = type("Clock", (), {"monotonic": lambda: waited[0] + len(problem.calls)})
    monkeypatch.setattr(_budget, "time", clock)
    toolbox = selection_toolbox(problem.fitness(), max_seconds=10, random_state=0)
    waited[0] = 100
    with pytest.raises(BudgetSpent, match="max_seconds"):
        in_batches(toolbox)
    assert len(problem.calls) == toolbox.result().evaluations == 10


@pytest.mark.parametrize("budget", [{"max_evaluations": 100}, {"max_seconds": 3600}], ids=str)
@pytest.mark.parametrize("asked", [[[1, 0, 1]], []], ids=str)
def test_a_loop_that_tries_nothing_new_is_stopped_and_told_so(budget, asked):
    toolbox = selection_toolbox(FunctionFitness(sum, 3), **budget)
    with pytest.raises(BudgetSpent, match="only revisits"):
        [toolbox.map(toolbox.evaluate, asked) for _ in itertools.count()]
    assert (toolbox.result().stopped, toolbox.result().evaluations) == ("revisits", len(asked))


@pytest.mark.parametrize("search", SEARCHES)
def test_our_searches_end_quietly_on_the_toolboxs_budget(search):
    problem = Landscape(10)
    toolbox = selection_toolbox(
        problem.fitness(), objectives=objectives(search), max_evaluations=9, random_state=0
    )
    population, log = run(search, toolbox)
    assert (len(problem.calls), log.stopped) == (9, "max_evaluations")
    assert min(map(problem, population)) == min(map(problem, problem.calls))


def test_a_forbidden_subset_counts_but_is_never_the_best():
    toolbox = selection_toolbox(FunctionFitness(sum, 3), min_features=2, max_evaluations=5)
    toolbox.evaluate([1, 0, 0])
    assert (toolbox.result().best, toolbox.result().evaluations) == (None, 1)


def test_weights_have_a_budget_too():
    toolbox = weighting_toolbox(FunctionFitness(sum, 4), max_evaluations=20, random_state=0)
    with pytest.raises(BudgetSpent):
        one_by_one(toolbox)
    best = toolbox.result().best
    assert best.fitness.values[0] == pytest.approx(sum(best))


def test_three_objectives_are_each_reported():
    toolbox = selection_toolbox(
        FunctionFitness(lambda mask: -1.0 * mask[0], 3),
        objectives=("error", "cost", "size"),
        costs=[5, 1, 2],
    )
    assert toolbox.evaluate([1, 0, 1]) == (-1, 7, 2)
    assert toolbox.individual().fitness.weights == (-1, -1, -1)


def test_what_would_escape_the_count_is_refused():
    with pytest.raises(InputError, match="give it max_evaluations"):
        selection_toolbox(FunctionFitness(sum, 3)).result()
    with pytest.raises(InputError, match="give the toolbox a pool"):
        pickle.dumps(selection_toolbox(FunctionFitness(sum, 3), max_evaluations=5).evaluate)
