"""The toolboxes as a DEAP user meets them."""

import array
import gc
import multiprocessing
import random
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
from deap import algorithms as stock
from deap import base, creator, tools

from deap_fs import (
    FunctionFitness,
    PNNFitness,
    RetrievalFitness,
    WrapperSelector,
    algorithms,
    process_pool,
    retrieval_toolbox,
    selection_toolbox,
    weighting_toolbox,
)
from deap_fs._errors import InputError
from deap_fs.tools import populationStatistics
from tests import naive
from tests.problems import GENETIC, SEARCHES, Landscape, genes, objectives, run

PRICES = np.array([1, -1, 2, -3, 4, -2])
BEST = (0, 1, 0, 1, 0, 1)
STOCK = {
    "eaSimple": partial(stock.eaSimple, cxpb=0.3, mutpb=1.0),
    "eaMuPlusLambda": partial(stock.eaMuPlusLambda, mu=10, lambda_=20, cxpb=0.3, mutpb=0.7),
    "eaMuCommaLambda": partial(stock.eaMuCommaLambda, mu=10, lambda_=20, cxpb=0.3, mutpb=0.7),
}


def price(mask):
    return float(PRICES @ np.asarray(mask))


def priced(make=selection_toolbox, **options):
    return make(FunctionFitness(price, 6), **options)


@pytest.fixture(autouse=True)
def _seeded():
    random.seed(0)


@pytest.fixture
def create():
    """Make an individual's class with DEAP's `creator`, and take it away afterwards."""

    def make(container, weights):
        creator.create("OwnFitness", base.Fitness, weights=weights)
        extra = {"typecode": "b"} if container is array.array else {}
        creator.create("Own", container, fitness=creator.OwnFitness, **extra)
        return creator.Own

    yield make
    del creator.Own, creator.OwnFitness


@pytest.mark.parametrize("name", STOCK)
@pytest.mark.parametrize(("cap", "expected"), [(None, BEST), (2, (0, 0, 0, 1, 0, 1))])
def test_deaps_algorithms_find_the_best_through_the_cache(name, cap, expected):
    toolbox, fame = priced(max_features=cap), tools.HallOfFame(1)
    population, log = STOCK[name](
        toolbox.population(n=20),
        toolbox,
        ngen=10,
        halloffame=fame,
        stats=populationStatistics(),
        verbose=False,
    )
    assert tuple(fame[0]) == expected
    assert max(map(sum, population)) <= (cap or 6)
    assert toolbox.cache_info().misses <= 63 < sum(log.select("nevals"))


@pytest.mark.parametrize("name", STOCK)
def test_deaps_algorithms_improve_weights(name):
    toolbox, fame = priced(weighting_toolbox), tools.HallOfFame(1)
    STOCK[name](toolbox.population(n=20), toolbox, ngen=25, halloffame=fame, verbose=False)
    assert price(fame[0]) < 0.75 * price(BEST)


def test_deaps_own_nsga2_fills_a_pareto_front():
    toolbox, front = priced(objectives=("error", "size")), tools.ParetoFront()
    toolbox.register("select", tools.selNSGA2)
    search = STOCK["eaMuPlusLambda"]
    search(toolbox.population(n=10), toolbox, ngen=15, halloffame=front, verbose=False)
    assert [one.fitness.values for one in front] == [(-6, 3), (-5, 2), (-3, 1)]


@pytest.mark.parametrize("mate", [tools.cxTwoPoint, partial(tools.cxUniform, indpb=0.5)])
def test_deaps_operators_can_be_swapped_in_and_the_rules_still_hold(mate):
    toolbox = priced(fixed_features=["x0"], random_state=0)
    toolbox.register("mate", mate)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.2)
    toolbox.register("select", tools.selTournament, tournsize=2)
    state = random.getstate()
    population, _ = algorithms.eaSugal(toolbox.population(n=20), toolbox, ngen=10)
    assert tuple(tools.selBest(population, 1)[0]) == (1, *BEST[1:])
    assert all(one[0] for one in population)
    assert random.getstate() == state


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("container", [list, array.array, np.ndarray])
def test_a_users_own_individuals_take_the_same_path_as_ours(create, search, container):
    kind = create(container, (-1.0,) * len(objectives(search)))
    results = []
    for own in (False, True):
        toolbox = priced(min_features=2, objectives=objectives(search), random_state=0)
        if own:
            toolbox.register("individual", lambda make=toolbox.individual: kind(list(make())))
        population, _ = run(
            search,
            toolbox,
            max_evaluations=40,
            stats=populationStatistics(),
            halloffame=tools.HallOfFame(2, similar=np.array_equal),
        )
        results.append([(list(one), one.fitness.values) for one in population])
    assert results[0] == results[1]
    assert {type(one) for one in population} == {kind}


def test_an_individual_that_would_maximise_the_error_is_refused(create):
    with pytest.raises(InputError, match=r"use weights=\(-1.0,\)"):
        priced().evaluate(create(list, (1.0,))(BEST))


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("sign", [-1.0, 1.0], ids=["minimising", "maximising"])
def test_our_searches_run_on_a_plain_toolbox(create, search, sign):
    n = len(objectives(search))
    kind, toolbox = create(list, (2 * sign, -1.0)[:n]), base.Toolbox()
    toolbox.register("evaluate", lambda one: (-sign * price(one), sum(one))[:n])
    toolbox.register("mate", tools.cxOnePoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.2)
    population = [kind(random.choices((0, 1), k=6)) for _ in range(30 if search in GENETIC else 1)]
    population, log = SEARCHES[search](population, toolbox, stats=populationStatistics())
    assert tuple(tools.selBest(population, 1)[0]) == BEST
    assert log[-1]["error"] == 6 * sign


def spy(seen):
    def decorator(operator):
        def wrapper(*arguments):
            seen.append(arguments)
            return operator(*arguments)

        return wrapper

    return decorator


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("individual", []),
        ("mate", ["Mask", "Mask"]),
        ("mutate", ["Mask"]),
        ("repair", ["Mask"]),
        ("evaluate", ["Mask"]),
        ("select", ["list", "int"]),
        ("replace", ["list", "list"]),
        ("map", ["partial", "list"]),
    ],
)
def test_a_decorator_sees_the_usual_arguments_and_changes_nothing(name, kinds):
    toolbox, seen = priced(random_state=0), []
    toolbox.decorate(name, spy(seen))
    assert run("sugal", toolbox) == run("sugal", priced(random_state=0))
    assert [type(argument).__name__ for argument in seen[0]] == kinds


@pytest.mark.parametrize("search", [name for name in SEARCHES if name != "nsga2"])
def test_deaps_penalty_decorator_steers_every_search(search):
    toolbox = priced(random_state=0)
    toolbox.decorate("evaluate", tools.DeltaPenalty(lambda one: not one[3], 99))
    (best,) = tools.selBest(run(search, toolbox)[0], 1)
    assert not best[3]
    assert best.fitness.values == (price(best),)


def test_evaluate_can_be_given_an_objective_of_ones_own(create):
    kind, toolbox, front = create(list, (-1.0, 1.0)), priced(), tools.ParetoFront()
    toolbox.decorate("evaluate", lambda error: lambda one: (*error(one), one[0]))
    algorithms.eaExhaustive([kind(BEST)], toolbox, halloffame=front)
    assert [one.fitness.values for one in front] == [(-6, 0), (-5, 1)]


def test_deaps_history_follows_our_individuals():
    toolbox, history = priced(), tools.History()
    toolbox.decorate("mutate", history.decorator)
    population = toolbox.population(n=4)
    history.update(population)
    algorithms.eaSugal(population, toolbox, ngen=2)
    assert len(history.genealogy_tree) == 12
    assert all(history.genealogy_tree[child] for child in range(5, 13))


@pytest.mark.parametrize("search", ["sugal", "nsga2"])
def test_a_retrieval_toolbox_caps_the_mask_and_leaves_the_weights_free(search):
    fitness = RetrievalFitness(*naive.mixed_table(), cv=3)
    toolbox = retrieval_toolbox(
        fitness, max_features=2, objectives=objectives(search), random_state=0
    )
    for one in run(search, toolbox)[0]:
        assert 1 <= len(toolbox.features(one)) == sum(one[:5]) <= 2
        assert one.fitness.values[0] == fitness(one)


def test_without_a_seed_the_global_one_rules():
    runs = []
    for seed in (1, 1, 2):
        random.seed(seed)
        runs.append(genes(run("sugal", priced())[0]))
    assert runs[0] == runs[1] != runs[2]


def test_seeded_searches_in_threads_do_not_disturb_each_other():
    def search(seed):
        return run("sugal", selection_toolbox(Landscape(9).fitness(), random_state=seed), ngen=20)

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(search, range(4))) == list(map(search, range(4)))


@pytest.fixture(scope="module", params=["threads", "process_pool", "multiprocessing"])
def pool(request):
    makers = {
        "threads": ThreadPoolExecutor,
        "process_pool": process_pool,
        "multiprocessing": multiprocessing.get_context("spawn").Pool,
    }
    with makers[request.param](2) as workers:
        yield workers


@pytest.mark.parametrize(
    ("make", "search"),
    [(selection_toolbox, "sugal"), (selection_toolbox, "forward"), (weighting_toolbox, "nsga2")],
)
def test_a_seed_gives_one_run_on_any_pool(pool, make, search):
    fitness = PNNFitness(*naive.mixed_table(), random_state=0)
    options = {"min_features": 2, "objectives": objectives(search), "random_state": 0}
    alone, pooled, mapped = (make(fitness, pool=one, **options) for one in (None, pool, None))
    mapped.register("map", pool.map)
    expected = run(search, alone, stats=populationStatistics())
    assert run(search, pooled, stats=populationStatistics()) == expected
    population, log = run(search, mapped, stats=populationStatistics())
    assert (population, log.select("error")) == (expected[0], expected[1].select("error"))


def test_lambdas_reach_any_pool(pool):
    prices = PRICES.copy()
    toolbox = selection_toolbox(FunctionFitness(lambda mask: mask @ prices, 6), pool=pool)
    assert genes(run("exhaustive", toolbox)[0]) == [BEST]
    assert toolbox.map(lambda a, b: a * b, [1, 2, 3], [4, 5, 6]) == [4, 10, 18]


def test_a_decorated_evaluate_keeps_the_cache_beside_a_pool(pool):
    toolbox, seen = selection_toolbox(FunctionFitness(sum, 3), pool=pool), []
    toolbox.decorate("evaluate", spy(seen))
    assert toolbox.map(toolbox.evaluate, [[1, 1, 0]] * 3) == [(2,)] * 3
    assert (len(seen), toolbox.cache_info()) == (3, (2, 1, 1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fitness": sum}, "FunctionFitness"),
        ({"objectives": ("size", "error")}, "objectives must be"),
        ({"objectives": None}, "objectives must be"),
        ({"objectives": ("error", "nodes")}, "second objective"),
        ({"objectives": ("error", "cost")}, "needs costs"),
        ({"penalty": -1}, "penalty"),
        ({"pool": 2}, "map method"),
        ({"random_state": -1}, "random_state"),
        ({"min_features": 4}, "only 3 usable"),
    ],
)
@pytest.mark.parametrize("make", [selection_toolbox, weighting_toolbox])
def test_bad_settings_are_refused_at_once(make, options, message):
    with pytest.raises(InputError, match=message):
        make(**{"fitness": FunctionFitness(sum, 3), **options})


def test_a_toolbox_frees_its_fitness_without_the_garbage_collector():
    fitness = FunctionFitness(sum, 3)
    alive, toolbox = weakref.ref(fitness), selection_toolbox(fitness)
    gc.disable()
    try:
        toolbox.map(toolbox.evaluate, toolbox.population(n=2))
        del fitness, toolbox
        assert alive() is None
    finally:
        gc.enable()


def test_an_objective_may_be_a_function_of_the_mask():
    def last_used(mask):
        return np.flatnonzero(mask)[-1]

    toolbox = priced(objectives=("error", last_used, lambda mask: mask[:2].sum()))
    assert toolbox.evaluate([1, 1, 0, 1, 0, 0]) == (-3, 3, 2)
    for wrong in (np.nan, "3", [1, 2], None):
        with pytest.raises(InputError, match="'objective_2' must return one finite number"):
            priced(objectives=("error", lambda mask, wrong=wrong: wrong)).evaluate(BEST)


def test_data_gives_the_rows_of_the_fitness_and_changing_them_does_no_harm():
    X, y = naive.mixed_table()
    toolbox = selection_toolbox(PNNFitness(X, y, cv=3))
    for _ in range(2):
        rows, target = toolbox.data()
        pd.testing.assert_frame_equal(rows.astype(object), X.astype(object), check_dtype=False)
        assert list(target) == list(y)
        rows.iloc[:, 0], target[:] = 0.0, 0
    with pytest.raises(InputError, match="no table"):
        priced().data()


@pytest.mark.parametrize("yields", [False, True])
def test_the_seed_reaches_numpy_in_a_users_search_and_spares_the_callers_state(yields):
    def draws(population, toolbox):
        for _ in range(2):
            drawn.append(np.random.rand())
            yield population

    def plain(population, toolbox):
        toolbox.map(toolbox.evaluate, *list(draws(population, toolbox))[:1])

    drawn = []
    for outer, seed in enumerate([0, 0, 1]):
        np.random.seed(outer)
        if yields:
            toolbox = priced(random_state=seed)
            algorithms.fromGenerator(draws)(toolbox.population(n=1), toolbox)
        else:
            WrapperSelector(search=plain, random_state=seed).fit(*naive.mixed_table())
        assert np.random.rand() == np.random.RandomState(outer).rand()
    assert drawn[:2] == drawn[2:4]
    assert len(set(drawn)) == 4
