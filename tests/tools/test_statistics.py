import itertools

import numpy as np
import pandas as pd
import pytest
from deap import tools
from hypothesis import given
from hypothesis import strategies as st

from deap_fs import FunctionFitness, algorithms, selection_toolbox, weighting_toolbox
from deap_fs.fitness._base import WORST
from deap_fs.tools import populationStatistics
from deap_fs.tools._individuals import Mask
from tests import naive
from tests.problems import Landscape


def member(genes, *values):
    mask = Mask(genes, len(values))
    mask.fitness.values = values
    return mask


def test_a_worked_example_leaves_out_the_empty_subset():
    population = [member([1, 1, 0], 0.25), member([1, 0, 0], 0.75), member([0, 0, 0], WORST)]
    assert populationStatistics().compile(population) == {
        "error": 0.25,
        "mean_error": 0.5,
        "size": 1.5,
        "diversity": 1 / 3,
        "frequencies": [1, 0.5, 0],
        "front": [],
    }


def test_a_population_with_no_score_has_genes_but_no_error():
    record = populationStatistics().compile([Mask([1, 0])])
    assert np.isnan([record["error"], record["mean_error"]]).all()
    assert (record["frequencies"], record["diversity"]) == ([1, 0], 0)


@given(st.sampled_from([selection_toolbox, weighting_toolbox]), st.integers(2, 12))
def test_diversity_and_the_front_are_those_of_brute_force(make, n):
    toolbox = make(Landscape(5, levels=4).fitness(), objectives=("error", "size"), random_state=n)
    population = toolbox.population(n=n)
    for one in population:
        one.fitness.values = toolbox.evaluate(one)
    record = populationStatistics().compile(population)
    gaps = [abs(a - b) for a, b in itertools.combinations(np.array(population, float), 2)]
    assert record["diversity"] == pytest.approx(np.mean(gaps))
    assert set(record["front"]) == naive.pareto_front(one.fitness.values for one in population)


def test_the_logbook_counts_prints_and_becomes_a_frame(capsys):
    toolbox = selection_toolbox(FunctionFitness(sum, 6), random_state=0)
    population, log = algorithms.eaSugal(
        toolbox.population(n=10), toolbox, ngen=4, stats=populationStatistics(), verbose=True
    )
    header, *lines = capsys.readouterr().out.splitlines()
    assert header.split() == ["gen", "nevals", "hits", "error", "mean_error", "size", "diversity"]
    frame = pd.DataFrame(log)
    assert len(lines) == 5
    assert frame["gen"].tolist() == [0, 1, 2, 3, 4]
    assert frame["nevals"].sum() == 50
    assert 50 - frame["hits"].sum() == toolbox.cache_info().misses
    assert log[-1]["frequencies"] == np.mean(population, axis=0).tolist()


def test_they_combine_with_a_users_own_statistics():
    own = tools.Statistics(sum)
    own.register("largest", max)
    stats = tools.MultiStatistics(ours=populationStatistics(), own=own)
    toolbox = selection_toolbox(FunctionFitness(sum, 3))
    _, log = algorithms.eaBackwardStepwise(toolbox.population(n=1), toolbox, stats=stats)
    assert (
        log.chapters["own"].select("largest") == log.chapters["ours"].select("size") == [3, 2, 1, 1]
    )
    assert "largest" in str(log)
