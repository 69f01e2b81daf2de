"""Fitting a fold's judge on many subsets, with its set-up and its outputs shared among tasks."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from deap_fs.learners import Refit
from deap_fs.study._study import Study
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.tables import Folds, Indices

MAX_RANKED = 512
"""A wider table is screened for the curve, and no model is kept ready for all its columns."""

_MAX_KEPT_OUTPUTS = 2**20


def refitter(
    study: Study[SelectRecipe],
    model: str | None,
    folds: Folds,
    fold: int,
    subsets: Iterable[Indices],
) -> Refit:
    """Prepare to fit a judge, or else the runs' model, on any of these subsets."""
    recipe, n_features = study.recipe, folds.cases.n_features
    learner = recipe.judging.learner(model) if recipe.judging and model else recipe.learner
    rows, held_out = folds.training_rows(fold), folds.parts[fold][1]
    key = model, rows.tobytes(), held_out.tobytes()
    if key in study.kept:
        return study.kept[key]
    is_shared = model is not None and n_features <= MAX_RANKED
    columns = np.arange(n_features) if is_shared else np.unique(np.concatenate(list(subsets)))
    refit = learner.refitter(rows, columns, held_out)
    room = max(1, _MAX_KEPT_OUTPUTS // (len(held_out) * folds.cases.target.n_outputs))
    by_bytes = lru_cache(room)(lambda subset: refit(np.frombuffer(subset, np.intp).copy()))

    def remembering(subset: Indices) -> np.ndarray:
        return by_bytes(np.asarray(subset, np.intp).tobytes())

    return study.kept.setdefault(key, remembering) if is_shared else remembering
