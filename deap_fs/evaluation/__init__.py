"""From individuals to objective values: constraints, the cache, the penalty and budgets."""

from deap_fs.evaluation._budget import Budget, signature
from deap_fs.evaluation._constraints import (
    Bits,
    Constraints,
    check_possible,
    column_positions,
    columns_used,
    make_constraints,
)
from deap_fs.evaluation._evaluator import Evaluator
from deap_fs.evaluation._flips import can_try_flips, try_flips
from deap_fs.evaluation._ledger import WAYPOINT, BudgetSpent, Entry, Ledger
from deap_fs.evaluation._objectives import MAX_PENALTY, Objectives
from deap_fs.evaluation._panels import Panels, make_panels
