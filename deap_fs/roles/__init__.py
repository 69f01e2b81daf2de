"""What each column is for: the conditional test, sets of columns, and swaps."""

from deap_fs.roles._candidates import Candidates, find_candidates
from deap_fs.roles._confirm import confirm, worth_keeping
from deap_fs.roles._loss import paired_loss
from deap_fs.roles._roles import ColumnSet, Roles, Swap
from deap_fs.roles._stepwise import Stepwise
from deap_fs.roles._tests import Rival, mean_p_value, rise_p_value
