"""Finding the columns that say much the same as a chosen one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import orth

from deap_fs.evaluation import Bits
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
    pairs = []
    for i, j in np.argwhere(np.triu(np.abs(correlations) >= LEAST_CORRELATION, k=1)):
        a, b = columns[i], columns[j]
        if max(frequencies[a], frequencies[b]) >= _LEAST_FREQUENCY:
            pairs.append(
                StandIn(
                    (table.schema.names[a], table.schema.names[b]),
                    float(correlations[i, j]),
                    together=float((masks[:, a] & masks[:, b]).mean()),
                    either=float((masks[:, a] | masks[:, b]).mean()),
                )
            )
    return sorted(pairs, key=lambda pair: (-pair.either, -abs(pair.correlation)))[:_MAX_PAIRS]


def _correlations(table: Table) -> Floats:
    ranks = pd.DataFrame(table.values).rank().to_numpy()
    ranked = Table(table.schema, np.where(table.schema.n_categories > 0, table.values, ranks))
    encoder = Encoder.fit(ranked, "standard")
    blocks = np.split(encoder.transform(ranked), encoder.starts[1:-1], axis=1)
    bases = [orth(block, 1e-8) if block.any() else block[:, :1] for block in blocks]
    widths = np.array([basis.shape[1] for basis in bases])
    starts, basis = np.cumsum(widths) - widths, np.hstack(bases)
    squares = np.add.reduceat(np.add.reduceat((basis.T @ basis) ** 2, starts), starts, axis=1)
    numbers = (
        np.array([block[:, 0] for block in blocks]) * (table.schema.n_categories == 0)[:, None]
    )
    signs = np.where(numbers @ numbers.T < 0, -1, 1)
    return signs * np.sqrt(squares / np.maximum.outer(widths, widths)).round(4)
