"""The answer of a study that release 2 finished, from the records in its checkpoint.

"path N" is the `Cut` of part N under `guided`, with the `path` of subsets and their `scores`.
"candidates 0" lists the `columns` of each candidate, every list after those that it contains, and
the kept columns `covering` each column. "ban N" has, for the candidates that fold N `tried`, the
judge's `outputs` without each, and the `news` in each row: what the judge knew by the candidate
beyond a flexible model of the other columns. A candidate passed if the loss rose without it, and
if there was news.
"""

import numpy as np
from scipy.special import stdtr

from deap_fs.evaluation import Bits
from deap_fs.evidence import ALPHA
from deap_fs.roles import ColumnSet, Roles, jackknifed_loss
from deap_fs.stats import Sample
from deap_fs.study._results import PathPoint
from deap_fs.study._study import Study
from deap_fs.study.select._choice import Choice, Proposed
from deap_fs.study.select._cut import Cut
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.study.select._refit import UNMEASURED, LossScorer
from deap_fs.tables import Floats
from deap_fs.tasks import Workers

_MARGIN = 0.005
"""A smaller rise, as a share of the constant guess's loss, did not count."""

_TAIL = 3.0
"""Errors counted less than their square from about this many times the median error."""


def finished_by_release_2(study: Study[SelectRecipe], workers: Workers) -> bool:
    keys = ["candidates 0", *(f"ban {fold}" for fold in range(study.folds.n_folds))]
    return all(workers.saved(key) is not None for key in keys)


def choice_of_release_2(proposed: Proposed) -> Choice | None:
    """Give the subsets and the path, if release 2 finished this study under `guided`."""
    study, workers = proposed.study, proposed.workers
    saved = [workers.saved(f"path {part}") for part in study.folds.numbers]
    if None in saved or (study.folds.n_folds and not finished_by_release_2(study, workers)):
        return None
    names = np.array(study.problem.cases.table.schema.names, dtype=object)
    paths = [(cut.pop("path"), cut.pop("scores").tolist()) for cut in saved]
    points = [PathPoint(tuple(names[one]), score) for one, score in zip(*paths[-1], strict=True)]
    return Choice([Cut(**cut) for cut in saved], points)


def begun_by_release_2(workers: Workers) -> bool:
    """Under `guided`, only release 2 saved this task."""
    return workers.saved("strength 0") is not None


def roles_of_release_2(
    study: Study[SelectRecipe], workers: Workers, cuts: list[Cut], related: Bits
) -> Roles:
    problem, folds, saved = study.problem, range(study.folds.n_folds), workers.saved("candidates 0")
    names, block = np.array(problem.cases.table.schema.names, object), problem.constraints.block
    bans, scorer = [workers.saved(f"ban {fold}") for fold in folds], LossScorer(study, cuts, folds)
    before = [np.asarray(cut.outputs) for cut in cuts[:-1]]

    roles = np.where(related, "redundant", "no evidence").astype(object)
    roles[cuts[-1].chosen], roles[list(problem.covariates)] = "unproven", "covariate"
    losses, sets, is_measured = np.full((len(names), 3), np.nan), [], np.zeros(len(names), bool)
    for k, columns in enumerate(saved["columns"]):
        # A fold whose subset lacked the candidate lost nothing.
        tried = [ban["tried"] == k for ban in bans]
        after = [[*bans[f]["outputs"][tried[f]], before[f]][0] for f in folds]
        news = np.concatenate([bans[f]["news"][tried[f]].sum(axis=0) for f in folds])
        loss = (
            scorer.loss(before, after, jackknifed_loss) if any(map(np.any, tried)) else UNMEASURED
        )
        p_value = max(
            _rise_p_value(scorer, np.vstack(before), np.vstack(after)),
            _mean_p_value(news, scorer.sample) * len(names) / len(columns),
        )
        passes = p_value <= ALPHA and (problem.cases.time is None or related[columns].any())
        if passes and not np.isin(roles[columns], ("needed", "replaceable")).any():
            losses[columns], is_set = loss, np.ptp(block[columns]) > 0
            roles[columns] = "replaceable" if is_set else "needed"
            sets += [ColumnSet(tuple(names[columns]), p_value, loss[0], loss[1:])] * int(is_set)
        else:
            first = columns[(roles[columns] == "unproven") & ~is_measured[columns]]
            losses[first], is_measured[first] = loss, True
    covered_by = tuple(
        tuple(names[covering[covering >= 0]]) if role == "redundant" else ()
        for role, covering in zip(roles, saved["covering"], strict=True)
    )
    sets.sort(key=lambda one: -one.loss)
    return Roles(tuple(roles), losses[:, 0], losses[:, 1:], covered_by, tuple(sets))


def _rise_p_value(scorer: LossScorer, before: Floats, after: Floats) -> float:
    target, sample = scorer.target, scorer.sample
    errors = np.array([target.losses(one) for one in (before, after, target.guess())])
    if not target.n_classes and (scale := _TAIL**2 * np.median(errors[:2])):
        errors = np.sqrt(1 + errors / scale) - 1
    return _mean_p_value(errors[1] - errors[0] - _MARGIN * (sample.weights @ errors[2]), sample)


def _mean_p_value(values: Floats, sample: Sample) -> float:
    """Test that the rows' values are above 0 on average. NaN, from a failed fit, does not pass."""
    mean = sample.weights @ values
    if not mean > 0 or (spread := sample.spread(sample.weights * (values - mean))).freedom < 1:
        return 1.0
    return float(stdtr(spread.freedom, -mean / np.sqrt(max(spread.variance, 1e-300))))
