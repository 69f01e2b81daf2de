"""Searches. Each takes a population and a toolbox, and returns a population and a logbook."""

from deap_fs.algorithms._descent import eaBitwiseDescent
from deap_fs.algorithms._driver import Budget, Driver, Population
from deap_fs.algorithms._exhaustive import check_subset_count, eaExhaustive
from deap_fs.algorithms._genetic import eaNSGA2, eaSugal
from deap_fs.algorithms._guided import EVERY_SIZE_UP_TO, GuidedWalk, eaGuidedStepwise
from deap_fs.algorithms._stepwise import eaBackwardStepwise, eaForwardStepwise

__all__ = [
    "eaBackwardStepwise",
    "eaBitwiseDescent",
    "eaExhaustive",
    "eaForwardStepwise",
    "eaGuidedStepwise",
    "eaNSGA2",
    "eaSugal",
]
