"""The roles of `select`: what each column is for. See "Roles" in docs/methods.md."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from deap_fs.evaluation import Bits, Constraints
from deap_fs.evidence import ALPHA
from deap_fs.roles import ColumnSet, Confirmed, Neighbours, Roles, Swap, confirm
from deap_fs.study._study import Study
from deap_fs.study.select._audit import Audit
from deap_fs.study.select._cut import Cut
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.study.select._refit import Change, measure_losses
from deap_fs.study.select._release_2 import finished_by_release_2, roles_of_release_2
from deap_fs.tables import Floats, Indices
from deap_fs.tasks import Task, Workers

MAX_SWAPS = 6
"""Each swap costs a refit in every fold, so only the likeliest few are measured and offered."""


@dataclass(frozen=True)
class Confirm(Task[Confirmed]):
    """Run the conditional test, on all the rows."""

    name, returns = "confirm", Confirmed
    kept: Indices
    strength: Floats
    related: Bits

    def run(self, study: Study[SelectRecipe]) -> Confirmed:
        problem, block = study.problem, study.problem.constraints.block
        # Only the test of single columns takes out seasons, which any two series may share.
        eligible = None if problem.cases.time is None else self.related
        return confirm(problem.cases, self.strength, self.kept, problem.covariates, block, eligible)


def find_roles(
    study: Study[SelectRecipe], workers: Workers, cuts: list[Cut], audit: Audit
) -> Roles:
    related = (audit.p_values <= ALPHA) | (audit.related.q_values <= ALPHA)
    if finished_by_release_2(study, workers):
        return roles_of_release_2(study, workers, cuts, related)
    problem, kept, rules = study.problem, cuts[-1].chosen, study.problem.constraints
    names = np.array(problem.cases.table.schema.names, object)

    # 1. Test each column, and the sets around the kept ones.
    (found,) = workers.run([Confirm(0, kept, audit.related.strength, related)])
    is_confirmed = found.p_values <= ALPHA
    roles = np.where(related | is_confirmed, "redundant", "no evidence").astype(object)
    roles[kept] = np.where(is_confirmed[kept], "needed", "unproven")
    roles[list(problem.covariates)] = "covariate"
    for members in found.sets:
        roles[members] = "replaceable"

    # 2. Compare the kept columns with the dropped ones. Nothing covers one that is confirmed.
    dropped = np.setdiff1d(np.flatnonzero((roles != "no evidence") & ~is_confirmed), kept)
    neighbours = Neighbours.of(problem.cases.table, kept, dropped)
    covered_by: list[tuple[str, ...]] = [()] * len(names)
    for column, covering in neighbours.covering():
        covered_by[column] = tuple(names[covering])
    for members in found.sets:
        for column in np.setdiff1d(members, kept):
            covered_by[column] = tuple(names[np.intersect1d(members, kept)])

    # 3. Measure what the held-out rows lose without what is confirmed, and by the likeliest swaps.
    needed = np.unique(rules.block[roles == "needed"])
    bans = [*found.sets, *(np.flatnonzero(rules.block == block) for block in needed)]
    allowed = (pair for pair in neighbours.swaps() if _allows(rules, _swapped(kept, *pair)))
    swaps = list(islice(allowed, MAX_SWAPS))
    changes = [_ban(kept, ban, neighbours.nearest(ban), rules) for ban in bans]
    measured = measure_losses(study, workers, cuts, changes + [_swap(kept, *one) for one in swaps])

    losses = np.full((len(names), 3), np.nan)
    for ban, loss in zip(bans, measured, strict=False):
        losses[ban[np.isin(roles[ban], ("needed", "replaceable"))]] = loss
    sets = [
        ColumnSet(tuple(names[members]), p_value, loss[0], loss[1:])
        for members, p_value, loss in zip(found.sets, found.set_p_values, measured, strict=False)
    ]
    offers = [
        Swap(names[old], names[new], loss[0], loss[1:])
        for (old, new), loss in zip(swaps, measured[len(bans) :], strict=True)
        if np.isfinite(loss).all()
    ]
    return Roles(
        tuple(roles),
        losses[:, 0],
        losses[:, 1:],
        tuple(covered_by),
        tuple(sorted(sets, key=lambda one: -np.nan_to_num(one.loss))),
        found.p_values,
        tuple(sorted(offers, key=lambda one: one.loss)),
    )


def _ban(kept: Indices, banned: Indices, nearest: Indices, rules: Constraints) -> Change:
    """The `nearest` dropped columns take the place of the banned, as far as the limits allow.

    A fold that chose none of the banned has nothing to lose, so it is first given the `kept` ones.
    """

    def change(chosen: Indices) -> tuple[Indices, Indices]:
        if not np.isin(banned, chosen).any():
            chosen = np.union1d(chosen, np.intersect1d(banned, kept))
        mask = np.isin(np.arange(len(rules.block)), np.setdiff1d(chosen, banned))
        for column in nearest:
            longer = mask | (rules.block == rules.block[column])
            mask = longer if rules.fits(int(longer.sum()), rules.cost(longer)) else mask
        return chosen, np.flatnonzero(mask)

    return change


def _swap(kept: Indices, old: int, new: int) -> Change:
    """A swap is offered for the answer, so it is measured on the answer in every fold."""
    return lambda _: (kept, _swapped(kept, old, new))


def _swapped(kept: Indices, old: int, new: int) -> Indices:
    return np.sort(np.where(kept == old, new, kept))


def _allows(rules: Constraints, columns: Indices) -> bool:
    return rules.allows(np.isin(np.arange(len(rules.block)), columns))
