"""From individuals to objective values: constraints, the cache and the penalty."""

from deap_fs.evaluation._constraints import (
    Bits,
    Constraints,
    check_possible,
    column_positions,
    columns_used,
    make_constraints,
)
from deap_fs.evaluation._evaluator import WAYPOINT, Evaluator, Objectives
from deap_fs.evaluation._flips import can_try_flips, try_flips
