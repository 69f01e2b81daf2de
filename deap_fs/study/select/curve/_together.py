"""Step 1 for several outcomes: rankings that serve them all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deap_fs.fitness import fused
from deap_fs.models import Knots, Scan, order_together
from deap_fs.study._study import Study
from deap_fs.study.select._choice import Proposed
from deap_fs.study.select._recipe import SelectRecipe
from deap_fs.study.select.curve._paths import n_ranked
from deap_fs.study.select.curve._rankings import Rankings, followed_by, rank
from deap_fs.study.select.curve._rows import curve_folds
from deap_fs.tables import Indices
from deap_fs.tasks import Task, Workers

Studies = Sequence[Study[SelectRecipe]]

MAX_FORWARD = 64
"""Forward selection takes at most this many columns. Later ones are mostly fitted to noise."""


def rank_together(outcomes: Sequence[Proposed]) -> list[Rankings]:
    """Give each part's rankings. One outcome keeps its own."""
    by_outcome = list(map(rank, outcomes))
    if len(outcomes) == 1:
        return by_outcome[0]
    by_part = enumerate(zip(*by_outcome, strict=True))
    return workers_of_all(outcomes).run(RankTogether(*part) for part in by_part)


def workers_of_all(outcomes: Sequence[Proposed]) -> Workers:
    """Their tasks are given every outcome's study."""
    return outcomes[0].workers.branch("together", [one.study for one in outcomes])


@dataclass(frozen=True)
class RankTogether(Task[Rankings]):
    """Merge each kind of ranking over the outcomes, and select forward for all at once."""

    name = "rankings"
    own: Sequence[Rankings]

    def run(self, study: Studies) -> Rankings:
        problem = study[0].problem
        most = None if problem.panels else n_ranked(problem)  # The last columns may be the cheap.
        found = {
            name: in_turn([one[name] for one in self.own])[:most]
            for name in self.own[0]
            if all(name in one for one in self.own)
        }
        seen = np.union1d(found["fused"], np.flatnonzero(problem.constraints.fixed))
        start = np.flatnonzero(problem.constraints.fixed[seen])
        for name, knots in (("linear together", None), ("additive together", "auto")):
            order = order_together(scans(study, self.number, seen, knots), MAX_FORWARD, start)
            found[name] = followed_by(seen[order], found["fused"])
        return found


def in_turn(rankings: Sequence[Indices]) -> Indices:
    """Take every ranking's first column, then every second, and so on. Shared ones go first."""
    columns = fused(rankings)
    best = np.full(columns.max() + 1, len(columns))
    for one in rankings:
        best[one] = np.minimum(best[one], np.arange(len(one)))
    return columns[np.argsort(best[columns], kind="stable")]


def scans(studies: Studies, part: int, columns: Indices, knots: Knots) -> list[Scan]:
    """Give a scan of these columns for each outcome, on a part's training rows."""
    every = [
        one.problem.cases.take(curve_folds(one).training_rows(part), columns) for one in studies
    ]
    return [Scan(cases, knots, True, cases.target.weights) for cases in every]
