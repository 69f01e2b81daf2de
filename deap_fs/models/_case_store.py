"""What a fitted case base holds, and how it finds the cases for a table of queries."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from deap_fs.kernels import nearest
from deap_fs.models._c45_tree import Grower, Tree, as_singles
from deap_fs.models._case_index import Index, Retrieval
from deap_fs.models._distance import fit_space, rescaled
from deap_fs.tables import Cases, Floats, Indices, Table


@dataclass(frozen=True)
class Found:
    """For each query: its point, where the index took it, and `rows[query, voter]`."""

    points: Floats
    stops: Indices
    nodes: Indices
    rows: Indices


class CaseStore:
    """`weights[set, column]` are the sets that vote, and `row_labels` name the cases.

    `index_columns` are those that the tree was free to test; without `tree`, it is grown here.
    """

    def __init__(
        self,
        cases: Cases,
        index_columns: Indices,
        weights: Floats,
        settings: Retrieval,
        row_labels: list[Any] | None = None,
        tree: Tree | None = None,
    ) -> None:
        settings.check_rows(cases.n_rows)
        self.cases, self.index_columns, self.settings = cases, index_columns, settings
        self.weights, self.squares = weights, np.array([rescaled(row) ** 2 for row in weights])
        self.row_labels = list(range(cases.n_rows)) if row_labels is None else row_labels
        tree = tree or Grower(cases, settings.min_cases).tree(index_columns)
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

    def find(self, queries: Table, settings: Retrieval) -> Found:
        stops, nodes = self.index.look_up(as_singles(queries), settings)
        points, jobs = np.ascontiguousarray(self.space.transform(queries)), self.index.jobs(nodes)
        starts, rows, k = self.space.starts, self.index.rows, settings.n_neighbors
        voters = [
            nearest(points, self.points, starts, squares, rows, jobs, k) for squares in self.squares
        ]
        return Found(points, stops, nodes, np.hstack(voters))

    def votes(self, found: Found) -> Floats:
        """Return `shares[query, class]`, in the order of the target's `classes`."""
        n_queries, n_voters = found.rows.shape
        votes = np.zeros((n_queries, self.cases.target.n_classes))
        np.add.at(votes, (np.arange(n_queries)[:, None], self.cases.target.values[found.rows]), 1)
        return votes / n_voters

    def probabilities(self, queries: Table) -> Floats:
        return self.votes(self.find(queries, self.settings))
