"""A fitted C4.5 tree on tables, and the sorted rows from which many trees can be grown."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deap_fs._errors import check_count, check_range
from deap_fs.kernels import (
    COLUMN,
    COUNTS,
    FIRST,
    LABEL,
    SIZE,
    THRESHOLD,
    TIE,
    WIDTH,
    Singles,
    Training,
    class_shares,
    grow,
    prune,
)
from deap_fs.tables import BLANK, Cases, Floats, Indices, Schema, Table, Target

CONFIDENCE = 0.25

# C4.5 interpolates the normal deviate in this table, so at 0.25 it is 0.6925 and not 0.6745.
_LEVELS = (0, 0.001, 0.005, 0.01, 0.05, 0.10, 0.20, 0.40, 1.00)
_DEVIATES = (4.0, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0.00)


@dataclass(frozen=True)
class Tree:
    """`nodes` is laid out as `kernels._c45` says, with the classes in declared order.

    `positions` gives the declared position of each of the target's `classes`.
    """

    nodes: Floats
    positions: Indices
    estimated_error: float = float("nan")

    @property
    def n_nodes(self) -> int:
        return len(self.nodes)

    @property
    def tested(self) -> Indices:
        """The columns that some node tests, in rising order."""
        return np.unique(self.nodes[self.nodes[:, WIDTH] > 0, COLUMN]).astype(np.intp)

    def probabilities(self, table: Table) -> Floats:
        """Return `[row, class]`, in the order of the target's `classes`."""
        return self.shares(as_singles(table))

    def shares(self, values: Singles) -> Floats:
        """`probabilities`, for the result of `as_singles`."""
        return class_shares(self.nodes, values)[:, self.positions]

    def predict(self, table: Table) -> Indices:
        """Return positions in the target's `classes`. Ties go to the class declared first."""
        return self.classify(as_singles(table))

    def classify(self, values: Singles) -> Indices:
        """`predict`, for the result of `as_singles`."""
        order = np.argsort(self.positions)
        shares = class_shares(self.nodes, values)[:, self.positions[order]]
        return order[np.argmax(shares >= shares.max(axis=1, keepdims=True) - TIE, axis=1)]

    def branches(self, node: int) -> range:
        first, width = self.nodes[node, [FIRST, WIDTH]]
        return range(int(first), int(first + width))

    def condition(self, node: int, branch: int, schema: Schema) -> str:
        """Say in words what leads from `node` to the node `branch`."""
        column, outcome = int(self.nodes[node, COLUMN]), branch - int(self.nodes[node, FIRST])
        name, categories = schema.names[column], schema.categories[column]
        if categories is not None:
            label = categories[outcome]
            return f"{name} is blank" if label is BLANK else f"{name} = {label}"
        # `!s` gives the shortest decimal that stands for the 32-bit float; adding 0 turns -0 to 0.
        threshold = f"{np.float32(self.nodes[node, THRESHOLD] + 0)!s}".removesuffix(".0")
        return f"{name} {'>' if outcome else '<='} {threshold}"

    def describe(self, schema: Schema, declared: tuple[Any, ...]) -> str:
        """One line for each branch."""
        lines, waiting = [], [(0, 0, -1)]
        while waiting:
            parent, node, depth = waiting.pop()
            parts = [f"{'|   ' * depth}{self.condition(parent, node, schema)}:"] if node else []
            if not self.branches(node):
                parts.append(self._leaf_text(node, declared))
            if parts:
                lines.append(" ".join(parts))
            waiting += [(node, branch, depth + 1) for branch in reversed(self.branches(node))]
        return "\n".join(lines)

    def _leaf_text(self, node: int, declared: tuple[Any, ...]) -> str:
        """Its class and (cases) or (cases/errors)."""
        label, size = int(self.nodes[node, LABEL]), self.nodes[node, SIZE]
        errors = size - self.nodes[node, COUNTS + label]
        counts = f"{size:.1f}/{errors:.1f}" if errors >= 0.05 else f"{size:.1f}"
        return f"{declared[label]} ({counts.replace('.0', '')})"


class Grower:
    """Sorts each column once, and then grows a tree on any subset. Threads may share it."""

    def __init__(self, cases: Cases, min_cases: int, confidence: float = CONFIDENCE) -> None:
        values, counts = as_singles(cases.table), np.arange(cases.n_rows + 1.0)
        self._positions = declared_positions(cases.target)
        self._data = Training(
            values,
            np.argsort(values, axis=1, kind="stable").astype(np.uint32),
            cases.table.schema.n_categories,
            self._positions[cases.target.values].astype(np.uint32),
            len(cases.target.declared) or cases.target.n_classes,
            counts * np.log2(np.maximum(counts, 1)),
        )
        self.values, self._min_cases = values, float(min_cases)
        self._confidence = float(confidence), float(np.interp(confidence, _LEVELS, _DEVIATES))

    def unpruned(self, columns: Indices) -> Tree:
        return Tree(grow(self._data, columns, self._min_cases), self._positions)

    def prune(self, tree: Tree) -> Tree:
        nodes, errors = prune(self._data, tree.nodes, *self._confidence)
        return Tree(nodes, self._positions, errors / len(self._data.labels))

    def tree(self, columns: Indices) -> Tree:
        """The pruned tree on these columns, which are in rising order."""
        return self.prune(self.unpruned(columns))


def blanks_as_missing(cases: Cases) -> Cases:
    """The original C4.5 knows no tick boxes: to it their blanks are missing values."""
    schema, values = cases.table.schema, cases.table.values
    boxes = np.array([known is not None and known[0] is BLANK for known in schema.categories])
    if not boxes.any():
        return cases
    categories = tuple(
        known[1:] if box and known else known
        for box, known in zip(boxes, schema.categories, strict=True)
    )
    values = np.where(boxes & (values == 0), np.nan, values - boxes)
    return replace(cases, table=Table(replace(schema, categories=categories), values))


def grow_tree(cases: Cases, min_cases: int, confidence: float = CONFIDENCE) -> Tree:
    """The pruned tree on all columns."""
    return Grower(cases, min_cases, confidence).tree(np.arange(cases.n_features))


def check_settings(min_cases: Any, confidence: Any = CONFIDENCE) -> None:
    check_count("min_cases", min_cases)
    check_range("confidence", confidence, 0, 1)


def as_singles(table: Table) -> Singles:
    """Return `[column, row]` in 32 bits, as C4.5 reads it. An unseen category becomes missing."""
    largest = np.finfo(np.float32).max
    values = np.ascontiguousarray(np.clip(table.values, -largest, largest).T, dtype=np.float32)
    values[(values < 0) & (table.schema.n_categories > 0)[:, None]] = np.nan
    return values


def declared_positions(target: Target) -> Indices:
    if target.classes is None or not target.declared:
        return np.arange(target.n_classes)
    position = {label: place for place, label in enumerate(target.declared)}
    return np.array([position[label] for label in target.classes.tolist()], dtype=np.intp)
