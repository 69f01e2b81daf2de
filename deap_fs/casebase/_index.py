"""A tree as an index, and the settings that a case base shares with its fitness."""

import numbers
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deap_fs._errors import InputError, Option, check_choice, check_count, suggestion
from deap_fs.kernels import LANES, LARGEST_IN_A_TILE, Singles, descend, file_cases, widen
from deap_fs.models import METRICS, Grower, RegressionGrower, Tree
from deap_fs.tables import SCALES, TASKS, Cases, Floats, Indices

_MAX_SCATTERED_CODES = 30


@dataclass(frozen=True)
class Retrieval:
    """The validated parameters of `CaseBase` that the genetic algorithm does not tune."""

    n_neighbors: int = 1
    min_cases: int = 2
    min_candidates: int = 1
    metric: str = "euclidean"
    scale: str | None = "standard"

    def __post_init__(self) -> None:
        for name in ("n_neighbors", "min_cases", "min_candidates"):
            check_count(name, getattr(self, name))
            object.__setattr__(self, name, int(getattr(self, name)))
        check_choice("metric", self.metric, METRICS)
        check_choice("scale", self.scale, SCALES)

    @property
    def min_split(self) -> int:
        """The smallest node worth dividing: the branches of a smaller one are all too small."""
        return max(self.n_neighbors, self.min_candidates) + 1

    def grower(self, cases: Cases) -> Grower | RegressionGrower:
        if cases.target.n_classes:
            return Grower(cases, self.min_cases)
        return RegressionGrower(cases, self.min_cases, self.min_split)

    def check_rows(self, n_rows: int) -> None:
        if self.n_neighbors > n_rows:
            raise InputError(
                Option("n_neighbors"),
                f" is {self.n_neighbors}, but there are only {n_rows} sample(s) to "
                "retrieve from; ask for fewer.",
            )


@dataclass(frozen=True)
class Index:
    """The cases under a node of the tree are `rows[starts[node]:][:sizes[node]]`."""

    tree: Tree
    rows: Indices
    starts: Indices
    sizes: Indices
    parents: Indices

    @classmethod
    def of(cls, tree: Tree, cases: Singles) -> "Index":
        return cls(tree, *file_cases(tree.nodes, cases))

    def look_up(self, queries: Singles, settings: Retrieval) -> tuple[Indices, Indices]:
        """Return the node where each query stops, and the node whose cases are its candidates."""
        stops = descend(self.tree.nodes, queries, np.zeros_like(self.sizes))
        least = min(max(settings.n_neighbors, settings.min_candidates), len(self.rows))
        return stops, widen(stops, self.parents, self.sizes, least)


def as_tiles(points: Floats, rows: Indices) -> Singles:
    """Lay out these rows' points for the kernel `nearest`. The last tile is filled up."""
    padded = np.resize(rows, (-(-len(rows) // LANES), LANES))
    fits = not (np.abs(points) > LARGEST_IN_A_TILE).any()
    narrow = points.astype(np.float32) if fits else np.zeros(points.shape, np.float32)
    return np.ascontiguousarray(narrow[padded].transpose(0, 2, 1))


def index_columns(features: Any, names: tuple[str, ...]) -> Indices:
    """Turn `index_features`, which is names or a mask, into columns in rising order."""
    listed = isinstance(features, Iterable) and not isinstance(features, str)
    entries = list(features) if listed else [features]
    if _is_labelled_mask(features, names):
        entries = [label for label, bit in features.items() if bit]
    elif len(entries) == len(names) and _bits(entries):
        return np.flatnonzero(entries)
    position = {name: column for column, name in enumerate(names)}
    for name in map(str, entries):
        if name not in position:
            raise InputError(
                f"index_features takes column names or a mask of {len(names)} zeros and ones, "
                f"but {name!r} is not a column.{suggestion(name, names)}"
            )
    return np.array(sorted({position[str(entry)] for entry in entries}), dtype=np.intp)


def _is_labelled_mask(features: Any, names: tuple[str, ...]) -> bool:
    """The labels of a Series may also be mere positions, which pandas gives by default."""
    if not isinstance(features, Mapping | pd.Series):
        return False
    marks = dict(features.items())
    named = all(isinstance(label, str) or str(label) in names for label in marks)
    return (named or isinstance(features, Mapping)) and _bits(marks.values())


def _bits(entries: Iterable[Any]) -> bool:
    return all(isinstance(entry, numbers.Real | np.bool_) and entry in (0, 1) for entry in entries)


def case_task(y: Any, task: str | None) -> str:
    """Settle the task in Python, where whole numbers are classes unless they can hardly be."""
    if task is not None:
        check_choice("task", task, TASKS)
        return task
    cells = np.asarray(y)
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype) or cells.dtype.kind not in "fiu":
        return "classification"
    if (cells > np.floor(cells)).any():
        return "regression"
    levels, counts = np.unique(cells, return_counts=True)
    # Codes recur, or run on without gaps.
    if len(levels) <= _MAX_SCATTERED_CODES or np.median(counts) > 2 or np.diff(levels).max() == 1:
        return "classification"
    warnings.warn(
        f"The {len(levels):,} different whole numbers in y are taken for a quantity. Set task to "
        "'regression' to confirm that, or to 'classification' if they are codes.",
        stacklevel=3,
    )
    return "regression"
