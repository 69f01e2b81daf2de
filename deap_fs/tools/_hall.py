"""A hall of fame that breaks ties by size."""

from collections.abc import Iterable
from typing import Any

from deap import tools

from deap_fs.tools._individuals import n_in_use


class SmallestBest(tools.HallOfFame):
    """Holds the best individual: of equally fit ones, the first with the fewest columns."""

    def __init__(self) -> None:
        super().__init__(1)

    def update(self, population: Iterable[Any]) -> None:
        for one in population:
            ties = len(self) and one.fitness == self[0].fitness
            if ties and n_in_use(one) < n_in_use(self[0]):
                self.clear()
            super().update([one])
