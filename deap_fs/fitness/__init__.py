"""Chromosome in, error out. Nothing here knows of searching."""

from typing import TYPE_CHECKING

from deap_fs._imports import on_first_use
from deap_fs.fitness._base import PUBLIC_MEMBERS, WORST, Fitness, is_scored
from deap_fs.fitness._boosting import BoostingFitness
from deap_fs.fitness._c45 import C45Fitness, check_classes
from deap_fs.fitness._function import FunctionFitness
from deap_fs.fitness._guide import Guide, Proposals, fused
from deap_fs.fitness._linear import LinearFitness
from deap_fs.fitness._model import is_too_large_to_square
from deap_fs.fitness._pairs import NeighborsFitness, PairFitness, PNNFitness
from deap_fs.fitness._regression_tree import RegressionTreeFitness
from deap_fs.fitness._retrieval import MAX_GROUPS_LEFT_OUT, SCORINGS, RetrievalFitness

if TYPE_CHECKING:
    from deap_fs.fitness._estimator import (
        EstimatorFitness,
        needs_target,
        outputs_of,
        responses_of,
        takes_own_target,
        task_of,
        with_scorer,
    )
    from deap_fs.fitness._passed_on import PassedOn, add_routes, check_weights
else:
    __getattr__ = on_first_use(__name__, "_estimator", "_passed_on")
