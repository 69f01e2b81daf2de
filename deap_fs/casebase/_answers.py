"""A case base's answers, with the reasons for them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress, count
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deap_fs.casebase._doubts import find_doubts
from deap_fs.casebase._index import Retrieval
from deap_fs.casebase._queries import Queries
from deap_fs.casebase._store import CaseStore, Found
from deap_fs.tables import Floats, Table

_CELLS_IN_A_BLOCK = 2**19


class Difference(NamedTuple):
    """A column's value in a query and in a stored case.

    Attributes
    ----------
    query : object
        The query's value.
    case : object
        The case's value, or None if it has none.
    """

    query: Any
    case: Any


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
        The root of the mean squared difference in the columns that the query gives, weighted by
        the squared weights. Over several sets of weights, the squared distances are averaged.
    similarity : float
        ``1 / (1 + distance)``.
    shares : dict
        The share of the squared distance, by name, of each weighted column that the query gives.
        They sum to 1, or are all 0 if the distance is.
    identifier : str or None
        Its name, if the cases have identifiers.
    values : dict
        The stored case: each column's number, label or date, or None where it is blank.
    query : dict
        The query's values in the columns that it was matched on.
    """

    position: int
    row: Any
    label: Any
    votes: int
    distance: float
    similarity: float
    shares: dict[str, float]
    identifier: str | None = None
    values: dict[str, Any] = field(default_factory=dict, repr=False)
    query: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def matched(self) -> dict[str, Any]:
        """The value of each column in which the case equals the query, the weightiest first."""
        return {name: value for name, value in self.query.items() if value == self.values[name]}

    @property
    def differs(self) -> dict[str, Difference]:
        """The `query`'s and the `case`'s value in each other column, the largest share first."""
        names = [name for name, value in self.query.items() if value != self.values[name]]
        names.sort(key=lambda name: -self.shares.get(name, 0))
        return {name: Difference(self.query[name], self.values[name]) for name in names}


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
    columns : tuple of str
        The columns that the query was matched on, the weightiest first: those that it gives, and
        that have a weight or are tested by the index.
    """

    prediction: Any
    cases: tuple[Match, ...]
    path: tuple[str, ...]
    n_candidates: int
    spread: float | None = None
    doubts: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()


def answer(store: CaseStore, queries: Queries, settings: Retrieval) -> Iterator[Answer]:
    """Answer a block of queries at a time, since the reasons take far more room than the rows."""
    width = max(store.cases.n_features, store.points.shape[1])
    step = max(1, _CELLS_IN_A_BLOCK // (len(store.weights) * settings.n_neighbors * width))
    for start in range(0, len(queries.table.values), step):
        table = Table(queries.table.schema, queries.table.values[start : start + step])
        found = store.find(table, settings)
        terms = store.terms(found.points, found.given, found.rows)
        totals = terms.sum(axis=2, keepdims=True)
        distances, shares = np.sqrt(totals[:, :, 0]), terms / (totals + (totals == 0))
        cells = store.decoder.cells(
            np.concatenate([table.values, store.cases.table.values[found.rows.ravel()]])
        )
        asked = _asked(store, table.values, cells, queries.unseen, start)
        yield from map(
            Answer,
            store.predictions(found).tolist(),
            _matches(store, found, distances, shares, cells[len(asked) :], asked),
            store.paths.of(table.values, found.stops, found.nodes),
            store.index.sizes[found.nodes].tolist(),
            _spreads(store, found),
            find_doubts(store, table, found, distances[:, 0]),
            map(tuple, asked),
        )


def _asked(
    store: CaseStore,
    values: Floats,
    cells: NDArray[np.object_],
    unseen: dict[int, dict[str, Any]],
    start: int,
) -> list[dict[str, Any]]:
    """Give the values that each query is matched on. The queries are numbered from `start`."""
    columns, names = store.by_weight
    given, cells = (values == values).take(columns, axis=1), cells[: len(values), columns]
    return [
        dict(compress(zip(names, row, strict=True), kept)) | unseen.get(query, {})
        for query, row, kept in zip(count(start), cells.tolist(), given.tolist())
    ]


def _matches(
    store: CaseStore,
    found: Found,
    distances: Floats,
    shares: Floats,
    cells: NDArray[np.object_],
    asked: list[dict[str, Any]],
) -> Iterator[tuple[Match, ...]]:
    """`distances` and `shares` are by query and voter, and `cells` has a row for each of those."""
    names, identifiers = store.cases.table.schema.names, store.identifiers
    fields = distances, found.rows, store.labels[found.rows], cells.reshape(*found.rows.shape, -1)
    for query, given, parts, *lists in zip(
        asked, found.given, shares, *(one.tolist() for one in fields), strict=True
    ):
        compared = list(compress(store.compared.names, given.tolist()))
        voters = zip(*lists, parts.compress(given, axis=1).tolist(), strict=True)
        votes, matches = Counter(lists[1]), []
        for distance, row, label, case, own in sorted(voters, key=itemgetter(0, 1)):
            if n_votes := votes.pop(row, 0):
                matches.append(
                    Match(
                        row,
                        store.row_labels[row],
                        label,
                        n_votes,
                        distance,
                        1 / (1 + distance),
                        dict(zip(compared, own, strict=True)),
                        identifiers[row] if identifiers else None,
                        dict(zip(names, case, strict=True)),
                        query,
                    )
                )
        yield tuple(matches)


def _spreads(store: CaseStore, found: Found) -> list[float | None]:
    n_queries, n_voters = found.rows.shape
    if store.cases.target.n_classes or n_voters == 1:
        return [None] * n_queries
    numbers = store.labels[found.rows]
    gaps = numbers - numbers.sum(axis=1, keepdims=True) / n_voters
    return np.sqrt((gaps * gaps).sum(axis=1) / (n_voters - 1)).tolist()
