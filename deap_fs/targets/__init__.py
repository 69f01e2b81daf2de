"""The kinds of target. Each supplies its own guess, losses, residuals, strata, scores and words."""

from deap_fs.targets._classes import Classes
from deap_fs.targets._counts import Amounts, Counts, gamma_deviance, poisson_deviance
from deap_fs.targets._events import (
    as_survival,
    is_survival_records,
    survival_columns,
    turns_events_round,
)
from deap_fs.targets._quantity import Quantity
from deap_fs.targets._risk_sets import partial_loss, reweighted
from deap_fs.targets._survival import Survival
from deap_fs.targets._target import Target
