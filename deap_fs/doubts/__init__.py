"""Warnings that the input may not be what a study takes it for."""

from deap_fs.doubts._doubts import find_doubts
from deap_fs.doubts._hazards import hazard_notes
from deap_fs.doubts._survival import outcome_doubts, survival_doubts
