"""Learners: each makes a fitness or a predictor for given rows and columns."""

from typing import TYPE_CHECKING

from deap_fs._imports import on_first_use
from deap_fs.learners._describe import code_parts, describe
from deap_fs.learners._learner import Learner, ModelDefaults, Predictor, Refit, responses
from deap_fs.learners._learners import FITNESSES, make_learner, usual_fitness
from deap_fs.learners._pairs import MAX_SEARCH_ROWS, PairLearner

if TYPE_CHECKING:
    from deap_fs.learners._estimator import EstimatorLearner, WeightedEstimatorLearner
else:
    __getattr__ = on_first_use(__name__, "_estimator")
