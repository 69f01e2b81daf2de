"""Compiled loops: arrays in, arrays out."""

from deap_fs.kernels._arrays import Singles
from deap_fs.kernels._c45_classify import class_shares
from deap_fs.kernels._c45_grow import grow
from deap_fs.kernels._c45_layout import (
    COLUMN,
    COUNTS,
    FIRST,
    LABEL,
    SIZE,
    THRESHOLD,
    TIE,
    WIDTH,
    Training,
)
from deap_fs.kernels._c45_prune import prune
from deap_fs.kernels._distances import sum_squares
from deap_fs.kernels._lanes import LANES
from deap_fs.kernels._pairs import (
    CROSS_ENTROPY,
    GROUP,
    MISCLASSIFICATION,
    ROW_STEP,
    RUNGS,
    SQUARED_ERROR,
    VALUE,
    WEIGHT,
    Pairs,
    Rule,
    score,
)
from deap_fs.kernels._relieff import TILE, find_neighbors, sum_differences
from deap_fs.kernels._retrieval import (
    descend,
    file_cases,
    nearest,
    ranking_error,
    vote_error,
    widen,
)
