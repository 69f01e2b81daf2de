"""Scores that need no model."""

from deap_fs.filters._adjustment import (
    Span,
    by_frequency,
    covariate_terms,
    indicators,
    normal_scores,
    standardized,
)
from deap_fs.filters._relatedness import Relatedness, quick_strength, relatedness
from deap_fs.filters._relieff import relieff_scores
from deap_fs.filters._single_column import association, max_t_p_values
from deap_fs.filters._value_difference import VALUE_DIFFERENCES, ValueDifference, wvdm_contributions
