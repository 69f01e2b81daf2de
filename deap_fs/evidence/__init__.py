"""Tests of columns, held-out estimates and their intervals: arrays in, findings out."""

from deap_fs.evidence._column_tests import COLUMN_TESTS, combine_p_values
from deap_fs.evidence._estimate import Estimate, clearly_better, estimate
from deap_fs.evidence._frequencies import ALPHA, OFTEN, SELDOM, disparity, stability, verdicts_of
from deap_fs.evidence._intervals import score_interval
from deap_fs.evidence._observed import MAX_TESTED_ROWS, Observed, Run
from deap_fs.evidence._scramble import scramble
from deap_fs.evidence._stand_ins import StandIn, find_stand_ins
