"""Finding the columns that say much the same as a chosen one."""

import numpy as np
import pandas as pd
from scipy.linalg import orth

from deap_fs.evaluation._constraints import Bits
from deap_fs.study._results import StandIn
from deap_fs.tables._encoding import Encoder
from deap_fs.tables._table import Floats, Table

LEAST_CORRELATION = 0.8
_LEAST_FREQUENCY = 0.2
_MOST_COLUMNS = 100
_MOST_CATEGORIES = 50
_MOST_ROWS = 2000
_MOST_PAIRS = 50


def find_stand_ins(table: Table, masks: Bits, strength: Floats) -> list[StandIn]:
    """Pair up closely related columns, of which one is chosen often enough to matter.

    The correlation is Spearman's, without its sign; with a nominal column, the root mean square of
    the canonical correlations.
    """
    frequencies = masks.mean(axis=0)
    ranking = np.lexsort((-strength, -frequencies))
    ranking = ranking[table.schema.n_categories[ranking] <= _MOST_CATEGORIES]
    columns = np.sort(ranking[:_MOST_COLUMNS])
    if len(columns) < 2:
        return []
    rows = np.arange(0, len(table.values), -(-len(table.values) // _MOST_ROWS))
    correlations = _correlations(table.take(rows, columns))
    pairs = []
    for i, j in np.argwhere(np.triu(correlations >= LEAST_CORRELATION, k=1)):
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
    return sorted(pairs, key=lambda pair: (-pair.either, -pair.correlation))[:_MOST_PAIRS]


def _correlations(table: Table) -> Floats:
    ranks = pd.DataFrame(table.values).rank().to_numpy()
    ranked = Table(table.schema, np.where(table.schema.n_categories > 0, table.values, ranks))
    encoder = Encoder.fit(ranked, "standard")
    blocks = np.split(encoder.transform(ranked), encoder.starts[1:-1], axis=1)
    bases = [orth(block, 1e-8) if block.any() else block[:, :1] for block in blocks]
    widths = np.array([basis.shape[1] for basis in bases])
    starts, basis = np.cumsum(widths) - widths, np.hstack(bases)
    squares = np.add.reduceat(np.add.reduceat((basis.T @ basis) ** 2, starts), starts, axis=1)
    return np.sqrt(squares / np.maximum.outer(widths, widths)).round(4)
