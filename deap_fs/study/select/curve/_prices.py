"""With panels, the path runs over the price: the best subset that each sum of money buys."""

import heapq
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from deap_fs.algorithms import EVERY_SIZE_UP_TO
from deap_fs.evaluation import Bits, Panels
from deap_fs.models import Scan
from deap_fs.study._problem import Problem
from deap_fs.study.select._choice import Proposed
from deap_fs.study.select.curve._paths import Paths, nested_subsets
from deap_fs.study.select.curve._rankings import Rankings
from deap_fs.study.select.curve._together import MAX_FORWARD, Studies, scans, workers_of_all
from deap_fs.tables import Floats, Indices
from deap_fs.tasks import Task

_MIN_GAIN = 0.001
"""A dearer set of panels must explain this much more of the variance, which keeps a front short."""

_LEAD = 0.01
"""Columns that are paid for cost no more, so only a clear gain should bring in those not used."""

_MAX_PRICES, _N_COARSE = 48, 16
"""Each price costs a refit in every fold, so the path is thinned, and more for an estimator."""


def paths_by_price(outcomes: Sequence[Proposed], rankings: Sequence[Rankings]) -> Paths:
    problem = outcomes[0].study.problem
    panels = problem.panels
    assert panels is not None
    by_part = workers_of_all(outcomes).run(itertools.starmap(ListOffers, enumerate(rankings)))
    every = np.arange(problem.cases.n_features)
    limits = np.unique(np.concatenate([prices for prices, _ in by_part[-1].values()]))
    limits = limits[_spread(len(limits), _MAX_PRICES)]
    # The path ends at all columns, though a cheaper subset may make them needless.
    is_whole = not problem.constraints.capped and panels.price(every) > float(limits[-1])
    subsets = [
        [_best_within(limits, *offers[name]) + [every] * is_whole for offers in by_part]
        for name in by_part[-1]
    ]
    limits = np.append(limits, [panels.price(every)] * is_whole)
    steps = np.arange(len(limits))
    coarse = np.isin(steps, _spread(len(limits), _N_COARSE))
    return Paths(subsets, limits, _spread(len(limits), 5)[-4:], coarse, steps >= 0, False, _LEAD)


def _spread(n: int, most: int) -> Indices:
    return np.unique(np.linspace(0, n - 1, min(n, most)).round().astype(np.intp))


def _best_within(limits: Floats, prices: Floats, subsets: Sequence[Indices]) -> list[Indices]:
    """A later subset is a better one. If none is cheap enough, the cheapest must do."""
    return [subsets[np.flatnonzero(prices <= max(limit, prices.min()))[-1]] for limit in limits]


@dataclass(frozen=True)
class ListOffers(Task[Mapping[str, tuple[Floats, list[Indices]]]]):
    """Give a part's lists of ever better subsets, with their prices.

    Two lists come from a search over the panels, with an additive model: the columns that it uses,
    and all that are then paid for. The others follow the rankings, which also see interactions.
    """

    name = "offers"
    rankings: Rankings

    def run(self, study: Studies) -> Mapping[str, tuple[Floats, list[Indices]]]:
        problem, ranking = study[0].problem, self.rankings["fused"]
        panels = problem.panels
        assert panels is not None
        seen = np.union1d(ranking, np.flatnonzero(problem.constraints.fixed))
        fixed = np.flatnonzero(problem.constraints.fixed[seen])
        front = search_panels(scans(study, self.number, seen, "auto"), panels.take(seen), fixed)
        used = [seen[columns] for columns in front if len(columns)] or [ranking[:1]]
        paid = [ranking[panels.paid_for(panels.needed_for(one))[ranking]] for one in used]
        lists = {
            "used": [_allowed(problem, ranking[np.isin(ranking, one)]) for one in used],
            "paid for": [_allowed(problem, one) for one in paid],
            **{
                name: nested_subsets(one[:EVERY_SIZE_UP_TO], problem.constraints)
                for name, one in self.rankings.items()
            },
        }
        # A ranking may stop at a dear column, and leave money that the search has a use for.
        lists = {name: sorted(lists["used"] + of, key=panels.price) for name, of in lists.items()}
        return {name: (np.array(list(map(panels.price, of))), of) for name, of in lists.items()}


def search_panels(outcomes: Sequence[Scan], panels: Panels, fixed: Indices) -> list[Indices]:
    """Give the subsets on the front of error against price, the cheapest first.

    Each subset on the front tries each further panel. The columns are then selected anew, so a
    panel whose columns are no longer used is no longer paid for.
    """
    tried: set[bytes] = set()
    waiting: list[tuple[float, float, int, Any, Any]] = []

    def attempt(bought: Bits) -> None:
        if bought.tobytes() not in tried:
            tried.add(bought.tobytes())
            allowed = panels.paid_for(bought)
            fits = [scan.fit_within(allowed, MAX_FORWARD, fixed) for scan in outcomes]
            used, errors, wanted = zip(*fits, strict=True)
            columns = np.unique(np.concatenate(used))
            helps = panels.holds[:, np.any(wanted, axis=0)].any(axis=1)
            heapq.heappush(
                waiting, (panels.price(columns), sum(errors), len(tried), columns, helps)
            )

    attempt(panels.needed_for(fixed))
    front: list[tuple[float, float, Indices]] = []
    while waiting:
        price, error, _, columns, helps = heapq.heappop(waiting)
        if all(cost > price or error < other - _MIN_GAIN for cost, other, _ in front):
            front = [one for one in front if one[0] < price or one[1] < error]
            front.append((price, error, columns))
            bought = panels.needed_for(columns)
            for panel in np.flatnonzero(helps):
                attempt(bought | (np.arange(len(bought)) == panel))
    return [columns for _, _, columns in sorted(front, key=lambda one: one[0])]


def _allowed(problem: Problem, ranking: Indices) -> Indices:
    return nested_subsets(ranking, problem.constraints)[-1]
