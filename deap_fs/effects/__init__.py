"""How much, and which way, the target moves with each column."""

from deap_fs.effects._effects import EFFECT_FIELDS, Effects, find_effects, fits_every_column
from deap_fs.effects._gaps import Gaps
from deap_fs.effects._slopes import rests_on_few_rows
