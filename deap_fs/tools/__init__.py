"""Operators and statistics for DEAP."""

from deap_fs.tools._statistics import populationStatistics
from deap_fs.tools._sugal import replaceUniform, reverseScale, selIntegralRoulette

__all__ = ["populationStatistics", "replaceUniform", "reverseScale", "selIntegralRoulette"]
