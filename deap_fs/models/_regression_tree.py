"""The regression tree that indexes cases with a numeric target."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deap_fs.kernels import MEAN, SIZE, SQUARES, Singles, descend, grow_regression
from deap_fs.models._c45_tree import Tree, as_singles
from deap_fs.tables import Cases, Floats, Indices


@dataclass(frozen=True)
class RegressionTree(Tree):
    """A tree whose nodes hold a mean. It has no classes."""

    positions: Indices = field(default_factory=lambda: np.arange(0))

    def means(self, values: Singles) -> Floats:
        """Give the mean of the node where each row of `values[column, row]` stops."""
        return self.nodes[descend(self.nodes, values, np.zeros(self.n_nodes, np.intp)), MEAN]

    def _leaf_text(self, node: int, declared: tuple[Any, ...]) -> str:
        """Its mean, standard deviation and (cases)."""
        mean, squares, size = self.nodes[node, [MEAN, SQUARES, SIZE]]
        return f"{mean:g} ± {np.sqrt(squares / max(size, 1)):.3g} ({size:.0f})"


class RegressionGrower:
    """Sorts each column once, and then grows a tree on any subset. Threads may share it.

    Two branches of a test get at least `min_cases` rows. A node under `min_split` rows is a leaf.
    """

    def __init__(self, cases: Cases, min_cases: int, min_split: int) -> None:
        self.values = as_singles(cases.table)
        self._order = np.argsort(self.values, axis=1, kind="stable")
        self._n_categories = cases.table.schema.n_categories
        self._target = np.array(cases.target.values, dtype=float)
        self._limits = min_cases, min_split

    def tree(self, columns: Indices) -> RegressionTree:
        data = self.values, self._order, self._n_categories, self._target
        return RegressionTree(grow_regression(*data, columns, *self._limits))
