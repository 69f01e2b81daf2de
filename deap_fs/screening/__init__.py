"""How each column, taken alone, goes with the target."""

from deap_fs.screening._direction import directions
from deap_fs.screening._relatedness import Relatedness, quick_strength, relatedness
from deap_fs.screening._single_column import association, max_t_p_values
from deap_fs.screening._terms import covariate_terms
