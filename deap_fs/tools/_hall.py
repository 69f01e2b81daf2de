"""A hall of fame that breaks ties by size."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from deap import tools


class SmallestBest(tools.HallOfFame):
    """Holds the best individual: of equally fit ones, the first with the fewest columns."""

    def __init__(self) -> None:
        super().__init__(1)

    def update(self, population: Iterable[Any]) -> None:
        for one in population:
            ties = len(self) and one.fitness == self[0].fitness
            if ties and np.count_nonzero(one) < np.count_nonzero(self[0]):
                self.clear()
            super().update([one])
