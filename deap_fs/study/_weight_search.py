"""The genetic algorithm for weights, which `weigh` and `index` share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from deap import base, tools

from deap_fs._toolboxes import make_toolbox
from deap_fs.evaluation import Constraints, Objectives
from deap_fs.filters import relieff_scores
from deap_fs.fitness import Fitness
from deap_fs.study._searches import Searcher
from deap_fs.tables import Cases, Floats

_START_NOISE = 0.15
_MUTATED_SHARE = 0.15
_RELIEFF_NEIGHBORS = 10


def plain_toolbox(fitness: Fitness, rng: np.random.Generator, pool: Any = None) -> base.Toolbox:
    """Give a toolbox with SUGAL's operators and no constraints."""
    rules = Constraints.none(fitness.n_features)
    return make_toolbox(fitness, fitness.takes_weights, rules, Objectives(), pool, rng)


def evolve(
    searcher: Searcher, fitness: Fitness, start: Callable[[], Any], rng: np.random.Generator
) -> Floats:
    """Give the best genes of a short GA, whose first individuals come from `start`."""
    toolbox = plain_toolbox(fitness, rng)
    toolbox.register("individual", start)
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", tools.cxUniform, indpb=0.5)
    if fitness.takes_weights:
        toolbox.register("mutate", toolbox.mutate, indpb=_MUTATED_SHARE)
    return np.array(searcher.run(toolbox).hall[0], dtype=float)


def near(weights: Floats, rng: np.random.Generator) -> list[float]:
    return np.clip(rng.normal(weights, _START_NOISE), 0, 1).tolist()


def relieff_of(cases: Cases) -> Floats:
    return relieff_scores(cases, _RELIEFF_NEIGHBORS)


def as_column_weights(scores: Floats) -> Floats:
    """A filter's score weights the squared difference, so its root scales the column."""
    return np.sqrt(np.maximum(scores, 0))
