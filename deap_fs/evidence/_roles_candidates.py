"""What is tested for being needed: the kept columns, and the clusters around them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deap_fs.evidence._dependence import dependence
from deap_fs.tables import Floats, Indices, Table

MIN_CLOSENESS = 0.7
"""The two halves of a cluster are this close, on average."""

_TWINS = 0.999
"""Columns with this R² from each other are the same thing, so neither is tested alone."""

_GROWTH = 1.5
"""On the way up the tree, a cluster is tested if it is this much larger than the last."""

_MAX_CLUSTERED, _MAX_NEIGHBOURS = 1000, 60
_MAX_COVERING, _LEAST_COVER = 3, 0.05


@dataclass(frozen=True)
class Candidates:
    """Lists of columns, each after those that it contains. Any two are nested or apart.

    Attributes
    ----------
    neighbours, closeness : array
        `[candidate, place]`: other columns that may stand in for it, the likeliest first, and how
        close each is to its nearest member.
    covering : array
        `[column, place]`: the kept columns that predict it best, filled up with -1.
    """

    columns: list[Indices]
    neighbours: list[Indices]
    closeness: list[Floats]
    covering: Indices


def find_candidates(
    table: Table, kept: Indices, block: Indices, covariates: Sequence[int]
) -> Candidates:
    """`block` numbers the linked columns, which are never parted. Covariates are in no set."""
    of_kept = dependence(table, kept)
    order = np.argsort(-of_kept.explains, axis=0, kind="stable")[:_MAX_COVERING]
    cover = np.take_along_axis(of_kept.explains, order, axis=0)
    covering = np.where(cover >= np.maximum(_LEAST_COVER, cover[0] / 3), kept[order], -1).T

    free = ~np.isin(block, block[list(covariates)])
    nearness = of_kept.closeness[free[kept]].max(axis=0, initial=0) * free
    pool = np.argsort(-nearness, kind="stable")[:_MAX_CLUSTERED]
    pool = np.union1d(pool[nearness[pool] >= MIN_CLOSENESS**2], kept[free[kept]])
    pool = np.flatnonzero(np.isin(block, block[pool]))
    found = Candidates([], [], [], covering)
    for members in _clusters(table.take(columns=pool), block[pool]):
        if (inside := np.isin(kept, pool[members])).any():
            others = np.argsort(-of_kept.affinity[inside].max(axis=0), kind="stable")
            others = others[~np.isin(others, pool[members])][:_MAX_NEIGHBOURS]
            found.columns.append(pool[members])
            found.neighbours.append(others)
            found.closeness.append(of_kept.closeness[inside][:, others].max(axis=0))
    return found


def _clusters(table: Table, block: Indices) -> list[Indices]:
    """Give the smallest units and the clusters of average linkage, from the bottom up."""
    if len(block) < 2:
        return [np.arange(1)] * len(block)
    from scipy.cluster.hierarchy import linkage
    from scipy.sparse.csgraph import connected_components

    within = dependence(table, np.arange(len(block)))
    same = (np.minimum(within.explains, within.explained) >= _TWINS) | (block == block[:, None])
    n_units, unit = connected_components(same, directed=False)
    nodes = [np.flatnonzero(unit == number) for number in range(n_units)]
    if n_units == 1:
        return nodes
    first = [members[0] for members in nodes]
    distances = 1 - np.minimum(within.closeness[np.ix_(first, first)], 1)
    merges = linkage(distances[np.triu_indices(n_units, 1)], "average")
    pairs = merges[merges[:, 2] <= 1 - MIN_CLOSENESS, :2].astype(np.intp)
    found, tested_size = list(nodes), [len(members) for members in nodes]
    for pair in pairs:
        members, below = np.union1d(*(nodes[k] for k in pair)), max(tested_size[k] for k in pair)
        if len(members) >= _GROWTH * below or len(nodes) not in pairs:
            found.append(members)
            below = len(members)
        nodes.append(members)
        tested_size.append(below)
    return found
