"""What every fitness offers to a toolbox."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from deap_fs._errors import InputError
from deap_fs.tables import Cases, Floats

WORST = 1e30
"""The error of a subset that is empty, forbidden or could not be scored.

It is finite because DEAP ranks NaN above real scores, and infinity breaks NSGA-II's crowding
distance. Scaling and statistics leave it out.
"""

PUBLIC_MEMBERS = ("__init__", "__call__", "n_features", "sigma_", "tested_features")
"""What users may rely on in a fitness. Its other plain names are for the rest of the package."""


def is_scored(error: float) -> bool:
    """Return False for `WORST`, even if DEAP has rounded it by applying a weight."""
    return error < WORST / 2


class Fitness(ABC):
    """Scores chromosomes. The result depends on the chromosome alone, so it can be cached."""

    feature_names: tuple[str, ...]

    measure_names: tuple[str, ...] = ("error",)
    takes_weights = False
    scored_cases: Cases | None = None  # The rows from which cheap models may propose subsets.
    guide_knots: int | str | None = "auto"  # Those of the cheap model that is most like this one.

    @property
    def n_features(self) -> int:
        """The number of columns to choose from."""
        return len(self.feature_names)

    @cached_property
    def n_genes(self) -> int:
        return self.n_features

    @abstractmethod
    def _measure(self, genes: Floats) -> Floats:
        """Map `genes[chromosome, gene]`, none all zero, to `[chromosome, measure]`.

        Several threads may call this at once. NaN stands for a chromosome that failed.
        """

    def measure_genes(self, genes: Floats) -> Floats:
        """Call `_measure`, which is the one method that a subclass must write."""
        return self._measure(genes)

    def measure_masks(self, masks: NDArray[np.bool_]) -> Floats:
        return self._measure(masks.astype(float))

    def __call__(self, genes: Sequence[float]) -> float:
        """Compute the error of one mask or one set of weights. The result is not cached.

        Parameters
        ----------
        genes : sequence of float
            One value for each column: 1 to use it and 0 to leave it out or, if the fitness
            accepts weights, its weight. A `RetrievalFitness` without `index_features` takes a
            mask followed by the weights.

        Returns
        -------
        error : float
            Lower is better. It is 1e30 if all genes are 0 or the subset cannot be scored.
        """
        row = self.checked_genes(genes, weights=self.takes_weights)
        if not row.any():
            return WORST
        is_mask = ((row == 0) | (row == 1)).all()
        measures = self.measure_masks(row[None] != 0) if is_mask else self._measure(row[None])
        error = float(measures[0, 0])
        return error if error < WORST else WORST

    def checked_genes(self, genes: Sequence[float], weights: bool) -> Floats:
        try:
            row = np.array(list(genes), dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(f"A chromosome must be a sequence of numbers: {error}.") from None
        if row.shape != (self.n_genes,):
            found = len(row) if row.ndim == 1 else f"shape {row.shape}"
            raise InputError(f"A chromosome needs {self.n_genes} genes; got {found}.")
        if weights and not np.isfinite(row).all():
            raise InputError("Weights must be finite numbers.")
        if not weights and not ((row == 0) | (row == 1)).all():
            raise InputError(
                "The genes of a mask must be 0 or 1; for real genes use weighting_toolbox "
                "with a fitness that takes weights."
            )
        return row
