"""Finding the columns that say much the same as a chosen one."""

from dataclasses import dataclass

import numpy as np

from deap_fs.evaluation import Bits
from deap_fs.stats import standard_ranks
from deap_fs.tables import Encoder, Floats, Table

LEAST_CORRELATION = 0.8
_LEAST_FREQUENCY = 0.2
_MAX_COMPARED_COLUMNS = 100
_MAX_COMPARED_CATEGORIES = 50
_MAX_CORRELATED_ROWS = 2000
_MAX_PAIRS = 50


@dataclass(frozen=True)
class StandIn:
    """Two columns that say much the same, with the shares of runs that chose both and either."""

    features: tuple[str, str]
    correlation: float
    together: float
    either: float


def find_stand_ins(table: Table, masks: Bits, strength: Floats) -> list[StandIn]:
    """Pair up closely related columns, of which one is chosen often enough to matter.

    The correlation is Spearman's. With a nominal column it has no sign: it is the root mean square
    of the canonical correlations.
    """
    frequencies = masks.mean(axis=0)
    ranking = np.lexsort((-strength, -frequencies))
    ranking = ranking[table.schema.n_categories[ranking] <= _MAX_COMPARED_CATEGORIES]
    columns = np.sort(ranking[:_MAX_COMPARED_COLUMNS])
    if len(columns) < 2:
        return []
    rows = np.arange(0, len(table.values), -(-len(table.values) // _MAX_CORRELATED_ROWS))
    correlations = _correlations(table.take(rows, columns))
    chosen, often = masks[:, columns].astype(float), frequencies[columns] >= _LEAST_FREQUENCY
    n_both = chosen.T @ chosen
    n_either = n_both.diagonal() + n_both.diagonal()[:, None] - n_both
    close = (np.abs(correlations) >= LEAST_CORRELATION) & (often | often[:, None])
    first, second = np.nonzero(np.triu(close, k=1))
    best = np.lexsort((-np.abs(correlations[first, second]), -n_either[first, second]))[:_MAX_PAIRS]
    return [
        StandIn(
            (table.schema.names[columns[i]], table.schema.names[columns[j]]),
            float(correlations[i, j]),
            together=float(n_both[i, j] / len(masks)),
            either=float(n_either[i, j] / len(masks)),
        )
        for i, j in zip(first[best], second[best], strict=True)
    ]


def _correlations(table: Table) -> Floats:
    nominal = table.schema.n_categories > 0
    numbers = np.zeros(table.values.T.shape)
    numbers[~nominal] = standard_ranks(table.values[:, ~nominal].T) / np.sqrt(len(table.values))
    bases = list(numbers[:, None])
    if nominal.any():
        categories = table.take(columns=np.flatnonzero(nominal))
        encoder = Encoder.fit(categories, "standard")
        blocks = np.split(encoder.transform(categories), encoder.starts[1:-1], axis=1)
        for column, block in zip(np.flatnonzero(nominal), blocks, strict=True):
            squares, axes = np.linalg.eigh(block.T @ block)
            if (real := squares > 1e-12 * squares[-1]).any():
                bases[column] = (axes[:, real] / np.sqrt(squares[real])).T @ block.T
    widths = np.array(list(map(len, bases)))
    starts, basis = np.cumsum(widths) - widths, np.vstack(bases)
    squares = np.add.reduceat(np.add.reduceat((basis @ basis.T) ** 2, starts), starts, axis=1)
    signs = np.where(numbers @ numbers.T < 0, -1, 1)
    return signs * np.sqrt(squares / np.maximum.outer(widths, widths)).round(4)
