"""How each column goes with the target, alone or in a pair."""

from deap_fs.screening._engine import ColumnScan, Depth, Relatedness, relatedness, scan_columns
from deap_fs.screening._pairs import MAX_PAIRED_CLASSES, MAX_PAIRED_COLUMNS, N_PARTNERS
from deap_fs.screening._series import trend_terms
from deap_fs.screening._shape_test import counting_rows
from deap_fs.screening._terms import MAX_LEVELS, adjusted_scores, column_terms, covariate_terms
from deap_fs.screening._views import target_views
