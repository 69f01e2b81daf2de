"""The kinds of target. Each supplies its own guess, losses, residuals, strata, scores and words."""

from deap_fs.targets._classes import Classes
from deap_fs.targets._quantity import Quantity
from deap_fs.targets._target import Target
