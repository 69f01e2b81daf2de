"""What each column is for: the conditional test, sets of columns, and swaps."""

from deap_fs.roles._confirm import MAX_CONDITIONAL_ROWS, Confirmed, confirm, worth_keeping
from deap_fs.roles._loss import Loss, jackknifed_loss, paired_loss
from deap_fs.roles._neighbours import Neighbours
from deap_fs.roles._roles import ROLES, ColumnSet, Roles, Swap
