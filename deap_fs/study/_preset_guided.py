"""Cheap models rank the columns, and one curve of held-out losses says where to cut."""

from dataclasses import replace

from deap_fs.learners import ModelDefaults
from deap_fs.study._preset_audited import AUDITED
from deap_fs.tables import N_TALL_FOLDS

GUIDED = replace(
    AUDITED,
    name="guided",
    models=ModelDefaults(robust=True),
    column_tests=("scramble", "relatedness"),
    older_class=False,
    chooser="curve",
    judges=("pnn", "linear", "boosting"),
    scans_pairs=True,
    max_rows=500,
    max_model_rows=100_000,
    n_tall_folds=N_TALL_FOLDS,
)
