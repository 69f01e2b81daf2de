"""Fill the cache of compiled kernels, with a different family of them on each core."""

import gc
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

X = np.random.default_rng(0).normal(size=(40, 3))
CLASSES, NUMBERS = X[:, 0] > 0, X[:, 0]
SURVIVAL = np.rec.fromarrays([X[:, 1] > -1, np.exp(X[:, 0])], names="event,time")


def pairs():
    from deap_fs import NeighborsFitness, PNNFitness, WrapperSelector

    WrapperSelector().fit(X, CLASSES)
    for fitness in (PNNFitness, NeighborsFitness):
        fitness(X, NUMBERS)([1, 1, 0])


def boosting():
    from deap_fs import BoostingFitness

    for y in (CLASSES, NUMBERS):
        BoostingFitness(X, y)([1, 1, 0])


def case_bases():
    from deap_fs import C45Fitness, CaseBase, ReliefF, RetrievalFitness

    for y in (CLASSES, NUMBERS):
        CaseBase().fit(X, y).predict(X)
        RetrievalFitness(X, y)([1] * 6)
        ReliefF().fit(X, y)
    C45Fitness(X, CLASSES, cv=2)([1, 1, 0])


def linear_models():
    from deap_fs import LinearFitness
    from deap_fs.models import Scan
    from deap_fs.tables import as_cases

    for y in (CLASSES, NUMBERS, SURVIVAL):
        LinearFitness(X, y)([1, 1, 0])
    LinearFitness(X, CLASSES, scoring="roc_auc")([1, 1, 0])
    Scan(as_cases(X, NUMBERS), "auto").forward(2)


def _run(family):
    gc.set_threshold(50_000)
    with warnings.catch_warnings(action="ignore"):
        family()


def compile_kernels(n_cores):
    """A family that fails here is left to its own tests, which say more."""
    families = (case_bases, boosting, pairs, linear_models)
    with ProcessPoolExecutor(min(n_cores, len(families)), get_context("spawn")) as pool:
        for family in families:
            pool.submit(_run, family)
