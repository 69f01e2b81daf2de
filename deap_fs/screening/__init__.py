"""How each column goes with the target, alone or in a pair."""

from deap_fs.screening._direction import directions
from deap_fs.screening._engine import ColumnScan, Depth, Relatedness, relatedness, scan_columns
from deap_fs.screening._pairs import MAX_PAIRED_CLASSES, MAX_PAIRED_COLUMNS, N_PARTNERS
from deap_fs.screening._terms import covariate_terms
