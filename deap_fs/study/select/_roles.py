"""The roles of `select`: what each column is for. See "Roles" in docs/methods.md."""

import numpy as np

from deap_fs.evaluation import Bits
from deap_fs.evidence import (
    ALPHA,
    pool_outputs,
)
from deap_fs.roles import Candidates, ColumnSet, Roles, mean_p_value, paired_loss, rise_p_value
from deap_fs.scoring import probabilities
from deap_fs.stats import Sample
from deap_fs.study._study import Study
from deap_fs.study.select._audit import Audit
from deap_fs.study.select._cut import Cut
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.study.select._roles_tasks import BanEach, Banned, FindCandidates
from deap_fs.tables import Floats
from deap_fs.tasks import Workers


def find_roles(
    study: Study[SelectRecipe],
    workers: Workers,
    cuts: list[Cut],
    strengths: list[Floats],
    audit: Audit,
) -> Roles:
    problem, folds, kept = study.problem, study.folds, cuts[-1].chosen
    names, block = np.array(problem.cases.table.schema.names, object), problem.constraints.block
    (candidates,) = workers.run([FindCandidates(0, kept, strengths[-1])])
    bans = workers.run(BanEach(fold, cuts[fold], kept, candidates) for fold in range(folds.n_folds))
    trial = _Trial(study, cuts[:-1], bans, audit)
    related = (audit.p_values <= ALPHA) | (audit.related.q_values <= ALPHA)
    p_values = trial.p_values(candidates, related)

    roles = np.where(related, "redundant", "no evidence").astype(object)
    roles[kept], roles[list(problem.covariates)] = "unproven", "covariate"
    losses, sets = np.full((len(names), 3), np.nan), []
    is_proven = np.zeros(len(names), bool)
    for k, columns in enumerate(candidates.columns):
        if p_values[k] <= ALPHA and not is_proven[columns].any():
            is_proven[columns], losses[columns] = True, (loss := trial.loss(k))
            roles[columns] = "replaceable" if np.ptp(block[columns]) else "needed"
            if np.ptp(block[columns]):
                sets.append(ColumnSet(tuple(names[columns]), float(p_values[k]), loss[0], loss[1:]))
    for k, columns in enumerate(candidates.columns):
        if len(open_ := columns[(roles[columns] == "unproven") & ~is_proven[columns]]):
            is_proven[open_], losses[open_] = True, trial.loss(k)
    return Roles(
        tuple(roles),
        losses[:, 0],
        losses[:, 1:],
        tuple(
            tuple(names[covering[covering >= 0]]) if role == "redundant" else ()
            for role, covering in zip(roles, candidates.covering, strict=True)
        ),
        tuple(sorted(sets, key=lambda one: -one.loss)),
    )


class _Trial:
    """The folds' held-out outputs with and without each candidate."""

    def __init__(
        self, study: Study[SelectRecipe], cuts: list[Cut], bans: list[Banned], audit: Audit
    ) -> None:
        self._study, self._cuts, self._bans, self._held_out = study, cuts, bans, audit.held_out
        folds = study.folds
        self._target, unit = folds.held_out()
        weights = np.ones(len(unit)) if self._target.weights is None else self._target.weights
        time = folds.cases.time
        if time is not None:
            time = np.unique(time[folds.held_out_rows], return_inverse=True)[1]
        self._sample = Sample(weights / weights.sum(), unit, time)

    def p_values(self, candidates: Candidates, related: Bits) -> Floats:
        cases, found = self._study.problem.cases, np.ones(len(candidates.columns))
        for k, columns in enumerate(candidates.columns):
            by_fold, told = self._without(k)
            without = probabilities(np.vstack(by_fold))
            if np.isnan(without).any() or not (cases.time is None or related[columns].any()):
                continue
            rise = rise_p_value(self._target, self._held_out.outputs, without, self._sample)
            new = mean_p_value(np.concatenate(told), self._sample)
            found[k] = min(max(rise, new * cases.n_features / len(columns)), 1)
        return found

    def loss(self, k: int) -> tuple[float, float, float]:
        by_fold, score = self._without(k)[0], self._study.recipe.score
        if not any(k in ban.tried for ban in self._bans) or np.isnan(np.vstack(by_fold)).any():
            return np.nan, np.nan, np.nan
        factors = [(cut.factors or {}).get("selected", {}) for cut in self._cuts]
        without = pool_outputs(by_fold, factors).for_score(score)
        assert self._held_out.models is not None
        chosen = self._held_out.models["selected"].for_score(score)
        return paired_loss(score, self._target, chosen, without, self._sample)

    def _without(self, k: int) -> tuple[list[Floats], list[Floats]]:
        """A fold whose subset lacks the candidate loses nothing."""
        outputs, told = [], []
        for cut, ban in zip(self._cuts, self._bans, strict=True):
            assert cut.outputs is not None
            places = np.flatnonzero(ban.tried == k)
            outputs.append(ban.outputs[places[0]] if len(places) else cut.outputs)
            told.append(ban.news[places].sum(axis=0))
        return outputs, told
