"""Taking terms out by least squares. Arrays are `[term, row]`."""

from dataclasses import dataclass

import numpy as np

from deap_fs.tables import Floats


@dataclass(frozen=True)
class Span:
    """A constant and some terms, as a `basis` that is orthonormal under the rows' `weights`."""

    basis: Floats
    weights: Floats | None

    @classmethod
    def of(cls, terms: Floats, weights: Floats | None = None) -> "Span":
        """The terms are of order 1, so that one far smaller is only rounding error."""
        terms = np.vstack([np.ones(terms.shape[1]), terms])
        squares, axes = np.linalg.eigh((terms if weights is None else terms * weights) @ terms.T)
        real = squares > 1e-10 * squares[-1]
        return cls((axes[:, real] / np.sqrt(squares[real])).T @ terms, weights)

    def fitted(self, values: Floats) -> Floats:
        weighted = self.basis if self.weights is None else self.basis * self.weights
        return (values @ weighted.T) @ self.basis

    def residuals(self, values: Floats) -> Floats:
        if len(self.basis) == 1 and self.weights is None:
            return values - values.mean(axis=1, keepdims=True)
        return values - self.fitted(values)
