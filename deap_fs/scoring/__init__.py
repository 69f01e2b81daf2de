"""Scores: each has a name, a value on predictions and a best constant guess."""

from typing import TYPE_CHECKING

from deap_fs._imports import on_first_use
from deap_fs.scoring._reading import read_target
from deap_fs.scoring._responses import DECISIONS, MARGINS, probabilities, response
from deap_fs.scoring._score import Score, UnusableScorer
from deap_fs.scoring._scores import SCORES, estimate_score, find_score
from deap_fs.scoring._thresholds import best_value, choose_factors, with_factors
from deap_fs.scoring._weights import estimator_takes_weights, takes_weights, warn_of_unweighted

if TYPE_CHECKING:
    from deap_fs.scoring._scikit_learn import for_positive
else:
    __getattr__ = on_first_use(__name__, "_scikit_learn")
