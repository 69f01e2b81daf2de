"""Matplotlib figures of a study, of one search or of a comparison.

Each function draws on `ax`, or on a new pyplot figure, and returns the Axes.
"""

from deap_fs.plots._answers import bands, losses, measured_losses, score_by_size
from deap_fs.plots._axes import MAX_PLOTTED_COLUMNS, height_for, height_for_names
from deap_fs.plots._comparisons import (
    search_curves,
    search_fronts,
    search_hypervolumes,
    search_logbooks,
    search_sizes,
)
from deap_fs.plots._labels import BrowserFigure
from deap_fs.plots._predictions import (
    PLOTS_OF_PREDICTIONS,
    kaplan_meier,
    precision_recall,
    predicted_against_true,
    roc,
)
from deap_fs.plots._ranks import critical_difference, diagram_height
from deap_fs.plots._searches import convergence, front, gene_frequencies
from deap_fs.plots._studies import (
    chosen_together,
    error_by_size,
    frequencies,
    ranking,
    together,
    weights,
)

__all__ = [
    "bands",
    "chosen_together",
    "convergence",
    "critical_difference",
    "error_by_size",
    "frequencies",
    "front",
    "gene_frequencies",
    "kaplan_meier",
    "losses",
    "precision_recall",
    "predicted_against_true",
    "roc",
    "score_by_size",
    "search_curves",
    "search_fronts",
    "search_hypervolumes",
    "search_logbooks",
    "search_sizes",
    "weights",
]
