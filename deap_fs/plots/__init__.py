"""Matplotlib figures of a study, of one search or of a comparison.

Each function draws on `ax`, or on a new pyplot figure, and returns the Axes.
"""

from deap_fs.plots._axes import MAX_PLOTTED_COLUMNS, height_for
from deap_fs.plots._comparisons import (
    critical_difference,
    diagram_height,
    search_curves,
    search_fronts,
    search_sizes,
)
from deap_fs.plots._labels import BrowserFigure
from deap_fs.plots._searches import convergence, front, gene_frequencies
from deap_fs.plots._studies import (
    MAX_TOGETHER,
    chosen_together,
    error_by_size,
    frequencies,
    ranking,
    weights,
)

__all__ = [
    "chosen_together",
    "convergence",
    "critical_difference",
    "error_by_size",
    "frequencies",
    "front",
    "gene_frequencies",
    "search_curves",
    "search_fronts",
    "search_sizes",
    "weights",
]
