"""Weights of columns that need no model."""

from deap_fs.filters._relieff import relieff_scores
from deap_fs.filters._value_difference import VALUE_DIFFERENCES, ValueDifference, wvdm_contributions
