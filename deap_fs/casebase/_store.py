"""What a fitted case base holds, and how it finds the cases for a table of queries."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from deap_fs.casebase._index import Index, Retrieval
from deap_fs.kernels import nearest
from deap_fs.models import Tree, as_singles, column_terms, fit_space, rescaled
from deap_fs.tables import Cases, Floats, Indices, Table, Target

_CASES_FOR_REACH = 500
_REACH_OVER_USUAL = 3


@dataclass(frozen=True)
class Found:
    """For each query: its point, where the index took it, and `rows[query, voter]`."""

    points: Floats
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
    """

    # These defaults also serve a store that release 1 pickled.
    identifiers: list[str | None] | None = None
    history = History()

    def __init__(
        self,
        cases: Cases,
        index_columns: Indices,
        weights: Floats,
        settings: Retrieval,
        row_labels: list[Any] | None = None,
        tree: Tree | None = None,
        identifiers: Sequence[str | None] | None = None,
        history: History = history,
    ) -> None:
        self.identifiers, self.history = list(identifiers) if identifiers else None, history
        settings.check_rows(cases.n_rows)
        self.cases, self.index_columns, self.settings = cases, index_columns, settings
        self.weights, self.squares = weights, np.array([rescaled(row) ** 2 for row in weights])
        self.row_labels = list(range(cases.n_rows)) if row_labels is None else row_labels
        tree = tree or settings.grower(cases).tree(index_columns)
        self.index = Index.of(tree, as_singles(cases.table))
        self.space = fit_space(cases, settings.metric, settings.scale)
        self.points = np.ascontiguousarray(self.space.transform(cases.table))
        self.needed = np.union1d(tree.tested, np.flatnonzero(weights.any(axis=0)))

    @cached_property
    def conditions(self) -> list[str]:
        """For each node of the index, the outcome of the test that leads to it, in words."""
        tree, schema = self.index.tree, self.cases.table.schema
        parents = enumerate(self.index.parents.tolist())
        return [tree.condition(parent, node, schema) if node else "" for node, parent in parents]

    @property
    def tuned(self) -> Indices:
        """The columns that a new case must have: those with a weight, or open to the index."""
        return np.union1d(self.index_columns, self.needed)

    @cached_property
    def shares(self) -> Floats:
        """Each column's share of the squared weights, averaged over the sets."""
        return (self.squares / self.squares.sum(axis=1, keepdims=True)).mean(axis=0)

    @cached_property
    def reach(self) -> float:
        """How far a stored case is from its nearest different case, at most.

        One wild case must not hide all far queries, so it is capped by the 95th percentile.
        """
        weighted = self.points[:, np.repeat(self.shares > 0, np.diff(self.space.starts))]
        rows = np.flatnonzero(
            ~pd.util.hash_pandas_object(pd.DataFrame(weighted), False).duplicated()
        )
        if len(rows) < 2:
            return 0.0
        some = rows[:: -(-len(rows) // _CASES_FOR_REACH)]
        first, second = self.scan(self.points[some], 2, rows).T
        gaps = self.distances(self.points[some], np.where(first == some, second, first))
        # The margin keeps a query that is exactly as far from falling out by rounding.
        return float(min(gaps.max(), _REACH_OVER_USUAL * np.percentile(gaps, 95))) * (1 + 1e-9)

    def scan(self, points: Floats, k: int, rows: Indices | None = None) -> Indices:
        """Return `rows[point, rank]`: the nearest of these cases, or of all, without the index."""
        rows = np.arange(self.cases.n_rows) if rows is None else rows
        jobs = np.tile([0, 0, len(rows)], (len(points), 1))
        jobs[:, 0] = np.arange(len(points))
        return nearest(points, self.points, self.space.starts, self.shares, rows, jobs, k)

    def terms(self, points: Floats, rows: Indices) -> Floats:
        """Return `terms[pair, weighted column]`, which sum to a pair's squared distance."""
        weighted = np.flatnonzero(self.shares)
        with np.errstate(over="ignore"):
            terms = column_terms(points, self.points[rows], self.space.starts, None)
        # The cap keeps the sum finite for a query that is absurdly far from every case.
        return np.minimum(terms[:, weighted], 1e300) * self.shares[weighted]

    def distances(self, points: Floats, rows: Indices) -> Floats:
        return np.sqrt(self.terms(points, rows).sum(axis=1))

    def find(self, queries: Table, settings: Retrieval) -> Found:
        stops, nodes = self.index.look_up(as_singles(queries), settings)
        points, jobs = np.ascontiguousarray(self.space.transform(queries)), self.index.jobs(nodes)
        starts, rows, k = self.space.starts, self.index.rows, settings.n_neighbors
        voters = [
            nearest(points, self.points, starts, squares, rows, jobs, k) for squares in self.squares
        ]
        return Found(points, stops, nodes, np.hstack(voters))

    def outputs(self, found: Found) -> Floats:
        """Return each class's share of the votes, `[query, class]`, or the mean, `[query, 1]`."""
        if not self.cases.target.n_classes:
            return self.cases.target.values[found.rows].mean(axis=1, keepdims=True)
        n_queries, n_voters = found.rows.shape
        votes = np.zeros((n_queries, self.cases.target.n_classes))
        np.add.at(votes, (np.arange(n_queries)[:, None], self.cases.target.values[found.rows]), 1)
        return votes / n_voters

    def predict(self, queries: Table) -> Floats:
        return self.outputs(self.find(queries, self.settings))
