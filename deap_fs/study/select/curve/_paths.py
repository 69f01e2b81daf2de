"""From rankings to subsets: the first columns at each size, as far as the constraints allow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from deap_fs.algorithms import path_sizes
from deap_fs.evaluation import Bits, Constraints
from deap_fs.evidence import prefixes
from deap_fs.study._problem import Problem
from deap_fs.study.select._refitters import MAX_RANKED
from deap_fs.tables import Floats, Indices

COARSE_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32, 64, 128, 256, 512)
"""The user's estimator may be slow, so it is fitted at these sizes only."""

_LARGEST_TRIAL = 20
"""The rankings are compared at three sizes, from a seventh of this up to it.
Beyond it they differ little."""


@dataclass(frozen=True)
class Paths:
    """`subsets[ranking][part][step]` is the best that a ranking offers within `limits[step]`.

    Attributes
    ----------
    limits : array
        The size of each step or, with panels, its price. They rise.
    trials : array
        The steps at which the rankings are compared.
    coarse : array of bool
        The steps that the user's estimator scores.
    open : array of bool
        The steps that may be the answer.
    nested : bool
        Each subset holds the one before it.
    lead : float
        The share of the guess's loss by which another ranking must beat the first.
    """

    subsets: Sequence[Sequence[Sequence[Indices]]]
    limits: Floats
    trials: Indices
    coarse: Bits
    open: Bits
    nested: bool = True
    lead: float = 0.0


def n_ranked(problem: Problem) -> int:
    return max(MAX_RANKED, 2 * problem.constraints.min_features)


def paths_by_size(
    problem: Problem, rankings: Sequence[Mapping[str, Indices]], asked: int | None
) -> Paths:
    """`asked` is the size that the user wants, if any, with the covariates."""
    rules, n_features = problem.constraints, problem.cases.n_features
    n_fixed, reach = int(rules.fixed.sum()), max(n_ranked(problem), asked or 0)
    least = max(rules.min_features, n_fixed)
    wanted = {least, min(rules.max_features, reach), asked or least}
    wanted |= {size for size in path_sizes(rules.max_features) if least <= size <= reach}
    # The path ends at all columns, but a screened table's answer comes from its ranking.
    sizes = np.array(sorted(wanted | {n_features} if not rules.capped else wanted))
    subsets = [
        [_first_columns(part[name], sizes, rules, asked) for part in rankings]
        for name in rankings[-1]
    ]
    free = min(_LARGEST_TRIAL, max(sizes[-1] - n_fixed, 1))
    trials = np.searchsorted(sizes, n_fixed + np.geomspace(max(free / 7, 1), free, 3).round())
    return Paths(
        subsets,
        sizes.astype(float),
        np.unique(trials.clip(max=len(sizes) - 1)),
        np.isin(sizes - n_fixed, COARSE_SIZES) | np.isin(sizes, [least, asked or 0, sizes[-1]]),
        sizes <= reach if asked is None else sizes == asked,
    )


def nested_subsets(ranking: Indices, rules: Constraints) -> list[Indices]:
    """Give each allowed subset on the way down a ranking."""
    place = _places(ranking, len(rules.fixed))
    first = np.full(rules.block.max() + 1, len(ranking))
    np.minimum.at(first, rules.block, place)
    found = prefixes(-first[rules.block].astype(float), place.astype(float), rules)
    masks = [mask for mask, _ in takewhile(lambda prefix: -prefix[1] < len(ranking), found)]
    masks = masks or [np.asarray(rules.cheapest(rules.fixed, place >= 0))]
    return list(map(np.flatnonzero, masks))


def _first_columns(
    ranking: Indices, sizes: Indices, rules: Constraints, exact: int | None = None
) -> list[Indices]:
    """Cut a ranking at each size. Linked columns may leave it short, but for the `exact` size."""
    n_features = len(rules.fixed)
    if rules.sizes_alone:
        order = np.argsort(np.where(rules.fixed, -1, _places(ranking, n_features)), kind="stable")
        return [np.sort(order[:size]) for size in sizes]
    nested = nested_subsets(ranking, rules)
    places = np.searchsorted(list(map(len, nested)), sizes, "right") - 1
    subsets = [nested[max(place, 0)] for place in places]
    if exact is not None:
        of_size = replace(rules, min_features=exact, max_features=exact)
        subsets[np.searchsorted(sizes, exact)] = nested_subsets(ranking, of_size)[-1]
    if not rules.capped:
        subsets[-1] = np.arange(n_features)
    return subsets


def _places(ranking: Indices, n_features: int) -> Indices:
    place = np.full(n_features, len(ranking))
    place[ranking] = np.arange(len(ranking))
    return place
