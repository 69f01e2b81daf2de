"""Comparing searches: the same splits, fitness and budget for each, and the statistics."""

from deap_fs.comparison._design import GIVEN, Design
from deap_fs.comparison._entrants import make_entrants, numbered
from deap_fs.comparison._records import as_logbook
from deap_fs.comparison._results import Compared
from deap_fs.comparison._run import Bench
from deap_fs.comparison._splits import naming_outer_cv
from deap_fs.comparison._statistics import (
    LEVEL,
    by_seed,
    friedman_test,
    higher_is_better,
    mean_ranks,
    seeds_needed,
    tables_needed,
)
from deap_fs.comparison._table import ComparedTable, make_table, naming
from deap_fs.comparison._workflow import run_comparison
