"""Matplotlib figures of a study or of one search.

Each function draws on `ax`, or on a new pyplot figure, and returns the Axes.
"""

from deap_fs.plots._searches import convergence, front, gene_frequencies
from deap_fs.plots._studies import chosen_together, error_by_size, frequencies, weights

__all__ = [
    "chosen_together",
    "convergence",
    "error_by_size",
    "frequencies",
    "front",
    "gene_frequencies",
    "weights",
]
