"""Repeated descents of the PNN, a ranking cut by its error, and an audit."""

from deap_fs.learners import MAX_SEARCH_ROWS, ModelDefaults
from deap_fs.study._preset import Preset, WeightPreset

_GA = {"population_size": 40, "ngen": 40}

AUDITED = Preset(
    name="audited",
    models=ModelDefaults(),
    search_params={"bitwise": {"max_passes": None, "shuffle": True}, "ga": _GA, "nsga2": _GA},
    n_descents=40,
    n_other_runs=20,
    penalty_share=0.004,
    max_rows=MAX_SEARCH_ROWS,
    screens=True,
    audits=True,
    column_tests=("scramble", "single_columns"),
    chooser="frequency",
    weights=WeightPreset(
        "pnn", 8, {"population_size": 20, "ngen": 20, "cxpb": 0.9}, MAX_SEARCH_ROWS, True
    ),
)
