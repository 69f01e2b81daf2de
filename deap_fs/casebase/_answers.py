"""A case base's answers, with the reasons for them."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from deap_fs.casebase._doubts import find_doubts
from deap_fs.casebase._index import Retrieval
from deap_fs.casebase._store import CaseStore
from deap_fs.kernels import COLUMN, WIDTH
from deap_fs.models import row_blocks
from deap_fs.tables import Floats, Indices, Table


@dataclass(frozen=True)
class Match:
    """A stored case that was retrieved for a query.

    Attributes
    ----------
    position : int
        Its place among the rows given to `fit`, from 0.
    row : object
        Its label in the index of the DataFrame given to `fit`, or else its position.
    label : object
        Its class, or its number if the target is numeric.
    votes : int
        The number of sets of weights that retrieved it.
    distance : float
        The root of the columns' mean squared difference, weighted by the squared weights. Over
        several sets of weights, the squared distances are averaged.
    similarity : float
        ``1 / (1 + distance)``.
    shares : dict
        Each weighted column's share of the squared distance, by name. They sum to 1, or are all 0
        if the distance is.
    identifier : str or None
        Its name, if the cases have identifiers.
    """

    position: int
    row: Any
    label: Any
    votes: int
    distance: float
    similarity: float
    shares: dict[str, float]
    identifier: str | None = None


@dataclass(frozen=True)
class Answer:
    """What a case base says to one query.

    Attributes
    ----------
    prediction : object
        The class with the most votes, or the mean of the retrieved cases' numbers.
    cases : tuple of Match
        The cases that voted, the most similar first.
    path : tuple of str
        The index's tests that the query passed, then the reason if it stopped early or widened.
    n_candidates : int
        The number of cases that the index returned for ranking.
    spread : float or None
        For a numeric target, the standard deviation of the retrieved cases' numbers. It is not a
        confidence interval. None for classes, and if only one case was retrieved.
    doubts : tuple of str
        Why the answer should not be trusted: the query is "mostly blank", or "far from every
        case". Empty if neither holds.
    """

    prediction: Any
    cases: tuple[Match, ...]
    path: tuple[str, ...]
    n_candidates: int
    spread: float | None = None
    doubts: tuple[str, ...] = ()


def answer(store: CaseStore, queries: Table, settings: Retrieval) -> list[Answer]:
    found, target = store.find(queries, settings), store.cases.target
    labels, identifiers = target.labels, store.identifiers
    matches: list[list[Match]] = [[] for _ in found.rows]
    for block in row_blocks(len(found.rows), found.rows.shape[1] * store.points.shape[1]):
        n_rows, asked = store.cases.n_rows, np.arange(block.start, block.stop)
        pairs, votes = np.unique(asked[:, None] * n_rows + found.rows[block], return_counts=True)
        asked, rows = np.divmod(pairs, n_rows)
        names, distances, shares = _explain(store, found.points[asked], rows)
        order = np.lexsort((distances, asked))
        fields = asked, rows, labels[rows], votes, distances, shares
        for query, row, label, n_votes, distance, parts in zip(
            *(field[order].tolist() for field in fields), strict=True
        ):
            case = row, store.row_labels[row], label, n_votes
            parts = dict(zip(names, parts, strict=True))
            name = identifiers[row] if identifiers else None
            matches[query].append(Match(*case, distance, 1 / (1 + distance), parts, name))
    outputs, spreads = store.outputs(found), [None] * len(matches)
    if target.classes is not None:
        predictions = target.classes[outputs.argmax(axis=1)]
    else:
        predictions = outputs[:, 0]
        if found.rows.shape[1] > 1:
            spreads = labels[found.rows].std(axis=1, ddof=1).tolist()
    return list(
        map(
            Answer,
            predictions.tolist(),
            map(tuple, matches),
            _paths(store, queries, found.stops, found.nodes),
            store.index.sizes[found.nodes].tolist(),
            spreads,
            find_doubts(store, queries, found),
        )
    )


def _explain(store: CaseStore, points: Floats, rows: Indices) -> tuple[list[str], Floats, Floats]:
    """Return the weighted columns' names, `distances[pair]` and `shares[pair, weighted column]`."""
    weighted, terms = np.flatnonzero(store.shares), store.terms(points, rows)
    totals = terms.sum(axis=1)
    names = [store.cases.table.schema.names[column] for column in weighted]
    return names, np.sqrt(totals), terms / np.where(totals, totals, 1)[:, None]


def _paths(
    store: CaseStore, queries: Table, stops: Indices, nodes: Indices
) -> list[tuple[str, ...]]:
    index, schema, parents = store.index, queries.schema, store.index.parents.tolist()
    columns = index.tree.nodes[stops, COLUMN].astype(np.intp)
    conditions, is_test = store.conditions, index.tree.nodes[:, WIDTH].tolist()
    missing = np.isnan(queries.values[np.arange(len(stops)), columns])

    @cache
    def path(stop: int, node: int, column: int, is_missing: bool) -> tuple[str, ...]:
        steps, passed = [], stop
        while passed:
            steps.append(conditions[passed])
            passed = parents[passed]
        steps.reverse()
        if is_test[stop]:
            fault = "is missing" if is_missing else "has an unseen category"
            steps.append(f"{schema.names[column]} {fault}, so the index stops here")
        if node != stop:
            scope = f"back at {conditions[node]}" if node else "in the whole case base"
            steps.append(
                f"too few cases here ({index.sizes[stop]}), "
                f"so widened to the {index.sizes[node]} {scope}"
            )
        return tuple(steps)

    return list(map(path, stops.tolist(), nodes.tolist(), columns.tolist(), missing.tolist()))
