"""A query's way through the index, in words."""

from functools import lru_cache

from deap_fs.casebase._index import Index
from deap_fs.kernels import COLUMN, WIDTH
from deap_fs.tables import Floats, Indices, Schema

_PATHS_KEPT = 4096


class Paths:
    def __init__(self, index: Index, schema: Schema) -> None:
        self._index, self._schema = index, schema
        self._columns = index.tree.nodes[:, COLUMN].astype(int).tolist()
        self._path = lru_cache(_PATHS_KEPT)(self._describe)

    def of(self, values: Floats, stops: Indices, nodes: Indices) -> list[tuple[str, ...]]:
        """`stops` are where the queries stopped, and `nodes` where they were widened to."""
        cells = (values.item(query, self._columns[stop]) for query, stop in enumerate(stops))
        is_blank = (cell != cell for cell in cells)
        return list(map(self._path, stops.tolist(), nodes.tolist(), is_blank))

    def _describe(self, stop: int, node: int, is_blank: bool) -> tuple[str, ...]:
        index, steps, passed = self._index, list[str](), stop
        while passed:
            steps.insert(0, self._condition(passed))
            passed = index.parents[passed]
        if index.tree.nodes[stop, WIDTH]:
            name = self._schema.names[self._columns[stop]]
            fault = "is missing" if is_blank else "has an unseen category"
            steps.append(f"{name} {fault}, so the index stops here")
        if node != stop:
            scope = f"back at {self._condition(node)}" if node else "in the whole case base"
            steps.append(
                f"too few cases here ({index.sizes[stop]}), "
                f"so widened to the {index.sizes[node]} {scope}"
            )
        return tuple(steps)

    def _condition(self, node: int) -> str:
        return self._index.tree.condition(self._index.parents[node], node, self._schema)
