"""C4.5 release 8: the layout of a tree and of its training rows.

A tree is one matrix, `nodes[node, field]`, with the root first. A node's branches are the WIDTH
rows from FIRST, which all come after it; a leaf has WIDTH 0. A nominal test has a NaN THRESHOLD.
The class counts fill the fields from COUNTS on.

C4.5 computes in 32-bit floats, so rounding decides between tests that tie. Gains and ratios are
rounded where it rounds them. Counts that are compared keep 64 bits, and are equal within `TIE`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deap_fs.kernels._arrays import Floats, Indices, Singles

Rows = NDArray[np.uint32]  # Indexing by an unsigned number spares numba's test for a negative one.

COLUMN, THRESHOLD, FIRST, WIDTH, LABEL, SIZE, COUNTS = range(7)

TIE = 1e-9
EPSILON = 1e-3


class Training(NamedTuple):
    """The training rows, sorted once."""

    values: Singles  # [column, row]; a category is its position, and NaN is missing.
    order: Rows  # [column, rank]: the rows by rising value, the missing ones last.
    n_categories: Indices  # 0 for a numeric column.
    labels: Rows
    n_classes: int
    nlogn: Floats  # k lg k for k from 0 to the number of rows.
