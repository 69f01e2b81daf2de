"""Compiled loops: arrays in, arrays out."""

from deap_fs.kernels._arrays import Singles
from deap_fs.kernels._basis import (
    GRID_POINTS,
    LEVEL,
    MISSING,
    NUMBER,
    RAMP,
    expand,
    find_fences,
    place_knots,
)
from deap_fs.kernels._boosting import BoostedRows, Trees, add_trees, boost, gather_bins, new_scratch
from deap_fs.kernels._boosting_bins import find_bins, find_edges
from deap_fs.kernels._boosting_losses import COX, POISSON
from deap_fs.kernels._boosting_trees import MOVE, Rules
from deap_fs.kernels._boosting_vectors import STRIDE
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
from deap_fs.kernels._calibration import fit_softmax
from deap_fs.kernels._cox import RiskSets, count_pairs, cox_factors, cox_loss, fit_cox
from deap_fs.kernels._distances import sum_squares
from deap_fs.kernels._lanes import LANES
from deap_fs.kernels._nearest import LARGEST_IN_A_TILE, nearest
from deap_fs.kernels._pairs import (
    CROSS_ENTROPY,
    GROUP,
    MISCLASSIFICATION,
    N_WIDTHS,
    ROW_STEP,
    SQUARED_ERROR,
    VALUE,
    WEIGHT,
    Pairs,
    Rule,
    score,
)
from deap_fs.kernels._regression_tree import MEAN, SQUARES, grow_regression
from deap_fs.kernels._relieff import TILE, find_neighbors, sum_differences
from deap_fs.kernels._retrieval import (
    descend,
    file_cases,
    mean_error,
    ranked_squares,
    ranking_error,
    vote_error,
    widen,
)
from deap_fs.kernels._ridge import errors_from_grams, errors_from_rows
from deap_fs.kernels._scan import (
    MIN_PIVOT,
    SCAN_RIDGE,
    add_to_factor,
    best_replacement,
    drop_from_factor,
    find_gains,
    own_directions,
)
