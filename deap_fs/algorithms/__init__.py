"""Searches. Each takes a population and a toolbox, and returns a population and a logbook."""

from deap_fs.algorithms._annealing import eaAnnealing
from deap_fs.algorithms._descent import eaBitwiseDescent
from deap_fs.algorithms._driver import Budget, Generation, Population
from deap_fs.algorithms._exhaustive import check_subset_count, eaExhaustive
from deap_fs.algorithms._generator import fromGenerator
from deap_fs.algorithms._genetic import eaNSGA2, eaSugal
from deap_fs.algorithms._guided import EVERY_SIZE_UP_TO, eaGuidedStepwise, path_sizes
from deap_fs.algorithms._pbil import eaPBIL
from deap_fs.algorithms._random import eaRandomSearch
from deap_fs.algorithms._sparse import eaSparse
from deap_fs.algorithms._stepwise import eaBackwardStepwise, eaForwardStepwise
from deap_fs.algorithms._swarm import eaBinaryPSO

__all__ = [
    "Generation",
    "eaAnnealing",
    "eaBackwardStepwise",
    "eaBinaryPSO",
    "eaBitwiseDescent",
    "eaExhaustive",
    "eaForwardStepwise",
    "eaGuidedStepwise",
    "eaNSGA2",
    "eaPBIL",
    "eaRandomSearch",
    "eaSparse",
    "eaSugal",
    "fromGenerator",
]
