"""What a fitted case base holds, and how it finds the cases for a table of queries."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deap_fs.casebase._index import Index, Retrieval, as_tiles
from deap_fs.casebase._paths import Paths
from deap_fs.casebase._queries import QueryReader
from deap_fs.casebase._values import Decoder
from deap_fs.kernels import Singles, nearest
from deap_fs.models import Tree, as_singles, column_terms, fit_space, rescaled
from deap_fs.tables import Cases, Floats, Indices, Table
from deap_fs.targets import Target

_CASES_FOR_REACH = 500
_REACH_OVER_USUAL = 3
_PATTERNS_KEPT = 1024

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Found:
    """For each query: its point, the weighted columns that it gives, and where the index took it.

    `rows[query, voter]` are the cases that it retrieved.
    """

    points: Floats
    given: Flags
    stops: Indices
    nodes: Indices
    rows: Indices


@dataclass(frozen=True)
class History:
    """How the cases added since the tuning were answered, before each was stored.

    A loss is 1 for a wrong class, or a number's squared error. `loss_limit` is the highest mean
    loss within the audit's interval, if there was an audit.
    """

    loss_limit: float | None = None
    n_added: int = 0
    loss_sum: float = 0.0
    loss_squares: float = 0.0


def loss_limit(target: Target, lowest_score: float) -> float:
    """Turn the lower end of an audit's accuracy or R² into a mean loss."""
    return (1 - lowest_score) * (1.0 if target.n_classes else float(target.values.var()))


class CaseStore:
    """`weights[set, column]` are the sets that vote, and `row_labels` name the cases.

    `index_columns` are those that the tree was free to test; without `tree`, it is grown here.
    `identifiers` are the user's own names for the cases, with None for a case that has none.
    `dates` names the columns whose numbers are days since 1970. `durations` gives the unit of
    each column that is known to hold durations.

    Points, `squares` and `shares` run over the `weighted` columns alone. A query is `needed` in
    those and in the ones that the tree tests.
    """

    def __init__(
        self,
        cases: Cases,
        index_columns: Indices,
        weights: Floats,
        settings: Retrieval,
        row_labels: list[Any] | None = None,
        tree: Tree | None = None,
        identifiers: Sequence[str | None] | None = None,
        history: History | None = None,
        dates: Collection[str] = (),
        durations: Mapping[str, str] | None = None,
    ) -> None:
        settings.check_rows(cases.n_rows)
        self.cases, self.index_columns, self.settings = cases, index_columns, settings
        self.row_labels = list(range(cases.n_rows)) if row_labels is None else row_labels
        self.identifiers = list(identifiers) if identifiers else None
        self.history, self.dates = history or History(), frozenset(dates)
        self.durations = dict(durations or {})
        tree = tree or settings.grower(cases).tree(index_columns)
        self.index = Index.of(tree, as_singles(cases.table))

        squares = np.array([rescaled(row) ** 2 for row in weights])
        self.weights, self.weighted = weights, np.flatnonzero(squares.any(axis=0))
        self.squares = squares.take(self.weighted, axis=1)
        shares = (squares / squares.sum(axis=1, keepdims=True)).mean(axis=0)
        self.shares = shares[self.weighted]  # Of the squared weights, averaged over the sets.
        self.needed = np.union1d(tree.tested, self.weighted)

        compared = cases.take(columns=self.weighted)
        self.compared = compared.table.schema
        self.space = fit_space(compared, settings.metric, settings.scale)
        self.points = np.ascontiguousarray(self.space.transform(compared.table))
        self._reach_of = lru_cache(_PATTERNS_KEPT)(self._measure_reach)

    def __getstate__(self) -> dict[str, Any]:
        kept = "cases index_columns weights settings row_labels index identifiers history dates"
        return {name: getattr(self, name) for name in (*kept.split(), "durations")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """All else is derived again, which also serves the pickles of earlier releases."""
        given = "cases index_columns weights settings row_labels identifiers history dates"
        kept = {name: state[name] for name in (*given.split(), "durations") if name in state}
        CaseStore.__init__(self, **kept, tree=state["index"].tree)

    @cached_property
    def reader(self) -> QueryReader:
        return QueryReader(self.cases.table.schema, self.needed, self.dates, self.durations)

    @cached_property
    def decoder(self) -> Decoder:
        return Decoder(self.cases.table.schema, self.dates)

    @cached_property
    def paths(self) -> Paths:
        return Paths(self.index, self.cases.table.schema)

    @cached_property
    def labels(self) -> NDArray[Any]:
        return self.cases.target.labels

    @cached_property
    def by_weight(self) -> tuple[Indices, list[str]]:
        """The needed columns and their names, the weightiest first."""
        columns = self.needed[np.argsort(-self.knowledge[self.needed, 1], kind="stable")]
        return columns, [self.cases.table.schema.names[column] for column in columns]

    @cached_property
    def lowest_known(self) -> Floats:
        """For each column, the lowest value that is no unseen category."""
        return np.where(self.cases.table.schema.n_categories, 0, -np.inf)

    @cached_property
    def knowledge(self) -> Floats:
        """Each column's share of the needed columns, and of the squared weights: `[column, 2]`."""
        shares = np.zeros((self.cases.n_features, 2))
        shares[self.needed, 0], shares[self.weighted, 1] = 1 / len(self.needed), self.shares
        return shares

    @property
    def tuned(self) -> Indices:
        """The columns that a new case must have: those with a weight, or open to the index."""
        return np.union1d(self.index_columns, self.needed)

    def find(self, queries: Table, settings: Retrieval, fill_blanks: bool = False) -> Found:
        """With `fill_blanks`, a blank counts as the average, as it did in releases 1 and 2."""
        stops, nodes = self.index.look_up(as_singles(queries), settings)
        values = queries.values.take(self.weighted, axis=1)
        points = self.space.transform(Table(self.compared, values))
        given = np.ones(values.shape, bool) if fill_blanks else values == values
        starts, sizes, k = self.index.starts[nodes], self.index.sizes[nodes], settings.n_neighbors
        cases = self.index.rows, self._tiles, self.points, self.space.starts
        rows = nearest(points, given, starts, sizes, *cases, self.squares, k)
        rows = rows.transpose(1, 0, 2).reshape(len(points), len(rows) * k)
        return Found(points, given, stops, nodes, rows)

    def scan(self, points: Floats, given: Flags, k: int, rows: Indices | None = None) -> Indices:
        """Return `rows[point, rank]`: the nearest of these cases, or of all, without the index."""
        tiles = self._tiles if rows is None else as_tiles(self.points, rows)
        rows = self.index.rows if rows is None else rows
        starts, sizes = np.zeros(len(points), np.intp), np.full(len(points), len(rows))
        cases = rows, tiles, self.points, self.space.starts
        return nearest(points, given, starts, sizes, *cases, self.shares[None], k)[0]

    def terms(self, points: Floats, given: Flags, rows: Indices) -> Floats:
        """Return `terms[query, case, column]`, which sum to a pair's squared distance."""
        return self._differences(points[:, None], rows) * self._shares_of(given)[:, None]

    def reach(self, given: Flags) -> Floats:
        """For each query: the farthest, in its columns, that a case is from its neighbour."""
        return np.array([self._reach_of(pattern.tobytes()) for pattern in given])

    def outputs(self, found: Found) -> Floats:
        """Return each class's share of the votes, `[query, class]`, or the mean, `[query, 1]`."""
        target, (n_queries, n_voters) = self.cases.target, found.rows.shape
        outcomes, n_classes = target.values[found.rows], target.n_classes
        if not n_classes:
            return outcomes.sum(axis=1, keepdims=True) / n_voters
        cells = outcomes + np.arange(0, n_queries * n_classes, n_classes)[:, None]
        votes = np.bincount(cells.ravel(), minlength=n_queries * n_classes)
        return votes.reshape(n_queries, n_classes) / n_voters

    def predictions(self, found: Found) -> NDArray[Any]:
        """Return the class with the most votes, or the mean."""
        outputs, classes = self.outputs(found), self.cases.target.classes
        return outputs[:, 0] if classes is None else classes[outputs.argmax(axis=1)]

    def predict(self, queries: Table, fill_blanks: bool = False) -> Floats:
        return self.outputs(self.find(queries, self.settings, fill_blanks))

    @cached_property
    def _tiles(self) -> Singles:
        return as_tiles(self.points, self.index.rows)

    def _differences(self, points: Floats, rows: Indices) -> Floats:
        with np.errstate(over="ignore"):
            terms = column_terms(points, self.points[rows], self.space.starts, None)
        # The cap keeps the sum finite for a query that is absurdly far from every case.
        return np.minimum(terms, 1e300, out=terms)

    def _shares_of(self, given: Flags) -> Floats:
        """Deal the blank columns' shares to the others. A query without any is the average case."""
        shares = self.shares * (given | ~given.any(axis=-1, keepdims=True))
        return shares * (self.shares.sum() / shares.sum(axis=-1, keepdims=True))

    @cached_property
    def _gaps(self) -> Floats:
        """The squared differences, `[case, column]`, of some cases from the nearest unlike one."""
        hashes = pd.util.hash_pandas_object(pd.DataFrame(self.points), index=False)
        rows = np.flatnonzero(~hashes.duplicated())
        if len(rows) < 2:
            return np.zeros((1, len(self.weighted)))
        some = rows[:: -(-len(rows) // _CASES_FOR_REACH)]
        given = np.ones((len(some), len(self.weighted)), bool)
        first, second = self.scan(self.points[some], given, 2, rows).T
        return self._differences(self.points[some], np.where(first == some, second, first))

    def _measure_reach(self, pattern: bytes) -> float:
        """One wild case must not hide all far queries, so the 95th percentile sets a cap."""
        if not any(pattern):  # A blank query is far from nothing.
            return np.inf
        gaps = np.sqrt(np.sort(self._gaps @ self._shares_of(np.frombuffer(pattern, bool))))
        usual = np.interp(0.95 * (len(gaps) - 1), np.arange(len(gaps)), gaps)
        # The margin keeps a query that is exactly as far from falling out by rounding.
        return float(min(gaps[-1], _REACH_OVER_USUAL * usual)) * (1 + 1e-9)
