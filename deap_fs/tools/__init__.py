"""Operators and statistics for DEAP."""

from deap_fs.tools._hall import SmallestBest
from deap_fs.tools._individuals import Mask, Weights, clone, in_use, n_in_use, scored_mask
from deap_fs.tools._result import search_result
from deap_fs.tools._seeding import Seeded, Stream
from deap_fs.tools._statistics import genes_of, mean_difference, populationStatistics
from deap_fs.tools._sugal import (
    replaceUniform,
    reverseScale,
    selIntegralRoulette,
    weighted_fitness,
    with_elite,
)
from deap_fs.tools._variation import (
    cross_at_one_point,
    flip_and_nudge,
    flip_blocks,
    nudge,
    random_mask,
    random_mask_and_weights,
    random_weights,
    repair,
    repaired,
)

__all__ = ["populationStatistics", "replaceUniform", "reverseScale", "selIntegralRoulette"]
