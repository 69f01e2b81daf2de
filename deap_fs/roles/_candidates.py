"""What is tested for being needed: the kept columns, and the clusters around them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deap_fs.evaluation import Bits
from deap_fs.roles._dependence import dependence, spaced_rows
from deap_fs.roles._stepwise import Stepwise
from deap_fs.tables import Floats, Indices, Table

MIN_CLOSENESS = 0.7
"""The two halves of a cluster are this close, on average."""

_LEAST_REBUILT = 0.7
"""The R² with which a few columns must rebuild another, to form a set with it."""

_TWINS = 0.999
"""Columns with this R² from each other are the same thing, so neither is tested alone."""

_GROWTH = 1.5
"""On the way up the tree, a cluster is tested if it is this much larger than the last."""

_MAX_CLUSTERED, _MAX_POOL, _MAX_NEAREST, _MAX_MAKERS = 1000, 60, 2, 3
_MAX_COVERING, _LEAST_COVER = 3, 0.05


@dataclass(frozen=True)
class Candidates:
    """Lists of columns, each after those that it contains.

    Attributes
    ----------
    nearest : list of array
        For each, the closest columns outside it, if any is close.
    pool : array
        The other columns that are likeliest to stand in for a kept one, the likeliest first.
    covering : array
        `[column, place]`: the kept columns that predict it best, filled up with -1.
    """

    columns: list[Indices]
    nearest: list[Indices]
    pool: Indices
    covering: Indices


def find_candidates(
    table: Table, kept: Indices, strength: Floats, block: Indices, covariates: Sequence[int]
) -> Candidates:
    """`block` numbers the linked columns, which are never parted. Covariates are in no set."""
    table = table.take(spaced_rows(len(table.values)))
    of_kept, free = dependence(table, kept), ~np.isin(block, block[list(covariates)])
    closeness, tested = of_kept.closeness, kept[free[kept]]

    nearness = closeness[free[kept]].max(axis=0, initial=0) * free
    near = np.argsort(-nearness, kind="stable")[:_MAX_CLUSTERED]
    near = np.union1d(near[nearness[near] >= MIN_CLOSENESS**2], tested)
    near = np.flatnonzero(np.isin(block, block[near]))
    clusters = [near[members] for members in _clusters(table.take(columns=near), block[near])]

    # In turn: the next relative of each kept column, and the next best column alone.
    orders = np.argsort(-np.vstack([of_kept.affinity, strength]), axis=1, kind="stable")
    pool = pd.unique(orders[:, : _MAX_POOL + len(kept)].T.ravel())
    pool = pool[~np.isin(pool, kept)][: max(_MAX_POOL, 2 * len(kept))]

    model = Stepwise(table, np.concatenate([kept, pool]), np.ones(len(table.values)))
    families = {_family(model, column, clusters, free, block) for column in tested}
    found = Candidates([], [], pool, _covering(of_kept.explains, kept))
    for members in [*clusters, *map(np.array, sorted(families, key=lambda one: (len(one), one)))]:
        if (inside := np.isin(kept, members)).any():
            others = closeness[inside].max(axis=0) * ~np.isin(np.arange(len(block)), members)
            nearest = np.argsort(-others, kind="stable")[:_MAX_NEAREST]
            found.columns.append(members)
            found.nearest.append(nearest[others[nearest] >= MIN_CLOSENESS])
    return found


def _covering(explains: Floats, kept: Indices) -> Indices:
    order = np.argsort(-explains, axis=0, kind="stable")[:_MAX_COVERING]
    cover = np.take_along_axis(explains, order, axis=0)
    return np.where(cover >= np.maximum(_LEAST_COVER, cover[0] / 3), kept[order], -1).T


def _family(
    model: Stepwise, column: int, clusters: list[Indices], free: Bits, block: Indices
) -> tuple[int, ...]:
    """Join a column's cluster with the few others that rebuild it, as factors do a product."""
    own = [members for members in clusters if column in members][-1]
    terms, shares = model.select(model.train[model.plain(np.array(column))].T, own)
    sizes = np.array([len(model.columns(terms[: k + 1])) for k in range(len(terms))])
    if (best := shares[sizes <= _MAX_MAKERS].max(initial=0)) < _LEAST_REBUILT:
        return ()
    makers = model.columns(terms[: np.argmax(shares >= 0.9 * best) + 1])
    return tuple(np.flatnonzero(np.isin(block, block[[*own, *makers]]) & free).tolist())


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
