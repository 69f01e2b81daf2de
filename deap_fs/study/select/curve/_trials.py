"""Step 2: try every ranking with every model, at a few sizes, on each fold's held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deap_fs.scoring import probabilities
from deap_fs.study._study import Study
from deap_fs.study.select._choice import Proposed
from deap_fs.study.select._judges import ESTIMATOR
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.study.select.curve._paths import Paths
from deap_fs.study.select.curve._rows import HeldOutRows, Predict, attempt
from deap_fs.study.select.curve._rule import best_model
from deap_fs.tables import Floats, Indices
from deap_fs.tasks import Task


@dataclass(frozen=True)
class TryRankings(Task[Floats]):
    """Give `[ranking, trial, row]`: a model's loss on a fold's held-out rows, for each subset."""

    model: str
    subsets: Sequence[Sequence[Indices]]

    @property
    def key(self) -> str:
        return f"trials by {self.model} {self.number}"

    def run(self, study: Study[SelectRecipe]) -> Floats:
        rows = HeldOutRows(study)
        target = rows.target.take(rows.of_fold[self.number])
        distinct = {one.tobytes(): one for path in self.subsets for one in path}
        refit, losses = rows.refitter(self.model, self.number, distinct.values()), {}
        for key, subset in distinct.items():
            outputs = attempt(self.model, refit, subset)
            failed = np.full(len(target.values), np.inf)
            losses[key] = failed if outputs is None else target.losses(probabilities(outputs))
        return np.array([[losses[one.tobytes()] for one in path] for path in self.subsets])


@dataclass(frozen=True)
class Trials:
    """What the trials on the other folds tell each part.

    Attributes
    ----------
    models : list of str
        The models that were tried.
    losses : array of shape (n_parts, n_models, n_rankings, n_trials)
        As shares of the guess's loss.
    all_columns : array or None
        The held-out outputs of all columns, each fold's from the model that is best on the others.
    by_estimator : bool
        The user's estimator is the judge, whichever model was tried.
    """

    models: list[str]
    losses: Floats
    all_columns: Floats | None
    by_estimator: bool

    @property
    def judges(self) -> list[str]:
        """The model that each part chooses."""
        best = (self.models[best_model(own)] for own in self.losses)
        return [ESTIMATOR if self.by_estimator else model for model in best]

    @property
    def of_best(self) -> Floats:
        """`[part, ranking, trial]`: the losses of each part's best model."""
        return np.array([own[best_model(own)] for own in self.losses])


def try_rankings(outcome: Proposed, paths: Paths) -> Trials:
    rows = HeldOutRows(outcome.study)
    target, folds, judging = rows.target, range(rows.folds.n_folds), rows.judging
    models, whole = list(judging.contenders), {}
    if outcome.study.recipe.audits or judging.estimator is not None:
        whole = _on_all_columns(outcome, [ESTIMATOR] * bool(judging.estimator) + models, folds)
    if judging.estimator is not None:
        # It may be slow, so the model whose outputs are most like its own stands in for it.
        own = probabilities(whole[ESTIMATOR])
        alike = min(models, key=lambda model: np.var(whole[model] - own))
        models = [ESTIMATOR if judging.estimator_searches else alike]
        whole = {ESTIMATOR: whole[ESTIMATOR]}

    found = outcome.workers.run(
        TryRankings(fold, model, [[of[fold][k] for k in paths.trials] for of in paths.subsets])
        for model in models
        for fold in folds
    )
    losses = _by_part(rows, np.array(_by_model(found, len(folds), axis=2)))
    best = None
    if whole:
        outputs = list(whole.values())
        of_whole = _by_part(rows, np.array([target.losses(probabilities(o)) for o in outputs]))
        best = rows.own([outputs[model] for model in of_whole.argmin(axis=1)])
    return Trials(models, losses, best, judging.estimator is not None)


def _on_all_columns(outcome: Proposed, models: list[str], folds: range) -> dict[str, Floats]:
    every = np.arange(outcome.study.problem.cases.n_features)
    # The last model is the slowest. If it starts first, the workers end together.
    tasks = (Predict(fold, "all columns", model, every) for model in models[::-1] for fold in folds)
    found = _by_model(outcome.workers.run(tasks), len(folds), 0)
    return dict(zip(models, found[::-1], strict=True))


def _by_model(found: list[Floats], n_folds: int, axis: int) -> list[Floats]:
    return [np.concatenate(found[k : k + n_folds], axis) for k in range(0, len(found), n_folds)]


def _by_part(rows: HeldOutRows, losses: Floats) -> Floats:
    """For each part, average `losses[..., row]` over the other folds, in units of the guess's."""
    target = rows.distinct
    guess, weights = target.mean(target.losses(target.guess())) or 1.0, target.row_weights
    means = [np.average(losses[..., own], axis=-1, weights=weights[own]) for own in rows.others]
    return np.nan_to_num(np.array(means) / guess, nan=np.inf, posinf=np.inf)
