"""Small search problems, and every search under one call."""

from functools import partial

import numpy as np
from hypothesis import strategies as st

from deap_fs import FunctionFitness, algorithms

SEARCHES = {
    "descent": algorithms.eaBitwiseDescent,
    "full descent": partial(algorithms.eaBitwiseDescent, max_passes=None, shuffle=True),
    "forward": algorithms.eaForwardStepwise,
    "backward": algorithms.eaBackwardStepwise,
    "floating forward": partial(algorithms.eaForwardStepwise, floating=True),
    "floating backward": partial(algorithms.eaBackwardStepwise, floating=True),
    "exhaustive": algorithms.eaExhaustive,
    "sugal": partial(algorithms.eaSugal, ngen=5),
    "nsga2": partial(algorithms.eaNSGA2, ngen=5),
    "pso": partial(algorithms.eaBinaryPSO, ngen=5),
    "pbil": partial(algorithms.eaPBIL, ngen=5),
    "annealing": partial(algorithms.eaAnnealing, n_steps=40),
    "random": partial(algorithms.eaRandomSearch, ngen=5),
    "sparse": partial(algorithms.eaSparse, ngen=5),
}
GENETIC = ("sugal", "nsga2", "pso", "pbil", "random", "sparse")


def objectives(search):
    return ("error", "size") if search == "nsga2" else ("error",)


def run(search, toolbox, **options):
    return SEARCHES[search](toolbox.population(n=8 if search in GENETIC else 1), toolbox, **options)


def genes(population):
    return [tuple(member) for member in population]


class Landscape:
    """A random error for every mask. `calls` lists the masks that reached its fitness."""

    def __init__(self, n, seed=0, levels=10**9, failures=0.0):
        rng = np.random.default_rng(seed)
        self.n, self.calls = n, []
        self.errors = rng.integers(levels, size=(2,) * n) / levels
        self.errors[rng.random(self.errors.shape) < failures] = np.nan

    def __call__(self, mask):
        return float(self.errors[tuple(int(gene != 0) for gene in mask)])

    def fitness(self):
        return FunctionFitness(self._recorded, self.n)

    def _recorded(self, mask):
        self.calls.append(tuple(mask.tolist()))
        return self(mask)


@st.composite
def limits(draw, n=6):
    """Constraints on n columns, which may well be impossible."""
    column = st.integers(0, n - 1)
    optional = {
        "min_features": st.integers(0, n - 1),
        "max_features": st.integers(1, n + 1),
        "fixed_features": st.lists(column, max_size=2),
        "linked_features": st.lists(st.lists(column, min_size=2, max_size=3), max_size=2),
        "max_cost": st.integers(0, 14),
    }
    costs = st.lists(st.integers(0, 5), min_size=n, max_size=n)
    return draw(st.fixed_dictionaries({"costs": costs}, optional=optional))
