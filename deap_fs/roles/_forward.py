"""Forward least squares on a Gram matrix. What is predicted is a term like any other."""

import math

import numpy as np
from numpy.typing import NDArray

from deap_fs.tables import Floats, Indices

MIN_PIVOT = 1e-7
"""With less than this left of its variance of about 1, a term only repeats the chosen ones."""


class Forward:
    """A model that grows by the `allowed` terms, up to `most` of them.

    It keeps the rows of the Cholesky factor for the `chosen` terms, and how much of each term's
    variance they have `left`.
    """

    def __init__(self, gram: Floats, allowed: NDArray[np.bool_], most: int) -> None:
        self._gram, self._factor = gram, np.empty((most, len(gram)))
        self._floor = np.where(allowed, MIN_PIVOT, np.inf)
        self.chosen: list[int] = []
        self.left = gram.diagonal().copy()

    def start(self, terms: Indices) -> None:
        """Take in at once some terms that a model of this matrix has chosen before."""
        rows, self.chosen = self._gram[terms], terms.tolist()
        factor = np.linalg.inv(np.linalg.cholesky(rows[:, terms])) @ rows
        self._factor[: len(terms)] = factor
        self.left -= np.einsum("ij,ij->j", factor, factor)
        self.left[terms] = 0

    def add(self, term: int) -> Floats | None:
        """Take in a term, unless it repeats the others. Give its row of the factor."""
        size = len(self.chosen)
        if size == len(self._factor) or self.left[term] <= MIN_PIVOT:
            return None
        row = self._gram[term] - self._factor[:size, term] @ self._factor[:size]
        row /= math.sqrt(self.left[term])
        self._factor[size] = row
        self.left -= row * row
        self.chosen.append(term)
        return row

    def extend(self, targets: Indices, least_gain: float, most: int) -> None:
        """Add the best term while it takes `least_gain` of what is left of the `targets`."""
        cross = self.cross(targets)
        for _ in range(most):
            error = self.left[targets].sum()
            squares = np.einsum("ij,ij->j", cross, cross)
            gains = squares / np.where(self.left > self._floor, self.left, np.inf)
            term = int(gains.argmax())
            if error <= MIN_PIVOT or gains[term] <= least_gain * error:
                return
            if (row := self.add(term)) is None:
                return
            cross -= row[targets, None] * row

    def cross(self, targets: Indices) -> Floats:
        """Give `[target, term]`: the covariances of what the chosen terms leave of each."""
        factor = self._factor[: len(self.chosen)]
        return self._gram[targets] - factor[:, targets].T @ factor

    def among(self, terms: Indices) -> Floats:
        """Give the like between these terms alone."""
        factor = self._factor[: len(self.chosen), terms]
        return self._gram[terms[:, None], terms] - factor.T @ factor

    def gains(self, targets: Indices) -> Floats:
        """Give how much of the targets' variance each term would take, were it added."""
        squares = (self.cross(targets) ** 2).sum(axis=0)
        return squares / np.where(self.left > MIN_PIVOT, self.left, np.inf)

    def inverse(self) -> Floats:
        """Give the inverse of the chosen terms' Gram matrix."""
        root = np.linalg.inv(self._factor[: len(self.chosen), self.chosen])
        return root @ root.T


def least_gain(n_candidates: float, n_rows: float, n_targets: int = 1) -> float:
    """Give the share of the targets' variance that the luckiest of some useless terms would take.

    For one target that is 2 ln(candidates) / rows. For more, it is Laurent and Massart's bound on
    the tail of a chi-square.
    """
    log, more = math.log(max(n_candidates, 3)), n_targets - 1
    return (2 * log + more + 2 * math.sqrt(more * log)) / (n_targets * n_rows)


def whitener(gram: Floats) -> Floats:
    """Give the combinations of some terms that are orthonormal, leaving out those that vanish."""
    if len(gram) == 1:
        return gram**-0.5 if gram[0, 0] > 10 * MIN_PIVOT else gram[:0]
    variances, axes = np.linalg.eigh(gram)
    real = variances > 10 * MIN_PIVOT
    return (axes[:, real] / np.sqrt(variances[real])).T
