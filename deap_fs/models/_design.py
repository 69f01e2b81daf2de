"""The coordinates, targets and weights of some cases, and the Gram matrices of their rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from deap_fs.models._basis import Basis, Knots, row_blocks
from deap_fs.tables import Cases, Floats, Indices, Table


@dataclass(frozen=True)
class Design:
    """`targets[row]` is a number or a one-of-N class, less `target_means`. No weights means 1."""

    table: Table
    basis: Basis
    targets: Floats
    target_means: Floats
    weights: Floats | None

    @classmethod
    def of(cls, cases: Cases, knots: Knots, robust: bool, sample_weight: Floats | None) -> Self:
        targets = cases.target.as_outputs()
        means = targets.mean(axis=0)
        table = Table(cases.table.schema, np.ascontiguousarray(cases.table.values))
        weights = None if sample_weight is None else np.asarray(sample_weight, dtype=float)
        return cls(table, Basis.fit(table, knots, robust), targets - means, means, weights)

    @property
    def n_rows(self) -> int:
        return len(self.targets)

    @property
    def n_targets(self) -> int:
        return self.targets.shape[1]

    def weights_of(self, rows: Indices) -> Floats:
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]

    def matrix(self, rows: Indices, columns: Indices | None = None) -> Floats:
        """Give `[row, coordinate or target]`."""
        matrix = self.basis.transform(self.table, rows, columns, spare=self.n_targets)
        matrix[:, -self.n_targets :] = self.targets[rows]
        return matrix

    def moments(self, rows: Indices) -> Floats:
        """Give the weighted Gram matrix of the coordinates, the targets and a column of ones."""
        width = self.basis.n_coordinates + self.n_targets + 1
        moments = np.zeros((width, width))
        for part in row_blocks(rows, width):
            block = self.basis.transform(self.table, part, spare=self.n_targets + 1)
            block[:, self.basis.n_coordinates : -1], block[:, -1] = self.targets[part], 1.0
            if self.weights is not None:
                block *= np.sqrt(self.weights[part])[:, None]
            moments += block.T @ block
        return moments


def means_of(moments: Floats) -> Floats:
    return moments[-1, :-1] / moments[-1, -1]


def gram_around(moments: Floats, centre: Floats) -> Floats:
    """Σ w (x - c)(x - c)' = Σ w xx' - cs' - sc', where s = Σ w (x - c / 2)."""
    product = centre[:, None] * (moments[-1, :-1] - moments[-1, -1] / 2 * centre)
    return moments[:-1, :-1] - (product + product.T)
