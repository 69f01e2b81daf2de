"""Scoring the steps of the chosen rankings, on every fold's held-out rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from deap_fs.evidence import held_out_sample, try_score
from deap_fs.roles import paired_loss
from deap_fs.scoring import probabilities, with_factors
from deap_fs.study._study import Study
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.study.select.curve._rows import HeldOutRows, attempt
from deap_fs.tables import Floats, Indices
from deap_fs.tasks import Task

_N_BLOCKS = 32
"""A standard error from this many blocks is good to about an eighth."""


@dataclass(frozen=True)
class Scores:
    """The figures of some steps of the curve. NaN stands where the user's estimator failed.

    Attributes
    ----------
    errors : array of shape (n_steps, n_parts)
        By which each part chooses its size: the judge's error, on the rows of the other folds.
    shown : array of shape (n_steps, 5)
        The fields of a `PathPoint`, from `score` to `loss_high`.
    blocks : array of shape (n_steps, n_blocks)
        The gain over guessing in each block of rows, from which any two steps can be compared.
        It is NaN unless there are `several` outcomes.
    """

    errors: Floats
    shown: Floats
    blocks: Floats


@dataclass(frozen=True)
class ScoreSteps(Task[Scores]):
    """Score a few steps in every fold, by the model and the ranking that each part chose.

    `curves[i]` is a model and its `subsets[fold][step]`, and `chosen[part]` is one of those.
    `whole` are the pooled outputs of all columns, or None if no loss against them is wanted.
    Only figures leave the task, since the outputs of all steps could outgrow the table.
    """

    name, returns = "curve", Scores
    curves: Sequence[tuple[str, Sequence[Sequence[Indices]]]]
    chosen: Sequence[int]
    whole: Floats | None
    several: bool

    def run(self, study: Study[SelectRecipe]) -> Scores:
        rows, score = HeldOutRows(study), study.recipe.score
        judged, sample = rows.judging.score, held_out_sample(rows.folds)
        targets = [rows.distinct.take(others) for others in rows.others]
        n_steps, factors = len(self.curves[0][1][0]), list[Any]()
        found = Scores(*(np.full((n_steps, n), np.nan) for n in (len(targets), 5, _N_BLOCKS)))
        target, block = rows.distinct, sample.unit % _N_BLOCKS
        of_guess = target.losses(target.guess())
        for step, by_curve in self._pooled(rows):
            by_part = [by_curve[curve] for curve in self.chosen]
            if self.several:
                gains = (of_guess - target.losses(probabilities(by_part[-1]))) * target.row_weights
                found.blocks[step] = np.bincount(block, gains, _N_BLOCKS)
            if score.needs_threshold:
                # Nearby steps share their thresholds, to spare the user's scorer most of its calls.
                if score.compiled or not factors:
                    factors = rows.by_each_part(score, rows.own(by_part))
                by_part = list(map(with_factors, by_part, factors))
            found.errors[step] = [
                -try_score(judged, target, judged.read(outputs[others]))
                for target, outputs, others in zip(targets, by_part, rows.others, strict=True)
            ]
            found.shown[step, 0] = try_score(score, rows.target, score.read(by_part[-1]))
            if self.whole is not None:
                fewest = min(len(path[step]) for _, paths in self.curves for path in paths)
                is_whole = fewest == study.problem.cases.n_features
                own = self.whole if is_whole else score.read(rows.own(by_part))
                found.shown[step, 1] = try_score(score, rows.target, own)
                found.shown[step, 2:] = paired_loss(score, rows.target, self.whole, own, sample)
        return found

    def _pooled(self, rows: HeldOutRows) -> Iterator[tuple[int, list[Floats]]]:
        """Yield each step, from the last, with each curve's outputs for all held-out rows."""
        curves = [
            [(model, rows.refitter(model, fold, path), path) for fold, path in enumerate(paths)]
            for model, paths in self.curves
        ]
        for step in reversed(range(len(self.curves[0][1][0]))):
            found: list[Any] = [
                [attempt(m, refit, path[step]) for m, refit, path in one] for one in curves
            ]
            if all(outputs is not None for by_fold in found for outputs in by_fold):
                yield step, list(map(np.concatenate, found))
