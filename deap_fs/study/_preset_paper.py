"""The recipes of the two papers, as published."""

from deap_fs.learners import ModelDefaults
from deap_fs.study._preset import Preset, WeightPreset

_GA = {"population_size": 100, "ngen": 100}

PAPER = Preset(
    name="paper",
    models=ModelDefaults("minmax", "once", True, "equal", 1, "misclassification", True),
    search_params={"ga": _GA, "nsga2": _GA},
    n_descents=20,
    n_other_runs=5,
    penalty_share=0.0,
    prefer_smaller=False,
    max_rows=2000,
    screens=False,
    audits=False,
    column_tests=(),
    chooser="majority",
    weights=WeightPreset("knn", 1, _GA, 1000, starts_from_descents=False),
)
