"""Fitting a fold's judge on many subsets, with its set-up and its outputs shared among tasks."""

from collections.abc import Iterable
from functools import cache, lru_cache

import numpy as np

from deap_fs.learners import Refit
from deap_fs.study._study import Study
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.tables import Floats, Folds, Indices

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
    key, every = (model, rows.tobytes(), held_out.tobytes()), np.arange(n_features)

    def prepared(columns: Indices) -> Refit:
        refit = learner.refitter(rows, columns, held_out)
        room = max(1, _MAX_KEPT_OUTPUTS // (len(held_out) * folds.cases.target.n_outputs))
        by_bytes = lru_cache(room)(lambda subset: refit(np.frombuffer(subset, np.intp).copy()))
        return lambda subset: by_bytes(np.asarray(subset, np.intp).tobytes())

    if model is not None and n_features <= MAX_RANKED:
        return study.kept.get(key) or study.kept.setdefault(key, prepared(every))

    # Setting up all the columns of a wide table is dear, so only their outputs are kept.
    fewer = [subset for subset in subsets if len(subset) < n_features]
    of_fewer = cache(lambda: prepared(np.unique(np.concatenate(fewer))))

    def refit(subset: Indices) -> Floats:
        if len(subset) < n_features:
            return of_fewer()(subset)
        if key not in study.kept:
            study.kept[key] = prepared(every)(every)
        return study.kept[key]

    return refit
