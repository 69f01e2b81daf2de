"""Corrections, tails, ranks and robust errors: arrays in, arrays out."""

from deap_fs.stats._corrections import benjamini_hochberg, holm
from deap_fs.stats._influence import Flags, auc_influence, precision_influence, rank_levels
from deap_fs.stats._ranks import (
    by_frequency,
    indicators,
    normal_scores,
    ranks,
    standard_ranks,
    standardized,
)
from deap_fs.stats._span import Span
from deap_fs.stats._spread import Sample, Spread, effective_size, sums_by
from deap_fs.stats._tails import (
    chi_square_strength,
    correlation_strength,
    normal_equivalent,
    with_share,
)
