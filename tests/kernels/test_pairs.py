"""However a subset is reached, the pair kernel gives the same bits."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import LeaveOneOut

from deap_fs import NeighborsFitness, PNNFitness, selection_toolbox
from deap_fs.models import _pairs
from tests import naive

X, CLASSES = naive.mixed_table()
_, NUMBERS = naive.mixed_table(n_classes=0)
LOPSIDED = X.assign(year=X["year"] * 1e7)
WILD = X.assign(noise=X["noise"].mask(X.index == 7, 1e9))
FITNESSES = {
    "outlier": partial(PNNFitness, WILD, CLASSES, sigma=0.1, cv=3),
    "hvdm outlier": partial(NeighborsFitness, WILD, CLASSES, metric="hvdm", cv=3),
    "one sigma": partial(PNNFitness, X, CLASSES, sigma=0.1, cv=3),
    "ladder": partial(PNNFitness, X, CLASSES, random_state=0),
    "left out": partial(PNNFitness, X, CLASSES, priors="equal", cv=LeaveOneOut()),
    "grnn": partial(PNNFitness, X, NUMBERS, cv=3),
    "unscaled": partial(PNNFitness, LOPSIDED, CLASSES, scale=None, cv=3),
    "1-nn": partial(NeighborsFitness, X, CLASSES, cv=LeaveOneOut()),
    "3-nn of numbers": partial(NeighborsFitness, X, NUMBERS, n_neighbors=3, cv=3),
    "hvdm": partial(NeighborsFitness, X, CLASSES, metric="hvdm", scoring="squared_error", cv=3),
}


def walk(seed):
    """Single flips, with a jump or a set of weights now and then."""
    rng, mask, visited = np.random.default_rng(seed), (1,) * 5, []
    for step in range(100):
        mask = naive.flip(mask, rng.integers(5)) if step % 9 else tuple(rng.integers(2, size=5))
        visited.append(mask if any(mask) and step % 13 else tuple(rng.random(5)))
    return visited


@pytest.fixture(scope="module", params=FITNESSES)
def make(request):
    return FITNESSES[request.param]


@pytest.fixture(scope="module")
def from_scratch(make):
    """Each step's error from a copy that has scored nothing else."""
    unused = pickle.dumps(make())
    return [pickle.loads(unused)(genes) for genes in walk(0)]


def test_flips_give_the_bits_of_a_fresh_start(make, from_scratch):
    assert list(map(make(), walk(0))) == from_scratch
    assert list(map(make(), walk(0)[::-1])) == from_scratch[::-1]


def test_blocks_give_the_bits_of_a_kept_matrix(make, from_scratch, monkeypatch):
    monkeypatch.setattr(_pairs, "MAX_KEPT_PAIRS", 0)
    assert list(map(make(), walk(0))) == from_scratch


def test_threads_share_a_fitness_and_give_the_same_bits(make, from_scratch):
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(make(), walk(0))) == from_scratch


def test_a_used_fitness_pickles_without_its_scratch(make, from_scratch):
    fitness = make()
    list(map(fitness, walk(1)))
    assert len(pickle.dumps(fitness)) < len(pickle.dumps(make())) + 100
    assert list(map(pickle.loads(pickle.dumps(fitness)), walk(0))) == from_scratch


def test_a_batch_gives_the_bits_of_single_calls(make):
    toolbox, fitness = selection_toolbox(make()), make()
    batch = toolbox.map(toolbox.evaluate, naive.masks(5))
    assert batch == [(fitness(mask),) for mask in naive.masks(5)]


@given(st.integers(1, 35), st.integers(1, 35), st.integers(2, 20), st.integers(0, 99))
def test_any_number_of_rows_and_classes_fits_the_tiles(n_train, n_test, n_classes, seed):
    n = n_train + n_test + 2
    rng = np.random.default_rng(seed)
    points, y = rng.normal(size=(n, 3)), rng.permutation(n) % n_classes
    splits = [(np.arange(n_train + 2), np.arange(n_train + 2, n)), (np.arange(n_test), [n - 1])]
    fitness = PNNFitness(points, y, sigma=0.5, scale=None, cv=splits, task="classification")
    expected = naive.pnn_error(points, y, [1, 0, 1], splits, 0.5, scale=None)
    assert fitness([1, 0, 1]) == pytest.approx(expected, abs=1e-4)


def test_a_long_walk_on_a_wide_table_does_not_drift():
    rng = np.random.default_rng(0)
    points, y = rng.standard_cauchy((40, 300)), np.arange(40) % 2
    fitness, mask = PNNFitness(points, y, cv=2), np.ones(300)
    first = fitness(mask)
    for gene in np.tile(rng.permutation(300)[:250], 4):
        mask[gene] = 1 - mask[gene]
        last = fitness(mask)
    assert last == first


@pytest.mark.parametrize("k", [2, 5, 30])
@pytest.mark.parametrize("levels", [1, 3, 1000])
def test_the_k_nearest_rows_are_those_of_a_stable_sort_however_many_tie(k, levels):
    rng = np.random.default_rng(k)
    X, y = rng.integers(levels, size=(150, 2)).astype(float), rng.normal(size=150)
    train, test = np.arange(115), np.arange(115, 150)
    squares = ((X[test, None] - X[train]) ** 2).sum(axis=2)
    predicted = y[np.argsort(squares, axis=1, kind="stable")[:, :k]].mean(axis=1)
    fitness = NeighborsFitness(X, y, n_neighbors=k, scale=None, cv=[(train, test)])
    assert fitness([1, 1]) == pytest.approx(np.mean((predicted - y[test]) ** 2))
