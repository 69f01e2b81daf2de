"""Tests of columns, held-out estimates and their intervals: arrays in, findings out."""

from deap_fs.evidence._bootstrap import stretches, try_score
from deap_fs.evidence._column_tests import COLUMN_TESTS, combine_p_values, is_plain
from deap_fs.evidence._estimate import (
    Estimate,
    Outputs,
    clearly_better,
    estimate,
    held_out_sample,
    pool_outputs,
)
from deap_fs.evidence._frequencies import (
    ALPHA,
    OFTEN,
    SELDOM,
    disparity,
    majority,
    prefixes,
    stability,
    verdicts_of,
)
from deap_fs.evidence._observed import MAX_RELATED_ROWS, MAX_TESTED_ROWS, Observed, Run
from deap_fs.evidence._scramble import SCRAMBLES, scramble
from deap_fs.evidence._spectrum import Spectrum, find_spectrum
from deap_fs.evidence._stand_ins import StandIn, find_stand_ins
